"""Reward normalization, which makes the value learners independent of a task's units."""

import math
from typing import Any

from mrl.hidden_state.engine.structs import Struct
from mrl.hidden_state.learners.agent import Step

DEFAULT_DISCOUNT, MAX_CONTINUING_DISCOUNT = 0.99, 0.999


class RewardNormalizer(Struct):
    """Maps rewards into [-1, 1] by `(reward - offset) / scale`, from the rewards seen so far.

    In a continuing task, adding a constant to every reward changes no policy's rank, so `offset`
    is the point of the reward range that is nearest to 0. In an episodic task it is 0, because a
    constant would change the value of terminating.
    """

    min_reward: float
    max_reward: float
    has_terminated: bool
    has_truncated: bool
    offset: float
    scale: float

    def __init__(self) -> None:
        self.min_reward, self.max_reward, self.scale = math.inf, -math.inf, 1.0

    def update(self, step: Step) -> None:
        self.has_terminated |= step.terminated
        self.has_truncated |= step.truncated
        if step.reward != 0 or not step.terminated:  # a final 0 is the same as no reward
            self.min_reward = min(self.min_reward, step.reward)
            self.max_reward = max(self.max_reward, step.reward)
        low, high = self.min_reward, self.max_reward
        self.offset = 0.0 if self.has_terminated else min(max(0.0, low), high)
        self.scale = max(high - self.offset, self.offset - low, 0.0) or abs(self.offset) or 1.0

    def normalize(self, reward: Any, duration: float = 1.0) -> Any:
        """Normalize a reward, or a discounted sum of rewards over a discounted `duration`."""
        return (reward - duration * self.offset) / self.scale

    def has_only_costs(self) -> bool:
        return -math.inf < self.max_reward < 0

    def is_success(self, reward: float) -> bool:
        """Whether `reward` is positive or, in a continuing task where none is, the highest."""
        if self.max_reward <= 0 and not self.has_terminated:
            return self.min_reward < reward == self.max_reward
        return reward > self.offset

    def limit_discount(self, discount: float) -> float:
        """Replace a `discount` of about 1, unless every episode so far has terminated.

        Targets bootstrap through a truncation, so undiscounted values would diverge.
        """
        is_episodic = self.has_terminated and not self.has_truncated
        return discount if is_episodic or discount <= MAX_CONTINUING_DISCOUNT else DEFAULT_DISCOUNT
