"""The value learners under shifted rewards, a discount of 1, and tasks that only charge costs."""

from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest

from mrl.hidden_state import (
    MacroOptions,
    SarsaLambda,
    Step,
    SuffixMemory,
    TDMacroRules,
    Window,
    evaluate,
    load_pomdp,
    make_task,
    train_for,
)
from mrl.hidden_state.learners.rewards import RewardNormalizer

LEARNER_TYPES = [TDMacroRules, MacroOptions, SarsaLambda, Window, SuffixMemory]


def make_normalizer(rewards, terminated=False, truncated=False):
    normalizer = RewardNormalizer()
    for reward in rewards[:-1]:
        normalizer.update(Step(0, 0, reward, 0, None, False, False))
    normalizer.update(Step(0, 0, rewards[-1], 0, None, terminated, truncated))
    return normalizer


def shift_rewards(pomdp, shift):
    return replace(pomdp, reward=pomdp.reward._replace(rows=pomdp.reward.rows + shift))


@pytest.mark.parametrize(
    ("rewards", "terminated", "expected"),
    [
        ([-4.0, 2.0], False, [-1, 0.5]),
        ([100.0, 104.0], False, [0, 1]),
        ([-104.0, -100.0], False, [-1, 0]),
        ([7.0, 7.0], False, [0, 0]),
        ([2.0, 4.0], True, [0.5, 1]),
        ([-4.0, 0.0], True, [-1, 0]),
        ([0.0], True, [0]),
    ],
)
def test_rewards_are_shifted_only_in_a_continuing_task(rewards, terminated, expected):
    normalizer = make_normalizer(rewards, terminated)
    assert [normalizer.normalize(reward) for reward in rewards] == expected


def test_a_discount_of_one_is_kept_only_while_every_episode_terminates():
    assert make_normalizer([1.0], terminated=True).limit_discount(1.0) == 1.0
    continuing = make_normalizer([1.0], truncated=True)
    assert [continuing.limit_discount(d) for d in (0.995, 0.9999, 1.0)] == [0.995, 0.99, 0.99]
    continuing.update(Step(0, 0, 1.0, 0, None, True, False))
    assert continuing.limit_discount(1.0) == 0.99


@pytest.mark.parametrize("learner_type", LEARNER_TYPES)
def test_adding_a_constant_to_a_sparse_reward_changes_no_action(learner_type):
    cheese = load_pomdp("cheese")
    agents = [
        train_for(learner_type(), shift_rewards(cheese, shift), 10_000, tests=1).agent
        for shift in (0, 100)
    ]
    assert evaluate(agents[0], cheese, tests=50) == evaluate(agents[1], cheese, tests=50) > 0


@pytest.mark.parametrize("learner_type", [TDMacroRules, SuffixMemory])
@pytest.mark.parametrize("shift", [-1000, -0.5])
def test_memory_is_learned_under_a_negative_shift(learner_type, shift):
    cheese = load_pomdp("cheese")
    agent = train_for(learner_type(), shift_rewards(cheese, shift), 100_000, tests=1).agent
    assert evaluate(agent, cheese, tests=200) > 3.2  # optimal 3.49, memoryless 2.06


@pytest.mark.parametrize("learner_type", [TDMacroRules, SuffixMemory])
def test_undiscounted_tiger_is_learned(learner_type):
    tiger = replace(load_pomdp("tiger"), discount=1.0)
    run = train_for(learner_type(discount=1.0), tiger, 100_000, tests=200)
    assert run.test_return > 0  # always listening returns -100


def test_every_seed_learns_cliff_walking():
    """Gymnasium's transitions as a `Task`, in which state 48 is the start after a fall."""
    transitions = gym.make("CliffWalking-v1").unwrapped.P
    percepts = [*range(48), 36]
    outcomes = np.array([[transitions[x][action][0] for action in range(4)] for x in percepts])
    next_state = np.where(outcomes[..., 2] == -100, 48, outcomes[..., 1]).astype(int)
    task = make_task(
        next_state, percepts, [36], [47], reward=[-1] * 48 + [-100], allow_blocked=True
    )
    runs = [train_for(TDMacroRules(), task, 200_000, seed, tests=1) for seed in range(12)]
    assert min(run.test_return for run in runs) >= -17  # the route furthest from the cliff


@pytest.mark.parametrize("shift", [-1, -1000])
def test_macro_options_generate_macro_rules_when_no_reward_is_positive(shift):
    cheese = shift_rewards(load_pomdp("cheese"), shift)
    run = train_for(MacroOptions(), cheese, 200_000, tests=200)
    shift_return = shift * (cheese.discount ** np.arange(cheese.max_test_steps)).sum()
    assert run.test_return - shift_return > 3  # memoryless 2.06
