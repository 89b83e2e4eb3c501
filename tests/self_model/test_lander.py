"""The words are checked against Box2D's own bodies, not against our reading of the observation."""

import gymnasium as gym
import numpy as np
import pytest

from mrl.self_model import scripted
from mrl.self_model.lander import ACTIONS, ENV, WORDS


def get_words(observation):
    bits = scripted(np.tile(observation, (1, 3, 1)), None)[0]
    return {word for word, bit in zip(WORDS, bits, strict=True) if bit}


def make_lander(velocity=(0.0, -6.0), spin=0.0):
    """A lander high above the pad. Box2D's x is to the right, y up, and angles anticlockwise."""
    env = gym.make(ENV).unwrapped
    env.reset(seed=0)
    for body in (env.lander, *env.legs):
        body.linearVelocity, body.angularVelocity = velocity, spin
    return env


@pytest.mark.parametrize(
    ("motion", "word", "opposite"),
    [
        ({"velocity": (0, -12)}, "slow down", "speed up"),
        ({"velocity": (0, 0)}, "speed up", "slow down"),
        ({"velocity": (3, -6)}, "go left", "go right"),
        ({"velocity": (-3, -6)}, "go right", "go left"),
        ({"spin": 2.0}, "clockwise", "anticlockwise"),
        ({"spin": -2.0}, "anticlockwise", "clockwise"),
    ],
)
def test_each_word_opposes_the_motion_that_it_is_about(motion, word, opposite):
    messages = get_words(make_lander(**motion).step(0)[0])
    assert word in messages and opposite not in messages


@pytest.mark.parametrize(
    ("motion", "word", "action"),
    [
        ({"velocity": (0, -8)}, "slow down", "main engine"),
        ({"velocity": (0, -3)}, "speed up", "nothing"),
        ({"spin": 0.6}, "clockwise", "right engine"),
        ({"spin": -0.6}, "anticlockwise", "left engine"),
    ],
)
def test_obeying_a_word_silences_it(motion, word, action):
    env = make_lander(**motion)
    assert word in get_words(env.step(0)[0])
    assert any(word not in get_words(env.step(ACTIONS.index(action))[0]) for _ in range(40))


def test_the_teacher_is_silent_after_touchdown():
    assert get_words(np.float32([0.5, 0, 1, -1, 1, 1, 0, 0]))
    assert not get_words(np.float32([0.5, 0, 1, -1, 1, 1, 1, 0]))
