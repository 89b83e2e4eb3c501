"""The mean steps of the random, best memoryless and optimal policies of a `Task`."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csc_array
from scipy.sparse.linalg import splu

from mrl.hidden_state.solvers.optimum import (
    BeliefPlanner,
    compute_distances,
    compute_goal_distances,
)
from mrl.hidden_state.tasks.pomdp import Table
from mrl.hidden_state.tasks.task import Task

MAX_SEARCH_STATES = 3000  # a larger task's memoryless bound is not computed
MAX_DENSE_STATES = 100  # above this, sparse matrices are faster
MAX_SEARCH_WORK = 400_000  # states times policy evaluations, after which there is no restart
MIN_WEIGHT = 1e-9  # of every action during the search, so that a goal is always reached
REGULARIZATION = 1e-12  # a nearly endless loop costs the reciprocal of this, and does not overflow


class Bounds(NamedTuple):
    """Mean steps from a start to a goal. None means too costly to compute."""

    random: float  # uniform over the allowed actions
    memoryless: float | None  # the best stochastic policy of the percept that a search finds
    optimal: float | None  # with unlimited memory of percepts and actions
    fully_observed: float  # with the true state observed


def bounds(task: Task) -> Bounds:
    """Compute the four reference levels of a task.

    >>> from mrl.hidden_state import load_maze
    >>> [round(steps, 2) for steps in bounds(load_maze("paper").task())]
    [65.0, 13.0, 5.0, 5.0]
    """
    shortest = float(compute_goal_distances(task)[task.starts].mean())
    random = compute_expected_steps(task, np.ones((task.percept_count, task.action_count)))
    optimal, result = BeliefPlanner(task).solve(), optimize_memoryless_policy(task)
    memoryless = None if result is None else max(result[0], optimal or shortest)  # rounding error
    return Bounds(random, memoryless, optimal, shortest)


def compute_expected_steps(task: Task, weights: ArrayLike) -> float:
    """Return the exact mean steps of the policy proportional to `weights[percept, action]`.

    The result is infinite if the policy can enter an endless loop.
    """
    weights, shape = np.asarray(weights, dtype=float), (task.percept_count, task.action_count)
    if weights.shape != shape or not (np.isfinite(weights) & (weights >= 0)).all():
        raise ValueError(f"weights must have shape {shape}, and be finite and 0 or more")
    task = task._replace(action_mask=task.action_mask & (weights[task.percept] > 0))
    chain, goals = MarkovChain(task), np.flatnonzero(task.goal)
    if np.isinf(compute_distances(task, goals, reverse=True)[chain.states]).any():
        return np.inf
    return float(f"{chain.evaluate_policy(weights)[0]:.10g}")  # the rest is rounding error


def optimize_memoryless_policy(
    task: Task, restarts: int = 12, stop_below: float = 0
) -> tuple[float, Table] | None:
    """Return the fewest mean steps found without memory, and that `policy[percept, action]`.

    This is a local search, so a better policy may exist. It stops at a policy that takes fewer
    steps than `stop_below`, and returns None for more than 3000 states.
    """
    chain, shape = MarkovChain(task), (task.percept_count, task.action_count)
    if len(chain.states) > MAX_SEARCH_STATES:
        return None

    def compute_log_steps(weights: Table) -> tuple[float, Table]:
        steps, gradient = chain.evaluate_policy(weights, REGULARIZATION)
        return np.log(steps), gradient / steps

    max_evaluations = MAX_SEARCH_WORK / len(chain.states)
    threshold = np.log(stop_below) if stop_below > 0 else -np.inf
    loss, weights = minimize_loss(compute_log_steps, shape, restarts, max_evaluations, threshold)
    action_mask = np.zeros(shape, dtype=bool)
    np.logical_or.at(action_mask, task.percept, task.action_mask)
    weights = weights * action_mask + MIN_WEIGHT
    return float(np.exp(loss)), weights / weights.sum(axis=1, keepdims=True)


def minimize_loss(
    compute_loss: Callable[[Table], tuple[float, Table]],
    shape: tuple[int, int],
    restarts: int,
    max_evaluations: float,
    stop_below: float = -np.inf,
) -> tuple[float, Table]:
    """Return the least loss that L-BFGS finds with random restarts, and its weights."""
    from scipy.optimize import minimize  # slow to import, and no learner needs it

    def objective(roots: Table) -> tuple[float, Table]:
        # The weights are squares, so that they can reach zero and need no constraints.
        loss, gradient = compute_loss(roots.reshape(shape) ** 2 + MIN_WEIGHT)
        return loss, 2 * roots * gradient.ravel()

    rng, roots = np.random.default_rng(0), np.ones(shape).ravel()
    best_loss, best_roots = np.inf, roots
    for _ in range(restarts):
        result = minimize(objective, roots, jac=True, method="L-BFGS-B", options={"maxfun": 200})
        if result.fun < best_loss:
            best_loss, best_roots = float(result.fun), result.x
        max_evaluations -= result.nfev
        if best_loss < stop_below or max_evaluations < 0:
            break
        roots = rng.uniform(0.3, 1, roots.size)
    return best_loss, best_roots.reshape(shape) ** 2


class MarkovChain:
    """The chain that a memoryless policy induces on the non-goal states reachable from a start."""

    def __init__(self, task: Task) -> None:
        self.states = np.flatnonzero(np.isfinite(compute_distances(task, task.starts)) & ~task.goal)
        size = len(self.states)
        index = np.full(task.state_count, size)  # every goal has the index after the last
        index[self.states] = diagonal = np.arange(size)
        self.next_state = index[task.next_state[self.states]]
        self.percept, self.action_mask = task.percept[self.states], task.action_mask[self.states]
        self.start = np.bincount(index[task.starts], minlength=size) / len(task.starts)
        self.continues = self.action_mask & (self.next_state < size)  # [state, action]
        rows, columns = np.nonzero(self.continues)[0], self.next_state[self.continues]
        self.entries = np.r_[diagonal, rows], np.r_[diagonal, columns]  # of the matrix I - P

    def evaluate_policy(self, weights: Table, regularization: float = 0) -> tuple[float, Table]:
        """Return the mean steps from a start, and its gradient with respect to `weights`."""
        size, state_weights = len(self.states), weights[self.percept] * self.action_mask
        totals = state_weights.sum(axis=1, keepdims=True)
        policy = state_weights / totals
        # steps = 1 + P steps, so (I - P) steps = 1. The transposed system counts the visits.
        values = np.concatenate([np.full(size, 1.0 + regularization), -policy[self.continues]])
        if size <= MAX_DENSE_STATES:
            matrix = np.zeros((size, size))
            np.add.at(matrix, self.entries, values)
            steps = np.linalg.solve(matrix, np.ones(size))
            visits = np.linalg.solve(matrix.T, self.start)
        else:
            factors = splu(csc_array((values, self.entries), shape=(size, size)))
            steps, visits = factors.solve(np.ones(size)), factors.solve(self.start, "T")
        advantage = 1 + np.append(steps, 0)[self.next_state] - steps[:, None]  # in steps
        gradient = np.zeros_like(weights)
        np.add.at(gradient, self.percept, visits[:, None] * advantage * self.action_mask / totals)
        return float(self.start @ steps), gradient
