"""A deterministic task with hidden state, as tables (paper 1, §4.1)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mrl._checks import check_integer

MAX_RULES = 10_000_000  # a learner stores a number for each pair of a percept and an action


class Task(NamedTuple):
    """The tables of a deterministic task, which a learner never sees. Build it with `make_task`."""

    next_state: NDArray[np.int64]  # [state, action]
    action_mask: NDArray[np.bool_]  # [state, action]
    percept: NDArray[np.int64]  # [state]
    reward: NDArray[np.float64]  # [state]: received on arrival
    terminal: NDArray[np.bool_]  # [state]: a goal or a trap
    goal: NDArray[np.bool_]  # [state]
    starts: NDArray[np.int64]  # equally likely start states
    max_episode_steps: int  # in training
    max_test_steps: int

    @property
    def state_count(self) -> int:
        return len(self.percept)

    @property
    def percept_count(self) -> int:
        return int(self.percept.max()) + 1

    @property
    def action_count(self) -> int:
        return self.next_state.shape[1]


def make_task(
    next_state: ArrayLike,
    percept: ArrayLike,
    starts: ArrayLike,
    goals: ArrayLike,
    *,
    traps: ArrayLike = (),
    reward: ArrayLike | None = None,
    allow_blocked: bool = False,
    max_episode_steps: int | None = None,
    max_test_steps: int | None = None,
) -> Task:
    """Validate the tables, and return them as a `Task`.

    Args:
        goals: States that end an episode in success. `traps` end it in failure.
        reward: [state]. By default 1 at a goal, and 0 elsewhere.
        allow_blocked: Whether an action that leaves the state unchanged can be chosen.
        max_episode_steps: By default 20 for each state, and at least 1000. A test episode then
            gets at least 10,000, so that a random walk is measured and not truncated.

    >>> make_task([[0, 1], [1, 1]], percept=[0, 1], starts=[0], goals=[1]).action_mask[0].tolist()
    [False, True]
    """
    next_state = _to_integers("next_state", next_state)
    if next_state.ndim != 2:
        raise ValueError(f"next_state must be [state, action], got shape {next_state.shape}")
    states = np.arange(len(next_state))
    goals, traps = _to_integers("goals", goals), _to_integers("traps", traps)
    _check_states(len(states), goals=goals, traps=traps)
    goal = np.isin(states, goals)
    if max_episode_steps is None:
        max_episode_steps = max(1000, 20 * len(states))
        if max_test_steps is None:
            max_test_steps = max(10_000, max_episode_steps)
    task = Task(
        next_state=next_state,
        action_mask=(next_state != states[:, None]) | allow_blocked,
        percept=_to_integers("percept", percept),
        reward=np.array(goal if reward is None else reward, dtype=np.float64),
        terminal=goal | np.isin(states, traps),
        goal=goal,
        starts=_to_integers("starts", starts),
        max_episode_steps=max_episode_steps,
        max_test_steps=max_episode_steps if max_test_steps is None else max_test_steps,
    )
    check_task(task)
    return task


def check_task(task: Task) -> None:
    """Raise `ValueError` for tables that would send compiled code out of bounds."""
    check_integer("max_episode_steps", task.max_episode_steps, maximum=2**31 - 1)
    check_integer("max_test_steps", task.max_test_steps, maximum=2**31 - 1)
    state_count = len(task.next_state)
    for name in ("percept", "reward", "terminal", "goal"):
        if getattr(task, name).shape != (state_count,):
            raise ValueError(f"{name} must have one entry for each of the {state_count} states")
    if task.action_mask.shape != task.next_state.shape:
        raise ValueError("action_mask must have the shape of next_state")
    _check_states(state_count, next_state=task.next_state, starts=task.starts)
    if not task.goal.any() or len(task.starts) == 0 or task.terminal[task.starts].any():
        raise ValueError("a task needs a goal and a start, and no start may be terminal")
    if task.percept.min() < 0 or not np.isfinite(task.reward).all():
        raise ValueError("percepts must be 0 or more, and rewards finite")
    check_integer("percepts times actions", task.percept_count * task.action_count, 1, MAX_RULES)
    reachable = np.concatenate([task.starts, task.next_state[task.action_mask]])
    for state in reachable[~task.terminal[reachable] & ~task.action_mask[reachable].any(axis=1)]:
        raise ValueError(f"state {state} allows no action, and is not terminal")


def _to_integers(name: str, values: ArrayLike) -> NDArray[np.int64]:
    array = np.array(values, ndmin=1)
    if array.size and array.dtype.kind not in "iu":
        raise ValueError(f"{name} must hold integers, got {array.dtype}")
    return np.ascontiguousarray(array, dtype=np.int64)


def _check_states(state_count: int, **tables: NDArray[np.int64]) -> None:
    for name, table in tables.items():
        if ((table < 0) | (table >= state_count)).any():
            raise ValueError(f"{name} must hold states, numbered from 0 to {state_count - 1}")
