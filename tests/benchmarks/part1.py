"""Processor time of paper 1's two learners: beside the plain reference, and as the job grows."""

import random
import statistics
import time
from functools import partial

import gymnasium as gym

from mrl import hidden_state
from mrl.hidden_state import MacroRules, Maze, ProfitSharing, load_maze, train
from mrl.studies.part1.table1 import EPISODE_COUNT, make_paper_task
from tests.hidden_state import reference

LEARNERS = {"profit-sharing": ProfitSharing(), "macro-rules": MacroRules()}


def time_steps(work):
    """The seconds that `work()` takes, and the steps that it says it took."""
    start = time.process_time()
    steps = int(work())
    return time.process_time() - start, steps


def train_ours(learner, task, episodes=EPISODE_COUNT, runs=100):
    return train(learner, task, episodes, runs, tests=0).total_steps.sum()


def train_reference(learner, task, runs=3):
    steps = 0
    for seed in range(runs):
        rng = random.Random(seed)
        starts = rng.choices(task.starts.tolist(), k=EPISODE_COUNT)
        if isinstance(learner, MacroRules):
            steps += sum(reference.MacroRules(task, rng.random, learner).train(starts))
        else:
            steps += sum(reference.train_profit_sharing(task, starts, rng.random, learner.ratio)[0])
    return steps


def compare_with_reference(rounds=7):
    """`{learner: {"ours", "reference", "ratio"}}`: steps a second on Table 1's runs.

    The two take turns, and each figure is the median over the rounds. Setting up a run counts;
    compiling does not.
    """
    task, rows = make_paper_task(), {}
    for name, learner in LEARNERS.items():
        train_ours(learner, task, runs=1)
        speeds = {"ours": [], "reference": []}
        for _ in range(rounds):
            for who, work in (("ours", train_ours), ("reference", train_reference)):
                seconds, steps = time_steps(partial(work, learner, task))
                speeds[who].append(steps / seconds)
        row = {who: statistics.median(values) for who, values in speeds.items()}
        rows[name] = row | {"ratio": row["ours"] / row["reference"]}
    return rows


class Recorder(gym.Wrapper):
    """Notes each action, and None for each reset."""

    def __init__(self, env):
        super().__init__(env)
        self.actions = []

    def reset(self, **options):
        self.actions.append(None)
        return self.env.reset(**options)

    def step(self, action):
        self.actions.append(action)
        return self.env.step(action)


def measure_gymnasium_overhead(rounds=5, episodes=1500):
    """`{learner: ratio}`: training on FrozenLake, over the lake's own time for the same steps."""
    lake, ratios = gym.make("FrozenLake-v1"), {}

    def replay(actions):
        lake.reset(seed=0)
        for action in actions[1:]:
            lake.reset() if action is None else lake.step(action)
        return len(actions)

    for name, learner in hidden_state.LEARNERS.items():
        recorder = Recorder(lake)
        train_ours(learner, recorder, episodes, runs=1)
        works = (
            partial(train_ours, learner, lake, episodes, runs=1),
            partial(replay, recorder.actions),
        )
        pairs = [[time_steps(work)[0] for work in works] for _ in range(rounds)]
        ratios[name] = statistics.median(learning / alone for learning, alone in pairs)
    return ratios


def measure_scaling():
    """A row for each learner and job: its seconds, its steps and the learned numbers held."""
    paper = load_maze("paper").task()
    ladder = Maze("\n".join(["." * 13, *[".#" * 6 + "."] * 2] * 8 + ["." * 6 + "G" + "." * 6]))
    jobs = {
        "usual": (paper, EPISODE_COUNT, 50),
        "10x runs": (paper, EPISODE_COUNT, 500),
        "10x episodes": (paper, 10 * EPISODE_COUNT, 50),
        "10x cells": (ladder.task(), EPISODE_COUNT, 5),
    }
    work = [(name, job, one, *size) for name, one in LEARNERS.items() for job, size in jobs.items()]
    unpruned = MacroRules(min_count=1, generated_length=4, delete=False)
    work.append(("macro-rules", "10x macro-rules", unpruned, *jobs["usual"]))
    rows = []
    for name, job, learner, task, episodes, runs in work:
        memory = int(train(learner, task, episodes, tests=0).memory[0])
        seconds, steps = time_steps(partial(train_ours, learner, task, episodes, runs))
        rows.append(dict(learner=name, job=job, seconds=seconds, steps=steps, memory=memory))
    return rows
