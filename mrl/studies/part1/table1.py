"""Paper 1's experiment (§4): 1000 runs of 1000 episodes in its maze, for each of two learners."""

from dataclasses import dataclass

import numpy as np

from mrl._checks import PositiveInt, Validated
from mrl.hidden_state import Learner, MacroRules, ProfitSharing, Task, load_maze, train
from mrl.runner.study import Arms, Study

PAPER_STEPS = {"profit-sharing": 21.892, "macro-rules": 13.232}  # the paper's Table 1
EPISODE_COUNT = 1000
LATE_EPISODE_COUNT = 20  # the mean of the last 20 episodes varies less than the last one alone

# Each ambiguity in the paper is resolved by the plainest sense of its wording.
LITERAL_MACRO_RULES = MacroRules(
    credit="first",
    inner_credit=True,
    combine="first",
    combine_both_ends=True,
    keep_parents=True,
    regenerate=True,
    delete_at_goal=False,
    count_once_per_episode=False,
    reset_counts=True,
)


def make_paper_task(allow_blocked: bool = False) -> Task:
    """The paper's maze. The paper truncates no episode, so the step limit is never reached."""
    return load_maze("paper").task(allow_blocked)._replace(max_episode_steps=1_000_000)


@dataclass(frozen=True)
class Trial(Validated):
    """A learner in the paper's maze. A seed's result is the mean of `runs_per_seed` runs."""

    learner: Learner
    allow_blocked: bool = False  # moves into walls
    runs_per_seed: PositiveInt = 1

    def expand_seeds(self, seeds: list[int]) -> list[int]:
        count = self.runs_per_seed
        return [seed * count + run for seed in seeds for run in range(count)]

    def measure_steps(self, seeds: list[int]) -> np.ndarray:
        """The steps to the goal, with shape [seed, episode]."""
        task = make_paper_task(self.allow_blocked)
        steps = train(self.learner, task, EPISODE_COUNT, self.expand_seeds(seeds), tests=0).steps
        return steps.reshape(len(seeds), -1, EPISODE_COUNT).mean(axis=1, dtype=np.float32)


def run_trial(part: str, trial: Trial, seeds: list[int]) -> Arms:
    steps = trial.measure_steps(seeds)
    late_steps = steps[:, -LATE_EPISODE_COUNT:].mean(axis=1)
    return {part: {"every_tenth": steps[:, 9::10], "late": late_steps}}


STUDY = Study(
    name="table1",
    parts={
        "profit-sharing": Trial(ProfitSharing()),
        "macro-rules": Trial(MacroRules()),
        "macro-rules-literal": Trial(LITERAL_MACRO_RULES),
    },
    run=run_trial,
    seeds=1000,
    batch=250,
    headline=lambda arrays: arrays["every_tenth"][:, -1],
    measure="steps at the 1000th success",
)
