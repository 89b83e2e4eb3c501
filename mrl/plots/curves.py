"""Learning curves: all learners on one axes, or a panel for each arm."""

from collections.abc import Mapping
from typing import Any, Literal

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import FillBetweenPolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import ConnectionPatch
from matplotlib.ticker import EngFormatter
from numpy.typing import ArrayLike, NDArray

from mrl._checks import check_choice, check_integer
from mrl.plots import style
from mrl.studies.stats import interval

LABEL_SPACING = 0.065  # as a fraction of the axes' height


@style.use_style()
def curves_figure(
    curves: Mapping[str, ArrayLike],
    title: str,
    levels: Mapping[str, float | None] | None = None,
    measure: str = "steps per episode",
    log: bool = True,
    failed: Mapping[str, NDArray] | None = None,
    *,
    max_points: int = 50,
    steps: int | None = None,
    ax: Axes | None = None,
) -> Figure:
    """The mean of each [run, episode] array, with its 95% confidence interval.

    The y axis is labelled `measure`, and is logarithmic if `log` and all values are positive.
    `levels` are dashed lines. Episodes are averaged in at most `max_points` blocks. With `failed`,
    each learner's `Runs.failed`, the steps of a failed episode count towards the next success.
    With `steps`, the columns are equal parts of that many training steps, as in `Run.curve`.

    >>> fig = curves_figure({"mine": np.ones((3, 100))}, "Flat", {"optimum": 1})
    """
    check_integer("max_points", max_points)
    ax = ax or style.make_figure(title)[1]
    labels, linewidth = [], 2 if max_points <= 200 else 1
    for name, curve in curves.items():
        x, values = _average_blocks(curve, (failed or {}).get(name), max_points, steps)
        mean = draw_mean_curve(ax, x, values, style.get_colour(name), linewidth=linewidth)
        log = log and not (mean <= 0).any()
        y, text = pd.Series(mean).ffill().fillna(np.inf).iloc[-1], name
        if np.isnan(mean[-1]) and not steps:
            y, text = np.inf, f"{name} (failed)"
        labels.append((y, text, style.get_colour(name)))
    for name, level in (levels or {}).items():
        if level is not None:
            ax.axhline(level, **style.DASHED)
            log = log and level > 0
            labels.append((level, f"{name} (dashed)", style.GREY))
    note = " (bands: 95% confidence intervals)" if ax.collections else ""
    ax.set(xlabel=("training steps" if steps else "episode") + note, ylabel=measure, xmargin=0)
    ax.autoscale_view()  # gives the levels a margin too
    if steps:
        ax.xaxis.set_major_formatter(EngFormatter(sep=""))
    if log:
        ax.set_yscale("log")
        style.format_log_ticks(ax.yaxis)
    _draw_margin_labels(ax, labels)
    return ax.figure  # type: ignore[return-value]


@style.use_style()
def learning_curves(
    steps: ArrayLike,
    arms: Mapping[str, Any],
    title: str,
    solved: float | None = None,
    *,
    average: Literal["mean", "median"] = "mean",
    spread: Literal["seeds", "quartiles"] = "seeds",
    min_return: float = -np.inf,
    log: bool = False,
) -> Figure:
    """A panel for each arm, with the `average` and `spread` of its returns [seed, evaluation].

    An arm may be a dictionary of such arrays, which share its panel. `steps` has the training
    steps at each evaluation, on a logarithmic axis if `log`. Returns are clipped at `min_return`.
    """
    check_choice("average", average, ("mean", "median"))
    check_choice("spread", spread, ("seeds", "quartiles"))
    columns = 2 if len(arms) == 4 else min(3, len(arms))
    fig, axes = style.make_grid(title, len(arms), columns, 1.8, 1.7, sharex=True, sharey=True)
    legend = {}
    for ax, (arm, curves) in zip(axes, arms.items(), strict=True):
        for name, returns in curves.items() if isinstance(curves, Mapping) else [(arm, curves)]:
            colour, clipped = style.get_colour(name), np.maximum(returns, min_return)
            if spread == "seeds":
                ax.plot(steps, clipped.T, color=colour, linewidth=0.8, alpha=0.5)
            else:
                low, high = np.quantile(clipped, [0.25, 0.75], axis=0)
                ax.fill_between(steps, low, high, color=colour, alpha=0.2, linewidth=0)
            centre = np.mean(returns, axis=0) if average == "mean" else np.median(returns, axis=0)
            marker = "." if spread == "seeds" else ""
            (line,) = ax.plot(steps, np.maximum(centre, min_return), color=colour, marker=marker)
            if name != arm:
                legend[name] = line
        is_named_by_title = not isinstance(curves, Mapping) or arm in curves
        ax.set_title(arm, color=style.get_colour(arm) if is_named_by_title else style.BLACK)
        ax.set_xscale("log" if log else "linear")
        ax.xaxis.set_major_formatter(EngFormatter(sep=""))
        if solved is not None:
            style.draw_level(ax, solved, "solved")
    if legend:
        axes[-1].legend(legend.values(), legend, loc="lower right", handlelength=1)
    note = "thin lines: seeds" if spread == "seeds" else "bands: interquartile range"
    fig.supxlabel(f"training steps (thick lines: {average}; {note})")
    fig.supylabel("evaluation return" + f", clipped at {min_return:g}" * (min_return > -np.inf))
    return fig


def draw_mean_curve(ax: Axes, x: Any, values: ArrayLike, colour: str, **options: Any) -> NDArray:
    """Draw and return the mean of `values[run, x]`, with a band for its 95% confidence interval."""
    x, values = np.asarray(x), np.asarray(values)
    mean, low, high = np.ma.masked_invalid(interval(values))
    options.setdefault("marker", "o" if len(x) == 1 else "")
    ax.plot(x, mean.filled(np.nan), color=colour, **options)
    if len(values) > 1:
        # The interval of a few runs can be very wide, so it extends the view only to their range.
        band = FillBetweenPolyCollection("x", x, low, high, color=colour, alpha=0.2, linewidth=0)
        ax.add_collection(band, autolim=False)
        for edge in low, high:
            ax.update_datalim(np.c_[x, edge.clip(values.min(axis=0), values.max(axis=0))])
    return mean.filled(np.nan)


def _average_blocks(
    curve: ArrayLike, failed: NDArray | None, max_points: int, steps: int | None
) -> tuple[NDArray, NDArray]:
    """Each block's x, and the [run, block] sums per successful episode: NaN if there is none."""
    values = np.asarray(curve, dtype=float)
    column_count = values.shape[1]
    x = np.linspace(0, steps or column_count, column_count + 1)[1:]
    if steps:  # NaN marks a part in which no episode ended
        values = pd.DataFrame(values).bfill(axis=1).to_numpy()
    succeeded = np.ones(values.shape) if failed is None else ~failed
    blocks = np.array_split(np.arange(column_count), min(max_points, column_count))
    counts = np.transpose([succeeded[:, block].sum(axis=1) for block in blocks])
    totals = np.transpose([values[:, block].sum(axis=1) for block in blocks])
    means = totals / np.where(counts, counts, np.nan)
    return np.array([x[block].mean() for block in blocks]), means


def _draw_margin_labels(ax: Axes, labels: list[tuple[float, str, str]]) -> None:
    """Write each (y, text, colour) in the right margin, apart, with a line from its y."""
    labels, top = sorted(labels), ax.get_ylim()[1]  # `get_ylim` also updates the transform
    to_fraction = (ax.transScale + ax.transLimits).transform
    ends = np.array([to_fraction((1, min(y, top)))[1] for y, _, _ in labels])
    offsets = LABEL_SPACING * np.arange(len(labels))
    heights = np.maximum.accumulate(ends - offsets).clip(max=1 - offsets[-1:]) + offsets
    for end, height, (y, text, colour) in zip(ends, heights, labels, strict=True):
        style.draw_label(ax, 1.05, height, text, colour, xycoords="axes fraction", size=10)
        if y <= top:
            leader = ConnectionPatch((1, end), (1.055, height), ax.transAxes, clip_on=False)
            ax.add_artist(leader).set(color=colour, linewidth=0.6)
