"""The steps and the seconds that `td-macro-rules` and two recurrent networks need to solve a task.

Fixed before the run: a task is solved at the first budget whose test return is 0.95 or more, of a
possible 1. `td-macro-rules` restarts for each budget, because its exploration schedule depends on
it. A network continues from the previous budget. An arm is named `task/learner`.
"""

from typing import Any

import numpy as np

from mrl.hidden_state import Recurrent, TDMacroRules
from mrl.hidden_state.training import train_at_budgets
from mrl.runner.study import Arms, Arrays, Study, map_over_seeds
from mrl.studies.part1.benchmarks import RECALL_TASKS, STEPS

BUDGETS = (STEPS / 2 ** np.arange(9, -0.1, -0.5)).round(-1).astype(int).tolist()
SOLVED_RETURN = 0.95
TASKS = *RECALL_TASKS, "CountRecallEasy"
LEARNERS = {
    "td-macro-rules": TDMacroRules(),
    "recurrent": Recurrent(),
    # Cheaper per step, with a low discount because these tasks' rewards are immediate.
    "recurrent-quick": Recurrent(
        hidden_size=64,
        n_envs=16,
        n_steps=32,
        n_epochs=4,
        gae_lambda=0.8,
        ent_coef=0.01,
        discount=0.8,
    ),
}


def train_until_solved(part: str, learner: Any, seed: int) -> Arms:
    returns, seconds = np.full((2, len(BUDGETS)), np.nan)
    env_id = f"popgym:popgym-{part.split('/')[0]}-v0"
    for index, run in enumerate(train_at_budgets(learner, env_id, BUDGETS, seed, tests=20)):
        returns[index], seconds[index] = run.test_return, run.seconds
        if run.test_return >= SOLVED_RETURN:
            break
    return {part: {"steps": np.array(BUDGETS), "returns": returns, "seconds": seconds}}


def get_cost_to_solve(arrays: Arrays, cost: str = "steps") -> np.ndarray:
    """Each seed's "steps" or "seconds" when it solved the task, or infinity if it never did."""
    return np.where(arrays["returns"] >= SOLVED_RETURN, arrays[cost], np.inf).min(axis=1)


STUDY = Study(
    name="recurrent",
    parts={f"{task}/{name}": learner for task in TASKS for name, learner in LEARNERS.items()},
    run=map_over_seeds(train_until_solved),
    seeds=3,
    batch=1,
    headline=lambda arrays: np.nanmax(arrays["returns"], axis=1),
    measure="the highest test return at any budget",
)
