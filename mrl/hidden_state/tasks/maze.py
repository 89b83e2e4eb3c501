"""Mazes in which different cells give the same percept (paper 1, §4.1)."""

import os
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from mrl._checks import check_choice
from mrl._files import read_text
from mrl.hidden_state.tasks.classics import NAMED_MAZES
from mrl.hidden_state.tasks.maze_file import FLOOR, GOAL, MAX_BYTES, START, WALL, Grid, parse_grid
from mrl.hidden_state.tasks.task import Task, make_task

# (rows down, columns right). The first four are in the order of the paper's bits 1, 2, 4 and 8.
MOVES = np.array([(0, -1), (1, 0), (0, 1), (-1, 0), (1, -1), (1, 1), (-1, 1), (-1, -1)])
ARROWS = "←↓→↑↙↘↗↖"


class Maze:
    """A maze drawn as text: `#` wall, `.` or a space floor, `S` start, `G` goal.

    With no `S`, every floor cell is a start. Everything outside the text is wall.
    `symbols` defines other characters, as in "wall=1 floor=0 start=A goal=BC".
    With 4 `neighbours` there are four moves, and the percept is the paper's sum of wall bits.
    With 8 there are diagonal moves too, and each neighbour is seen as wall, floor or goal.

    >>> maze = Maze("S..G")
    >>> maze.cells.tolist(), maze.percepts.tolist()
    ([[0, 0], [0, 1], [0, 2], [0, 3]], [11, 10, 10, 14])
    """

    def __init__(
        self, text: str, neighbours: int = 4, name: str = "maze", symbols: str = ""
    ) -> None:
        check_choice("neighbours", neighbours, (4, 8))
        grid = parse_grid(text, symbols)
        self.name, self.neighbours = name, int(neighbours)
        self.symbols = np.array([[token.symbol for token in row] for row in grid])
        self.cells = np.argwhere(self.symbols != WALL)  # [state]: its row and column
        self.state_grid = np.full(self.symbols.shape, -1)  # [row, column]: the state, or -1
        self.state_grid[self.symbols != WALL] = np.arange(len(self.cells))
        cell_symbols = self.symbols[self.symbols != WALL]
        self.goals = np.flatnonzero(cell_symbols == GOAL)
        self.starts = np.flatnonzero(cell_symbols == (START if START in cell_symbols else FLOOR))
        self._check_solvable(grid)

    def __str__(self) -> str:
        return "\n".join(map("".join, self.symbols))

    def __repr__(self) -> str:
        return f"<Maze {self.name!r}: {len(self.cells)} cells, {self.neighbours} neighbours>"

    @cached_property
    def percepts(self) -> NDArray[np.int64]:
        """[state]: its percept. With 8 neighbours, the distinct views are numbered from 0."""
        adjacent = self._get_adjacent(self.symbols, padding=WALL)
        if self.neighbours == 4:
            return (adjacent == WALL) @ 2 ** np.arange(4)
        views = ((adjacent == WALL) + 2 * (adjacent == GOAL)) @ 3 ** np.arange(8)
        return np.unique(views, return_inverse=True)[1]

    @cached_property
    def aliased(self) -> NDArray[np.bool_]:
        """[state]: whether it shares its percept with another non-terminal state."""
        non_terminal = ~np.isin(np.arange(len(self.cells)), self.goals)
        return non_terminal & (np.bincount(self.percepts, non_terminal)[self.percepts] > 1)

    def task(self, allow_blocked: bool = False) -> Task:
        """Return the maze as tables. With `allow_blocked`, a move into a wall can be chosen."""
        adjacent = self._get_adjacent(self.state_grid, padding=-1)
        moves = np.where(adjacent < 0, np.arange(len(self.cells))[:, None], adjacent)
        return make_task(moves, self.percepts, self.starts, self.goals, allow_blocked=allow_blocked)

    def _get_adjacent(self, grid: NDArray, padding: str | int) -> NDArray:
        """[state, action]: the entry of `grid` at the cell that the move leads to."""
        indices = self.cells[:, None] + MOVES[: self.neighbours] + 1
        return np.pad(grid, 1, constant_values=padding)[indices[..., 0], indices[..., 1]]

    def _check_solvable(self, grid: Grid) -> None:
        if len(self.goals) == 0:
            raise grid[0][0].make_error("the maze that begins here has no goal; mark one with G")
        if len(self.starts) == 0:
            raise grid[0][0].make_error("the maze that begins here has no start and no floor")
        connectivity = ndimage.generate_binary_structure(2, self.neighbours // 4)
        component = ndimage.label(self.symbols != WALL, connectivity)[0][self.symbols != WALL]
        for start in self.starts[~np.isin(component[self.starts], component[self.goals])]:
            row, column = self.cells[start]
            message = f"this start cannot reach a goal with {self.neighbours} neighbours"
            hint = "" if START in self.symbols else " (with no S, every floor cell is a start)"
            raise grid[row][column].make_error(message + hint)


def load_maze(
    source: str | os.PathLike[str] = "paper", neighbours: int | None = None, symbols: str = ""
) -> Maze:
    """Return a maze by name ("paper", "cheese", or a classic such as "Woods101"), or from a file.

    `neighbours` defaults to a named maze's own, and to 4 for a file. A name takes precedence over
    a file of the same name, which is `./name`. `symbols` is as for `Maze`.
    """
    names = {name.lower(): name for name in NAMED_MAZES}
    name = names.get(source.lower()) if isinstance(source, str) else None
    try:
        text, default = NAMED_MAZES[name] if name else (read_text(Path(source), MAX_BYTES), 4)
        neighbours = default if neighbours is None else neighbours
        return Maze(text, neighbours, name or Path(source).stem, symbols)
    except FileNotFoundError:
        choices = ", ".join(NAMED_MAZES)
        raise ValueError(f"no maze file {str(source)!r}; the named mazes are {choices}") from None
    except OSError as error:
        raise ValueError(f"cannot read {str(source)!r}: {error.strerror}") from None
    except ValueError as error:
        raise ValueError(f"{source}: {error}") from None
