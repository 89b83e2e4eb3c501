from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import balanced_accuracy_score, brier_score_loss

from mrl.self_model import (
    Exam,
    ForecastSettings,
    Meanings,
    compute_balanced_accuracy,
    compute_brier_score,
    fit_forecast,
    fly,
    load,
    record,
)
from mrl.self_model.lander import (
    ENV,
    MEANINGS,
    OBSERVATIONS,
    WORDS,
    DescribingTeacher,
    make_airborne_mask,
)
from tests.self_model.toy_episodes import (
    FAST_SETTINGS,
    OBSERVATION_NAMES,
    corrector,
    make_episode,
    make_oscillations,
)


def make_lander_episodes(name, values):
    states = np.zeros((len(values), len(OBSERVATIONS)))
    states[:, OBSERVATIONS.index(name)] = values
    return [replace(make_episode(states), env_name=ENV)]


@pytest.fixture(scope="module")
def episodes():
    return fly(load().agent, 20, seed=77)


@pytest.mark.parametrize(
    ("name", "change", "words"),
    [
        ("vy", -0.5, ["speed up"]),
        ("vy", 0.5, ["slow down"]),
        ("x", -0.5, ["go left"]),
        ("x", 0.5, ["go right"]),
        ("angle", -0.5, ["clockwise"]),
        ("angle", 0.5, ["anticlockwise"]),
        ("x", 0.001, []),
        ("y", 0.5, []),
    ],
)
def test_each_word_labels_one_change(name, change, words):
    assert (
        np.array(WORDS)[Exam(make_lander_episodes(name, [0, change])).labels[0]].tolist() == words
    )


def test_labels_use_future_changes_and_persistence_past_ones():
    jump, right = make_lander_episodes("x", np.arange(100) >= 50), WORDS.index("go right")
    assert np.flatnonzero(Exam(jump).labels[:, right]).tolist() == list(range(25, 50))
    assert np.flatnonzero(Exam(jump).persistence[:, right]).tolist() == list(range(50, 75))


@pytest.mark.parametrize("leg", ["left leg", "right leg"])
def test_either_leg_contact_clears_the_airborne_mask(leg):
    assert make_airborne_mask(make_lander_episodes(leg, [0, 1, 0, 0])).tolist() == [
        True,
        False,
        True,
    ]


def test_a_calibrated_pair_of_words_is_silent_a_third_of_the_time(episodes):
    labels = Exam(episodes, horizon=10).labels
    assert labels.mean(0).reshape(3, 2).sum(1) == pytest.approx(2 / 3, abs=0.01)


def test_forecasts_beat_persistence(episodes):
    exam = Exam(episodes)
    baseline = exam.mark(exam.persistence)["accuracy"].mean()
    given_meanings = fit_forecast(fly(load().agent, 20, seed=78), None, meanings=MEANINGS)
    for model in given_meanings, load().self_model("forecast"):
        assert exam.mark(model)["accuracy"].mean() > baseline + 0.05


def test_words_are_matched_by_name_for_models_and_arrays(episodes):
    exam, model = Exam(episodes), load().self_model("forecast")
    meanings = Meanings(
        WORDS[::-1], model.meanings.directions[::-1], model.meanings.thresholds[::-1]
    )
    reordered = replace(model, meanings=meanings, error_scales=model.error_scales[::-1])
    for answers in reordered, reordered.probabilities(exam.windows):
        np.testing.assert_equal(exam.mark(answers), exam.mark(model))
    marks = exam.mark(reordered.most_likely(exam.windows))
    np.testing.assert_equal(marks["accuracy"], exam.mark(model)["accuracy"])
    with pytest.raises(ValueError, match="no word 'speed up'"):
        exam.mark(replace(model, meanings=replace(meanings, words=tuple("abcdef"))))


def test_agreement_is_with_the_teacher_that_is_given(episodes):
    assert (
        Exam(episodes, teacher=DescribingTeacher()).mark(DescribingTeacher())["agreement"] == 1
    ).all()
    assert Exam(episodes).mark(DescribingTeacher())["agreement"].mean() < 0.6


def test_another_task_is_scored_at_the_given_horizon():
    key = Meanings.stated(
        {"forward": "position rises", "back": "position falls"}, OBSERVATION_NAMES
    )
    model = fit_forecast(make_oscillations(), corrector, ForecastSettings(70, FAST_SETTINGS))
    marks = Exam(make_oscillations(seed=1), key, horizon=70).mark(model)
    assert marks["accuracy"].min() > 0.85 and "agreement" not in marks
    assert Exam(make_oscillations(seed=1), key, horizon=3).mark(model)["accuracy"].max() < 0.75
    with pytest.raises(ValueError, match="Meanings.stated"):
        Exam(make_oscillations(2))


@pytest.mark.parametrize("name", ["paper", "forecast", "intent"])
def test_every_model_is_scored_against_the_same_labels(episodes, name):
    exam, model = Exam(episodes), load().self_model(name)
    expected = compute_balanced_accuracy(np.array(model.most_likely(exam.windows)), exam.labels)
    for answers in model, model.most_likely(exam.windows):
        np.testing.assert_equal(exam.mark(answers)["accuracy"], expected)


def test_a_copy_of_the_key_gives_the_same_labels(episodes):
    assert (Exam(episodes, deepcopy(MEANINGS), 5).labels == Exam(episodes, horizon=5).labels).all()


@pytest.mark.parametrize("env_name", ["Rover-v0", None])
def test_the_landers_words_and_width_do_not_make_a_lander(episodes, env_name):
    renamed = [replace(each, env_name=env_name) for each in episodes]
    exam = Exam(renamed, Meanings.stated({"go left": "x falls"}, OBSERVATIONS))
    assert len(exam.windows) == sum(len(each.actions) for each in renamed)
    assert list(exam.mark(exam.labels)) == ["accuracy"]
    with pytest.raises(ValueError, match=f"no default meanings for env_name={env_name!r}"):
        Exam(renamed)
    with pytest.raises(ValueError, match="same env_name"):
        Exam([*episodes, *renamed])


def test_the_continuous_lander_has_the_landers_defaults():
    episodes = record(lambda state: [0, 0], "LunarLanderContinuous-v3", 2)
    assert (
        len(Exam(episodes).windows)
        == make_airborne_mask(episodes).sum()
        < len(make_airborne_mask(episodes))
    )


def test_inferred_meanings_are_rejected_as_ground_truth(episodes):
    own = load().self_model("forecast").meanings
    for key in own, replace(own, thresholds=MEANINGS.thresholds):
        with pytest.raises(ValueError, match="a self-model's own"):
            Exam(episodes, key)


def test_stated_meanings_must_match_the_observation_size():
    with pytest.raises(ValueError, match="another environment"):
        fit_forecast(make_oscillations(2), None, meanings=MEANINGS)


def test_scores_match_scikit_learn():
    rng = np.random.default_rng(0)
    probabilities = rng.random((300, 2))
    labels = rng.random((300, 2)) < probabilities**3
    accuracies, errors = (
        compute_balanced_accuracy(probabilities > 0.5, labels),
        compute_brier_score(probabilities, labels),
    )
    for k in range(2):
        assert accuracies[k] == pytest.approx(
            balanced_accuracy_score(labels[:, k], probabilities[:, k] > 0.5)
        )
        assert errors[k] == pytest.approx(brier_score_loss(labels[:, k], probabilities[:, k]))
    assert np.isnan(compute_balanced_accuracy(labels, labels | True)).all()
