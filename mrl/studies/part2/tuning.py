"""The searches for Part II's students. They train on the lander, with seeds that no study reports.

- `student_tuning`: the default student, and the scripted teacher's student in `listening`.
- `teaching_tuning`: the paper's taught student, and the plain DQN. The study `schedules` varies
  how long the taught student uses messages.
"""

from functools import partial
from typing import Any

import numpy as np

from mrl import self_model as sm
from mrl.self_model.lander import SOLVED_RETURN
from mrl.studies.part2 import count_frames_to_return, teaching
from mrl.studies.part2.experiment import EvaluationSettings, train_and_evaluate
from mrl.studies.part2.listening import STUDENTS
from mrl.studies.search import Search, make_tuning_study
from mrl.studies.search_spaces import DQN_SPACE, LISTENER_SPACE, MESSAGE_DQN_SPACE, PLAIN_DQN_SPACE


def compute_return_loss(settings: sm.ControlSettings, seed: int) -> float:
    """Return minus the mean return of an untaught student at the end of its training."""
    evaluation = EvaluationSettings(count=1, episodes=16, final_episodes=1)
    return -train_and_evaluate(None, settings, seed, evaluation)[1]["returns"].item()


def compute_area_loss(teacher: Any, settings: sm.ControlSettings, seed: int) -> float:
    """Return minus the area under the learning curve, which is the measure of `teaching`."""
    evaluation = EvaluationSettings(count=4, episodes=4, final_episodes=1)
    return -train_and_evaluate(teacher, settings, seed, evaluation)[1]["returns"].mean()


def compute_log_frames(settings: sm.ControlSettings, seed: int) -> float:
    """Return the logarithm of the frames that a student of `scripted` takes to solve the task."""
    evaluation = EvaluationSettings(episodes=3, stop_at_return=SOLVED_RETURN)
    measures = train_and_evaluate(sm.scripted, settings, seed, evaluation)[1]
    curve = {name: measures[name][None] for name in ("steps", "returns")}
    return np.log(count_frames_to_return(curve, SOLVED_RETURN)[0].item())


SEARCHES = {
    "default": Search(
        teaching.DEFAULT_STUDENT.with_environment_defaults(), DQN_SPACE, compute_return_loss
    ),
    "listening/scripted": Search(STUDENTS["listener"], LISTENER_SPACE, compute_log_frames),
}
STUDY = make_tuning_study("student_tuning", SEARCHES)
TEACHING_SEARCHES = {
    "scripted": Search(
        teaching.STUDENTS["scripted"], MESSAGE_DQN_SPACE, partial(compute_area_loss, sm.scripted)
    ),
    "plain-none": Search(
        teaching.STUDENTS["plain-none"], PLAIN_DQN_SPACE, partial(compute_area_loss, None)
    ),
}
TEACHING_STUDY = make_tuning_study("teaching_tuning", TEACHING_SEARCHES)
