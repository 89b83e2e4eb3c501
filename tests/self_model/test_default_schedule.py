import numpy as np
import pytest

from mrl.self_model import ControlSettings, ListenerSettings, Schedule, Student, placebos, scripted


def get_schedule(teacher, **settings):
    with Student(0, teacher, ControlSettings(**settings)) as student:
        return student.behaviour_policy.schedule


def test_by_default_messages_choose_at_least_a_tenth_of_the_actions():
    schedule = get_schedule(scripted)
    assert (
        np.mean([schedule.get_probabilities(progress)[1] for progress in np.linspace(0, 1, 1001)])
        > 0.1
    )


@pytest.mark.parametrize(
    "teacher, settings",
    [
        (None, {}),
        (scripted, {"listener": ListenerSettings()}),
        (scripted, {"schedule": Schedule()}),
    ],
)
def test_untaught_students_listeners_and_explicit_schedules_are_unaffected(teacher, settings):
    assert get_schedule(teacher, **settings) == Schedule()


def test_a_default_placebo_is_recorded_with_the_taught_schedule():
    (default,) = placebos([0], scripted, ControlSettings(steps=800))
    explicit = ControlSettings(steps=800, schedule=get_schedule(scripted))
    np.testing.assert_equal(vars(default), vars(placebos([0], scripted, explicit)[0]))
