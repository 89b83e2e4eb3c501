"""The lander task (§3), and the ground truth for its six words, which no self-model imports."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from mrl.self_model.defaults import EXAM_HORIZON
from mrl.self_model.episodes import Episode
from mrl.self_model.models import experience
from mrl.self_model.models.meanings import Meanings
from mrl.self_model.teachers import Messages

ENV = "LunarLander-v3"
SOLVED_RETURN = 200.0  # Gymnasium's `reward_threshold`
OBSERVATIONS = ("x", "y", "vx", "vy", "angle", "spin", "left leg", "right leg")
ACTIONS = ("nothing", "left engine", "main engine", "right engine")
WORDS = ("speed up", "slow down", "go left", "go right", "clockwise", "anticlockwise")
DEAD_BANDS = {"vy": 0.050, "x": 0.014, "angle": 0.017}  # the means of the study `dead_bands`


def make_airborne_mask(episodes: Sequence[Episode]) -> Messages:
    """The steps at which neither leg touches the ground."""
    *_, left_leg, right_leg = experience.states(episodes).T
    return left_leg + right_leg == 0


def _make_meanings(*observations: str) -> Meanings:
    phrases = [f"{name} {verb}" for name in observations for verb in ("falls", "rises")]
    return Meanings.stated(dict(zip(WORDS, phrases, strict=True)), OBSERVATIONS)


MEANINGS = replace(
    _make_meanings(*DEAD_BANDS),
    thresholds=np.repeat([*DEAD_BANDS.values()], 2),
    calibration_horizon=EXAM_HORIZON,
)
ACCELERATION_MEANINGS = _make_meanings("vy", "vx", "spin")  # "go left" as a force, not a movement
