"""The searches for Part I's learners, on tasks that no study reports. Losses are in per cent."""

from functools import cache, partial
from typing import Any

import gymnasium as gym
import numpy as np

from mrl import hidden_state as hs
from mrl.hidden_state.training import train_at_budgets
from mrl.studies.search import Search, make_tuning_study
from mrl.studies.search_spaces import LEARNER_SPACE

# The best return in each of these is 1.
SHORT_RECALL = partial(gym.make, "popgym:popgym-RepeatPreviousEasy-v0", k=3)
LONG_RECALL = partial(SHORT_RECALL, k=16)
SHORT_T_MAZE = hs.make_t_maze(6, allow_blocked=True)._replace(max_test_steps=100)
LONG_T_MAZE = hs.make_t_maze(15, allow_blocked=True)._replace(max_test_steps=200)


@cache
def solve_maze(seed: int, neighbours: int) -> tuple[hs.Task, Any]:
    task = hs.generate_maze(seed, neighbours).task()
    return task, hs.BeliefPlanner(task).solve()


@cache
def solve_pomdps() -> list[tuple[hs.POMDP, Any]]:
    mild_tiger = hs.read_pomdp(hs.TIGER.replace("-100", "-60"))
    t_maze = hs.make_noisy_pomdp(hs.make_t_maze(4), action_noise=0.1, observation_noise=0.05)
    return [(pomdp, hs.yardsticks(pomdp)) for pomdp in (mild_tiger, t_maze)]


def compute_maze_loss(learner: Any, seed: int) -> float:
    """Return the inefficiency in two mazes. The truncation rate is added, to rank failed runs."""
    losses = []
    for task, optimal_steps in (solve_maze(seed, neighbours) for neighbours in (4, 8)):
        runs = hs.train(learner, task, 1000, [seed], tests=1)
        losses.append(1 - optimal_steps / runs.trained[0] + runs.truncation_rate[0])
    return 100 * float(np.mean(losses))


def compute_general_loss(learner: Any, seed: int) -> float:
    """Return the mean of the maze loss and the normalised regret in five other tasks."""
    regrets = []
    for pomdp, returns in solve_pomdps():
        regret = returns.optimal - hs.train_for(learner, pomdp, 200_000, seed, 800).test_return
        regrets.append(min(1, regret / (returns.optimal - returns.memoryless)))
    for task, steps in (SHORT_RECALL, 3000), (LONG_RECALL, 10_000), (LONG_T_MAZE, 100_000):
        regrets.append((1 - hs.train_for(learner, task, steps, seed, tests=4).test_return) / 2)
    return (100 * float(np.mean(regrets)) + compute_maze_loss(learner, seed)) / 2


def compute_recurrent_loss(learner: Any, seed: int) -> float:
    """Return the mean regret while learning two short tasks: the others would take hours."""
    returns = [
        run.test_return
        for task in (SHORT_RECALL, SHORT_T_MAZE)
        for run in train_at_budgets(learner, task, (3000, 6000, 9000, 12_000), seed, tests=10)
    ]
    return 100 * (1 - float(np.mean(returns)))


def make_search(learner: Any, objective: Any, *seed_counts: int) -> Search:
    space = {
        key: entry for key, entry in LEARNER_SPACE.items() if vars(learner).get(key) is not None
    }
    return Search(learner, space, objective, *seed_counts)


RIVALS = {name: hs.LEARNERS[name] for name in ("sarsa-lambda", "window", "suffix-memory")}
MAZE_LEARNERS = RIVALS | {"macro-options": hs.MacroOptions().resolve_discount()}
SEARCHES = {
    f"maze/{name}": make_search(learner, compute_maze_loss, 8, 40)
    for name, learner in MAZE_LEARNERS.items()
} | {
    f"general/{name}": make_search(type(hs.LEARNERS[name])(), compute_general_loss, 1, 10)
    for name in ("td-macro-rules", *RIVALS)
}
RECURRENT_SEARCH = make_search(hs.Recurrent(), compute_recurrent_loss)
STUDY = make_tuning_study("learner_tuning", SEARCHES)
RECURRENT_STUDY = make_tuning_study("recurrent_tuning", {"recurrent": RECURRENT_SEARCH})
