"""The hyperparameters of a student."""

from dataclasses import dataclass, replace
from typing import Annotated, Self

import gymnasium as gym
from gymnasium.envs.registration import EnvSpec
from torch import nn

from mrl._checks import (
    Fraction,
    NonNegativeFloat,
    PositiveFloat,
    PositiveFraction,
    PositiveInt,
    Range,
    Validated,
    check_type,
)
from mrl._environments import EnvSource, get_env_name, open_env
from mrl.self_model.defaults import DEFAULT_ENV, ENVIRONMENT_DEFAULTS
from mrl.self_model.networks import NetworkFactory, check_hidden_sizes


@dataclass(frozen=True)
class DQNSettings(Validated):
    """The hyperparameters of one DQN. Those from `n_step` to `clip_values` extend the paper's.

    Attributes:
        rate: Adam's learning rate.
        discount: γ for one frame.
        input_scale: A factor on the network's inputs.
        reward_scale: A factor on the rewards, after they are divided by the typical size of a
            return. So their units do not matter.
        target_update_interval: Gradient steps between updates of the target network.
        tau: The Polyak averaging coefficient. Below 1, the trained agent is the target network.
        step_cost: A penalty on each frame's normalised reward, in training only, which discourages
            hovering. None means the environment's default: zero, except on the lander.
        clip_values: Clip next values at the largest return so far, against divergence.
        network_factory: Makes the Q-network from `(input_size, action_count)`. None means an MLP
            of `hidden_sizes`.

    >>> def make_network(input_size, action_count):
    ...     return nn.Sequential(nn.Linear(input_size, 32), nn.Tanh(), nn.Linear(32, action_count))
    >>> settings = ControlSettings(state=DQNSettings(network_factory=make_network))
    """

    hidden_sizes: tuple[int, ...] = (128, 128)
    batch_size: Annotated[int, Range(1, 65_536)] = 256
    rate: PositiveFloat = 0.0045
    discount: Fraction = 0.997
    buffer_size: PositiveInt = 100_000
    input_scale: PositiveFloat = 4.3
    reward_scale: PositiveFloat = 14.0
    target_update_interval: PositiveInt = 1
    n_step: PositiveInt = 3
    tau: PositiveFraction = 0.13
    step_cost: NonNegativeFloat | None = None
    clip_values: bool = True
    network_factory: NetworkFactory | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        check_hidden_sizes(self.hidden_sizes)
        factory = self.network_factory
        if isinstance(factory, nn.Module) or not (factory is None or callable(factory)):
            raise ValueError("network_factory must be a function of (input_size, action_count)")

    def without_extensions(self) -> Self:
        """The paper's DQN: one-step targets, from a target network that is copied periodically."""
        plain = replace(self, n_step=1, tau=1.0, step_cost=0.0, clip_values=False)
        return replace(plain, rate=1e-3, target_update_interval=50)


MESSAGE_DQN = DQNSettings(
    hidden_sizes=(16,),
    batch_size=128,
    n_step=2,
    rate=3e-3,
    discount=0.8,
    input_scale=1.0,
    reward_scale=3.0,
    step_cost=0.0,
    clip_values=False,
)


@dataclass(frozen=True)
class Schedule(Validated):
    """Figure 2 (§2.2): ε-greedy exploration, with a fraction of ε given to the message DQN.

    Attributes:
        fall: The fraction of the training over which ε decays from 1 to `final_epsilon`.
        message_fraction: The fraction of ε that goes to the message DQN during the decay.
        message_warmup_fraction: The fraction of the decay over which that grows from 0.
    """

    fall: PositiveFraction = 0.04
    final_epsilon: Fraction = 0.021
    message_fraction: Fraction = 0.8
    message_warmup_fraction: PositiveFraction = 0.1

    def get_probabilities(self, progress: float) -> tuple[float, float, float]:
        """Return (P(random action), P(the message DQN acts), P(the state DQN acts))."""
        decay_duration = self.fall  # like `progress`, a fraction of the training
        decay_progress = min(1.0, progress / decay_duration)
        epsilon = 1 - (1 - self.final_epsilon) * decay_progress
        warmup = min(1.0, decay_progress / self.message_warmup_fraction)
        p_message = epsilon * self.message_fraction * warmup if decay_progress < 1 else 0.0
        return epsilon - p_message, p_message, 1 - epsilon


# The schedule of the taught students in the study `teaching`: messages choose 12% of actions.
TAUGHT_SCHEDULE = Schedule(fall=0.25, message_fraction=1.0)


@dataclass(frozen=True)
class ListenerSettings(Validated):
    """The hyperparameters of a `Listener`.

    Attributes:
        warmup_frames: It first acts at random for this many frames.
        trial_frames: From then on it stops imitating if its returns are no better than at first.
        imitation_frames: It imitates for at most this many frames, and then its DQN acts.
        demonstration_frames: Frames for which it observes a `Demonstrator`. They count as steps.
    """

    warmup_frames: Annotated[int, Range(1, 100_000)] = 400
    trial_frames: Annotated[int, Range(1, 100_000)] = 1000
    imitation_frames: Annotated[int, Range(1, 100_000)] = 4000
    demonstration_frames: Annotated[int, Range(0, 100_000)] = 800


@dataclass(frozen=True)
class ControlSettings(Validated):
    """The settings of a student. Those from `td_error_reward` to `listener` extend the paper's.

    Attributes:
        env: A Gymnasium id, spec or factory, with discrete actions.
        steps: Frames for each seed, rounded up to a whole step of all `num_envs` environments.
        state: The DQN on the last three states.
        message: The DQN on the last three messages.
        schedule: None means `TAUGHT_SCHEDULE` with a teacher and no `listener`, else `Schedule()`.
        td_error_reward: Reward the message DQN with the state DQN's TD error. The raw reward
            depends far more on the state, which it cannot observe, than on its action.
        action_repeat: Frames for each action, in training only. None means the environment's
            default: 1, except on the lander.
        listener: Replaces the message DQN with a `Listener`, which decodes the messages.
        gradient_steps: Updates of the state DQN after every `num_envs` transitions.
    """

    env: EnvSource = DEFAULT_ENV
    steps: Annotated[int, Range(1, 100_000_000)] = 40_000
    num_envs: Annotated[int, Range(1, 256)] = 8
    state: DQNSettings = DQNSettings()
    message: DQNSettings = MESSAGE_DQN
    schedule: Schedule | None = None
    td_error_reward: bool = True
    action_repeat: Annotated[int, Range(1, 1000)] | None = None
    listener: ListenerSettings | None = None
    gradient_steps: Annotated[int, Range(1, 256)] = 1

    def __post_init__(self) -> None:
        super().__post_init__()
        if isinstance(self.env, gym.Env):
            raise ValueError("env must make new environments: give an id, env.spec or a function")
        if not callable(self.env) and not isinstance(self.env, EnvSpec):
            check_type("env", self.env, str)

    def get_schedule(self, has_teacher: bool) -> Schedule:
        """`schedule`, or the default for a student with or without a teacher."""
        default = TAUGHT_SCHEDULE if has_teacher and self.listener is None else Schedule()
        return self.schedule or default

    def without_extensions(self) -> Self:
        """The paper's control model: both DQNs without our extensions."""
        state = self.state.without_extensions()
        message = replace(self.message.without_extensions(), discount=state.discount)
        return replace(self, state=state, message=message, td_error_reward=False, action_repeat=1)

    def with_environment_defaults(self) -> Self:
        """A copy in which neither `action_repeat` nor `state.step_cost` is None."""
        with open_env(self.env) as env:
            defaults = ENVIRONMENT_DEFAULTS.get(get_env_name(env))
        action_repeat = self.action_repeat or (defaults.action_repeat if defaults else 1)
        state = self.state
        if state.step_cost is None:
            state = replace(state, step_cost=defaults.step_cost if defaults else 0.0)
        return replace(self, state=state, action_repeat=action_repeat)
