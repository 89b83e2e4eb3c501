import gymnasium as gym
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from mrl.hidden_state import Maze, MazeEnv, TaskEnv, load_maze, make_t_maze
from mrl.hidden_state.tasks.t_maze import DOWN, LEFT, RIGHT, UP


def test_percepts_are_the_papers_wall_bits():
    maze = load_maze("paper")
    assert maze.percepts[:7].tolist() == [9, 10, 10, 8, 10, 10, 12]
    assert maze.percepts[-7:].tolist() == [3, 10, 10, 2, 10, 10, 6]
    assert maze.cells[maze.starts].tolist() == [[1, 1], [1, 7], [5, 1], [5, 7]]
    assert set(maze.percepts[maze.aliased]) == {5, 10}
    assert maze.aliased.sum() == 16


def test_eight_neighbours_cut_corners_and_show_the_goal():
    assert Maze("S#\n#G", neighbours=8).task().action_mask[0].sum() == 1
    with pytest.raises(ValueError, match="cannot reach a goal with 4"):
        Maze("S#\n#G")
    four, eight = (Maze("....G", neighbours).percepts for neighbours in (4, 8))
    assert four[1] == four[2] == four[3]
    assert eight[1] == eight[2] != eight[3]


def test_named_maze_has_default_neighbours():
    assert (load_maze("woods101").neighbours, load_maze("Woods101", 4).neighbours) == (8, 4)
    with pytest.raises(ValueError, match="neighbours must be one of 4, 8"):
        load_maze("paper", 6)


def test_step_limits_grow_with_the_maze():
    small, large = load_maze("Maze10").task(), Maze("G" + "." * 199 + ("\n" + "." * 200) * 2).task()
    assert (
        small.max_episode_steps,
        small.max_test_steps,
        large.max_episode_steps,
        large.max_test_steps,
    ) == (1000, 10_000, 12_000, 12_000)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("Maze", {}),
        ("Maze", {"maze": "Maze10", "allow_blocked": True}),
        ("TMaze", {"render_mode": None}),
    ],
)
def test_gymnasiums_checker_passes(name, options):
    check_env(gym.make(f"mrl/{name}-v0", **options).unwrapped)


def test_environment_steps_and_renders():
    env = MazeEnv(Maze("S.G"), render_mode="ansi")
    percept, info = env.reset(seed=0)
    assert (percept, info["cell"], info["action_mask"].tolist()) == (11, (0, 0), [0, 0, 1, 0])
    assert env.step(UP)[:4] == (11, 0.0, False, False)
    assert env.step(RIGHT)[4]["cell"] == (0, 1)
    assert env.render() == "S@G"
    assert env.step(RIGHT)[1:4] == (1.0, True, False)
    with pytest.raises(ValueError, match="action must be one of"):
        env.step(-1)


def test_environment_truncates_at_max_episode_steps():
    env = TaskEnv(Maze("S.G").task()._replace(max_episode_steps=2))
    env.reset()
    assert [env.step(LEFT)[3] for _ in range(2)] == [False, True]


@pytest.mark.parametrize("corridor", [0, 4])
def test_only_the_cue_identifies_the_rewarded_arm(corridor):
    task = make_t_maze(corridor)
    states = task.starts
    assert len(set(task.percept[states])) == 2
    for _ in range(corridor + 1):
        states = task.next_state[states, RIGHT]
        assert len(set(task.percept[states])) == 1
    ends = task.next_state[states][:, [DOWN, UP]]
    assert task.terminal[ends].all()
    assert np.array_equal(task.reward[ends], np.eye(2))
