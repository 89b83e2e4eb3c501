"""Run a policy, and record its episodes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mrl._checks import check_integer, check_range, check_type
from mrl._environments import FALLBACK_MAX_EPISODE_STEPS, get_env_name, has_time_limit, open_env
from mrl.self_model.agents import Agent, Policy
from mrl.self_model.environments import WindowWrapper, check_finite
from mrl.self_model.windows import Floats, make_windows


@dataclass(frozen=True)
class Episode:
    """One recorded episode. `env.reset(seed=seed)` and the same `actions` reproduce it."""

    states: Floats  # one more than there are actions
    actions: NDArray  # indices from 0, or a vector for each frame
    rewards: Floats
    seed: int
    env_name: str | None = None  # None for an episode that was built from arrays

    @property
    def identity(self) -> tuple[int, bytes]:
        """A hashable key that is equal for two recordings of one episode."""
        return self.seed, self.states.tobytes()

    def windows(self) -> Floats:
        """The window that ends at each state."""
        return make_windows(self.states)


def fly(agent: Agent, episodes: int, seed: int = 0, epsilon: float = 0.0) -> list[Episode]:
    """Record `episodes` episodes of the ε-greedy policy of `agent`."""
    return list(_run_agent(agent, episodes, seed, epsilon))


def evaluate_policy(agent: Agent, episodes: int = 100, seed: int = 0) -> float:
    """The mean undiscounted return of the greedy policy of `agent`."""
    returns = [episode.rewards.sum() for episode in _run_agent(agent, episodes, seed, epsilon=0)]
    return float(np.mean(returns))


def _run_agent(agent: Agent, episodes: int, seed: int, epsilon: float) -> Iterator[Episode]:
    check_type("agent", agent, Agent)
    with open_env(agent.env) as base_env:
        env = WindowWrapper(base_env)
        agent.check_sizes(env.observation_size, env.action_count)
        yield from run_episodes(env, agent.make_policy, episodes, seed, epsilon)


def run_episodes(
    env: WindowWrapper,
    make_policy: Callable[[np.random.Generator], Policy],
    episodes: int,
    seed: int,
    epsilon: float = 0.0,
) -> Iterator[Episode]:
    """Run each episode with a new policy and its own seed."""
    check_integer("episodes", episodes, maximum=100_000)
    check_integer("seed", seed, minimum=0)
    check_range("epsilon", epsilon, high=1)
    for episode_seed in np.random.default_rng(seed).integers(2**62, size=episodes).tolist():
        rng = np.random.default_rng([episode_seed, 1])
        yield _run_episode(env, make_policy(rng), episode_seed, epsilon, rng)


def _run_episode(
    env: WindowWrapper, policy: Policy, seed: int, epsilon: float, rng: np.random.Generator
) -> Episode:
    window, _ = env.reset(seed=seed)
    states, actions, rewards, done = [window[-1]], list[object](), [], False
    while not done:
        if len(actions) == FALLBACK_MAX_EPISODE_STEPS and not has_time_limit(env):
            raise ValueError(
                f"an episode of {get_env_name(env)} has not ended after {len(actions):,} steps: "
                "give the environment a time limit, with max_episode_steps or a TimeLimit wrapper"
            )
        action = policy(window, env.action_mask)  # on every frame, since a policy may have a state
        if epsilon and rng.random() < epsilon:
            action = env.sample_action()
        window, reward, terminated, truncated, _ = env.step(action)
        done = terminated or truncated
        states.append(window[-1])
        actions.append(action)
        rewards.append(reward)
    check_finite(env, np.array(states), sum(rewards))
    arrays = np.array(states), np.array(actions), np.array(rewards, np.float32)
    return Episode(*arrays, seed, get_env_name(env))
