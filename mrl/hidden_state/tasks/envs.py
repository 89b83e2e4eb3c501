"""The tasks as Gymnasium environments: `mrl/Maze-v0`, `mrl/TMaze-v0` and `mrl/POMDP-v0`."""

import math
import os
from typing import Any

import gymnasium as gym
import numpy as np
from numpy.typing import NDArray

from mrl._checks import check_choice
from mrl.hidden_state.tasks.maze import Maze, load_maze
from mrl.hidden_state.tasks.maze_file import FLOOR, GOAL, START, WALL
from mrl.hidden_state.tasks.pomdp import POMDP
from mrl.hidden_state.tasks.problems import load_pomdp
from mrl.hidden_state.tasks.t_maze import DOWN, UP, make_t_maze
from mrl.hidden_state.tasks.task import Task, check_task

AGENT, TRAP = "@", "X"
COLOURS = {
    WALL: (64, 64, 64),
    FLOOR: (245, 245, 245),
    START: (200, 225, 240),
    GOAL: (0, 158, 115),
    TRAP: (213, 94, 0),
    AGENT: (0, 114, 178),
}


class TabularEnv(gym.Env[int, int]):
    """An environment with numbered states, which renders a map of them as text or as an image."""

    metadata = {"render_modes": ["ansi", "rgb_array"], "render_fps": 4}

    def __init__(self, task: Task | POMDP, render_mode: str | None) -> None:
        check_choice("render_mode", render_mode, (None, *self.metadata["render_modes"]))
        self.observation_space: gym.Space = gym.spaces.Discrete(task.percept_count)
        self.action_space: gym.Space = gym.spaces.Discrete(task.action_count)
        self.render_mode, self.state, self.steps = render_mode, 0, 0
        self.state_symbols = np.full(task.state_count, FLOOR)

    def render(self) -> Any:
        """Return the map, in which `@` or a blue cell is the true state."""
        if self.render_mode is None:
            return None
        states = self._get_state_grid()
        symbols = np.where(states < 0, WALL, self.state_symbols[states])
        symbols[states == self.state] = AGENT
        if self.render_mode == "ansi":
            return "\n".join(map("".join, symbols))
        size = 2 * np.clip(256 // max(symbols.shape), 2, 16)  # video codecs need even dimensions
        colours = np.array([[COLOURS[symbol] for symbol in row] for row in symbols], np.uint8)
        image = colours.repeat(size, axis=0).repeat(size, axis=1)
        image[::size] = image[:, ::size] = COLOURS[WALL]
        return image

    def _get_state_grid(self) -> NDArray[np.int64]:
        """[row, column]: a state, or -1 for wall. By default the states fill a square in order."""
        count = len(self.state_symbols)
        width = math.isqrt(count - 1) + 1
        return np.pad(np.arange(count), (0, -count % width), constant_values=-1).reshape(-1, width)


class TaskEnv(TabularEnv):
    """A `Task` as an environment. The observation is the percept.

    `info` holds the `action_mask`, and for analysis the true `state` and `is_success`. A masked
    action costs a step, and leaves the state unchanged.
    """

    def __init__(self, task: Task, render_mode: str | None = None) -> None:
        check_task(task)
        super().__init__(task, render_mode)
        self.task, self.state = task, int(task.starts[0])
        self.start = self.state
        self.state_symbols[task.terminal], self.state_symbols[task.goal] = TRAP, GOAL

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self.state = self.start = int(self.np_random.choice(self.task.starts))
        self.steps = 0
        return int(self.task.percept[self.state]), self._get_info()

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        task, state = self.task, self.state
        check_choice("action", action, range(task.action_count))
        if task.action_mask[state, action]:
            state = self.state = int(task.next_state[state, action])
        self.steps += 1
        terminated = bool(task.terminal[state])
        truncated = self.steps >= task.max_episode_steps and not terminated
        info = self._get_info() | {"is_success": bool(task.goal[state])}
        return int(task.percept[state]), float(task.reward[state]), terminated, truncated, info

    def _get_info(self) -> dict[str, Any]:
        action_mask = self.task.action_mask[self.state].astype(np.int8)
        return {"action_mask": action_mask, "state": self.state}


class TMazeEnv(TaskEnv):
    """The task of `make_t_maze` as an environment."""

    def __init__(self, corridor: int = 5, allow_blocked: bool = False, **options: Any) -> None:
        super().__init__(make_t_maze(corridor, allow_blocked), **options)

    def _get_state_grid(self) -> NDArray[np.int64]:
        corridor = self.start + np.arange(self.task.starts[1])  # each cue has its own states
        states = np.full((3, len(corridor)), -1)
        states[1], states[[0, 2], -1] = corridor, self.task.next_state[corridor[-1], [UP, DOWN]]
        return states


class MazeEnv(TaskEnv):
    """A `Maze`, or a maze's name or file, as an environment. `info["cell"]` is (row, column).

    >>> percept, info = gym.make("mrl/Maze-v0", maze="paper").reset(seed=0)
    >>> percept, info["cell"]
    (6, (5, 7))
    """

    def __init__(
        self,
        maze: Maze | str | os.PathLike[str] = "paper",
        neighbours: int | None = None,
        allow_blocked: bool = False,
        render_mode: str | None = None,
    ) -> None:
        if not isinstance(maze, Maze):
            maze = load_maze(maze, neighbours)
        elif neighbours is not None:
            maze = Maze(str(maze), neighbours, maze.name)
        super().__init__(maze.task(allow_blocked), render_mode)
        self.maze, self.state_symbols = maze, maze.symbols[maze.symbols != WALL]

    def _get_state_grid(self) -> NDArray[np.int64]:
        return self.maze.state_grid

    def _get_info(self) -> dict[str, Any]:
        return super()._get_info() | {"cell": tuple(self.maze.cells[self.state].tolist())}


class POMDPEnv(TabularEnv):
    """A `POMDP`, or its name or file, as an environment. `info["state"]` is the true state.

    `reset` returns the last observation of the space, which means that nothing has been observed.
    """

    def __init__(
        self, pomdp: POMDP | str | os.PathLike[str] = "tiger", render_mode: str | None = None
    ) -> None:
        self.pomdp = pomdp if isinstance(pomdp, POMDP) else load_pomdp(pomdp)
        super().__init__(self.pomdp, render_mode)

    def reset(self, *, seed: int | None = None, options: Any = None) -> tuple[int, dict[str, Any]]:
        super().reset(seed=seed)
        self.state, self.steps = self._sample(self.pomdp.start), 0
        return self.pomdp.percept_count - 1, {"state": self.state}

    def step(self, action: int) -> tuple[int, float, bool, bool, dict[str, Any]]:
        pomdp, state = self.pomdp, self.state
        check_choice("action", action, range(pomdp.action_count))
        self.state, self.steps = self._sample(pomdp.transition[action, state]), self.steps + 1
        observation = self._sample(pomdp.observation[action, self.state])
        reward = pomdp.reward.rows[pomdp.reward.row_index[action, state, self.state], observation]
        terminated = bool(pomdp.terminal[self.state])
        truncated = self.steps >= pomdp.max_episode_steps and not terminated
        info = {"state": self.state, "is_success": terminated and self.state not in pomdp.traps}
        return observation, float(reward), terminated, truncated, info

    def _sample(self, probabilities: NDArray[np.float64]) -> int:
        return int(self.np_random.multinomial(1, probabilities).argmax())


gym.register("mrl/Maze-v0", f"{__name__}:MazeEnv")
gym.register("mrl/TMaze-v0", f"{__name__}:TMazeEnv")
gym.register("mrl/POMDP-v0", f"{__name__}:POMDPEnv")
