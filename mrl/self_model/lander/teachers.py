"""The lander's scripted first teacher (§2.4), and three variants with the same words."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from mrl.self_model.lander.task import ENV, OBSERVATIONS, WORDS
from mrl.self_model.teachers import Messages
from mrl.self_model.windows import Floats

VY = OBSERVATIONS.index("vy")


@dataclass(frozen=True)
class ScriptedTeacher:
    """Descend gently, head for the pad, and stay upright. It is silent after touchdown.

    Each pair of words is the sign of one control error, with a dead band.
    """

    words: tuple[str, ...] = WORDS
    kind: ClassVar[str] = "correcting"

    def __call__(self, windows: Floats, rng: np.random.Generator) -> Messages:
        if windows.shape[-1] != len(OBSERVATIONS):
            raise ValueError(f"the scripted teacher is for {ENV} only: write one with @teacher")
        x, y, vx, vy, angle, angular_velocity, left_leg, right_leg = windows[:, -1].T
        vy_error = vy + 0.1 + 0.5 * y  # the target descent is fast when high, and slow when low
        x_error = x + vx  # proportional and derivative terms
        angle_error = angle + angular_velocity
        bits = [
            vy_error > 0.05,  # speed up
            vy_error < -0.05,  # slow down
            x_error > 0.1,  # go left
            x_error < -0.1,  # go right
            angle_error > 0.1,  # clockwise
            angle_error < -0.1,  # anticlockwise
        ]
        is_airborne = (left_leg == 0) & (right_leg == 0)  # a leg's value is 1 on ground contact
        return (np.array(bits) & is_airborne).T


class DescribingTeacher(ScriptedTeacher):
    """Describes the lander's current motion."""

    kind = "describing"

    def __call__(self, windows: Floats, rng: np.random.Generator) -> Messages:
        _, _, vx, vy, _, angular_velocity, left_leg, right_leg = windows[:, -1].T
        vy_change = vy - windows[:, 0, VY]
        bits = [vy_change < -0.02, vy_change > 0.02, vx < -0.05, vx > 0.05]
        bits += [angular_velocity < -0.03, angular_velocity > 0.03]
        return (np.array(bits) & (left_leg == 0) & (right_leg == 0)).T


class EncouragingTeacher(DescribingTeacher):
    """Describes only the motion that reduces an error."""

    kind = "encouraging"

    def __call__(self, windows: Floats, rng: np.random.Generator) -> Messages:
        x, y, _, vy, angle, *_ = windows[:, -1].T
        vy_error = vy + 0.1 + 0.5 * y
        reduces_error = [vy_error > 0, vy_error < 0, x > 0, x < 0, angle > 0, angle < 0]
        return super().__call__(windows, rng) & np.transpose(reduces_error)


class MisleadingTeacher(ScriptedTeacher):
    """Overestimates vy by 1, so it says "speed up" until the lander falls far too fast."""

    def __call__(self, windows: Floats, rng: np.random.Generator) -> Messages:
        return super().__call__(windows + np.eye(len(OBSERVATIONS))[VY], rng)


scripted = ScriptedTeacher()
