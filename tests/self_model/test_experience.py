import numpy as np
import pytest

from mrl.self_model import experience
from tests.self_model.toy_episodes import corrector, make_episode, make_oscillations

TWO = [make_episode([0, 1, 3, 6]), make_episode([100, 110, 130])]


def test_windows_do_not_cross_episode_boundaries():
    assert experience.windows(TWO)[:, :, 0].tolist() == [
        [0, 0, 0],
        [0, 0, 1],
        [0, 1, 3],
        [100, 100, 100],
        [100, 100, 110],
    ]


@pytest.mark.parametrize(
    ("horizon", "expected"),
    [(1, [1, 2, 3, 10, 20]), (2, [3, 5, 3, 30, 20]), (9, [6, 5, 3, 30, 20])],
)
def test_a_change_stops_at_the_end_of_its_episode(horizon, expected):
    assert experience.changes(TWO, horizon)[:, 0].tolist() == expected


def test_a_negative_shift_stops_at_the_episode_start():
    assert experience.shift_steps(np.arange(5), TWO, -1).tolist() == [0, 0, 1, 3, 3]


@pytest.mark.parametrize(
    ("episodes", "error"),
    [
        ([], "one or more episodes"),
        (TWO[0], "list of"),
        ([TWO[0], *make_oscillations(1)], "one environment"),
        ([make_episode([0, np.nan])], "finite"),
        ([make_episode([0])], "two or more states"),
    ],
)
def test_bad_episodes_are_rejected(episodes, error):
    with pytest.raises(ValueError, match=error):
        experience.windows(episodes)


def test_bad_teachers_are_rejected():
    class Mute:
        words = ("a", "b")

        def __call__(self, windows, rng):
            return np.zeros((len(windows), 3), bool)

    with pytest.raises(ValueError, match=r"shape \(5, 2\)"):
        experience.messages(TWO, Mute(), 0)
    with pytest.raises(ValueError, match="is not a teacher"):
        experience.messages(TWO, corrector.function, 0)
