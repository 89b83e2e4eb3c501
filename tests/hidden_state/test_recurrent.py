"""The recurrent baseline: that it is given a fair task, and is tested as it was trained."""

from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest

from mrl.hidden_state import Player, Recurrent, TaskEnv, load_pomdp, make_t_maze, train, train_for
from mrl.hidden_state.training import train_at_budgets

SMALL = Recurrent(
    hidden_size=32,
    n_envs=8,
    n_steps=16,
    n_epochs=4,
    n_minibatches=1,
    gae_lambda=0.95,
    ent_coef=0.05,
)


def test_it_learns_a_task_that_needs_memory():
    run = train_for(SMALL, make_t_maze(1)._replace(max_test_steps=20), 6000, tests=2)
    assert run.test_return == 1
    assert np.nanmean(run.curve[:5]) < 0.7 < np.nanmean(run.curve[-5:])


def test_a_seed_repeats_and_pausing_for_tests_changes_nothing():
    tiger = load_pomdp("tiger")
    *_, resumed = train_at_budgets(SMALL, tiger, [512, 1024], seed=1, tests=1)
    uninterrupted, other = (train_for(SMALL, tiger, 1024, seed, tests=1) for seed in (1, 2))
    assert resumed.agent.episodes == uninterrupted.agent.episodes != other.agent.episodes
    assert uninterrupted.agent.model.gamma == tiger.discount


def test_our_loop_chooses_as_the_librarys_own_predict_does():
    agent, rng = train_for(SMALL, "FrozenLake-v1", 128, tests=1).agent, np.random.default_rng(0)
    for weights in agent.model.policy.parameters():
        weights.data.normal_()  # so that its choices vary
    agent.begin(1.0, False)
    state, action, chosen = None, None, set()
    for percept in rng.integers(16, size=50).tolist():
        features = agent.encode(percept, action)
        action, state = agent.model.predict(features, state, deterministic=True)
        assert agent.choose(percept, np.ones(4, bool), rng) == action
        chosen.add(int(action))
    assert len(chosen) > 1


def test_it_never_takes_a_masked_action():
    class Strict(gym.Wrapper):
        def step(self, action):
            assert self.env.task.action_mask[self.env.state, action]
            return self.env.step(action)

    run = train_for(
        SMALL, Strict(TaskEnv(make_t_maze(2)._replace(max_episode_steps=20))), 256, tests=1
    )
    assert len(run.agent.episodes) > 5


def test_a_new_agent_chooses_an_allowed_action():
    agent = SMALL(3, 2)
    agent.begin(1.0, False)
    assert agent.choose(0, np.array([False, True]), np.random.default_rng(0)) == 1


def test_it_trains_for_a_number_of_episodes():
    runs = train(SMALL, make_t_maze(0)._replace(max_test_steps=20), episodes=40, tests=2)
    assert runs.steps.tolist() == [[episode[0] for episode in runs.agent.episodes[:40]]]
    assert (runs.failed == (runs.returns == 0)).all() and 0 < runs.failed.sum() < 40


def test_a_player_continues_training_and_cannot_pause_it():
    player = Player(SMALL, TaskEnv(make_t_maze(0)))
    assert len(player.play(5).steps) == 5
    steps_before = player.agent.model.num_timesteps
    assert len(player.play(5).steps) == 5 and player.agent.model.num_timesteps > steps_before
    with pytest.raises(ValueError, match="whole rollouts"):
        next(player.iterate_episode())


@pytest.mark.parametrize(
    ("task", "discount", "expected"),
    [("mrl/POMDP-v0", None, 0.95), ("mrl/POMDP-v0", 0.99, 0.99), ("FrozenLake-v1", None, 0.99)],
)
def test_only_an_unset_discount_is_replaced(task, discount, expected):
    run = train_for(replace(SMALL, discount=discount), task, 1, tests=1)
    assert run.agent.model.gamma == expected
