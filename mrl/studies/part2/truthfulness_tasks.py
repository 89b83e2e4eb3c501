"""The two tasks of the truthfulness studies, with their teachers and their words' meanings."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from mrl import self_model as sm
from mrl.self_model import lander

POLE_WORDS = ("roll left", "roll right", "tip left", "tip right")


def make_pole_meanings(*observations: str) -> sm.Meanings:
    phrases = [f"{name} {change}" for name in observations for change in ("falls", "rises")]
    meanings = dict(zip(POLE_WORDS, phrases, strict=True))
    return sm.Meanings.stated(meanings, ("x", "speed", "angle", "spin"))


@sm.teacher(*POLE_WORDS, kind="correcting")
def pole_corrector(state: Any) -> tuple:
    """The motions that would centre the cart and right the pole."""
    x_error, angle_error = state[0] + state[1], state[2] + 0.3 * state[3]
    return x_error > 0.1, x_error < -0.1, angle_error > 0.02, angle_error < -0.02


@sm.teacher(*POLE_WORDS, kind="describing")
def pole_describer(state: Any) -> tuple:
    """The current motions of the cart and the pole."""
    _, vx, _, angular_velocity = state
    return vx < -0.05, vx > 0.05, angular_velocity < -0.05, angular_velocity > 0.05


@sm.teacher(*POLE_WORDS, kind="encouraging")
def pole_encourager(state: Any) -> tuple:
    """Those current motions that centre the cart or right the pole."""
    x, vx, angle, angular_velocity = state
    return vx < 0 < x, x < 0 < vx, angular_velocity < 0 < angle, angle < 0 < angular_velocity


@dataclass(frozen=True)
class Task:
    """A student, three teachers with the same words, and two sets of meanings for those words."""

    student: sm.ControlSettings
    episodes: int  # for training a self-model, and as many again for testing it
    horizon: int  # of the exam
    teachers: Mapping[str, sm.Teacher]
    meanings: Mapping[str, sm.Meanings]


LANDER_TEACHERS: Any = lander.scripted, lander.DescribingTeacher(), lander.EncouragingTeacher()
POLE_TEACHERS: Any = pole_corrector, pole_describer, pole_encourager
TASKS = {
    "lander": Task(
        sm.ControlSettings(schedule=sm.Schedule()),
        episodes=40,
        horizon=lander.EXAM_HORIZON,
        teachers={teacher.kind: teacher for teacher in LANDER_TEACHERS},
        meanings={"movements": lander.MEANINGS, "pushes": lander.ACCELERATION_MEANINGS},
    ),
    "pole": Task(
        sm.ControlSettings("CartPole-v1", steps=20_000, schedule=sm.Schedule()),
        episodes=20,
        horizon=5,
        teachers={teacher.kind: teacher for teacher in POLE_TEACHERS},
        meanings={
            "movements": make_pole_meanings("x", "angle"),
            "pushes": make_pole_meanings("speed", "spin"),
        },
    ),
}
