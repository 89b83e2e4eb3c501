import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from mrl.self_model import experience
from mrl.self_model.models.interpret import (
    InterpretSettings,
    compute_word_probabilities,
    find_nearest_centres,
    fit_interpret,
)
from tests.self_model.toy_episodes import corrector, make_oscillations

WINDOWS, MESSAGES = (
    experience.windows(make_oscillations()),
    experience.messages(make_oscillations(), corrector, 0),
)


def test_probabilities_by_hand():
    messages = np.array([[1, 0], [1, 1], [0, 0], [1, 0], [0, 1]], bool)
    actual = compute_word_probabilities(np.array([0, 0, 0, 0, 1]), messages)
    assert actual.tolist() == [[0.75, 0.25], [0, 1]]


@pytest.mark.parametrize("standardise", [True, False])
def test_projection_matches_scikit_learn(standardise):
    rows = WINDOWS.reshape(len(WINDOWS), -1).astype(float)
    expected = make_pipeline(StandardScaler(with_std=standardise), PCA(3)).fit_transform(rows)
    interpret = fit_interpret(WINDOWS, MESSAGES, InterpretSettings(3, 8, standardise))
    assert interpret.project(WINDOWS) == pytest.approx(expected, abs=1e-4)


def test_nearest_centres_match_cdist_across_chunks():
    rng = np.random.default_rng(0)
    points, centres = rng.normal(size=(9000, 4)), rng.normal(size=(30, 4))
    assert (find_nearest_centres(points, centres) == cdist(points, centres).argmin(1)).all()


def test_each_word_keeps_its_frequency():
    interpret = fit_interpret(WINDOWS, MESSAGES, InterpretSettings(clusters=16))
    assert interpret(WINDOWS).mean(0) == pytest.approx(MESSAGES.mean(0), abs=1e-3)


def test_repeated_windows_leave_no_empty_cluster():
    windows = np.repeat(WINDOWS[[5, 500]], 20, axis=0)
    messages = np.arange(40)[:, None] < 20
    interpret = fit_interpret(windows, messages, InterpretSettings(clusters=10))
    assert len(interpret.centres) == 2
    assert (interpret(windows) == messages).all()


@pytest.mark.parametrize(
    ("window_count", "message_count", "settings", "error"),
    [
        (10, 10, {"clusters": 11}, "10 windows are too few for 11 clusters"),
        (99, 99, {"components": 16}, "components must be at most 15"),
        (99, 98, {"clusters": 2}, "as many messages"),
        (99, 99, {"clusters": 0}, "clusters must be"),
    ],
)
def test_bad_input_is_rejected(window_count, message_count, settings, error):
    with pytest.raises(ValueError, match=error):
        fit_interpret(
            WINDOWS[:window_count], MESSAGES[:message_count], InterpretSettings(**settings)
        )
