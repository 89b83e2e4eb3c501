"""Episodes worked by hand, then every setting against the plain reference.

In the hand-worked cases there is one action, so a rule is its percept and an episode is a list.
"""

import dataclasses
import random

import numpy as np
import pytest

from mrl.hidden_state import (
    MacroRules,
    Maze,
    MazeEnv,
    Player,
    ProfitSharing,
    Step,
    load_maze,
    make_task,
    trace_episode,
    train,
)
from tests.hidden_state import reference

ALLOWED, BLOCKED = np.array([True]), np.array([False])
SWITCHES = [field.name for field in dataclasses.fields(MacroRules) if field.type is bool]
HUGE, TINY = 1e12, 1e-12  # weights that decide the second roulette


def make_agent(macros=(), **settings):
    agent = MacroRules(**{"ratio": 0.5, "combine": "never"} | settings)(10, 1)
    for rules, weight in dict(macros).items():
        macro = agent.macros.get_or_add_node(np.array(rules))
        agent.macros.add(macro)
        agent.macros.weight[macro] = weight
    return agent


def run_episode(agent, percepts, reward=8.0, learning=True):
    rng = np.random.default_rng(0)
    agent.begin(0.0, learning)
    for t, percept in enumerate(percepts, 1):
        last = t == len(percepts)
        action = agent.choose(percept, ALLOWED, rng)
        next_percept = 9 if last else percepts[t]
        agent.observe(Step(percept, action, reward * last, next_percept, ALLOWED, last, False))
    agent.finish(rng)
    return {tuple(x for x, _ in macro): w for macro, w in agent.get_macro_weights().items()}


@pytest.mark.parametrize(("credit", "gain"), [("first", 1), ("last", 4), ("sum", 1 + 2 + 4)])
def test_equations_4_and_5(credit, gain):
    agent = make_agent({(1, 2, 3): HUGE}, credit=credit)
    assert run_episode(agent, [1, 2, 3, 4]) == {(1, 2, 3): HUGE + gain}


@pytest.mark.parametrize(("inner_credit", "weights"), [(True, [2, 3, 5, 9]), (False, [2, 1, 1, 9])])
def test_credit_for_the_rules_inside_a_macro_rule(inner_credit, weights):
    agent = make_agent({(1, 2, 3): HUGE}, inner_credit=inner_credit)
    run_episode(agent, [1, 2, 3, 4])
    assert agent.macros.weight[1:5].tolist() == weights


def test_the_second_roulette_is_among_the_rule_and_the_macro_rules_it_heads():
    agent, rng = make_agent({(1, 2): 2, (1, 3): 5, (2, 1): 100}), np.random.default_rng(0)
    draws = [agent.spin_second_roulette(1, rng) for _ in range(4000)]
    nodes, counts = np.unique(draws, return_counts=True)
    assert [agent.get_pairs(node)[-1][0] for node in nodes[1:]] == [2, 3] and nodes[0] == -1
    assert counts / 4000 == pytest.approx([1 / 8, 2 / 8, 5 / 8], abs=0.025)


@pytest.mark.parametrize(
    ("kind", "weight"), [("first", 4), ("arithmetic", (4 + 7) / 2), ("geometric", 28**0.5)]
)
def test_initial_weights(kind, weight):
    agent = make_agent(generation_interval=1, min_count=1, initial_weight=kind)
    assert run_episode(agent, [1, 2], reward=6.0) == {(1, 2): pytest.approx(weight)}


def test_generation_waits_for_e_episodes_and_needs_n_sequences():
    agent = make_agent(generation_interval=2, min_count=2, generated_length=3)
    assert run_episode(agent, [1, 2, 3, 4]) == {}
    assert set(run_episode(agent, [5, 1, 2, 3])) == {(1, 2, 3)}


@pytest.mark.parametrize(("once", "expected"), [(True, set()), (False, {(1, 2)})])
def test_n_counts_episodes_or_occurrences(once, expected):
    assert (
        set(
            run_episode(
                make_agent(generation_interval=1, min_count=2, count_once_per_episode=once),
                [1, 2, 1, 2],
            )
        )
        == expected
    )


@pytest.mark.parametrize(("empty", "expected"), [(True, set()), (False, {(1, 2)})])
def test_the_counts_are_reset_or_kept(empty, expected):
    agent = make_agent(generation_interval=1, min_count=2, reset_counts=empty)
    run_episode(agent, [1, 2])
    assert set(run_episode(agent, [1, 2])) == expected


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, {(1, 2, 3), (3, 4), (4, 5), (1, 2, 3, 4), (3, 4, 5)}),
        ({"combine_both_ends": False}, {(1, 2, 3), (3, 4), (4, 5), (1, 2, 3, 4)}),
        ({"keep_parents": False}, {(1, 2, 3, 4), (3, 4, 5)}),
    ],
)
def test_combination_at_both_ends(settings, expected):
    agent = make_agent({(1, 2, 3): TINY, (3, 4): HUGE, (4, 5): TINY}, combine="first", **settings)
    assert set(run_episode(agent, [1, 2, 3, 4, 5, 6])) == expected


def test_macro_rules_that_only_touch_are_not_combined():
    macros = {(1, 2): TINY, (3, 4): HUGE, (5, 6): TINY}
    assert set(run_episode(make_agent(macros, combine="first"), [1, 2, 3, 4, 5, 6])) == set(macros)


@pytest.mark.parametrize(("which", "new"), [("first", (1, 2, 3)), ("last", (5, 6, 7))])
def test_one_macro_rule_an_episode_is_combined(which, new):
    macros = {(1, 2): HUGE, (2, 3): TINY, (5, 6): HUGE, (6, 7): TINY}
    assert set(run_episode(make_agent(macros, combine=which), [1, 2, 3, 4, 5, 6, 7])) == {
        *macros,
        new,
    }


@pytest.mark.parametrize(
    ("settings", "percepts", "survives"),
    [
        ({}, [1, 2, 7], False),
        ({"delete": False}, [1, 2, 7], True),
        ({"delete_at_goal": True}, [1, 2], False),
        ({"delete_at_goal": False}, [1, 2], True),
    ],
)
def test_deletion(settings, percepts, survives):
    assert bool(run_episode(make_agent({(1, 2, 3): HUGE}, **settings), percepts)) == survives


def test_a_macro_rule_whose_next_rule_cannot_be_chosen_is_deleted():
    agent = make_agent({(1, 2): HUGE})
    agent.begin(0.0, True)
    agent.choose(1, ALLOWED, np.random.default_rng(0))
    agent.observe(Step(1, 0, 0.0, 2, BLOCKED, False, False))
    assert agent.get_macro_weights() == {}


@pytest.mark.parametrize("regenerate", [True, False])
def test_regeneration(regenerate):
    agent = make_agent({(1, 2): HUGE}, generation_interval=1, min_count=1, regenerate=regenerate)
    assert ((1, 2) in run_episode(agent, [1, 7, 1, 2])) == regenerate


def test_a_reward_on_the_way_ends_the_papers_episode():
    task = make_task([[1], [2], [3], [4], [4]], range(5), [0], [4], reward=[0, 0, 4, 0, 8])
    agent = train(
        MacroRules(ratio=0.5, generation_interval=2, min_count=1), task, episodes=1, tests=0
    ).agent
    assert agent.get_macro_weights() == {((0, 0), (1, 0)): 1 + 2, ((2, 0), (3, 0)): 1 + 4}


def test_a_test_episode_changes_nothing():
    agent = make_agent({(1, 2): HUGE}, generation_interval=1, min_count=1)
    assert run_episode(agent, [1, 7, 1, 2], learning=False) == {(1, 2): HUGE}
    assert (agent.macros.weight[:10] == 1).all()


def assert_matches_reference(learner, task, seed, episodes):
    runs = train(learner, task, episodes, [seed], tests=0)
    starts, draw = reference.make_random_inputs(task, seed, episodes)
    expected = reference.MacroRules(task, draw, learner)
    assert runs.steps[0].tolist() == expected.train(starts)
    assert runs.agent.get_macro_weights() == pytest.approx(
        {m: expected.weight[m] for m in expected.macros}
    )
    return runs


@pytest.mark.parametrize("seed", range(60))
def test_random_settings_agree_with_the_reference_draw_for_draw(seed):
    choice = random.Random(seed).choice
    learner = MacroRules(
        generation_interval=choice([1, 7, 50]),
        min_count=choice([1, 3, 10]),
        generated_length=choice([2, 2, 3, 5]),
        ratio=choice([0.25, 0.6, 1]),
        initial_weight=choice(["first", "arithmetic", "geometric"]),
        credit=choice(["first", "last", "sum"]),
        combine=choice(["first", "last", "random", "never"]),
        **{name: choice([True, False]) for name in SWITCHES},
    )
    task = load_maze(choice(["paper", "paper", "Woods101"])).task(
        allow_blocked=choice([True, False])
    )
    assert_matches_reference(
        learner, task._replace(max_episode_steps=choice([40, 1000])), seed, 200
    )


def test_the_default_agrees_with_the_reference_over_the_papers_whole_run():
    assert_matches_reference(MacroRules(), load_maze("paper").task(), 0, 1000)


def test_nothing_caps_the_number_of_macro_rules_or_an_episodes_length():
    task = Maze("S" + "." * 150 + "G").task()._replace(max_episode_steps=100_000)
    runs = assert_matches_reference(
        MacroRules(generation_interval=2, min_count=1, generated_length=14), task, 0, 3
    )
    assert runs.steps.max() > 2048 and len(runs.agent.get_macro_weights()) > 4096


def test_a_macro_rule_may_be_very_long():
    line = np.arange(2001)
    task = make_task(np.minimum(line + 1, 2000)[:, None], line, [0], [2000])
    learner = MacroRules(generation_interval=1, min_count=1, generated_length=1000, combine="never")
    agent = train(learner, task._replace(starts=np.array([999])), 2).agent
    assert [len(macro) for macro in agent.get_macro_weights()] == [1000, 1000]


def test_it_is_profit_sharing_until_the_first_generation():
    task = load_maze("paper").task()
    plain, macro = (train(one, task, 60, seeds=5).steps for one in (ProfitSharing(), MacroRules()))
    assert (plain[:, :50] == macro[:, :50]).all() and (plain[:, 50:] != macro[:, 50:]).any()


def test_it_learns_what_no_memoryless_policy_can():
    """Two starts lead to two forks that look alike. The wrong turn goes back to the start."""
    task = make_task([[2, 0], [3, 1], [4, 0], [1, 4], [4, 4]], [0, 1, 2, 2, 3], [0, 1], [4])
    runs = train(MacroRules(combine="never", delete=False), task, 2000, seeds=10)
    assert runs.trained.mean() < 3.5  # with no memory, 4


def test_negative_rewards_are_refused():
    with pytest.raises(ValueError, match="negative reward"):
        run_episode(make_agent(), [1], reward=-1.0)


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("generation_interval", 0, "1 or more"),
        ("min_count", 2.5, "integer"),
        ("generated_length", 1, "2 or more"),
        ("ratio", float("nan"), r"\(0, 1\]"),
        ("credit", "middle", "first, last, sum"),
        ("delete", "no", "True, False"),
    ],
)
def test_bad_settings_are_refused(name, value, message):
    with pytest.raises(ValueError, match=f"{name}.*{message}"):
        MacroRules(**{name: value})


def test_a_trace_names_the_macro_rule_behind_each_step():
    player = Player(MacroRules(generation_interval=5, min_count=2), MazeEnv("paper"))
    trace = [trace_step for _ in range(30) for trace_step in trace_episode(player)]
    percepts = load_maze("paper").percepts
    assert all(percepts[m.state] == m.percept for m in trace)
    assert all(m.macro[m.position] == (m.percept, m.action) for m in trace if m.macro)
    deleted = [m for m in trace if m.deleted]
    assert deleted and all(m.position + 1 < len(m.macro) for m in deleted)
