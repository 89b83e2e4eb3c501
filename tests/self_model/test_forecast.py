import re
from pathlib import Path

import numpy as np
import pytest

import mrl.self_model
from mrl.self_model import Agent, experience, fly
from mrl.self_model.models.forecast import ForecastSettings, fit_forecast
from mrl.self_model.models.paper import fit_paper
from mrl.self_model.models.scores import compute_balanced_accuracy, compute_brier_score
from mrl.self_model.networks import make_mlp
from mrl.self_model.teachers import teacher
from tests.self_model.toy_episodes import (
    FAST_SETTINGS,
    OBSERVATION_NAMES,
    corrector,
    make_episode,
    make_oscillations,
)

SETTINGS = ForecastSettings(horizon=15, predict=FAST_SETTINGS)
TEST_WINDOWS = experience.windows(make_oscillations(seed=1))
EXPECTED_MEANINGS = {"back": "position falls", "forward": "position rises"}


@pytest.fixture(scope="module")
def model():
    return fit_forecast(make_oscillations(), corrector, SETTINGS)


def test_a_correction_is_grounded_in_the_requested_change(model):
    assert model.meanings.describe(OBSERVATION_NAMES) == EXPECTED_MEANINGS
    moved = experience.changes(make_oscillations(), 15)[:, OBSERVATION_NAMES.index("position")]
    said_back = experience.messages(make_oscillations(), corrector, 0)[:, 0]
    assert moved[said_back].mean() > 0  # what follows the word is the opposite of its meaning


def test_messages_match_future_changes(model):
    labels = model.meanings.find_true_words(experience.changes(make_oscillations(seed=1), 15))
    assert (compute_balanced_accuracy(model.most_likely(TEST_WINDOWS), labels) > 0.9).all()
    assert (compute_brier_score(model.probabilities(TEST_WINDOWS), labels) < 0.06).all()
    assert (model(TEST_WINDOWS, None) == (model.probabilities(TEST_WINDOWS) > 0.5)).all()


def test_a_description_keeps_its_meaning_in_the_next_generation(model):
    assert (
        fit_forecast(make_oscillations(seed=2), model, SETTINGS).meanings.describe(
            OBSERVATION_NAMES
        )
        == EXPECTED_MEANINGS
    )


def test_the_meanings_come_from_the_teacher_and_not_from_the_order_of_observations():
    flipped = [make_episode(-each.states[:, ::-1]) for each in make_oscillations()]
    swapped = teacher("back", "forward", kind="correcting")(
        lambda observation: corrector.function(-observation[::-1])
    )
    actual = fit_forecast(flipped, swapped, SETTINGS).meanings.describe(OBSERVATION_NAMES[::-1])
    assert actual == {"back": "position rises", "forward": "position falls"}


def test_a_word_can_refer_to_a_monotonic_observation():
    fuel_teacher = teacher("burn", kind="correcting")(lambda observation: observation[0] > 0.5)
    actual = fit_forecast(make_oscillations(), fuel_teacher, SETTINGS).meanings.describe(
        OBSERVATION_NAMES
    )
    assert actual == {"burn": "fuel falls"}


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("fit", [fit_forecast, fit_paper])
def test_constant_words_stay_constant(fit):
    constant = teacher("never", "always")(lambda observation: (False, True))
    probabilities = fit(make_oscillations(4), constant).probabilities(TEST_WINDOWS)
    assert (probabilities == [0, 1]).all()


def test_the_same_seed_gives_the_same_model(model):
    repeated, other = (
        fit_forecast(make_oscillations(), corrector, SETTINGS, seed) for seed in (0, 1)
    )
    assert (repeated.probabilities(TEST_WINDOWS) == model.probabilities(TEST_WINDOWS)).all()
    assert (other.probabilities(TEST_WINDOWS) != model.probabilities(TEST_WINDOWS)).any()


@pytest.mark.parametrize("fit", [fit_forecast, fit_paper])
def test_another_environment_with_episodes_shorter_than_the_horizon(fit):
    agent = Agent("CartPole-v1", make_mlp((12, 2), np.random.default_rng(0)))
    episodes = fly(agent, 60)
    model = fit(episodes, teacher("leaning")(lambda observation: abs(observation[2]) > 0.05))
    probabilities = model.probabilities(episodes[0].windows())
    assert probabilities.shape == (len(episodes[0].states), 1)
    assert 0 <= probabilities.min() < probabilities.max() <= 1


def test_general_code_does_not_import_the_lander():
    directory = Path(mrl.self_model.__file__).parent
    imports = {
        path.relative_to(directory).as_posix(): re.findall(
            r"^from .*", path.read_text("utf-8"), re.M
        )
        for path in directory.rglob("*.py")
    }
    importers = {name for name, lines in imports.items() if "lander" in "".join(lines)}
    outside = {name for name in importers if not name.startswith("lander/")}
    assert outside == {"__init__.py"}


def test_bad_input_is_rejected(model):
    with pytest.raises(ValueError, match="another environment"):
        model(np.zeros((2, 3, 8)), None)
    with pytest.raises(ValueError, match="horizon"):
        ForecastSettings(horizon=0)
