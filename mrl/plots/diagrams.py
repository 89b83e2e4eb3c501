"""Diagrams of the two papers' systems, drawn from their text."""

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyBboxPatch

from mrl.plots.style import BLACK, BLUE, GREEN, GREY, ORANGE, make_figure, use_style

type Point = tuple[float, float]


@use_style()
def plot_macro_rule() -> Figure:
    """Paper 1's Figure 1: three rules in a row make one macro-rule."""
    fig, ax = _make_canvas(3.0, "A macro-rule is a sequence of rules with one weight")
    for index, (percept, action) in enumerate(zip("xyz", "abc", strict=True)):
        left = 0.5 + 3.05 * index
        _add_box(ax, (left + 0.65, 2.3), (1.3, 0.8), f"see {percept}", GREY)
        _add_arrow(ax, (left + 1.3, 2.3), (left + 3.05, 2.3), f"do {action}", (left + 2.1, 2.6))
        _add_box(ax, (left + 1.45, 1.35), (2.9, 0.6), f"rule R({percept}, {action})", ORANGE)
    _add_box(ax, (5.0, 0.5), (9.0, 0.7), "macro-rule M = R(x, a) R(y, b) R(z, c)", BLUE)
    return fig


@use_style()
def plot_macro_rule_system() -> Figure:
    """Paper 1's Figure 2: profit sharing, and the parts that create and use macro-rules."""
    fig, ax = _make_canvas(6.3, "Macro-rules (blue) are an addition to profit sharing (orange)")
    _add_box(ax, (5, 5.8), (9.6, 0.7), "the environment", GREY)
    _add_box(ax, (1.5, 4.0), (2.6, 1.1), "first roulette\namong the rules", ORANGE)
    _add_box(ax, (5.2, 4.0), (2.8, 1.1), "second roulette:\nrule or macro-rule", BLUE)
    _add_box(ax, (8.7, 4.0), (2.2, 1.1), "the episode\nso far", ORANGE)
    _add_box(ax, (1.5, 1.9), (2.6, 1.1), "rules\nand their weights", ORANGE)
    _add_box(ax, (5.2, 1.9), (2.8, 1.1), "macro-rules\nand their weights", BLUE)
    _add_box(ax, (8.7, 1.9), (2.2, 1.1), "stored\nepisodes", BLUE)
    _add_arrow(ax, (1.5, 5.45), (1.5, 4.55), "percept", (2.1, 5.0))
    _add_arrow(ax, (2.8, 4.0), (3.8, 4.0), "a rule", (3.3, 4.25))
    _add_arrow(ax, (5.2, 4.55), (5.2, 5.45), "actions", (5.8, 5.0))
    _add_arrow(ax, (8.7, 5.45), (8.7, 4.55), "reward", (9.3, 5.0))
    _add_arrow(ax, (6.6, 4.0), (7.6, 4.0), "rules\nused", (7.1, 4.4))
    _add_arrow(ax, (1.5, 2.45), (1.5, 3.45))
    _add_arrow(ax, (4.6, 2.45), (4.6, 3.45))
    _add_arrow(ax, (8.7, 3.45), (8.7, 2.45))
    _add_arrow(ax, (7.7, 3.45), (6.4, 2.45), "combine,\ndelete", (6.3, 3.0))
    _add_arrow(ax, (7.6, 1.6), (6.6, 1.6), "generate", (7.1, 1.15))
    _add_box(ax, (3.4, 0.35), (6.4, 0.6), "at each reward: credit for every rule used", ORANGE)
    _add_arrow(ax, (1.5, 0.65), (1.5, 1.35), "Eq. (1)", (2.1, 1.0))
    _add_arrow(ax, (4.6, 0.65), (4.6, 1.35), "Eq. (4) or (5)", (5.55, 1.0))
    return fig


@use_style()
def plot_self_model_system() -> Figure:
    """Paper 2's Figure 1: a student learns a control model, and then a self-model."""
    fig, ax = _make_canvas(9.5, "A student learns to fly, then to say its intent, then teaches")
    ax.text(0.1, 9.1, "Stage 1: learn the control model (green)", weight="bold", va="center")
    _add_box(ax, (1.2, 7.85), (2.2, 1.0), "teacher", ORANGE)
    _add_box(ax, (5.0, 7.85), (2.4, 1.0), "message DQN", GREEN)
    _add_box(ax, (5.0, 6.3), (2.4, 1.0), "state DQN", GREEN)
    _add_box(ax, (8.7, 7.075), (2.4, 2.55), "the schedule\npicks one,\nor a random\naction", GREEN)
    _add_box(ax, (1.2, 5.85), (2.2, 1.9), "environment", GREY)
    _add_arrow(ax, (1.2, 6.8), (1.2, 7.35), "states", (1.75, 7.07))
    _add_arrow(ax, (2.3, 7.85), (3.8, 7.85), "messages", (3.05, 8.1))
    _add_arrow(ax, (2.3, 6.3), (3.8, 6.3), "states", (3.05, 6.55))
    _add_arrow(ax, (6.2, 7.85), (7.5, 7.85), "action", (6.85, 8.1))
    _add_arrow(ax, (6.2, 6.3), (7.5, 6.3), "action", (6.85, 6.55))
    ax.plot([8.7, 8.7], [5.8, 5.15], color=BLACK, linewidth=1)
    _add_arrow(ax, (8.7, 5.15), (2.3, 5.15), "the action; both DQNs learn from it", (5.5, 5.4))

    ax.text(0.1, 4.2, "Stage 2: build the self-model (blue)", weight="bold", va="center")
    _add_box(ax, (5.0, 3.3), (9.8, 0.8), "recorded episodes, with the teacher's messages", GREY)
    _add_box(ax, (1.2, 1.45), (2.2, 1.0), "last three\nstates", GREY)
    _add_box(ax, (3.9, 1.45), (1.8, 1.0), "Predict", BLUE)
    _add_box(ax, (7.1, 1.45), (1.8, 1.0), "Interpret", BLUE)
    _add_box(ax, (8.1, 0.25), (3.6, 0.48), "the next student", ORANGE)
    _add_arrow(ax, (3.9, 2.9), (3.9, 1.95), "learns from\nstates", (3.0, 2.42))
    _add_arrow(ax, (7.1, 2.9), (7.1, 1.95), "learns from states\nand messages", (8.4, 2.42))
    _add_arrow(ax, (2.3, 1.45), (3.0, 1.45))
    _add_arrow(ax, (4.8, 1.45), (6.2, 1.45), "predicted\nstates", (5.5, 1.9))
    ax.plot([8.0, 9.5], [1.45, 1.45], color=BLACK, linewidth=1)
    _add_arrow(ax, (9.5, 1.45), (9.5, 0.49), "own\nmessages", (8.78, 1.02))
    return fig


def _make_canvas(height: float, title: str) -> tuple[Figure, Axes]:
    fig, ax = make_figure(title, size=(6.8, 0.68 * height + 0.4))
    ax.set(xlim=(0, 10), ylim=(0, height))
    ax.set_axis_off()
    return fig, ax


def _add_box(ax: Axes, centre: Point, size: Point, text: str, colour: str) -> None:
    corner = centre[0] - size[0] / 2, centre[1] - size[1] / 2
    shape = "round,pad=0,rounding_size=0.15"
    ax.add_patch(FancyBboxPatch(corner, *size, shape, fc=(colour, 0.15), ec=colour, lw=1.5))
    ax.text(*centre, text, size=10.5, ha="center", va="center")


def _add_arrow(ax: Axes, tail: Point, head: Point, text: str = "", xy: Point = (0, 0)) -> None:
    style = {"arrowstyle": "-|>", "color": BLACK, "shrinkA": 0, "shrinkB": 0}
    ax.annotate("", head, tail, arrowprops=style)
    ax.text(*xy, text, size=9.5, ha="center", va="center")
