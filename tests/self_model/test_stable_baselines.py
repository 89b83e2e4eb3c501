"""`record` gives a Stable-Baselines3 model the inputs that its own `VecEnv` would."""

from functools import partial

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import spaces, wrappers
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.vec_env import (
    SubprocVecEnv,
    VecCheckNan,
    VecEnvWrapper,
    VecExtractDictObs,
    VecFrameStack,
    VecNormalize,
)

from mrl.self_model import record, replay

ENV = "Pendulum-v1"  # continuous actions reveal any difference in the inputs
SMALL = {"n_steps": 32, "batch_size": 32, "n_epochs": 1, "seed": 0, "device": "cpu"}


def make_dict_env():
    env = gym.make(ENV)
    space = spaces.Dict({"state": env.observation_space})
    return wrappers.TransformObservation(env, lambda state: {"state": state}, space)


def run_vec_env(model, vec_env, seed, step_count=30):
    """The actions of Stable-Baselines3's own evaluation loop in the first environment."""
    if normaliser := model.get_vec_normalize_env():
        normaliser.training = False
    vec_env.seed(seed)
    observations, actions = vec_env.reset(), []
    for _ in range(step_count):
        actions.append(model.predict(observations, deterministic=True)[0])
        observations, *_ = vec_env.step(actions[-1])
    return np.array(actions)[:, 0]


@pytest.mark.parametrize(
    ("env", "policy", "wrap"),
    [
        (ENV, "MlpPolicy", VecNormalize),
        (ENV, "MlpPolicy", lambda envs: VecFrameStack(envs, 4)),
        (ENV, "MlpPolicy", lambda envs: VecFrameStack(VecNormalize(envs), 3)),
        (ENV, "MlpPolicy", lambda envs: VecNormalize(VecFrameStack(envs, 3))),
        (make_dict_env, "MultiInputPolicy", lambda envs: VecFrameStack(VecNormalize(envs), 2)),
        (make_dict_env, "MlpPolicy", lambda envs: VecExtractDictObs(envs, "state")),
    ],
)
def test_the_training_wrappers_are_applied(env, policy, wrap):
    vec_env = wrap(make_vec_env(env, 2))
    model = PPO(policy, vec_env, **SMALL).learn(64)
    for episode in record(model, env, 2) + record(model, vec_env, 1, seed=1):
        expected = run_vec_env(model, vec_env, episode.seed)
        np.testing.assert_allclose(episode.actions[:30], expected, atol=1e-6)
    assert len(list(replay(episode, env() if callable(env) else gym.make(env)))) == 200


def test_recording_does_not_update_the_statistics():
    vec_env = VecNormalize(VecCheckNan(make_vec_env(ENV)))
    model = PPO("MlpPolicy", vec_env, **SMALL).learn(32)
    count = vec_env.obs_rms.count
    record(model, ENV, 1)
    assert vec_env.obs_rms.count == count


@pytest.mark.parametrize(("algorithm", "options"), [(PPO, SMALL), (DQN, {"buffer_size": 100})])
def test_a_loaded_model_needs_its_statistics(algorithm, options, tmp_path):
    env, path, statistics_path = "CartPole-v1", tmp_path / "model.zip", tmp_path / "statistics"
    model = algorithm("MlpPolicy", VecNormalize(make_vec_env(env)), **options)
    model.learn(64).save(path)
    model.get_env().save(statistics_path)
    with pytest.raises(ValueError, match=r"VecNormalize\.load"):
        record(algorithm.load(path), env, 1)
    vec_env = VecNormalize.load(statistics_path, make_vec_env(env))
    expected = record(model, env, 1)[0].identity
    assert record(algorithm.load(path, env=vec_env), env, 1)[0].identity == expected
    assert record(algorithm.load(path), vec_env, 1)[0].identity == expected


def test_a_normalised_model_that_is_given_a_bare_environment_is_refused():
    model = PPO("MlpPolicy", VecNormalize(make_vec_env(ENV)), **SMALL).learn(32)
    with pytest.raises(ValueError, match="VecNormalize"):
        record(model, make_vec_env(ENV), 1)
    model.set_env(gym.make(ENV))
    with pytest.raises(ValueError, match="VecNormalize"):
        record(model, ENV, 1)


def test_a_loaded_model_needs_its_frame_stack_and_a_plain_one_needs_nothing(tmp_path):
    PPO("MlpPolicy", VecFrameStack(make_vec_env(ENV), 2), **SMALL).save(tmp_path / "stacked")
    with pytest.raises(ValueError, match="VecFrameStack"):
        record(PPO.load(tmp_path / "stacked"), ENV, 1)
    model = PPO("MlpPolicy", gym.make(ENV), **SMALL).learn(32)
    model.save(tmp_path / "plain")
    (episode,) = record(PPO.load(tmp_path / "plain"), ENV, 1)
    assert episode.identity == record(model, ENV, 1)[0].identity


def test_a_plain_off_policy_model_is_recorded_when_loaded_with_its_environment(tmp_path):
    model = DQN("MlpPolicy", gym.make("CartPole-v1"), buffer_size=100).learn(64)
    model.save(tmp_path / "model")
    (episode,) = record(DQN.load(tmp_path / "model", gym.make("CartPole-v1")), "CartPole-v1", 1)
    assert episode.identity == record(model, "CartPole-v1", 1)[0].identity


def test_an_environment_without_gymnasiums_normalisation_is_refused():
    env = wrappers.NormalizeObservation(gym.make(ENV))
    model = PPO("MlpPolicy", env, **SMALL)
    assert len(record(model, env, 1)[0].actions) == 200
    with pytest.raises(ValueError, match="NormalizeObservation"):
        record(model, ENV, 1)


def test_the_training_environment_may_be_closed():
    vec_env = VecNormalize(SubprocVecEnv([partial(gym.make, ENV)], start_method="spawn"))
    model = PPO("MlpPolicy", vec_env, **SMALL).learn(32)
    expected = record(model, ENV, 1)[0].identity
    vec_env.close()
    assert record(model, ENV, 1)[0].identity == expected


def test_an_unknown_wrapper_is_refused():
    class Negate(VecEnvWrapper):
        def reset(self):
            return -self.venv.reset()

        def step_wait(self):
            raise NotImplementedError

    with pytest.raises(ValueError, match="cannot apply Negate"):
        record(PPO("MlpPolicy", Negate(make_vec_env(ENV)), **SMALL), ENV, 1)


def test_a_recurrent_model_sees_the_frames_of_random_actions():
    model = RecurrentPPO("MlpLstmPolicy", gym.make(ENV), **SMALL).learn(32)
    (episode,) = record(model, ENV, 1, epsilon=0.3)
    state, match_count = None, 0
    for observation, action in zip(episode.states, episode.actions, strict=False):
        expected, state = model.predict(observation, state, deterministic=True)
        match_count += np.array_equal(action, expected)
    assert 120 < match_count < 160  # 70% of 200


class OneValidAction(gym.Env):
    """Each step allows one action, and pays 1 for it."""

    observation_space = spaces.Box(0, 1)

    def __init__(self, action_space):
        self.action_space = action_space

    def reset(self, *, seed=None, options=None):
        self.valid_action = self.action_space.sample()
        return np.zeros(1, np.float32), {}

    def step(self, action):
        reward = float(np.array_equal(action, self.valid_action))
        return self.reset()[0], reward, False, False, {}

    def action_masks(self):
        if isinstance(self.action_space, spaces.MultiBinary):
            return np.eye(2, dtype=bool)[self.valid_action].ravel()
        return spaces.flatten(self.action_space, self.valid_action).astype(bool)


@pytest.mark.parametrize(
    "space", [spaces.Discrete(4), spaces.MultiBinary(3), spaces.MultiDiscrete([2, 3, 4])]
)
def test_the_model_and_the_random_actions_obey_the_masks(space):
    env = wrappers.TimeLimit(OneValidAction(space), 20)
    model = MaskablePPO("MlpPolicy", env, **SMALL).learn(32)
    (episode,) = record(model, env, 1, epsilon=0.5)
    assert episode.rewards.sum() == 20


def test_an_environment_without_the_training_masks_is_refused():
    model = MaskablePPO("MlpPolicy", OneValidAction(spaces.Discrete(2)), **SMALL)
    with pytest.raises(ValueError, match="action_masks"):
        record(model, "CartPole-v1", 1)
