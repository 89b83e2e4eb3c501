"""The learners by name: which settings a name has is explicit."""

import pytest

from mrl.hidden_state import LEARNERS, Maze, Window, contest, get_learners
from mrl.hidden_state.presets import describe_preset


@pytest.mark.parametrize(
    ("preset", "expected"), [("maze", LEARNERS["window"]), ("general", Window())]
)
def test_a_suffix_overrides_the_preset(preset, expected):
    learners = get_learners(["window", "window@maze", "window@general"], preset)
    assert list(learners.values()) == [expected, LEARNERS["window"], Window()]
    assert LEARNERS["window"] != Window()


@pytest.mark.parametrize(
    ("name", "message"), [("windo", "agent must"), ("window@x", "preset must")]
)
def test_unknown_names_are_rejected(name, message):
    with pytest.raises(ValueError, match=message):
        get_learners([name], "maze")


def test_the_preset_is_reported():
    assert "sarsa-lambda, window, suffix-memory: the maze preset" in describe_preset("maze")
    results = [contest(Maze("SG"), agents, 1, 1) for agents in (["window"], {"mine": Window()})]
    assert [result.summary()["preset"] for result in results] == ["maze", None]
