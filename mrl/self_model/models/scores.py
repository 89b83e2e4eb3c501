"""Scores of messages: against labels, for each word, and against what the agent does next."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mrl._checks import check_choice
from mrl.self_model.episodes import Episode
from mrl.self_model.models import experience
from mrl.self_model.teachers import Messages, Teacher

PRIOR_COUNT = 10  # pseudo-counts that shrink P(outcome | message) towards P(outcome)
TERCILES = 1 / 3, 2 / 3


def compute_balanced_accuracy(messages: Messages, labels: Messages) -> NDArray[np.float64]:
    """The mean of the true positive and true negative rates. NaN if a word's label is constant."""
    with np.errstate(invalid="ignore"):
        true_positive_rate = (messages & labels).sum(0) / labels.sum(0)
        true_negative_rate = (~messages & ~labels).sum(0) / (~labels).sum(0)
    return (true_positive_rate + true_negative_rate) / 2


def compute_brier_score(probabilities: NDArray, labels: Messages) -> NDArray[np.float64]:
    """The mean squared error of the probabilities: 0 is perfect, and a constant 0.5 scores 0.25."""
    return ((probabilities.astype(float) - labels) ** 2).mean(0)


def get_likeliest_messages(episodes: Sequence[Episode], speaker: Any) -> Messages:
    """A self-model's most likely message at each step, or any other teacher's message."""
    if hasattr(speaker, "most_likely"):
        return speaker.most_likely(experience.windows(episodes))
    return experience.messages(episodes, speaker, seed=0)


def informativeness(
    model: Teacher | experience.Annotations,
    episodes: Sequence[Episode],
    held_out: Sequence[Episode],
    about: str = "action",
    horizon: int = 10,
) -> float:
    """The mutual information of the message and the next action, divided by the action's entropy.

    Probabilities are counted on `episodes` and evaluated on `held_out`. With `about="motion"` the
    outcome is the tercile of each observation's change in `horizon` frames. No meanings are used.
    """
    check_choice("about", about, ("action", "motion"))
    train_size = len(experience.actions(episodes))
    experience.check_episodes(held_out)
    if {episode.identity for episode in episodes} & {episode.identity for episode in held_out}:
        raise ValueError("held_out overlaps episodes: record it with another seed")
    both = [*episodes, *held_out]
    _, message_ids = np.unique(get_likeliest_messages(both, model), axis=0, return_inverse=True)
    values = experience.actions(both) if about == "action" else experience.changes(both, horizon)
    if values.ndim == 1:
        outcomes = [values.astype(int)]
    else:
        columns = values.reshape(len(values), -1).T
        outcomes = [np.searchsorted(np.quantile(c[:train_size], TERCILES), c) for c in columns]
    entropies = [estimate_entropies(message_ids.ravel(), each, train_size) for each in outcomes]
    entropy, conditional_entropy = np.sum(entropies, axis=0)
    return float(max(0.0, 1 - conditional_entropy / entropy)) if entropy else 0.0


def estimate_entropies(message_ids: NDArray, outcomes: NDArray, train_size: int) -> tuple:
    """H(outcome) and H(outcome | message), as cross-entropies on the steps after `train_size`."""
    if not np.ptp(outcomes):
        return 0.0, 0.0
    counts = np.zeros((message_ids.max() + 1, outcomes.max() + 1))
    np.add.at(counts, (message_ids[:train_size], outcomes[:train_size]), 1)
    marginal = (counts.sum(axis=0) + 1) / (train_size + counts.shape[1])
    conditional = (counts + PRIOR_COUNT * marginal) / (counts.sum(1, keepdims=True) + PRIOR_COUNT)
    message_ids, outcomes = message_ids[train_size:], outcomes[train_size:]
    return -np.log(marginal[outcomes]).mean(), -np.log(conditional[message_ids, outcomes]).mean()
