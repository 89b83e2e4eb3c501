import itertools
from fractions import Fraction

import numpy as np
import pytest
from scipy.optimize import approx_fprime

from mrl.hidden_state import (
    Maze,
    OptimalAgent,
    bounds,
    compute_expected_steps,
    generate_maze,
    load_maze,
    make_t_maze,
    optimize_memoryless_policy,
    train,
)
from mrl.hidden_state.solvers import optimum
from mrl.hidden_state.solvers.bounds import MarkovChain
from mrl.hidden_state.tasks.classics import CLASSICS, PUBLISHED
from mrl.hidden_state.tasks.generator import (
    generate_corridors,
    generate_scattered_walls,
    make_maze_with_goal,
)

BELOW_PUBLISHED = {"Woods102": "84/26", "Maze10": "91/18", "MiyazakiA": "88/29"}


def test_bounds_of_the_papers_maze():
    maze = load_maze("paper")
    assert bounds(maze.task()) == pytest.approx((65, 13, 5, 5), abs=1e-4)
    assert bounds(maze.task(allow_blocked=True)).random == pytest.approx(126)


def test_corridor_bounds_match_the_closed_form():
    # From n cells away, with a wall behind, a random walk takes n * n steps.
    for n in (3, 150):  # a dense matrix, and a sparse one
        assert bounds(Maze("S" + "." * (n - 1) + "G").task()) == pytest.approx((n * n, n, n, n))


@pytest.mark.parametrize("name", CLASSICS)
def test_the_optimum_is_what_its_policy_scores_and_no_worse_than_published(name):
    task = load_maze(name).task()
    best = optimum.BeliefPlanner(task).solve()
    assert train(lambda *_: OptimalAgent(task), task, 1).trained[0] == pytest.approx(best)
    if name in BELOW_PUBLISHED:
        assert best == pytest.approx(float(Fraction(BELOW_PUBLISHED[name])))
        assert best < PUBLISHED[name].optimum - 0.01
    else:
        assert best == pytest.approx(PUBLISHED[name].optimum, abs=0.005)


def solve_exhaustively(task, horizon=30):
    """The optimum by plain recursion over every action, with no heuristic."""
    cache = {}

    def compute_cost(states, steps_left):
        total = 0
        non_terminal = sorted((task.percept[s], s) for s in states if not task.goal[s])
        for _, aliased in itertools.groupby(non_terminal, key=lambda pair: pair[0]):
            group = tuple(state for _, state in aliased)
            if (group, steps_left) not in cache:
                actions = np.flatnonzero(task.action_mask[group[0]])
                next_costs = (
                    compute_cost(task.next_state[group, a], steps_left - 1) for a in actions
                )
                cache[group, steps_left] = len(group) + min(next_costs) if steps_left else np.inf
            total += cache[group, steps_left]
        return total

    return compute_cost(task.starts, horizon) / len(task.starts)


@pytest.mark.parametrize("seed", range(6))
def test_planner_agrees_with_exhaustive_search(seed):
    rng = np.random.default_rng(seed)
    floor = (
        generate_scattered_walls(4, 5, 0.2, rng) if seed % 2 else generate_corridors(3, 3, 0.3, rng)
    )
    task = make_maze_with_goal(floor, 8 if seed < 2 else 4, rng).task()
    levels = bounds(task)
    assert levels.optimal == pytest.approx(solve_exhaustively(task))
    assert levels.random >= levels.memoryless >= levels.optimal >= levels.fully_observed


def test_the_memoryless_policy_scores_what_the_search_says():
    task = load_maze("cheese").task()
    steps, policy = optimize_memoryless_policy(task)
    assert compute_expected_steps(task, policy) == pytest.approx(steps, rel=1e-5)


def test_gradient_matches_finite_differences():
    chain = MarkovChain(load_maze("cheese").task())
    weights = np.random.default_rng(0).uniform(0.5, 1, (16, 4))
    numeric = approx_fprime(
        weights.ravel(), lambda x: chain.evaluate_policy(x.reshape(16, 4), 0)[0]
    )
    assert chain.evaluate_policy(weights, 0)[1].ravel() == pytest.approx(numeric, abs=1e-3)


def test_looping_policy_takes_infinite_steps():
    task = Maze("S..G").task()
    weights = np.ones((task.percept_count, 4))
    weights[10] = [1, 0, 0, 0]
    assert compute_expected_steps(task, weights) == np.inf


def test_a_costly_bound_is_not_computed(monkeypatch):
    monkeypatch.setattr(optimum, "MAX_WORK", 1000)
    levels = bounds(Maze("G" + "." * 59 + ("\n" + "." * 60) * 59).task())
    assert (levels.memoryless, levels.optimal) == (None, None)
    assert levels.fully_observed == pytest.approx(59 * 3600 / 3599)


def test_traps_are_rejected():
    with pytest.raises(ValueError, match="no traps"):
        bounds(make_t_maze(2))


@pytest.mark.parametrize("neighbours", [4, 8])
def test_generated_mazes_are_reproducible_and_need_memory(neighbours):
    for seed in range(3):
        maze = generate_maze(seed, neighbours)
        levels = bounds(maze.task())
        assert 15 <= len(maze.cells) <= 60
        assert levels.memoryless >= 1.5 * levels.optimal
    assert str(generate_maze.__wrapped__(2, neighbours)) == str(maze)
