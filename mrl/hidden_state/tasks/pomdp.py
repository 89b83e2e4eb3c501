"""A stochastic task: a partially observable Markov decision process (POMDP)."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mrl._checks import check_range

Table = NDArray[np.float64]

SUM_TOLERANCE = 1.001e-3  # for probabilities, so that three of 0.333 are accepted
MIN_TEST_WEIGHT = 1e-3  # a test episode ends when the cumulative discount falls to this
UNDISCOUNTED_STEPS = 100  # the limit of every episode if the discount is 1


class Rewards(NamedTuple):
    """`rows[row_index[action, state, next_state], observation]`: each distinct row is kept once."""

    row_index: NDArray[np.int32]
    rows: Table


@dataclass(frozen=True, eq=False)
class POMDP:
    """The tables of a POMDP. Build it with `make_pomdp` or `load_pomdp`.

    A learner's percept is the observation. One extra percept, the last, precedes the first action.
    """

    transition: Table = field(repr=False)  # [action, state, next state]
    observation: Table = field(repr=False)  # [action, next state, observation]
    reward: Rewards = field(repr=False)
    start: Table = field(repr=False)  # [state]: the initial belief
    discount: float
    name: str
    state_names: tuple[str, ...] = field(repr=False)
    action_names: tuple[str, ...] = field(repr=False)
    percept_names: tuple[str, ...] = field(repr=False)
    traps: tuple[int, ...] = field(default=(), repr=False)  # terminal states that are failures

    @property
    def state_count(self) -> int:
        return len(self.state_names)

    @property
    def action_count(self) -> int:
        return len(self.action_names)

    @property
    def percept_count(self) -> int:
        return len(self.percept_names)

    @property
    def max_episode_steps(self) -> int:
        """The limit in training: 100 up to a discount of 0.95, and at most 1000."""
        if self.discount == 1:
            return UNDISCOUNTED_STEPS
        return min(round(5 / (1 - max(self.discount, 0.95))), 1000)

    @property
    def max_test_steps(self) -> int:
        """The limit in a test: until the cumulative discount is 0.001, and at most 100,000."""
        if self.discount == 1:
            return UNDISCOUNTED_STEPS
        steps = math.log(MIN_TEST_WEIGHT) / math.log(max(self.discount, MIN_TEST_WEIGHT))
        return min(math.ceil(steps), 100_000)

    @cached_property
    def expected_reward(self) -> Table:
        """[action, state]: the mean over next states and observations."""
        row_index, rows = self.reward
        if (rows == rows[:, :1]).all():  # no reward depends on the observation
            pairs = zip(self.transition, row_index, strict=True)
            return np.array([(matrix * rows[index, 0]).sum(axis=1) for matrix, index in pairs])
        mean = np.zeros((self.action_count, self.state_count))
        for action, state in np.ndindex(mean.shape):
            successors = np.flatnonzero(self.transition[action, state])
            rewards = rows[row_index[action, state, successors]]  # [next state, observation]
            by_successor = (rewards * self.observation[action, successors]).sum(axis=1)
            mean[action, state] = self.transition[action, state, successors] @ by_successor
        return mean

    @cached_property
    def terminal(self) -> NDArray[np.bool_]:
        """[state]: whether it is absorbing, with zero reward."""
        absorbing = np.diagonal(self.transition, axis1=1, axis2=2) == 1
        return (absorbing & (self.expected_reward == 0)).all(axis=0)


def make_pomdp(
    transition: ArrayLike,
    observation: ArrayLike,
    reward: ArrayLike | Rewards,
    start: ArrayLike | None = None,
    discount: float = 0.95,
    *,
    name: str = "pomdp",
    state_names: Sequence[str] = (),
    action_names: Sequence[str] = (),
    observation_names: Sequence[str] = (),
) -> POMDP:
    """Validate the tables, and return them as a `POMDP`. Names default to indices.

    Args:
        transition: [action, state, next state].
        observation: [action, next state, observation], or one table for all actions.
        reward: [action, state], with optional further axes for the next state and the observation.
        start: The initial belief; by default uniform.

    >>> make_pomdp([np.eye(2)] * 2, [[0.8, 0.2], [0.2, 0.8]], reward=np.eye(2), name="coin")
    POMDP(discount=0.95, name='coin')
    """
    check_range("discount", discount, 0, 1)
    transition, observation = np.asarray(transition, float), np.asarray(observation, float)
    if len(shape := transition.shape) != 3 or shape[1] != shape[2] or transition.size == 0:
        raise ValueError(f"transition must be [action, state, next state], got shape {shape}")
    if observation.shape[:-1] not in (shape[:2], shape[1:2]):
        raise ValueError(f"observation must have shape {shape[:2]} + (observation count,)")
    action_count, state_count, observation_count = *shape[:2], observation.shape[-1]
    start = np.full(state_count, 1 / state_count) if start is None else np.asarray(start, float)
    if start.shape != (state_count,):
        raise ValueError(f"start must have one entry for each of the {state_count} states")
    if not isinstance(reward, Rewards):
        reward = _compress_rewards(np.asarray(reward, float), (*shape, observation_count))
    return POMDP(
        _normalize("transition", transition),
        _normalize("observation", np.broadcast_to(observation, (*shape[:2], observation_count))),
        reward,
        _normalize("start", start),
        float(discount),
        name,
        _make_names("state_names", state_names, state_count),
        _make_names("action_names", action_names, action_count),
        (*_make_names("observation_names", observation_names, observation_count), "(nothing yet)"),
    )


def find_invalid_rows(table: Table) -> NDArray[np.int64]:
    """Return the index of each row that is not a probability distribution."""
    is_valid = (abs(table.sum(axis=-1) - 1) <= SUM_TOLERANCE) & (table >= 0).all(axis=-1)
    return np.argwhere(~is_valid)


def _normalize(name: str, table: Table) -> Table:
    for index in find_invalid_rows(table):
        raise ValueError(f"{name}{index.tolist() or ''} must be 0 or more, and sum to 1")
    return table / table.sum(axis=-1, keepdims=True)


def _compress_rewards(table: Table, shape: tuple[int, ...]) -> Rewards:
    broadcasts = all(size in (1, full) for size, full in zip(table.shape, shape, strict=False))
    if not (broadcasts and 2 <= table.ndim <= 4 and np.isfinite(table).all()):
        raise ValueError(f"reward must be finite, with the first 2, 3 or 4 axes of {shape}")
    table = table.reshape(*table.shape, *[1] * (4 - table.ndim))
    rows, row_index = np.unique(table.reshape(-1, table.shape[3]), axis=0, return_inverse=True)
    row_index = np.broadcast_to(row_index.reshape(table.shape[:3]), shape[:3])
    return Rewards(row_index.astype(np.int32), np.broadcast_to(rows, (len(rows), shape[3])))


def _make_names(parameter: str, names: Sequence[str], count: int) -> tuple[str, ...]:
    if len(names) not in (0, count):
        raise ValueError(f"{parameter} must have {count} entries, got {len(names)}")
    return tuple(map(str, names if len(names) else range(count)))
