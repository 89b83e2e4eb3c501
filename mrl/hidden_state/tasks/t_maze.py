"""A T-maze with a cue: a test of how long a learner can remember one bit."""

import numpy as np

from mrl._checks import check_integer
from mrl.hidden_state.tasks.task import Task, make_task

CUE_DOWN, CUE_UP, CORRIDOR, JUNCTION, END = range(5)
LEFT, DOWN, RIGHT, UP = range(4)


def make_t_maze(corridor: int = 5, allow_blocked: bool = False) -> Task:
    """Return a cue cell, then `corridor` identical cells, then a junction with two arms.

    The cued arm is a goal with reward 1, and the other is a trap. So guessing returns 0.5.
    """
    check_integer("corridor", corridor, minimum=0, maximum=10_000)
    length = corridor + 2
    goal, trap = 2 * length, 2 * length + 1
    moves = np.repeat(np.arange(trap + 1)[:, None], 4, axis=1)
    percepts = np.full(trap + 1, END)
    for cue, cued_arm, other_arm in (CUE_DOWN, DOWN, UP), (CUE_UP, UP, DOWN):
        states = cue * length + np.arange(length)
        percepts[states] = [cue, *[CORRIDOR] * corridor, JUNCTION]
        moves[states[:-1], RIGHT], moves[states[1:], LEFT] = states[1:], states[:-1]
        moves[states[-1], [cued_arm, other_arm]] = goal, trap
    starts = [0, length]
    return make_task(moves, percepts, starts, [goal], traps=[trap], allow_blocked=allow_blocked)
