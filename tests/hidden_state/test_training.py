"""The task tables, and the loop that drives a learner on them and through Gymnasium."""

import signal
import subprocess
import sys
import time

import gymnasium as gym
import numpy as np
import pytest

from mrl.hidden_state import (
    Agent,
    MacroRules,
    Maze,
    ProfitSharing,
    TaskEnv,
    load_maze,
    make_task,
    train,
)

LINE_TRANSITIONS = [[0, 1], [0, 2], [1, 3], [3, 3]]  # left and right along four states


def make_line_task(**options):
    return make_task(
        LINE_TRANSITIONS, **{"percept": [0, 1, 1, 2], "starts": [1], "goals": [3]} | options
    )


def make_constant_learner(action):
    class Recorder(Agent):
        def __init__(self, percepts, actions):
            self.begin_calls, self.outcomes = [], []

        def begin(self, progress, learning):
            self.begin_calls.append((progress, learning))

        def choose(self, percept, allowed, rng):
            return action

        def observe(self, step):
            self.outcomes.append((step.reward, step.terminated, step.truncated))

    return Recorder


@pytest.mark.parametrize("wrap", [lambda task: task, TaskEnv])
class TestTaskAndEnvironment:
    def test_agent_receives_progress_and_rewards(self, wrap):
        runs = train(make_constant_learner(1), wrap(make_line_task()), episodes=2, tests=1)
        assert runs.agent.begin_calls == [(0, True), (0.5, True), (1, False)]
        assert runs.agent.outcomes == [(0, False, False), (1, True, False)] * 3
        assert (runs.total_steps, runs.trained, runs.trained_return) == (4, 2, 1)

    def test_truncation_is_not_termination(self, wrap):
        runs = train(
            make_constant_learner(0),
            wrap(make_line_task(allow_blocked=True, max_episode_steps=5)),
            episodes=1,
            tests=1,
        )
        assert runs.agent.outcomes[-1] == (0, False, True)
        assert (runs.steps, runs.trained, runs.truncation_rate) == (5, np.inf, 1)

    def test_goal_on_the_last_step_is_not_truncated(self, wrap):
        assert (
            train(
                make_constant_learner(1), wrap(make_line_task(max_episode_steps=2)), episodes=1
            ).truncation_rate
            == 0
        )

    @pytest.mark.parametrize("action", [0, -1, 2])
    def test_masked_action_is_rejected(self, wrap, action):
        with pytest.raises(ValueError, match="not allowed"):
            train(make_constant_learner(action), wrap(make_line_task()))

    @pytest.mark.parametrize("learner", [ProfitSharing(), MacroRules(generation_interval=5)])
    def test_run_depends_only_on_its_seed(self, wrap, learner):
        task = wrap(load_maze("paper").task())
        both, alone = (train(learner, task, 20, seeds, tests=4) for seeds in ([3, 4], [4]))
        assert (both.steps[1] == alone.steps[0]).all() and both.trained[1] == alone.trained[0]
        assert (both.steps[0] != both.steps[1]).any()


@pytest.mark.parametrize(
    "learner", [ProfitSharing(), MacroRules(generation_interval=5, min_count=2)]
)
def test_task_and_environment_give_the_same_run(learner):
    task = Maze("S....\n.#.#.\n.#G#.").task()._replace(max_test_steps=1000)
    tables, env = (train(learner, source, 60, seeds=2, tests=5) for source in (task, TaskEnv(task)))
    assert (tables.steps == env.steps).all() and (tables.trained == env.trained).all()


def test_every_start_is_tested_equally_and_a_trap_is_a_failure():
    assert (
        train(
            make_constant_learner(1), make_line_task(starts=[0, 1, 2]), episodes=1, tests=4
        ).trained
        == 2
    )
    runs = train(make_constant_learner(0), make_line_task(traps=[0]), episodes=1)
    assert (runs.steps, runs.trained, runs.truncation_rate) == (1, np.inf, 0)


def test_episode_can_span_calls_of_the_compiled_loop():
    task = make_task([[1], [0], [2]], [0, 0, 0], [0], [2], max_episode_steps=120_001)
    assert train(MacroRules(), task, episodes=2, tests=1).steps.tolist() == [[120_001] * 2]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"percept": [0, 1]}, "one entry for each"),
        ({"percept": [0, -1, 0, 0]}, "0 or more"),
        ({"percept": [0, 0.5, 0, 0]}, "integers"),
        ({"starts": [4]}, "starts must hold states"),
        ({"starts": [3]}, "no start may be terminal"),
        ({"goals": []}, "needs a goal"),
        ({"goals": [3, 9]}, "goals must hold states"),
        ({"goals": [0]}, "state 3 allows no action"),
        ({"reward": [0, 0, 0, np.nan]}, "finite"),
        ({"max_episode_steps": 0}, "max_episode_steps must be"),
    ],
)
def test_invalid_tables_are_rejected(options, message):
    with pytest.raises(ValueError, match=message):
        make_line_task(**options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seeds": 0}, "number of runs"),
        ({"seeds": []}, "number of runs"),
        ({"seeds": [-1]}, "seed must be"),
        ({"episodes": 0}, "episodes must be"),
        ({"episodes": 10**6, "seeds": 10**6}, "at most 50,000,000"),
        ({"learner": ProfitSharing}, r"ProfitSharing\(\)"),
        ({"learner": "macro-rules"}, "learner must be"),
        ({"task": load_maze("paper")}, r"maze.task\(\)"),
    ],
)
def test_invalid_arguments_are_rejected(options, message):
    with pytest.raises(ValueError, match=message):
        train(**{"learner": ProfitSharing(), "task": make_line_task()} | options)


INTERRUPTED = """
import signal
from mrl.hidden_state import ProfitSharing, TaskEnv, make_task, train
signal.signal(signal.SIGINT, signal.default_int_handler)
endless = make_task([[1], [0], [2]], [0, 0, 0], [0], [2], max_episode_steps=10**6)
for task in (endless, TaskEnv(endless)):
    train(ProfitSharing(), task, episodes=1, tests=0)
    for _ in range(60):
        try:
            print(flush=True)
            train(ProfitSharing(), task, episodes=10**6)
        except KeyboardInterrupt:
            pass
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_sigint_interrupts_training_without_a_crash():
    with subprocess.Popen([sys.executable, "-c", INTERRUPTED], stdout=subprocess.PIPE) as child:
        for _ in child.stdout:
            time.sleep(0.01)
            child.send_signal(signal.SIGINT)
    assert child.returncode == 0


def test_test_without_time_limit_stops_at_the_first_endless_episode():
    runs = train(make_constant_learner(0), "CliffWalking-v1", episodes=1, tests=100)
    assert (len(runs.agent.begin_calls), runs.trained_return) == (2, -100_000)


class Bandit(gym.Env):
    """It has no `TimeLimit`, and truncates each episode itself. The nth episode returns n."""

    observation_space, action_space = gym.spaces.Discrete(1), gym.spaces.Discrete(1)

    def __init__(self, length):
        self.length, self.episodes = length, 0

    def reset(self, *, seed=None, options=None):
        self.steps = 0
        return 0, {}

    def step(self, action):
        self.steps += 1
        truncated = self.steps == self.length
        self.episodes += truncated
        return 0, truncated * self.episodes, False, truncated, {}


@pytest.mark.parametrize("length", [1, 20])
def test_self_truncating_environment_gets_every_test_episode(length, monkeypatch):
    monkeypatch.setattr("mrl._environments.FALLBACK_MAX_EPISODE_STEPS", 50)
    runs = train(make_constant_learner(0), Bandit(length), episodes=1, tests=99)
    assert runs.trained_return == 51  # the mean of 2 to 100
