import numpy as np
import pytest

from mrl import plots
from mrl.self_model import Episode, Schedule, fly, load


def test_a_timeline_has_a_row_for_each_word_and_keeps_words_as_text():
    messages = np.array([[True, False], [False, False], [True, True]])
    fig = plots.timeline({"$mine_": messages}, ["$a^$", "b"], "Title")
    fig.canvas.draw()  # invalid mathtext would raise here
    assert (fig.axes[0].images[0].get_array() == messages.T).all()


def test_clusters_are_labelled_with_their_likely_words_highest_first():
    states = np.zeros((4, 8))
    states[:, 1] = [0.1, 0.1, 0.1, 1.0]
    probabilities = np.array([[0.2, 0.4], [0.9, 0.1]])
    fig = plots.plot_clusters(states, np.array([0, 0, 0, 1]), probabilities, "ab", "Title")
    assert [ax.get_xlabel() for ax in fig.axes[:2]] == ["a 0.9", "(silent)"]


def test_long_and_multiline_words_of_a_timeline_do_not_overlap():
    words = ["one\ntwo\nthree", "a long sentence " * 8, "tab\there"]
    fig = plots.timeline({"teacher": np.eye(3) > 0}, words, "Title")
    fig.canvas.draw()
    first, second, third = (label.get_window_extent() for label in fig.axes[0].get_yticklabels())
    assert first.y0 > second.y1 and second.y0 > third.y1 and second.x0 > 0


def test_each_label_of_the_schedule_lies_in_its_own_band():
    schedule = Schedule()
    labels = plots.plot_schedule(schedule, steps=1000).axes[0].texts
    assert [label.get_text() for label in labels] == ["random", "message DQN", "state DQN"]
    for band, label in enumerate(labels):
        step, height = label.get_position()
        assert np.searchsorted(np.cumsum(schedule.get_probabilities(step / 1000)), height) == band


def test_an_episode_is_drawn_as_its_trajectory_and_its_return():
    episode = Episode(np.arange(24.0).reshape(3, 8), np.zeros(2, int), np.array([1.0, 2.0]), seed=0)
    top, bottom = plots.plot_trajectories({"pilot": [episode]}, "Title").axes
    assert top.lines[0].get_xydata().tolist() == [[0, 1], [8, 9], [16, 17]]
    assert bottom.lines[0].get_xydata().tolist() == [[1, 3]]


def test_snapshots_show_the_requested_frames():
    first, second = plots.plot_snapshots(fly(load().agent, 1)[0], [5, 40], "Title").axes
    assert (first.get_xlabel(), second.get_xlabel()) == ("frame 5", "frame 40")
    assert (first.images[0].get_array() != second.images[0].get_array()).any()


def test_action_frequencies_have_a_row_for_each_word():
    table = np.array([[0.25, 0.75]])
    (ax,) = plots.plot_action_frequencies({"a": table}, ["up"], ["x", "y"], "Title").axes
    assert {t.get_position(): t.get_text() for t in ax.texts} == {(0, 0): "25%", (1, 0): "75%"}


def test_skill_scores_are_bar_lengths():
    (ax,) = plots.plot_skill_scores([0.9, -0.4], ["x", "vx"], "Title").axes
    assert [bar.get_width() for bar in ax.patches] == pytest.approx([0.9, -0.4])


def test_points_of_one_cluster_share_a_colour():
    fig = plots.plot_pca_and_k_means(np.eye(3, 2), np.eye(2), np.array([0, 1, 0]), np.eye(2))
    first, second, third = fig.axes[1].collections[0].get_facecolors().tolist()
    assert first == third != second
