"""Checks for chapter 10's exercises."""

from collections.abc import Callable

import numpy as np

from mrl.exercises import Hint, check_cases, exercise


@exercise
def check_sample_bits(sample_bits: Callable) -> str:
    """Each bit must be 1 as often as its probability says, whatever the other bits are."""
    probabilities = np.tile([0.0, 0.2, 0.5, 0.9, 1.0], (20_000, 1))
    bits = np.asarray(sample_bits(probabilities.copy(), np.random.default_rng(0)))
    if bits.shape != probabilities.shape or not np.isin(bits, (0, 1)).all():
        raise Hint("Return one true or false for each probability, in the same shape.")
    if np.allclose(bits.mean(0), 1 - probabilities[0], atol=0.02):
        raise Hint(
            "A word that the teacher never said in a cluster is now always said there. "
            "For u uniform on [0, 1), how often is u > 0?"
        )
    if not np.allclose(bits.mean(0), probabilities[0], atol=0.02):
        raise Hint(f"A word of probability 0.2 came {bits[:, 1].mean():.0%} of the time.")
    if abs(np.corrcoef(bits[:, 1], bits[:, 2])[0, 1]) > 0.05:
        raise Hint("The frequencies are right, but the words come together. Draw a u for each.")
    for rng in map(np.random.default_rng, range(20)):
        clusters = rng.random((2, rng.integers(1, 7)))
        cluster = rng.integers(2, size=20_000)
        bits, repeated = (
            sample_bits(clusters[cluster], np.random.default_rng(1)) for _ in range(2)
        )
        if not np.array_equal(bits, repeated):
            raise Hint("Draw from `rng`, so that the same seed gives the same words.")
        frequencies = np.array([np.asarray(bits)[cluster == c].mean(axis=0) for c in (0, 1)])
        if not np.allclose(frequencies, clusters, atol=0.025):  # five standard errors
            raise Hint(
                f"Probabilities {clusters.round(2).tolist()} gave {frequencies.round(2).tolist()}."
            )
    return "Each word now comes as often as the teacher said it."


@exercise
def check_predict_two_frames(predict_two_frames: Callable) -> None:
    """Predict applied twice, with a stub that sums the three frames of a window."""
    windows = np.array([[[1.0, 10.0], [2.0, 20.0], [3.0, 30.0]], [[0.0, 1.0]] * 3])
    actual = np.asarray(predict_two_frames(lambda window: window.sum(axis=1), windows.copy()))
    if actual.shape != windows.shape:
        raise Hint(f"The answer is a batch of windows, {windows.shape}, not {actual.shape}.")
    if not np.allclose(actual[:, 0], windows[:, -1]):
        raise Hint("The predicted window begins with the present state, which needs no predicting.")
    if not np.allclose(actual[:, 1], [[6, 60], [0, 3]]):
        raise Hint("Its middle frame is Predict's answer for the window that you were given.")
    if not np.allclose(actual[:, 2], [[11, 110], [0, 5]]):
        raise Hint("Before predicting again, drop the oldest frame and add the first prediction.")

    def call_with_weights(weights: list, windows: list) -> np.ndarray:
        return predict_two_frames(
            lambda window: np.einsum("f,nfo->no", weights, window), np.array(windows, float)
        )

    check_cases(
        "predict_two_frames",
        call_with_weights,
        "This Predict weights the three frames, so their order matters: oldest first.",
    )
