"""The optimal policy of a `Task`, with unlimited memory or with the true state observed."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csgraph, csr_array

from mrl.hidden_state.learners.agent import Agent, Step
from mrl.hidden_state.tasks.task import Task, check_task

Belief = tuple[int, ...]  # the possible states: one for each start that fits the history
Observation = tuple[int, bytes]  # the percept and the action mask

MAX_WORK = 2_000_000  # states processed: a second or two, and the same limit on every machine


def compute_distances(task: Task, sources: NDArray, reverse: bool = False) -> NDArray[np.float64]:
    """[state]: the fewest steps from any of `sources` to it, or with `reverse` from it to them."""
    states, actions = np.nonzero(task.action_mask & ~task.terminal[:, None])
    edges = states, task.next_state[states, actions]
    graph = csr_array((np.ones(len(states)), edges), shape=(task.state_count, task.state_count))
    graph = graph.T if reverse else graph
    return csgraph.dijkstra(graph, indices=sources, unweighted=True, min_only=True)


def compute_goal_distances(task: Task) -> NDArray[np.float64]:
    """[state]: the fewest steps to a goal."""
    check_task(task)
    distances = compute_distances(task, np.flatnonzero(task.goal), reverse=True)
    if np.isinf(distances[np.isfinite(compute_distances(task, task.starts))]).any():
        raise ValueError("bounds need a task with no traps: a goal must always be reachable")
    return distances


class BeliefPlanner:
    """Value iteration over the beliefs that the greedy policy reaches.

    A belief's cost is the number of remaining steps, summed over its states. It is initialised to
    the fully observed cost, a lower bound. So once a sweep changes nothing, the policy is optimal.
    """

    def __init__(self, task: Task) -> None:
        self.task, self.distances = task, compute_goal_distances(task).tolist()
        self.next_state, self.goal = task.next_state.tolist(), task.goal.tolist()
        pairs = zip(task.percept.tolist(), task.action_mask, strict=True)
        self.observations = [(percept, mask.tobytes()) for percept, mask in pairs]
        self.cost: dict[Belief, float] = {}
        self.successors: dict[Belief, dict[int, dict[Observation, Belief]]] = {}
        self.work = 0
        self.initial_beliefs = self.partition_states(task.starts.tolist())

    def partition_states(self, states: Iterable[int]) -> dict[Observation, Belief]:
        """Group the non-goal `states` by their observation."""
        groups = defaultdict(list)
        for state in sorted(states):
            if not self.goal[state]:
                groups[self.observations[state]].append(state)
        beliefs = {observation: tuple(group) for observation, group in groups.items()}
        for belief in beliefs.values():
            self.cost.setdefault(belief, sum(self.distances[state] for state in belief))
        return beliefs

    def get_successors(self, belief: Belief) -> dict[int, dict[Observation, Belief]]:
        """Return the next belief for each allowed action and observation."""
        if belief not in self.successors:
            self.successors[belief] = {
                action: self.partition_states(self.next_state[state][action] for state in belief)
                for action in np.flatnonzero(self.task.action_mask[belief[0]]).tolist()
            }
            self.work += (5 + len(belief)) * len(self.successors[belief])
        self.work += (1 + len(belief) // 50) * len(self.successors[belief])
        return self.successors[belief]

    def backup(self, belief: Belief) -> tuple[float, int]:
        """Bellman backup: return the least cost of `belief`, and the action that has it.

        A belief is a tuple of possible states, and one step costs 1 for each of them.
        """
        step_cost = len(belief)
        return min(
            (step_cost + sum([self.cost[successor] for successor in successors.values()]), action)
            for action, successors in self.get_successors(belief).items()
        )

    def run_sweep(self) -> bool:
        """Back up the beliefs that the greedy policy reaches. Return whether none changed."""
        policy: dict[Belief, int] = {}
        stack = list(self.initial_beliefs.values())
        while stack and self.work < MAX_WORK:
            belief = stack.pop()
            if len(belief) > 1 and belief not in policy:  # a single state's cost is already exact
                policy[belief] = self.backup(belief)[1]
                stack += self.successors[belief][policy[belief]].values()
        converged = not stack
        for belief, action in reversed(policy.items()):
            cost, best_action = self.backup(belief)
            converged &= (cost, best_action) == (self.cost[belief], action)
            self.cost[belief] = cost
        return converged

    def solve(self) -> float | None:
        """Return the optimal mean steps to a goal, or None if the search exceeds `MAX_WORK`."""
        while not self.run_sweep():
            if self.work >= MAX_WORK:
                return None
        total_cost = sum(self.cost[belief] for belief in self.initial_beliefs.values())
        return total_cost / len(self.task.starts)


class OptimalAgent(Agent):
    """Follows the optimal policy. It knows the tables, but observes only what a learner does.

    >>> from mrl.hidden_state import load_maze, train
    >>> task = load_maze("cheese").task()
    >>> train(lambda *_: OptimalAgent(task), task, episodes=1).trained.tolist()
    [4.3]
    """

    def __init__(self, task: Task) -> None:
        self.planner = BeliefPlanner(task)
        if self.planner.solve() is None:
            raise ValueError("this task is too large to solve exactly")

    def begin(self, progress: float, learning: bool) -> None:
        self.next_beliefs = self.planner.initial_beliefs

    def choose(self, percept: int, allowed: NDArray[np.bool_], rng: np.random.Generator) -> int:
        self.belief = self.next_beliefs[percept, allowed.tobytes()]
        return self.planner.backup(self.belief)[1]

    def observe(self, step: Step) -> None:
        self.next_beliefs = self.planner.successors[self.belief][step.action]
