from dataclasses import replace

import numpy as np
import pytest

from mrl.self_model import experience
from mrl.self_model.models.forecast import ForecastSettings
from mrl.self_model.models.interpret import InterpretSettings
from mrl.self_model.models.paper import (
    PaperModel,
    PaperSettings,
    fit_paper,
    fit_paper_interpret,
    sample_messages,
)
from mrl.self_model.models.predict import Predict, WindowNetwork
from mrl.self_model.networks import make_mlp_from_layers
from mrl.self_model.teachers import teacher
from tests.self_model.toy_episodes import FAST_SETTINGS, corrector, make_episode, make_oscillations

SETTINGS = PaperSettings(FAST_SETTINGS, InterpretSettings(clusters=128))
TEST_WINDOWS = experience.windows(make_oscillations(seed=1))


@pytest.fixture(scope="module")
def model():
    return fit_paper(make_oscillations(), corrector, SETTINGS)


def test_the_message_comes_from_the_present_and_two_predicted_states():
    # The change is the sum of the two older frames: 3 + (1 + 2) = 6, then 6 + (2 + 3) = 11.
    predict = Predict(WindowNetwork(make_mlp_from_layers([(np.array([[1], [1], [0]]), [0])])), 1)
    model = PaperModel(("a", "b", "c"), predict, interpret=lambda windows: windows[:, :, 0])
    assert model.probabilities([[[1], [2], [3]]]).tolist() == [[3, 6, 11]]


def test_a_bit_is_set_with_its_own_probability():
    messages = sample_messages(np.tile([0, 0.2, 1], (10_000, 1)), np.random.default_rng(0))
    assert messages.mean(0) == pytest.approx([0, 0.2, 1], abs=0.015)


def test_the_model_agrees_with_its_teacher(model):
    assert (model.most_likely(TEST_WINDOWS) == corrector(TEST_WINDOWS, None)).mean() > 0.85


def test_the_same_seed_gives_the_same_model(model):
    repeated, other = (fit_paper(make_oscillations(), corrector, SETTINGS, seed) for seed in (0, 1))
    assert (repeated.probabilities(TEST_WINDOWS) == model.probabilities(TEST_WINDOWS)).all()
    assert (other.probabilities(TEST_WINDOWS) != model.probabilities(TEST_WINDOWS)).any()


def test_eq_1_as_printed_says_the_opposite(model):
    printed = fit_paper_interpret(
        make_oscillations(), corrector, replace(SETTINGS, inverted=True), 0
    )
    assert printed(TEST_WINDOWS) == pytest.approx(1 - model.interpret(TEST_WINDOWS))


def test_one_draw_for_each_cluster_fixes_the_message(model):
    once = replace(
        model,
        interpret=fit_paper_interpret(
            make_oscillations(), corrector, replace(SETTINGS, draw="once"), 0
        ),
    )
    first, second = np.random.default_rng(1), np.random.default_rng(2)
    assert (once(TEST_WINDOWS, first) == once(TEST_WINDOWS, second)).all()
    assert (model(TEST_WINDOWS, first) != model(TEST_WINDOWS, second)).any()


@pytest.mark.parametrize(("label", "expected"), [("newest", "001000"), ("oldest", "000010")])
def test_which_message_labels_a_window(label, expected):
    episodes = [make_episode(range(7))]
    at_two = teacher("two")(lambda observation: observation[0] == 2)
    settings = PaperSettings(interpret=InterpretSettings(clusters=6), label=label)
    probabilities = fit_paper_interpret(episodes, at_two, settings, 0)(experience.windows(episodes))
    assert probabilities[:, 0].tolist() == [int(bit) for bit in expected]


def test_a_self_model_can_teach_the_next(model):
    student_model = fit_paper(make_oscillations(seed=2), model, SETTINGS)
    assert student_model.words == corrector.words
    assert (student_model.most_likely(TEST_WINDOWS) == corrector(TEST_WINDOWS, None)).mean() > 0.8


def test_bad_input_is_rejected(model):
    for shape in [(2, 3, 8), (3, 5), (2, 5, 3)]:
        with pytest.raises(ValueError, match=r"shape \(n, 3, 5\)"):
            model(np.zeros(shape), np.random.default_rng(0))
    with pytest.raises(ValueError, match="newest, oldest"):
        PaperSettings(label="middle")
    with pytest.raises(ValueError, match="must be of type PaperSettings"):
        fit_paper(make_oscillations(), corrector, ForecastSettings())
