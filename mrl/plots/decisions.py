"""One decision of an agent: the exact belief, and the rules that `explain_action` reports."""

import textwrap
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from mrl.plots import style

if TYPE_CHECKING:
    import pandas as pd

PREFERENCE_COLOURS = LinearSegmentedColormap.from_list("", [style.ORANGE, "white", style.SKY])
MIN_ROW_COUNT = 7  # the table keeps its geometry from one step to the next


@style.use_style()
def plot_decision(
    table: "pd.DataFrame",
    beliefs: Sequence[float],
    labels: Sequence[str],
    step: int,
    title: str,
    measure: str = "belief",
) -> Figure:
    """The belief in one state up to `step`, and the `table` of `explain_action` at that step.

    `beliefs` and `labels` have an entry for each step of the episode. `measure` names the belief.
    """
    fig, (top, bottom) = style.make_figure(title, 2, size=(6.8, 5.6))
    fig.set_layout_engine("none")  # otherwise the axes would move with the length of each rule
    top.set_position((0.11, 0.67, 0.87, 0.23))
    bottom.set_position((0.56, 0.06, 0.42, 0.46))
    top.plot(beliefs[: step + 1], ".-", color=style.BLACK, linewidth=1)
    top.plot(step, beliefs[step], "o", color=style.BLUE, markersize=9)
    style.draw_label(top, step, beliefs[step], f"{beliefs[step]:.3f}", style.BLUE, xytext=(8, 0))
    top.set_xticks(range(len(labels)), [*labels[: step + 1], *[""] * (len(labels) - step - 1)])
    top.tick_params(axis="x", labelsize=9)
    top.set(xlim=(-0.5, len(labels)), ylim=(-0.1, 1.1), yticks=[0, 0.5, 1], ylabel=measure)
    _draw_table(bottom, table)
    fig.text(0.98, 0.015, "blue: above the row's mean; orange: below", ha="right", size=9)
    return fig


def _draw_table(ax: Axes, table: "pd.DataFrame") -> None:
    """Draw the rows and then their sum, with a frame around the highest sum."""
    values = np.vstack([table.to_numpy(), table.sum()])
    finite_values = np.ma.masked_invalid(values)
    preferences = finite_values - finite_values.mean(axis=1, keepdims=True)
    limit = abs(preferences).max() or 1
    ax.imshow(preferences, PREFERENCE_COLOURS, vmin=-limit, vmax=limit, aspect="auto")
    font_size = min(10, 150 / len(values))  # the axes are 185 points high
    for (row, column), value in np.ndenumerate(values):
        weight = "bold" if row == len(table) else "normal"
        text = f"{value:z.2f}"
        ax.text(column, row, text, ha="center", va="center", size=font_size, weight=weight)
    corner = values[-1].argmax() - 0.5, len(table) - 0.5
    ax.add_patch(Rectangle(corner, 1, 1, fill=False, linewidth=2, clip_on=False))
    line_count = 2 if len(values) <= MIN_ROW_COUNT else 1
    rules = [textwrap.fill(rule, 54, max_lines=line_count) for rule in [*table.index, "sum"]]
    ax.set_yticks(range(len(values)), rules, size=min(9, font_size))
    ax.set_xticks(range(table.shape[1]), map(str, table.columns))
    ax.set_ylim(max(len(values), MIN_ROW_COUNT) - 0.5, -0.5)
    ax.tick_params(length=0, labeltop=True, labelbottom=False)
    ax.spines[:].set_visible(False)
    ax.grid(False)
