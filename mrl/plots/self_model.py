"""Part II's figures of episodes, messages, the control model and the self-model."""

from collections.abc import Mapping, Sequence
from itertools import islice

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from numpy.typing import NDArray

from mrl.plots import style
from mrl.plots.narration import open_rendering_env
from mrl.plots.style import BLUE, GREY, ORANGE, make_figure, make_grid
from mrl.self_model import Episode, Schedule, replay
from mrl.self_model.lander import ENV, OBSERVATIONS, SOLVED_RETURN

HULL = np.array([[-0.6, 0.5], [0.6, 0.5], [0.8, -0.3], [-0.8, -0.3]])
LEGS = np.array([[-1.2, -0.9], [-0.8, -0.3], [0.8, -0.3], [1.2, -0.9]])
DISPLACEMENT_PER_SECOND = np.array([0.5, 1.125])  # in Gymnasium's x and y, at unit velocity


@style.use_style()
def plot_schedule(schedule: Schedule, steps: int) -> Figure:
    """Paper 2's Figure 2: the probability that each policy selects the action, at each step."""
    title = "The message DQN takes over a part of the random exploration"
    fig, ax = make_figure(title, size=(6.8, 3.2))
    progress = np.linspace(0, min(1, 2 * schedule.fall), 401)
    bands = np.transpose([schedule.get_probabilities(fraction) for fraction in progress])
    ax.stackplot(progress * steps, bands, colors=[GREY, ORANGE, style.GREEN], alpha=0.55)
    names = "random", "message DQN", "state DQN"
    for name, band, middle in zip(names, bands, bands.cumsum(axis=0) - bands / 2, strict=True):
        if band.max() > 0.1:  # otherwise the label does not fit
            index = round(np.average(np.arange(len(band)), weights=band))
            ax.text(progress[index] * steps, middle[index], name, ha="center", va="center")
    ax.margins(0)
    ax.set(xlabel=f"training steps, out of {steps:,}", ylabel="selection probability")
    return fig


@style.use_style()
def plot_action_frequencies(
    tables: Mapping[str, NDArray], words: Sequence[str], actions: Sequence[str], title: str
) -> Figure:
    """A heat map for each table [word, action] of how often an action follows a word."""
    fig, axes = make_grid(title, len(tables), len(tables), 3.2, 0.4, sharey=True)
    for ax, (heading, frequencies) in zip(axes, tables.items(), strict=True):
        ax.imshow(frequencies, "Oranges", vmin=0, vmax=1.4, aspect="auto")
        for (row, column), frequency in np.ndenumerate(frequencies):
            ax.text(column, row, f"{frequency:.0%}", ha="center", va="center", size=10)
        ax.set_xticks(range(len(actions)), [name.replace(" ", "\n") for name in actions], size=9)
        ax.set_yticks(range(len(words)), [style.wrap_label(word, 24) for word in words])
        ax.set_title(heading)
    return fig


@style.use_style()
def plot_pca_and_k_means(
    points: NDArray, components: NDArray, clusters: NDArray, centres: NDArray
) -> Figure:
    """Two-dimensional `points`, with their principal `components` and with their `clusters`."""
    fig, (left, right) = make_figure("", 1, 2, size=(6.8, 3.1), sharex=True, sharey=True)
    left.scatter(*points.T, s=6, color=GREY, alpha=0.5)
    arrow = {"arrowstyle": "<-", "linewidth": 2, "color": style.VERMILION, "shrinkB": 0}
    box, mean = {"facecolor": "white", "alpha": 0.8, "linewidth": 0, "pad": 1}, points.mean(axis=0)
    for name, head in zip(("first", "second"), mean + components, strict=True):
        left.annotate("", mean, head, arrowprops=arrow)
        left.text(*head + [0, 0.25], name, color=style.VERMILION, ha="right", bbox=box)
    right.scatter(*points.T, s=6, c=[f"C{index}" for index in clusters])
    right.scatter(*centres.T, marker="x", s=70, color=style.BLACK)
    left.set(title="PCA finds the axes of most variance", aspect="equal", xlabel="feature 1")
    right.set(title="k-means finds the clusters", aspect="equal", xlabel="feature 1")
    left.set_ylabel("feature 2")
    return fig


@style.use_style()
def plot_skill_scores(scores: NDArray, names: Sequence[str], title: str) -> Figure:
    """A bar chart of Predict's skill score for each observation."""
    fig, ax = make_figure(title, size=(6.8, 3.0))
    ax.bar_label(ax.barh(names, scores), fmt="%.2f", padding=3)
    ax.axvline(0, color=style.BLACK, linewidth=1)
    ax.set(xlabel="skill score (0: predicting no change; 1: no error)", xmargin=0.1)
    ax.invert_yaxis()
    return fig


@style.use_style()
def timeline(messages: Mapping[str, NDArray], words: Sequence[str], title: str) -> Figure:
    """A raster plot of each speaker's messages [frame, word]."""
    labels = [style.wrap_label(word, 24) for word in words]
    line_count = len(labels) * max(label.count("\n") + 1 for label in labels)
    fig, axes = make_grid(title, len(messages), 1, 0.19 * line_count + 0.4, 0.7, sharex=True)
    for ax, (speaker, bits) in zip(axes, messages.items(), strict=True):
        colour_map = ListedColormap(["#F4F4F4", style.get_colour(speaker)])
        ax.imshow(bits.T, colour_map, vmin=0, vmax=1, aspect="auto", interpolation="none")
        ax.set_yticks(range(len(labels)), labels, size=9)
        ax.hlines(np.arange(len(labels)) + 0.5, -0.5, len(bits) - 0.5, "white", linewidth=2)
        ax.set_title(speaker, color=style.get_colour(speaker))
    axes[-1].set_xlabel("frame")
    return fig


@style.use_style()
def plot_snapshots(episode: Episode, frames: Sequence[int], title: str) -> Figure:
    """Gymnasium's rendering of a recorded lander episode at each of `frames`."""
    fig, axes = make_grid(title, len(frames), len(frames), 4.4 / len(frames), 0.7)
    panels = dict(zip(frames, axes, strict=True))
    with open_rendering_env(ENV) as env:
        for frame in islice(replay(episode, env), max(frames)):
            image = np.asarray(env.render())  # at every frame, or the exhaust would not fade
            if frame in panels:
                panels[frame].imshow(image)
                panels[frame].set(xticks=[], yticks=[], xlabel=f"frame {frame}")
                panels[frame].spines[:].set_visible(True)
    return fig


@style.use_style()
def plot_trajectories(policies: Mapping[str, Sequence[Episode]], title: str) -> Figure:
    """A column for each policy: the trajectories of its episodes, above their returns."""
    fig, axes = make_figure(title, 2, len(policies), size=(6.8, 4.6), sharey="row", squeeze=False)
    for (top, bottom), (name, episodes) in zip(axes.T, policies.items(), strict=True):
        for number, episode in enumerate(episodes, start=1):
            top.plot(*episode.states[:, :2].T, color=BLUE, linewidth=0.7, alpha=0.6)
            bottom.plot(number, episode.rewards.sum(), ".", color=BLUE)
        top.plot([-0.2, 0.2], [-0.06, -0.06], color=ORANGE, linewidth=4)  # the landing pad
        top.set(title=name, xlim=(-1, 1), ylim=(-0.3, 1.7), xlabel="x")
        bottom.set_xlabel("episode")
        style.draw_level(bottom, SOLVED_RETURN, "solved")
    axes[0, 0].set_ylabel("y (height)")
    axes[1, 0].set_ylabel("return")
    return fig


@style.use_style()
def plot_clusters(
    states: NDArray, clusters: NDArray, probabilities: NDArray, words: Sequence[str], title: str
) -> Figure:
    """The nine clusters with the most airborne states: their positions, median pose and words."""
    is_airborne = ~states[:, OBSERVATIONS.index("left leg") :].any(axis=1)
    largest = np.argsort(-np.bincount(clusters, weights=is_airborne))[:9]
    by_height = sorted(largest, key=lambda index: -states[clusters == index, 1].mean())
    fig, axes = make_grid(title, len(largest), 3, 1.95, 0.3)
    for ax, index in zip(axes, by_height, strict=True):
        members = states[clusters == index]
        ax.set(xlim=(-0.8, 0.8), ylim=(-0.2, 1.65), xticks=[], yticks=[])
        ax.spines[:].set(visible=True, color="#CCCCCC")
        ax.plot(*members[:: len(members) // 150 + 1, :2].T, ".", ms=3, color=style.SKY, zorder=0)
        ax.plot([-0.2, 0.2], [-0.1, -0.1], color=ORANGE, linewidth=4)
        _draw_lander(ax, dict(zip(OBSERVATIONS, np.median(members, axis=0), strict=True)))
        ax.text(-0.76, 1.6, f"{len(members) / len(states):.0%}", va="top", color=GREY, size=9)
        pairs = zip(words, probabilities[index], strict=True)
        lines = [f"{word} {probability:.1f}" for word, probability in pairs if probability > 0.5]
        ax.set_xlabel(style.wrap_label("\n".join(lines), 26) or "(silent)", size=10)
    return fig


def _draw_lander(ax: Axes, state: dict[str, float]) -> None:
    """Draw the lander's pose, with an arrow for its displacement in one second."""
    position, angle = np.array([state["x"], state["y"]]), state["angle"]
    rotation = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    scale = [0.08, 0.12]  # a unit of x is 1.5 times as long as a unit of y
    ax.fill(*(position + HULL @ rotation * scale).T, color=style.BLACK)
    ax.plot(*(position + LEGS @ rotation * scale).T, color=style.BLACK, linewidth=1)
    displacement = DISPLACEMENT_PER_SECOND * [state["vx"], state["vy"]]
    if np.hypot(*displacement) > 0.03:
        arrow = {"arrowstyle": "<-", "color": style.VERMILION, "lw": 2, "shrinkA": 0, "shrinkB": 0}
        ax.annotate("", tuple(position), tuple(position + displacement), arrowprops=arrow)
