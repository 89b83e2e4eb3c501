"""Checks for chapter 12's exercises."""

from collections.abc import Callable

import numpy as np

from mrl.exercises import Hint, exercise


@exercise
def check_shuffle_messages(shuffle_messages: Callable) -> str:
    """A placebo's recording must keep the words' statistics, and lose their timing."""
    correlations = []
    for rng in map(np.random.default_rng, range(12)):
        messages = _make_messages(rng)
        actual = np.asarray(shuffle_messages(messages.copy(), rng))
        if actual.shape != messages.shape:
            raise Hint(
                f"Return one message for each step: shape {messages.shape}, not {actual.shape}."
            )
        if not np.allclose(actual.mean(axis=0), messages.mean(axis=0), atol=0.05):
            raise Hint("Each word must come as often as before.")
        if not np.allclose(
            _compute_cooccurrence(actual), _compute_cooccurrence(messages), atol=0.05
        ):
            raise Hint("Opposite words now come together. Move whole messages, not single words.")
        switch_ratios = _count_switches(actual) / _count_switches(messages)
        if switch_ratios.max() > 1.6:
            raise Hint(
                "The words flicker. A real message lasts for many steps, and so does the action "
                "that follows it: that alone changes how a student explores. "
                "Keep neighbours together."
            )
        if switch_ratios.min() < 1 / 1.6:
            raise Hint("The words now last far longer than they did. Keep their runs as they were.")
        correlations.append(
            [np.corrcoef(*pair)[0, 1] for pair in zip(actual.T, messages.T, strict=True)]
        )
    if np.median(np.abs(correlations), axis=0).max() > 0.1:
        raise Hint("The messages still fit the moments at which they were first said.")
    return "The same words, as often and as long, about nothing."


def _make_messages(rng: np.random.Generator) -> np.ndarray:
    """Two pairs of opposite words, each word with a frequency of its own, in uneven runs."""
    sides = rng.choice(3, (20_000, 2), p=rng.permutation([0.2, 0.35, 0.45]))
    words = np.concatenate([sides == 0, sides == 1], axis=1)
    return np.repeat(words, rng.integers(3, rng.integers(15, 30), len(words)), axis=0)[:20_000]


def _compute_cooccurrence(messages: np.ndarray) -> np.ndarray:
    """How often each two words are said at once."""
    return messages.T.astype(float) @ messages / len(messages)


def _count_switches(messages: np.ndarray) -> np.ndarray:
    return (messages[1:] != messages[:-1]).sum(axis=0)
