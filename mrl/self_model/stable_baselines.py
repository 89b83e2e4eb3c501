"""Run a Stable-Baselines3 model behind the `VecEnv` wrappers that it was trained with."""

import copy
import inspect
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

from mrl._environments import Mask

ENV_FEATURES = {"action_masks": "action_masks()", "obs_rms": "Gymnasium's NormalizeObservation"}
MISSING_WRAPPERS = (
    "this model may have been trained under VecNormalize or VecFrameStack, which its file does not "
    "hold. Load it with its training environment, as in "
    "PPO.load(path, env=VecNormalize.load(statistics_path, make_vec_env(env_id))), "
    "or with env=gym.make(env_id) if it was trained without them"
)


class ModelPolicy:
    """One episode of a model's `predict`, with its recurrent state and its frame stacks."""

    def __init__(self, model: Any, vec_env: Any) -> None:
        self.model, self.vec_env, self.state = model, vec_env, None
        self.accepts_masks = "action_masks" in inspect.signature(model.predict).parameters
        self.frame_stacks: dict[int, Any] = {}

    def __call__(self, observation: Any, action_mask: Mask | None) -> Any:
        if self.vec_env is not None:
            batch = _map_arrays(lambda x: np.array([x] * self.vec_env.num_envs), observation)
            observation = _map_arrays(lambda x: x[0], self.apply_wrappers(self.vec_env, batch))
        masks = {"action_masks": action_mask} if self.accepts_masks else {}
        action, self.state = self.model.predict(
            observation, state=self.state, deterministic=True, **masks
        )
        return action

    def apply_wrappers(self, wrapper: Any, batch: Any) -> Any:
        """Transform observations as `wrapper` and those inside it do, and modify none of them."""
        from stable_baselines3.common import vec_env

        if not isinstance(wrapper, vec_env.VecEnvWrapper):
            return batch
        batch = self.apply_wrappers(wrapper.venv, batch)
        match wrapper:
            case vec_env.VecNormalize():
                return wrapper.normalize_obs(batch)
            case vec_env.VecFrameStack() if stack := self.frame_stacks.get(id(wrapper)):
                return stack.update(batch, np.zeros(wrapper.num_envs, bool), [])[0]
            case vec_env.VecFrameStack():
                stack = self.frame_stacks[id(wrapper)] = copy.deepcopy(wrapper.stacked_obs)
                return stack.reset(batch)
            case vec_env.VecTransposeImage():
                return wrapper.transpose_observations(batch)
            case vec_env.VecExtractDictObs():
                return batch[wrapper.key]
            case vec_env.VecMonitor() | vec_env.VecCheckNan() | vec_env.VecVideoRecorder():
                return batch
        raise ValueError(
            f"record cannot apply {type(wrapper).__name__}: "
            "pass as policy a function that transforms the observation and calls model.predict"
        )


def split_vec_env(policy: Any, env: Any) -> tuple[Any, Any]:
    """The Gymnasium environment to run, and the `VecEnv` whose wrappers `policy` needs, or None."""
    if not hasattr(env, "env_is_wrapped"):  # not a `VecEnv`
        return env, policy.get_env() if hasattr(policy, "get_vec_normalize_env") else None
    if not hasattr(policy, "predict") or not hasattr(env.unwrapped, "envs"):
        raise ValueError("env may be a VecEnv only if it wraps a DummyVecEnv and policy is a model")
    return env.unwrapped.envs[0], env


def check_wrappers(model: Any, vec_env: Any, env: gym.Env) -> None:
    """Raise `ValueError` if a wrapper that `model` was trained with may be missing."""
    if not hasattr(model, "get_vec_normalize_env"):  # not a Stable-Baselines3 model
        return
    # A file's only trace of VecNormalize is this attribute. Off-policy models always set it.
    may_be_normalised = getattr(model, "_last_original_obs", None) is not None
    if vec_env is None:
        sizes = {gym.spaces.flatdim(each.observation_space) for each in (model, env)}
        if may_be_normalised or len(sizes) > 1:
            raise ValueError(MISSING_WRAPPERS)
        return
    is_off_policy = hasattr(model, "replay_buffer")
    was_normalised = model.get_vec_normalize_env() or (may_be_normalised and not is_off_policy)
    if was_normalised and not hasattr(vec_env, "normalize_obs"):
        raise ValueError(MISSING_WRAPPERS)
    if getattr(vec_env.unwrapped, "closed", False):  # a closed SubprocVecEnv cannot be queried
        return
    for attribute, feature in ENV_FEATURES.items():
        if vec_env.has_attr(attribute) and not env.has_wrapper_attr(attribute):
            raise ValueError(f"env must have {feature}, as the model's training environment does")


def _map_arrays(function: Callable, observation: Any) -> Any:
    if isinstance(observation, dict):
        return {key: function(array) for key, array in observation.items()}
    return function(observation)
