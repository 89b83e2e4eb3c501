"""Synthetic episodes with known dynamics, for the self-models' tests."""

import numpy as np

from mrl.self_model.episodes import Episode
from mrl.self_model.models.predict import PredictSettings
from mrl.self_model.teachers import teacher

OBSERVATION_NAMES = ("fuel", "speed", "position", "lamp", "constant")
FAST_SETTINGS = PredictSettings(gradient_steps=200)


def make_episode(states):
    states = np.asarray(states, np.float32).reshape(len(states), -1)
    steps = len(states) - 1
    return Episode(states, np.zeros(steps, int), np.zeros(steps, np.float32), seed=0)


def make_oscillations(count=20, seed=0, period=120, steps=150):
    """A sinusoidal position, a noisy speed, decreasing fuel, a binary lamp and a constant."""
    rng, time, episodes = np.random.default_rng(seed), np.arange(steps + 1), []
    for _ in range(count):
        size, phase = rng.uniform(0.3, 1), 2 * np.pi * (time / period + rng.random())
        speed = size * np.cos(phase) + rng.normal(0, 0.05, len(time))
        lamp = time % 80 > 60
        episodes.append(
            make_episode(
                np.transpose([1 - time / steps, speed, size * np.sin(phase), lamp, time * 0])
            )
        )
    return episodes


@teacher("back", "forward", kind="correcting")
def corrector(observation):
    _, speed, position, _, _ = observation
    return position + speed > 0.2, position + speed < -0.2
