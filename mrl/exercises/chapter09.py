"""Checks for chapter 9's exercises."""

from collections.abc import Callable

import numpy as np

from mrl.exercises import Hint, check_cases, exercise


@exercise
def check_target(compute_target: Callable) -> str:
    """The one-step target, after a termination, a truncation or neither."""

    def get_target(terminated: bool, truncated: bool) -> float:
        return float(compute_target(1.0, 10.0, terminated, truncated, 0.5))

    if not np.isclose(get_target(False, False), 6):
        raise Hint("In mid-episode, the target is the reward plus the discounted value ahead.")
    if not np.isclose(get_target(True, False), 1):
        raise Hint("After a crash no more reward will come, whatever the network believes.")
    if not np.isclose(get_target(False, True), 6):
        raise Hint(
            "Two landers hover at the same spot, one at frame 500 and one at frame 1000. Their "
            "states are equal. Does your function give them equal targets?"
        )
    if not np.isclose(get_target(True, True), 1):
        raise Hint("A crash in the very last frame sets both flags, and is still a crash.")
    check_cases("target", compute_target, "It must hold for any reward, value and discount.")
    return "A time limit truncates the episode, so the target still bootstraps."


@exercise
def check_n_step_return(compute_n_step_return: Callable) -> None:
    """Discounted rewards, and then the value of where they led."""
    if not np.isclose(compute_n_step_return([1.0], 10.0, 0.5), 6):
        raise Hint("With one reward this is the one-step target: 1 + 0.5 × 10 = 6.")
    if not np.isclose(compute_n_step_return([8.0, 4.0, 2.0], 0.0, 0.5), 10.5):
        raise Hint("The first reward counts in full, and each later one is discounted once more.")
    if not np.isclose(compute_n_step_return([0.0, 0.0, 0.0], 16.0, 0.5), 2):
        raise Hint("The value lies as many steps ahead as there are rewards. Discount it so often.")
    check_cases(
        "n_step_return", compute_n_step_return, "It must hold for any rewards, value and discount."
    )
