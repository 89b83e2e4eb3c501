"""What the loop steps: the tables of a `Task` or a `POMDP`, or a Gymnasium environment."""

import math
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from scipy.sparse import csr_array

from mrl import _environments as environments
from mrl._checks import check_integer
from mrl.hidden_state.engine import structs
from mrl.hidden_state.engine.structs import Floats, Ints, Mask, Struct, in_python
from mrl.hidden_state.tasks.envs import POMDPEnv, TabularEnv
from mrl.hidden_state.tasks.pomdp import POMDP
from mrl.hidden_state.tasks.task import MAX_RULES, Task

MAX_TRUNCATED_TEST_STEPS = 1_000_000  # a test on a `Task` stops once it has failed for this long
MIN_TEST_STARTS, MAX_TEST_STARTS = 25, 1000
# For those of Gymnasium's environments that can terminate in failure, and report no `is_success`.
SUCCESS_RULES: dict[str, Callable[[Any], bool]] = {
    "FrozenLakeEnv": lambda lake: lake.desc.flat[lake.s] == b"G",
    "CartPoleEnv": lambda _: False,
}


class Simulator(Struct):
    """A subclass defines `reset()`, `step(action)`, `get_action_mask()` and `is_success()`.

    The first two store their results in these attributes.
    """

    percept: int
    reward: float
    terminated: bool
    truncated: bool
    percept_count: int
    action_count: int
    max_episode_steps: int  # 0 leaves truncation to the environment
    return_discount: float  # applied to the returns that are logged
    task_discount = None  # type: float | None  # for a learner whose own is None

    def prepare_training(self, episode_count: int) -> None:
        """Prepare for at most `episode_count` training episodes."""

    def prepare_test(self, episode_count: int) -> tuple[int, int]:
        """Return the number of test episodes, and the truncated steps at which the test stops."""
        return episode_count, environments.FALLBACK_MAX_EPISODE_STEPS


class TaskSimulator(Simulator):
    """A `Task`. The start states are drawn from `rng` in advance."""

    next_state: structs.IntGrid
    action_masks: structs.MaskGrid
    percepts: Ints
    rewards: Floats
    terminal: Mask
    goal: Mask
    starts: Ints  # [episode]
    episode: int
    state: int

    def __init__(self, task: Task, rng: np.random.Generator) -> None:
        self.task, self.rng = task, rng
        self.next_state, self.action_masks = task.next_state, task.action_mask
        self.percepts, self.rewards = task.percept, task.reward
        self.terminal, self.goal = task.terminal, task.goal
        self.percept_count, self.action_count = task.percept_count, task.action_count
        self.max_episode_steps, self.return_discount = task.max_episode_steps, 1.0

    def prepare_training(self, episode_count: int) -> None:
        self.starts, self.episode = self.rng.choice(self.task.starts, episode_count), 0

    def prepare_test(self, episode_count: int) -> tuple[int, int]:
        """Test a sample of the start states, each equally often."""
        self.max_episode_steps = self.task.max_test_steps
        size = max(10 * MAX_TRUNCATED_TEST_STEPS // self.max_episode_steps, MIN_TEST_STARTS)
        starts = self.rng.permutation(self.task.starts)[: min(size, MAX_TEST_STARTS)]
        self.starts, self.episode = np.tile(starts, math.ceil(episode_count / len(starts))), 0
        return len(self.starts), MAX_TRUNCATED_TEST_STEPS

    def reset(self) -> None:
        self.state = self.starts[self.episode]
        self.percept = self.percepts[self.state]
        self.episode += 1

    def step(self, action: int) -> None:
        state = self.state = self.next_state[self.state, action]
        self.percept, self.reward = self.percepts[state], self.rewards[state]
        self.terminated = self.terminal[state]

    def get_action_mask(self) -> Mask:
        return self.action_masks[self.state]

    def is_success(self) -> bool:
        return self.goal[self.state]


class SparseCategorical(Struct):
    """A categorical distribution for each row of a table, in compressed sparse row format."""

    row_starts: Ints
    outcomes: Ints
    probabilities: Floats

    def __init__(self, table: Floats) -> None:
        rows = csr_array(table.reshape(-1, table.shape[-1]))
        self.row_starts, self.outcomes, self.probabilities = rows.indptr, rows.indices, rows.data

    def sample(self, row: int, uniform: float) -> int:
        index = self.row_starts[row]
        while uniform >= self.probabilities[index] and index + 1 < self.row_starts[row + 1]:
            uniform -= self.probabilities[index]
            index += 1
        return self.outcomes[index]


class POMDPSimulator(Simulator):
    """A `POMDP`, sampled with `rng`."""

    start: SparseCategorical
    transition: SparseCategorical
    observation: SparseCategorical
    reward_row_index: structs.SmallInts
    reward_rows: structs.FloatGrid
    terminal: Mask
    trap: Mask
    action_mask: Mask
    uniform_samples: Floats
    unused_count: int
    state: int

    def __init__(self, pomdp: POMDP, rng: np.random.Generator) -> None:
        self.pomdp, self.rng, self.terminal = pomdp, rng, pomdp.terminal
        tables = pomdp.start, pomdp.transition, pomdp.observation
        self.start, self.transition, self.observation = map(SparseCategorical, tables)
        self.reward_row_index, self.reward_rows = pomdp.reward.row_index.ravel(), pomdp.reward.rows
        self.trap = np.isin(np.arange(pomdp.state_count), pomdp.traps)
        self.percept_count, self.action_count = pomdp.percept_count, pomdp.action_count
        self.return_discount = self.task_discount = pomdp.discount
        self.action_mask = np.ones(pomdp.action_count, bool)
        self.max_episode_steps = pomdp.max_episode_steps

    def prepare_test(self, episode_count: int) -> tuple[int, int]:
        self.max_episode_steps = self.pomdp.max_test_steps
        return episode_count, episode_count * self.max_episode_steps

    @in_python
    def refill_samples(self) -> None:
        self.uniform_samples, self.unused_count = self.rng.random(10_000), 10_000

    def draw_uniform(self) -> float:
        if self.unused_count == 0:
            self.refill_samples()
        self.unused_count -= 1
        return self.uniform_samples[self.unused_count]

    def reset(self) -> None:
        self.state, self.percept = self.start.sample(0, self.draw_uniform()), self.percept_count - 1

    def step(self, action: int) -> None:
        state_count = len(self.terminal)
        row = action * state_count + self.state
        state = self.state = self.transition.sample(row, self.draw_uniform())
        self.percept = self.observation.sample(action * state_count + state, self.draw_uniform())
        reward_row = self.reward_row_index[row * state_count + state]
        self.reward = self.reward_rows[reward_row, self.percept]
        self.terminated = self.terminal[state]

    def get_action_mask(self) -> Mask:
        for action in range(self.action_count):  # the agent may have modified the array
            self.action_mask[action] = True
        return self.action_mask

    def is_success(self) -> bool:
        return not self.trap[self.state]


class GymSimulator(Simulator):
    """A Gymnasium environment with discrete spaces."""

    action: int
    action_mask: Mask
    success: bool

    def __init__(self, env: gym.Env, seed: int) -> None:
        if not isinstance(env.action_space, spaces.Discrete):
            raise ValueError(f"the action space must be Discrete, got {env.action_space}")
        self.env, self.first_action = env, int(env.action_space.start)
        self.percept_count, self.encode = make_encoder(env.observation_space)
        self.action_count, self.return_discount = int(env.action_space.n), 1.0
        rule_count = self.percept_count * self.action_count
        check_integer("percepts times actions", rule_count, maximum=MAX_RULES)
        if not (environments.has_time_limit(env) or isinstance(env.unwrapped, TabularEnv)):
            self.max_episode_steps = environments.FALLBACK_MAX_EPISODE_STEPS
        if isinstance(env.unwrapped, POMDPEnv):
            self.task_discount = env.unwrapped.pomdp.discount
        self.success_rule = SUCCESS_RULES.get(type(env.unwrapped).__name__, lambda _: True)
        self.read_mask = environments.make_mask_reader(env)
        self.action_mask = self.full_mask = np.ones(self.action_count, bool)
        self.info = environments.reset_with_seed(env, seed)[1]

    @in_python
    def reset(self) -> None:
        observation, self.info = self.env.reset()
        self._store_observation(observation, done=False)

    def step(self, action: int) -> None:
        self.action = action
        self._step_env()

    @in_python
    def _step_env(self) -> None:
        block = self._block  # holds the numeric attributes, and is three times as fast
        self.previous_info, self.previous_percept = self.info, block.percept
        action = self.first_action + block.action
        observation, reward, terminated, truncated, self.info = self.env.step(action)
        if not math.isfinite(reward := float(reward)):
            name = environments.get_env_name(self.env)
            raise ValueError(f"rewards must be finite, got {reward} from {name}")
        if terminated:
            self.success = bool(self.info.get("is_success", self.success_rule(self.env.unwrapped)))
        block.reward, block.terminated, block.truncated = reward, terminated, truncated
        self._store_observation(observation, terminated or truncated)

    def _store_observation(self, observation: Any, done: bool) -> None:
        try:
            self._block.percept = self.encode(observation)
        except (TypeError, ValueError, LookupError):
            space = self.env.observation_space
            raise ValueError(f"the observation {observation!r} is not in {space}") from None
        mask = self.read_mask(self.info)
        if mask is not None and not (done or mask.any()):
            raise ValueError("the action mask allows no action, but the episode has not ended")
        if mask is not None or self.action_mask is not self.full_mask:
            self.action_mask = self.full_mask if mask is None else mask
        self.full_mask.fill(True)  # the agent may have modified the array

    def get_action_mask(self) -> Mask:
        return self.action_mask

    def is_success(self) -> bool:
        return self.success


Encoder = tuple[int, Callable[[Any], int]]  # a number of values, and a function to their indices


def make_encoder(space: gym.Space) -> Encoder:
    """Return the size of `space`, and a function from an observation to its index."""
    if isinstance(space, spaces.Discrete):
        return _make_range_encoder(int(space.start), int(space.start + space.n - 1))
    if isinstance(space, spaces.Tuple | spaces.Dict):
        subspaces = space.spaces if isinstance(space, spaces.Dict) else dict(enumerate(space))
        encoders = list(map(make_encoder, subspaces.values()))
        return _combine_encoders(encoders, lambda value: [value[key] for key in subspaces])
    if isinstance(space, spaces.MultiDiscrete):
        low, high = space.start, space.start + space.nvec - 1
    elif isinstance(space, spaces.MultiBinary):
        low, high = np.zeros(space.shape, int), np.ones(space.shape, int)
    elif isinstance(space, spaces.Box) and np.dtype(space.dtype).kind in "iub":
        low, high = space.low, space.high
    else:
        raise ValueError(
            "the observation space must be Discrete, MultiDiscrete, MultiBinary, a Box of "
            f"integers, or a Tuple or Dict of those, got {type(space).__name__} of {space.dtype}"
        )
    encoders = list(map(_make_range_encoder, low.ravel().tolist(), high.ravel().tolist()))
    return _combine_encoders(encoders, lambda value: np.ravel(value).tolist())


def _make_range_encoder(low: int, high: int) -> Encoder:
    def encode(value: Any) -> int:
        if not low <= value <= high or value != int(value):
            raise ValueError
        return int(value) - low

    return high + 1 - low, encode


def _combine_encoders(encoders: list[Encoder], split: Callable[[Any], Any]) -> Encoder:
    def encode(observation: Any) -> int:
        index = 0
        for (size, encode_part), part in zip(encoders, split(observation), strict=True):
            index = index * size + encode_part(part)
        return index

    # As floats, because the exact size of a space of images has thousands of digits.
    if (total := math.prod(float(size) for size, _ in encoders)) > MAX_RULES:
        raise ValueError(f"the observation space must have at most {MAX_RULES:,} values")
    return int(total), encode
