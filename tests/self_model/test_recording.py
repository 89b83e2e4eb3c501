"""`record` and `replay`, with any policy and any environment."""

from functools import partial

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces, wrappers

from mrl.self_model import (
    IntentSettings,
    PredictSettings,
    fit_intent,
    fly,
    informativeness,
    load,
    record,
    replay,
    teacher,
)


def balance(state):
    return int(state[2] + 0.3 * state[3] > 0)


def test_a_recording_matches_a_plain_gymnasium_loop():
    (episode,) = record(balance, "CartPole-v1", 1, seed=3)
    env = gym.make("CartPole-v1")
    states, done = [env.reset(seed=episode.seed)[0]], False
    while not done:
        state, _, terminated, truncated, _ = env.step(balance(states[-1]))
        states.append(state)
        done = terminated or truncated
    assert np.array_equal(episode.states, states)
    assert episode.actions.tolist() == [balance(state) for state in states[:-1]]


@pytest.mark.parametrize("env", ["CartPole-v1", "Pendulum-v1"])
def test_random_actions_follow_from_the_seed(env):
    def policy(state):
        return 0

    a, b, c = (
        record(policy, env, 1, seed, epsilon=1.0)[0].actions[:8].tolist() for seed in (0, 0, 1)
    )
    assert a == b != c


def test_an_action_beyond_the_bounds_is_recorded_as_it_is_applied():
    assert (record(lambda state: [7.0], "Pendulum-v1", 1)[0].actions == 2).all()


def test_record_and_fly_agree_on_an_agent():
    agent = load().agent
    assert record(agent, agent.env, 1, 4)[0].identity == fly(agent, 1, 4)[0].identity


def test_the_policy_gets_the_environments_own_observations_and_action_numbers():
    def make_env():
        env = gym.make("CartPole-v1", max_episode_steps=5)
        named = spaces.Dict({"all": env.observation_space})
        env = wrappers.TransformObservation(env, lambda state: {"all": state}, named)
        return wrappers.TransformAction(env, lambda a: a - 7, spaces.Discrete(2, start=7))

    (episode,) = record(lambda observation: 7 + balance(observation["all"]), make_env, 1)
    assert episode.actions.tolist() == [balance(state) for state in episode.states[:-1]]
    assert list(replay(episode, make_env())) == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("env", ["CartPole-v1", "Pendulum-v1"])
def test_a_stable_baselines_model_acts_as_it_predicts(env):
    from stable_baselines3 import PPO

    model = PPO("MlpPolicy", gym.make(env), seed=0, device="cpu")
    (episode,) = record(model, env, 1)
    expected = model.predict(episode.states[:-1], deterministic=True)[0]
    np.testing.assert_allclose(episode.actions, expected, atol=1e-6)


def test_a_recurrent_model_keeps_its_state_within_an_episode_only():
    class Counter:
        def predict(self, observation, state, deterministic):
            return int(state is None), 1

    for episode in record(Counter(), "CartPole-v1", 2):
        assert episode.actions[0] == episode.actions.sum() == 1


def test_continuous_actions_get_a_self_model_and_a_score():
    def damp(state):
        return [-np.tanh(state[2])]

    coach = teacher("brake", "push", kind="correcting")(lambda s: (s[2] > 0.5, s[2] < -0.5))
    episodes, held_out = (record(damp, "Pendulum-v1", 6, seed, 0.1) for seed in (0, 1))
    model = fit_intent(episodes, coach, IntentSettings(predict=PredictSettings(gradient_steps=200)))
    expected = {"brake": "spin falls", "push": "spin rises"}
    assert model.meanings.describe(["cos", "sin", "spin"]) == expected
    assert informativeness(model, episodes, held_out) > 0.15


@pytest.mark.parametrize("action", [2, 0.5, None, "left", [0, 1], float("nan")])
def test_an_invalid_action_is_refused(action):
    with pytest.raises(ValueError, match="not an action of Discrete"):
        record(lambda state: action, "CartPole-v1", 1)


def test_replay_refuses_an_environment_with_other_options():
    windy = partial(gym.make, "LunarLander-v3", enable_wind=True)
    (episode,) = record(lambda state: 0, windy, 1)
    assert len(list(replay(episode, windy()))) == len(episode.actions)
    with pytest.raises(ValueError, match="does not reproduce this episode"):
        list(replay(episode, gym.make("LunarLander-v3")))


def test_replay_collects_one_frame_a_step_in_the_mode_rgb_array_list():
    env = gym.make("CartPole-v1", render_mode="rgb_array_list")
    (episode,) = record(lambda state: 0, env, 1)
    frames = list(replay(episode, env))
    assert len(env.render()) == len(frames) + 1 == len(episode.states)
