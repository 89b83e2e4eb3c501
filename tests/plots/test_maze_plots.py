import numpy as np
from matplotlib.quiver import Quiver

from mrl import plots
from mrl.hidden_state import MacroRules, Maze, MazeEnv, Player, load_maze, trace_episode

DOWN, RIGHT = 1, 2


def test_a_macro_rule_is_drawn_from_every_cell_where_it_fits_and_no_other():
    macros = {
        ((9, RIGHT), (10, RIGHT)): 1.0,
        ((10, RIGHT), (10, RIGHT)): 1.0,
        ((9, DOWN),) * 2: 1.0,
    }
    fig = plots.plot_macro_rules(load_maze("paper"), macros, "Three")
    drawn = [sum(isinstance(artist, Quiver) for artist in ax.collections) for ax in fig.axes]
    assert drawn == [1, 4, 0]


def test_a_route_has_an_arrow_for_each_step_and_a_belief_a_ring_for_each_state():
    (ax,) = plots.plot_maze(Maze("S..G"), "Title", [0, 1, 0], belief=[1, 2], state=2).axes
    assert np.sign(ax.collections[-1].U).tolist() == [1, -1]
    ring, other_ring, dot = (patch.center[0] for patch in ax.patches)
    assert ring + 1 == other_ring == dot


def test_a_policy_has_no_arrow_into_a_wall_or_from_the_goal():
    (ax,) = plots.plot_policy(Maze("S..G"), np.full((16, 4), 0.25), "Title").axes
    assert ax.collections[-1].N == 5


def test_a_traced_step_marks_the_state_of_the_agent():
    maze, step = load_maze("paper"), trace_episode(Player(MacroRules(), MazeEnv("paper")))[3]
    (ax,) = plots.plot_traced_step(maze, step, "Title").axes
    assert ax.lines[0].get_xydata().tolist() == [maze.cells[step.state, ::-1].tolist()]


def test_a_grid_of_mazes_hides_its_unused_axes():
    fig = plots.plot_mazes([Maze("S..G"), Maze("G...S")], "Title", columns=3)
    assert [ax.axison for ax in fig.axes] == [True, True, False]
