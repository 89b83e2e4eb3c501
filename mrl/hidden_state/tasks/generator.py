"""Random mazes that require memory, for testing a learner on tasks that it was not tuned on."""

import functools

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import ndimage

from mrl._checks import check_choice, check_integer
from mrl.hidden_state.solvers.bounds import optimize_memoryless_policy
from mrl.hidden_state.solvers.optimum import BeliefPlanner
from mrl.hidden_state.tasks.maze import MOVES, Maze
from mrl.hidden_state.tasks.maze_file import FLOOR, GOAL, WALL

MIN_CELLS, MAX_CELLS = 15, 60
MIN_MEMORYLESS_RATIO = 1.5


@functools.lru_cache(maxsize=256)
def generate_maze(seed: int, neighbours: int = 4) -> Maze:
    """Return a maze of 15 to 60 cells whose memoryless bound is at least 1.5 times its optimum.

    Candidates are corridors or scattered walls, with one goal. Every other cell is a start.
    """
    check_integer("seed", seed, minimum=0)
    check_choice("neighbours", neighbours, (4, 8))
    rng = np.random.default_rng([seed, neighbours])
    while True:
        if rng.random() < 0.5:
            rows, columns = rng.integers(2, 7, size=2)
            floor = generate_corridors(rows, columns, rng.uniform(0, 0.4), rng)
        else:
            rows, columns = rng.integers(4, 11, size=2)
            floor = generate_scattered_walls(rows, columns, rng.uniform(0.15, 0.45), rng)
        if MIN_CELLS <= floor.sum() <= MAX_CELLS:
            maze = make_maze_with_goal(floor, neighbours, rng, f"generated-{seed}")
            threshold = MIN_MEMORYLESS_RATIO * (BeliefPlanner(maze.task()).solve() or np.inf)
            memoryless = optimize_memoryless_policy(maze.task(), stop_below=threshold)
            if memoryless is not None and memoryless[0] >= threshold:
                return maze


def generate_corridors(rows: int, columns: int, loop_probability: float, rng: Generator) -> NDArray:
    """Return a floor mask: a random spanning tree of a grid, and some of the grid's other edges."""
    floor = np.zeros((2 * rows - 1, 2 * columns - 1), dtype=bool)
    floor[0, 0], stack = True, [np.zeros(2, dtype=int)]
    while stack:
        nodes = [n for n in stack[-1] + 2 * MOVES[:4] if min(n) >= 0 and all(n < floor.shape)]
        if unvisited := [node for node in nodes if not floor[tuple(node)]]:
            node = unvisited[rng.integers(len(unvisited))]
            floor[tuple(node)] = floor[tuple((node + stack[-1]) // 2)] = True
            stack.append(node)
        else:
            stack.pop()
    edges = np.indices(floor.shape).sum(axis=0) % 2 == 1
    return floor | (edges & (rng.random(floor.shape) < loop_probability))


def generate_scattered_walls(rows: int, columns: int, density: float, rng: Generator) -> NDArray:
    """Return a floor mask: the largest connected component that random walls leave."""
    components = ndimage.label(rng.random((rows, columns)) >= density)[0]
    return components == 1 + np.bincount(components.ravel(), minlength=2)[1:].argmax()


def make_maze_with_goal(
    floor: NDArray, neighbours: int, rng: Generator, name: str = "maze"
) -> Maze:
    """Put a wall around `floor`, and a goal on a random cell of it."""
    symbols = np.where(np.pad(floor, 1), FLOOR, WALL)
    symbols.flat[rng.choice(np.flatnonzero(symbols == FLOOR))] = GOAL
    return Maze("\n".join(map("".join, symbols)), neighbours, name)
