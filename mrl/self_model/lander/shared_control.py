"""Landers with external causes of motion: wind, a copilot, or an engine fault."""

from typing import Any

import gymnasium as gym
import numpy as np

from mrl._checks import check_choice, check_integer, check_range
from mrl._environments import make_env, reset_with_seed
from mrl.self_model.episodes import Episode
from mrl.self_model.lander.task import ENV
from mrl.self_model.windows import Floats

THROTTLES = {  # (main, side) for each action, by `controlled_engines`
    "both": [(0, 0), (0, -1), (1, 0), (0, 1)],
    "main": [(0, 0), (1, 0)],
    "sides": [(0, 0), (0, -1), (0, 1)],
}
NOOP_ACTION = 0
COPILOT_EPSILON = 0.15


class SharedLander(gym.Wrapper, gym.utils.RecordConstructorArgs):
    """Gymnasium's heuristic is a copilot for the engines that the agent does not control.

    From `fault_frame` on, the agent's engines give the fraction `fault_power` of their thrust.
    """

    def __init__(
        self, env: gym.Env, controlled_engines: str, fault_frame: int | None, fault_power: float
    ) -> None:
        check_choice("controlled_engines", controlled_engines, THROTTLES)
        check_range("fault_power", fault_power, 0.5, 1)
        fault: dict[str, Any] = {"fault_frame": fault_frame, "fault_power": fault_power}
        gym.utils.RecordConstructorArgs.__init__(
            self, controlled_engines=controlled_engines, **fault
        )
        super().__init__(env)
        self.fault_frame, self.fault_power = fault_frame, fault_power
        self.throttles = np.array(THROTTLES[controlled_engines], float)
        self.action_space = gym.spaces.Discrete(len(self.throttles))
        self.copilot_engines = ~self.throttles.any(axis=0)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[Floats, dict]:
        self.state, info = self.env.reset(seed=seed, options=options)
        self.copilot_rng = np.random.default_rng(self.np_random.integers(2**62))
        self.frame, self.enable_external_forces = 0, True
        return self.state, info

    def step(self, action: Any) -> tuple[Floats, Any, bool, bool, dict]:
        from gymnasium.envs.box2d.lunar_lander import heuristic  # Box2D may not be installed

        throttles = self.throttles[action]
        if self.fault_frame is not None and self.frame >= self.fault_frame:
            # Gymnasium maps a main throttle in (0, 1] to 50-100% of the thrust.
            throttles = throttles * [2 * self.fault_power - 1 + 1e-6, self.fault_power + 1e-6]
        if self.copilot_engines.any() and self.enable_external_forces:
            u, *random_action = self.copilot_rng.uniform(-1, 1, 3)
            copilot = random_action if abs(u) < COPILOT_EPSILON else heuristic(self.env, self.state)
            throttles = np.where(self.copilot_engines, copilot, throttles)
        self.frame += 1
        lander: Any = self.unwrapped
        has_wind = lander.enable_wind
        lander.enable_wind = has_wind and self.enable_external_forces
        self.state, reward, terminated, truncated, info = self.env.step(throttles)
        lander.enable_wind = has_wind
        return self.state, reward, terminated, truncated, info


def make_shared_lander(
    controlled_engines: str = "both",
    wind: bool = False,
    fault_frame: int | None = None,
    fault_power: float = 0.5,
) -> SharedLander:
    """A `SharedLander`. `controlled_engines` is "main", "sides", or "both" for no copilot."""
    env = make_env(ENV, continuous=True, enable_wind=wind)
    return SharedLander(env, controlled_engines, fault_frame, fault_power)


def measure_effect(
    cause: str, env: SharedLander, episode: Episode, frame: int, horizon: int
) -> Floats:
    """The true effect of the "agent", or of "external" forces, on the `horizon` states that follow.

    It is the recorded state minus that of a counterfactual replay, without `cause` from `frame` on.
    """
    check_choice("cause", cause, ("agent", "external"))
    check_integer("frame", frame, minimum=0, maximum=len(episode.actions) - 1)
    reset_with_seed(env, episode.seed)
    for action in episode.actions[:frame].tolist():
        env.step(action)
    if not np.allclose(env.state, episode.states[frame], atol=1e-5):
        raise ValueError("env is not the environment that episode was recorded in")
    env.enable_external_forces = cause != "external"
    actions = episode.actions[frame : frame + horizon].tolist()
    if cause == "agent":
        actions = [NOOP_ACTION] * len(actions)
    counterfactual = [env.step(action)[0] for action in actions]
    return episode.states[frame + 1 : frame + 1 + horizon] - counterfactual
