import numpy as np
import pytest

from mrl.plots import curves_figure, get_colour, learning_curves


def test_episodes_are_averaged_in_blocks():
    (ax,) = curves_figure({"a": [[1, 3, 5, 7], [3, 5, 7, 9]]}, "", max_points=2).axes
    assert ax.lines[0].get_xydata().tolist() == [[1.5, 3], [3.5, 7]]


def test_a_part_in_which_no_episode_ended_takes_the_next_return():
    (ax,) = curves_figure({"a": [[np.nan, 2, 4, np.nan]]}, "", steps=400).axes
    assert np.isnan(ax.lines[0].get_ydata()[-1]) and ax.texts[0].get_text() == "a"
    assert ax.lines[0].get_xydata()[:3].tolist() == [[100, 2], [200, 2], [300, 4]]


def test_the_band_of_two_runs_is_the_t_interval_and_the_view_is_their_range():
    (ax,) = curves_figure({"a": [[0, 0], [2, 2]]}, "", log=False).axes
    y = ax.collections[0].get_paths()[0].vertices[:, 1]
    assert (y.min(), y.max()) == pytest.approx((1 - 12.706, 1 + 12.706), abs=0.001)
    assert ax.get_ylim() == pytest.approx((-0.1, 2.1))


def test_a_curve_and_its_band_end_where_a_run_has_no_success():
    steps, failed = np.array([[1, 2, 3], [2, 3, 4]]), np.array([[0, 0, 1], [0, 0, 0]], bool)
    (ax,) = curves_figure({"a": steps}, "", failed={"a": failed}).axes
    assert set(ax.collections[0].get_paths()[0].vertices[:, 0]) == {1, 2}
    assert [text.get_text() for text in ax.texts] == ["a (failed)"]


def test_the_labels_of_equal_curves_do_not_overlap():
    fig = curves_figure(dict.fromkeys("abc", np.ones((1, 5))), "", {"optimum": 1})
    fig.canvas.draw()
    boxes = [text.get_window_extent() for text in fig.axes[0].texts]
    assert [box.count_overlaps(boxes) for box in boxes] == [1] * 4


def test_learning_curves_show_every_seed_and_the_mean_and_keep_names_as_text():
    arms = dict.fromkeys(["$a^$", "b", "c", "d", "e"], np.array([[0, 2], [4, 8]]))
    fig = learning_curves([10, 20], arms, "$title^$")
    fig.canvas.draw()  # invalid mathtext would raise here
    assert [line.get_ydata().tolist() for line in fig.axes[3].lines] == [[0, 2], [4, 8], [2, 5]]
    assert not fig.axes[5].axison


def test_clipping_applies_after_averaging():
    (ax,) = learning_curves([1], {"a": [[-3000], [0], [300]]}, "", min_return=-1000).axes
    assert [line.get_ydata()[0] for line in ax.lines] == [-1000, 0, 300, -900]


def test_curves_can_share_a_panel_with_medians_and_quartiles():
    returns = np.array([[0, 1, 2], [2, 3, 4], [-900, 9, 9]])
    arms = {"intent-1": {"_control": returns, "intent-1": returns}}
    (ax,) = learning_curves(
        [1, 10, 100], arms, "", average="median", spread="quartiles", log=True
    ).axes
    assert ax.lines[1].get_ydata().tolist() == [0, 3, 4]
    assert ax.collections[1].get_paths()[0].vertices[:, 1].min() == -450
    assert (ax.get_xscale(), ax.lines[1].get_color()) == ("log", get_colour("intent"))
    assert [text.get_text() for text in ax.get_legend().texts] == ["_control"]


@pytest.mark.parametrize("option", ["average", "spread"])
def test_an_unknown_statistic_is_refused(option):
    with pytest.raises(ValueError, match=f"{option} must be one of"):
        learning_curves([1], {"a": [[1]]}, "", **{option: "mode"})
