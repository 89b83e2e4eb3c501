"""Checks for chapter 1's exercises."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mrl.exercises import Hint, check_cases, exercise
from mrl.hidden_state import Maze, bounds, load_maze


@exercise
def check_filter_belief(filter_belief: Callable) -> None:
    """`filter_belief(task, belief, action, percept)` moves a belief and filters it."""
    task, down, up = load_maze("cheese").task(), 1, 3
    arms = {5, 6, 7}  # the upper cells of the three arms, which all show percept 5
    answer = filter_belief(task, set(arms), up, 8)
    if not isinstance(answer, set | frozenset):
        raise Hint("Return a set of states.")
    if answer == {0, 2, 4}:
        raise Hint("The states have moved. Now keep only those that show the percept.")
    if answer != {2}:
        raise Hint("Move each state first, and test the percept of the state that it arrives in.")
    if filter_belief(task, {5, 7}, down, 7) != {8, 10}:
        raise Hint(
            "Keep every state that fits, and only those that can be reached from the belief."
        )

    def filter_in_task(next_state: list, percepts: list, *arguments: Any) -> Any:
        tables: Any = {"next_state": np.array(next_state), "percept": np.array(percepts)}
        action_mask = np.ones_like(tables["next_state"], bool)
        return filter_belief(task._replace(**tables, action_mask=action_mask), *arguments)

    check_cases("filter_belief", filter_in_task, "It must work in any task, even if no state fits.")


@exercise
def check_needs_memory(maze: Maze) -> str:
    """A small maze whose memoryless bound is at least three times its optimum."""
    if len(maze.cells) > 12:
        raise Hint(f"Use at most 12 open cells. This maze has {len(maze.cells)}.")
    _, memoryless, optimal, _ = bounds(maze.task())
    assert memoryless and optimal  # so small a maze is always solved
    scores = f"It takes {memoryless:.1f} steps without memory and {optimal:.1f} with."
    if memoryless < 2.999 * optimal:
        raise Hint(f"{scores} You need long runs of aliased cells that call for opposite moves.")
    return scores
