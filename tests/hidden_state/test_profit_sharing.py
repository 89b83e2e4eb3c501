import numpy as np
import pytest

from mrl.hidden_state import Maze, ProfitSharing, Step, load_maze, make_task, train
from mrl.hidden_state.learners.profit_sharing import reinforce_rules, spin_roulette
from tests.hidden_state import reference


def test_equation_1_by_hand():
    weights = np.ones(4)
    reinforce_rules(weights, np.array([0, 1, 0, 2]), 8.0, 0.5)
    assert weights.tolist() == [1 + 1 + 4, 1 + 2, 1 + 8, 1]


def test_roulette_draws_allowed_actions_in_proportion():
    rng, allowed = np.random.default_rng(0), np.array([False, True, True, False])
    draws = [spin_roulette(np.array([9.0, 1.0, 3.0, 9.0]), allowed, rng) for _ in range(4000)]
    assert set(draws) == {1, 2}
    assert draws.count(2) / 4000 == pytest.approx(0.75, abs=0.025)


@pytest.mark.parametrize("allow_blocked", [False, True])
@pytest.mark.parametrize("max_episode_steps", [30, 1000])
def test_it_agrees_with_the_reference_draw_for_draw(allow_blocked, max_episode_steps):
    task = load_maze("paper").task(allow_blocked)._replace(max_episode_steps=max_episode_steps)
    runs = train(ProfitSharing(0.3), task, episodes=300, seeds=[5], tests=0)
    steps, weights = reference.train_profit_sharing(
        task, *reference.make_random_inputs(task, 5, 300), ratio=0.3
    )
    assert runs.steps[0].tolist() == steps
    for (percept, action), weight in weights.items():
        assert runs.agent.weights[percept * 4 + action] == pytest.approx(weight)


def test_it_learns_a_maze_with_nothing_hidden():
    runs = train(ProfitSharing(), Maze("S.\n#.\n#G").task(), episodes=1000, seeds=5)
    assert runs.trained.max() < 3.2


def test_a_reward_on_the_way_ends_the_papers_episode():
    task = make_task([[1], [2], [3], [3]], [0, 1, 2, 3], [0], [3], reward=[0, 4, 0, 8])
    weights = train(ProfitSharing(0.5), task, episodes=1).agent.weights
    assert weights.tolist() == [1 + 4, 1 + 4, 1 + 8, 1]


def test_a_negative_reward_is_refused_with_the_reason():
    with pytest.raises(ValueError, match="negative reward.*roulette"):
        ProfitSharing()(2, 2).observe(Step(0, 0, -1.0, 1, np.ones(2, bool), False, False))


@pytest.mark.parametrize("ratio", [0, 1.5, -0.1, float("nan"), "half"])
def test_a_bad_ratio_is_refused(ratio):
    with pytest.raises(ValueError, match=r"ratio must be a number in \(0, 1\]"):
        ProfitSharing(ratio)
