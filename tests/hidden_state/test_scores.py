"""An episode that fails, or does not finish, never improves a figure."""

import gymnasium as gym
import numpy as np
import pytest

from mrl.hidden_state import (
    Agent,
    Maze,
    POMDPEnv,
    ProfitSharing,
    SarsaLambda,
    TaskEnv,
    bounds,
    contest,
    load_maze,
    make_noisy_pomdp,
    make_t_maze,
    train,
    train_for,
)
from mrl.plots import contest_figure, curves_figure
from tests.hidden_state.test_training import make_constant_learner, make_line_task

DOWN, RIGHT = 1, 2


class RandomAgent(Agent):
    def choose(self, percept, allowed, rng):
        while not allowed[action := int(rng.random() * len(allowed))]:
            pass
        return action


def test_random_agent_matches_the_random_bound():
    task = load_maze("Maze10").task()
    runs = train(RandomAgent, task, episodes=1, tests=500)
    assert runs.trained[0] == pytest.approx(bounds(task).random, rel=0.15)


@pytest.mark.parametrize(("lake", "steps"), [("SFH", np.inf), ("SFG", 2)])
def test_frozen_lake_hole_is_a_failure(lake, steps):
    env = gym.make("FrozenLake-v1", desc=[lake], is_slippery=False)
    runs = train(make_constant_learner(RIGHT), env, episodes=1, tests=1)
    assert (runs.steps, runs.trained, runs.failed) == (2, steps, steps > 2)


def test_cart_pole_termination_is_a_failure():
    pole = gym.wrappers.TransformObservation(
        gym.make("CartPole-v1"), lambda _: 0, gym.spaces.Discrete(1)
    )
    assert train(make_constant_learner(0), pole, episodes=1, tests=1).trained == np.inf


@pytest.mark.parametrize("wrap", [lambda task: task, TaskEnv])
def test_a_task_and_its_environment_agree_on_failure(wrap):
    class AlwaysDownAgent(Agent):
        def choose(self, percept, allowed, rng):
            return RIGHT if allowed[RIGHT] else DOWN

    assert train(AlwaysDownAgent, wrap(make_t_maze(5)), episodes=1).trained == np.inf
    assert (
        train(
            make_constant_learner(1), wrap(make_line_task(reward=[0, 0, -1, -1])), episodes=1
        ).trained
        == 2
    )
    assert (
        train(
            make_constant_learner(0), wrap(make_line_task(traps=[0], reward=[1, 0, 0, 1])), 1
        ).trained
        == np.inf
    )


def test_only_a_failing_test_stops_early(monkeypatch):
    monkeypatch.setattr("mrl.hidden_state.engine.simulators.MAX_TRUNCATED_TEST_STEPS", 10)
    looping = train(
        make_constant_learner(0),
        make_line_task(allow_blocked=True, max_episode_steps=5),
        episodes=1,
        tests=50,
    )
    assert len(looping.agent.begin_calls) == 1 + 2 and looping.trained == np.inf
    assert (
        len(
            train(
                make_constant_learner(1), make_line_task(max_episode_steps=5), episodes=1, tests=50
            ).agent.begin_calls
        )
        == 1 + 50
    )


def test_a_learner_that_loops_from_one_start_did_not_finish():
    agents = {"loops": SarsaLambda(), "wanders": ProfitSharing()}
    result = contest(Maze("S..G..S"), agents, runs=8, episodes=50)
    loops, wanders = result.summary()["agents"].values()
    assert (loops["cut_off_rate"], loops["efficiency"]) == (0.5, 0)
    assert loops["trained"] == loops["last_episode"] == np.inf
    assert wanders["efficiency"] == pytest.approx(np.mean(3 / result.agents["wanders"].trained))
    assert "loops (failed)" in [t.get_text() for t in contest_figure(result).axes[1].texts]


def test_a_curve_charges_failures_to_the_next_success():
    steps, failed = np.tile([2, 10], (1, 50)), np.tile([True, False], (1, 50))
    (ax,) = curves_figure({"a": steps}, "", failed={"a": failed}).axes
    assert set(ax.lines[0].get_ydata()) == {12}


@pytest.mark.parametrize(
    ("value", "level", "scale"),
    [(-5, 1, "linear"), (0, 1, "linear"), (5, -1, "linear"), (5, 1, "log")],
)
def test_a_logarithmic_axis_drops_nothing(value, level, scale):
    curves = {"a": np.full((2, 9), 3), "b": np.full((2, 9), value)}
    (ax,) = curves_figure(curves, "", {"level": level}).axes
    assert ax.get_yscale() == scale and ax.get_ylim()[0] <= min(value, level)


def test_goal_with_no_reward_is_a_success():
    class CliffWalker(Agent):
        def choose(self, percept, allowed, rng):
            return {36: 0, 35: 2}.get(percept, 1)

    runs = train(CliffWalker, "CliffWalking-v1", episodes=1, tests=1)
    assert (runs.failed, runs.trained, runs.trained_return) == (False, 13, -13)


@pytest.mark.parametrize("wrap", [lambda pomdp: pomdp, POMDPEnv])
def test_success_in_a_pomdp_does_not_depend_on_the_reward(wrap):
    pomdp = make_noisy_pomdp(make_line_task(traps=[0], reward=[1, 0, 0, -1]), restart=False)
    assert [train(make_constant_learner(a), wrap(pomdp), 1, tests=1).trained for a in (0, 1)] == [
        np.inf,
        2,
    ]


def test_train_for_reports_the_fraction_of_truncated_tests():
    task = make_line_task(starts=[0, 1, 2], max_episode_steps=2)
    assert train_for(make_constant_learner(1), task, 10, tests=3).truncation_rate == pytest.approx(
        1 / 3
    )
