"""The figures that each serve one chapter."""

from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from mrl import plots
from mrl.hidden_state import Solver, bounds, load_maze, load_pomdp
from mrl.plots import rendering
from mrl.studies import stored


def plot_sample_efficiency():
    arm = stored("recurrent")["RepeatPreviousEasy/recurrent"]
    return plots.plot_sample_efficiency({"RepeatPreviousEasy": {"recurrent": arm}}, "Title", 0.95)


def plot_decision(values):
    table = pd.DataFrame(values, ["[listen] $L$ " * 20, "(all others)"], ["listen", "open"])
    return plots.plot_decision(table, [0.5, 0.85, 0.97], ["start", "L", "future"], 1, "Title")


def test_a_decision_shows_the_column_sums_frames_the_highest_and_hides_later_steps():
    top, bottom = plot_decision([[1, 4], [2, -0.5]]).axes
    assert [text.get_text() for text in bottom.texts[-2:]] == ["3.00", "3.50"]
    assert bottom.patches[0].get_center().tolist() == [1, 2]
    assert [label.get_text() for label in top.get_xticklabels()] == ["start", "L", ""]


@pytest.mark.parametrize("row_count", [6, 7, 12, 25])
def test_a_decisions_long_rules_neither_overlap_nor_leave_the_figure(row_count):
    rules = [f"skipping repeats: start: {'[listen] L ' * (2 + row)}" for row in range(row_count)]
    table = pd.DataFrame(np.ones((row_count, 2)), rules)
    fig = plots.plot_decision(table, [0.5], ["start"], 0, "Title")
    fig.draw_without_rendering()
    boxes = [label.get_window_extent() for label in fig.axes[1].get_yticklabels()]
    assert min(box.x0 for box in boxes) >= 0
    assert all(upper.y0 >= lower.y1 for upper, lower in pairwise(boxes))


FIGURES = {
    "decision": lambda: plot_decision([[1, 4], [2, -np.inf]]),
    "macro-rule": plots.plot_macro_rule,
    "macro-rule system": plots.plot_macro_rule_system,
    "self-model system": plots.plot_self_model_system,
    "stochastic policy": lambda: plots.plot_stochastic_policy([0.25, 0.5], [5.3, 4], 2),
    "bounds": lambda: plots.plot_bounds({"paper": bounds(load_maze("paper").task())}),
    "survival": lambda: plots.plot_survival({"macro-rules": [5, 5, 31]}, "Title"),
    "corridor": lambda: plots.plot_corridor_accuracy([0, 1], {"window": np.eye(2)}, "Title"),
    "alpha vectors": lambda: plots.plot_alpha_vectors(Solver(load_pomdp("tiger")), "Title"),
    "interpretations": lambda: plots.plot_interpretations(stored("readings"), 13),
    "sweeps": lambda: plots.plot_sweeps(stored("readings"), 13),
    "sample efficiency": plot_sample_efficiency,
}


@pytest.mark.parametrize("name", FIGURES)
def test_the_figure_is_legible_on_a_phone(name):
    fig = FIGURES[name]()
    rendering.render_figure(fig)
    assert rendering.render_for_phone(fig) is not None
