"""Mazes, and what is drawn on them: routes, beliefs, policies and macro-rules."""

import itertools
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from numpy.typing import NDArray

from mrl.hidden_state import Contest, Maze, Task, TraceStep, format_macro
from mrl.hidden_state.learners.macro_rules import Macro
from mrl.hidden_state.tasks.maze import MOVES
from mrl.hidden_state.tasks.maze_file import GOAL, START, WALL
from mrl.plots.curves import curves_figure
from mrl.plots.style import BLACK, BLUE, VERMILION, make_figure, make_grid, use_style

WALL_COLOUR, GOAL_COLOUR = "#555555", "#F0E442"
MAX_LABELLED_SIZE = 24  # rows or columns; in a larger maze, text does not fit in a cell
DATA_UNITS: dict[str, Any] = {"angles": "xy", "scale_units": "xy", "units": "xy", "scale": 1}


def draw_maze(ax: Axes, maze: Maze, aliased: bool = False, percepts: bool = False) -> None:
    """Draw `maze` with the centre of each cell at x = column, y = row.

    With `aliased`, cells with the same percept share a colour. With `percepts`, each shows its own.
    """
    image = np.where((maze.symbols == WALL)[..., None], to_rgb(WALL_COLOUR), 1.0)
    if aliased:
        groups = np.unique(maze.percepts[maze.aliased], return_inverse=True)[1]
        palette = np.array(matplotlib.color_sequences["tab20"])[np.r_[1:20:2, 0:20:2]]
        image[tuple(maze.cells[maze.aliased].T)] = palette[groups % len(palette)]
    image[maze.symbols == GOAL] = to_rgb(GOAL_COLOUR)
    ax.imshow(image, interpolation="nearest")
    ax.set(xticks=[], yticks=[])
    ax.spines[:].set(visible=True, color=WALL_COLOUR)
    rows, columns = maze.symbols.shape
    if max(rows, columns) > MAX_LABELLED_SIZE:
        ax.plot(*maze.cells[maze.goals].T[::-1], "*", color=GOAL_COLOUR, mec=BLACK, ms=11)
        return
    ax.hlines(np.arange(rows) - 0.5, -0.5, columns - 0.5, WALL_COLOUR, linewidth=0.4)
    ax.vlines(np.arange(columns) - 0.5, -0.5, rows - 0.5, WALL_COLOUR, linewidth=0.4)
    centred: dict[str, Any] = {"ha": "center", "va": "center", "color": BLACK}
    size = min(11, 130 / max(rows, columns))
    for (row, column), percept in zip(maze.cells, maze.percepts, strict=True):
        symbol = str(maze.symbols[row, column])
        if percepts and symbol != GOAL:
            ax.text(column, row, str(percept), size=size, **centred)
            if symbol == START:
                ax.text(column - 0.32, row - 0.28, START, size=0.7 * size, weight="bold", **centred)
        elif symbol in (START, GOAL):
            ax.text(column, row, symbol, size=size, weight="bold", **centred)


def draw_route(ax: Axes, maze: Maze, states: Sequence[int], colour: str = BLUE) -> None:
    """Draw an arrow for each step between `states`, offset so that opposite steps both show."""
    points = maze.cells[list(states), ::-1]
    moves = np.diff(points, axis=0)
    tails = points[:-1] + 0.15 * moves + 0.22 * moves[:, ::-1] * [-1, 1]
    head: dict[str, Any] = {"headwidth": 3.5, "headlength": 3.5, "headaxislength": 3}
    ax.quiver(*tails.T, *(0.7 * moves).T, color=colour, width=0.08, zorder=3, **DATA_UNITS, **head)


@use_style()
def plot_maze(
    maze: Maze, title: str, route: Sequence[int] = (), belief: Sequence[int] = (), state: int = -1
) -> Figure:
    """A maze with its percepts, and optionally a `route`, or a `belief` and the true `state`."""
    rows, columns = maze.symbols.shape
    fig, ax = make_figure(title, size=(5.6, 0.5 + min(4.0, 5.2 * rows / columns)))
    draw_maze(ax, maze, aliased=True, percepts=True)
    draw_route(ax, maze, route, BLACK)
    for row, column in maze.cells[list(belief)]:
        ax.add_patch(Circle((column, row), 0.4, fill=False, color=BLACK, linewidth=2.5))
    if state in belief:
        ax.add_patch(Circle(tuple(maze.cells[state, ::-1] + [0.0, 0.27]), 0.09, color=BLACK))
        ax.set_xlabel("rings: the belief; dot: the true state")
    return fig


@use_style()
def plot_mazes(mazes: Sequence[Maze], title: str, columns: int = 4) -> Figure:
    """A grid of mazes with their names and aliased cells."""
    fig, axes = make_grid(title, len(mazes), columns, 1.75, 0.4)
    for ax, maze in zip(axes, mazes, strict=True):
        draw_maze(ax, maze, aliased=True)
        ax.set_title(maze.name, loc="center", size=10)
    return fig


@use_style()
def plot_policy(maze: Maze, policy: NDArray, title: str) -> Figure:
    """A memoryless `policy[percept, action]`, as arrows whose lengths are its probabilities."""
    fig, ax = make_figure(title, size=(5.6, 4.5))
    draw_maze(ax, maze, aliased=True)
    probabilities = policy[maze.percepts] * maze.task().action_mask
    probabilities[maze.goals] = 0
    states, actions = np.nonzero(probabilities > 0.02)
    moves = MOVES[actions, ::-1]
    tails = maze.cells[states, ::-1] + 0.1 * moves
    vectors = 0.45 * probabilities[states, actions, None] * moves
    ax.quiver(*tails.T, *vectors.T, color=BLACK, width=0.05, zorder=3, **DATA_UNITS)
    return fig


@use_style()
def plot_macro_rules(maze: Maze, weights: Mapping[Macro, float], title: str) -> Figure:
    """The first six macro-rules, each drawn from every cell where it can run to its end."""
    task = maze.task(allow_blocked=True)
    fig, axes = make_grid(title, min(6, len(weights)), 3, 2.05, 0.4)
    (top, left), (bottom, right) = maze.cells.min(axis=0) - 0.65, maze.cells.max(axis=0) + 0.65
    for ax, (macro, weight) in zip(axes, weights.items(), strict=False):
        draw_maze(ax, maze)
        ax.set(xlim=(left, right), ylim=(bottom, top))
        for state in range(task.state_count):
            if len(route := _follow_macro_rule(task, macro, state)) > len(macro):
                draw_route(ax, maze, route)
        lines = [format_macro(rules) for rules in itertools.batched(macro, 6, strict=False)]
        ax.set_title("\n".join([*lines, f"weight {weight:.1f}"]), loc="center", size=9)
    return fig


@use_style()
def plot_traced_step(maze: Maze, step: TraceStep, title: str) -> Figure:
    """One step from `trace_episode`, with the remaining rules of the running macro-rule."""
    fig, ax = make_figure(size=(4.8, 4.3))
    fig.set_layout_engine("none")  # otherwise the maze would move with each step's title
    ax.set_position((0.02, 0.02, 0.96, 0.82))
    draw_maze(ax, maze, aliased=True)
    rules = step.macro[step.position :] or ((step.percept, step.action),)
    colour = VERMILION if step.deleted else BLUE if step.macro else BLACK
    route = _follow_macro_rule(maze.task(allow_blocked=True), rules, step.state)
    draw_route(ax, maze, route, colour)
    ax.plot(*maze.cells[step.state, ::-1], "o", color=colour, markersize=15, zorder=4)
    ax.set_title(f"{title}\n{textwrap.shorten(str(step), 48)}", color=colour)
    return fig


@use_style()
def contest_figure(result: Contest, title: str | None = None) -> Figure:
    """The maze of a `contest`, above its learning curves and bounds."""
    maze, bounds = result.maze, result.bounds
    rows, columns = maze.symbols.shape
    height = 0.3 + min(2.4 if rows <= MAX_LABELLED_SIZE else 4.5, 5 * rows / columns)
    fig, (top, bottom) = make_figure("", 2, size=(6.8, height + 4), height_ratios=[height, 3.6])
    draw_maze(top, maze, aliased=True)
    top.set_title(f"{maze.name}: cells of one colour are aliased", loc="center")
    bottom.set_title(title or "Steps per success during training", size=12)
    levels = {"random walk": bounds.random, "optimum": bounds.optimal}
    if bounds.optimal is None:
        levels["fully observed"] = bounds.fully_observed
    if (bounds.memoryless or 0) > 1.05 * (bounds.optimal or 0):
        levels["best memoryless"] = bounds.memoryless
    steps = {name: runs.steps for name, runs in result.agents.items()}
    failed = {name: runs.failed for name, runs in result.agents.items()}
    curves_figure(steps, "", levels, "steps per success", failed=failed, ax=bottom)
    return fig


def _follow_macro_rule(task: Task, macro: Macro, state: int) -> list[int]:
    """The states that `macro` visits from `state`, up to its first rule that does not apply."""
    states = [state]
    for percept, action in macro:
        applies = task.percept[state] == percept and task.action_mask[state, action]
        if task.terminal[state] or not applies:
            break
        state = int(task.next_state[state, action])
        states.append(state)
    return states
