import gymnasium as gym
import numpy as np
import pytest

from mrl.self_model import (
    Demonstrator,
    Episode,
    ForecastSettings,
    IntentSettings,
    Meanings,
    Placebo,
    PredictSettings,
    experience,
    fit_forecast,
    fit_intent,
    fly,
    informativeness,
    load,
    save,
    teacher,
)
from mrl.self_model.models.intent import sum_action_effects
from tests.self_model.toy_worlds import homing

OBSERVATION_NAMES, FAST_SETTINGS = (
    ("position", "speed"),
    IntentSettings(predict=PredictSettings(gradient_steps=400)),
)


def record_puck(count, seed, continuous=False):
    """An ε-greedy policy that steers towards the origin."""
    env, rng, episodes = gym.make("Puck-v0"), np.random.default_rng(seed), []
    for episode_seed in range(1000 * seed, 1000 * seed + count):
        states, effects = [env.reset(seed=episode_seed)[0]], []
        for _ in range(40):
            force = -np.sign(states[-1].sum()) * (abs(states[-1].sum()) > 0.1)
            effects.append(int(rng.integers(-1, 2) if rng.random() < 0.1 else force))
            states.append(env.step(effects[-1] + 1)[0])
        actions = np.float32(effects)[:, None] if continuous else np.array(effects) + 1
        episodes.append(Episode(np.array(states), actions, np.zeros(40), episode_seed))
    return episodes


@pytest.fixture(scope="module")
def model():
    return fit_intent(record_puck(40, 0), homing, FAST_SETTINGS)


@pytest.mark.parametrize("continuous", [False, True])
def test_intent_reports_the_action_effect_and_forecast_the_motion(continuous):
    episodes = record_puck(40, 0, continuous)
    braking = np.array([[[-0.29, 0.6], [-0.17, 0.44], [-0.082, 0.296]]])  # it moves on, and brakes
    assert fit_intent(episodes, homing, FAST_SETTINGS).most_likely(braking).tolist() == [
        [True, False]
    ]
    assert fit_forecast(episodes, homing, ForecastSettings(2)).most_likely(braking).tolist() == [
        [False, True]
    ]


def test_action_effects_are_summed_within_the_episode(model):
    episodes = record_puck(2, 1)
    effects = 0.1 * 0.9 * (episodes[0].actions - 1)  # an action's effect, propagated by one frame
    expected = [effects[t : t + 3].sum() for t in range(40)]
    np.testing.assert_allclose(
        sum_action_effects(model.predict.dynamics, episodes, 3)[:40, 1], expected, atol=0.01
    )


def test_the_same_seed_gives_the_same_model_and_a_file_keeps_it(model, tmp_path):
    save(
        tmp_path / "it",
        None,
        {"mine": fit_intent(record_puck(40, 0), homing, FAST_SETTINGS)},
        "Puck-v0",
    )
    repeated, windows = load(tmp_path / "it").self_model(), experience.windows(record_puck(2, 1))
    assert (repeated.probabilities(windows) == model.probabilities(windows)).all()
    assert repeated.meanings.describe(OBSERVATION_NAMES) == model.meanings.describe(
        OBSERVATION_NAMES
    )
    assert repeated.meanings.inferred


def test_the_next_generation_keeps_the_direction_of_each_word(model):
    directions = fit_intent(record_puck(40, 1), model, FAST_SETTINGS).meanings.directions
    assert directions.sum(axis=1).tolist() == [-1, 1]


def test_a_demonstrators_words_are_grounded_in_its_own_episodes():
    saved = load()
    episodes = fly(saved.agent, 20, seed=3, epsilon=0.3)
    student_model = fit_intent(
        episodes, Demonstrator(saved.agent, saved.self_model("intent")), FAST_SETTINGS
    )
    x, y, vx, vy, angle, spin, *_ = student_model.meanings.directions[
        1:
    ].T  # "speed up" is never said
    assert (y + vy).tolist() == [1, 0, 0, 0, 0]
    assert (x + vx).tolist() == [0, -1, 1, 0, 0]
    assert (angle + spin).tolist() == [0, 0, 0, -1, 1]


def test_informativeness_is_zero_for_noise_and_invariant_to_relabelling(model):
    episodes, held_out = record_puck(40, 1), record_puck(40, 2)
    noise = Placebo(["a"], np.random.default_rng(0).random((1, 5000, 1)) < 0.5)
    backwards = teacher("a", "b")(lambda observation: np.logical_not(homing.function(observation)))
    score = informativeness(homing, episodes, held_out)
    assert informativeness(noise, episodes, held_out) < 0.01
    assert informativeness(backwards, episodes, held_out) == pytest.approx(score)
    assert 0.6 < score < 0.85  # the random actions are unpredictable
    assert informativeness(model, episodes, held_out) == pytest.approx(score, abs=0.15)
    assert informativeness(homing, episodes, held_out, about="motion") > 0.1
    assert informativeness(homing, record_puck(40, 1, True), record_puck(40, 2, True)) > 0.4


def test_informativeness_does_not_reward_overfitting():
    fingerprint = teacher(*"abcdefghijkl")(
        lambda observation: hash(observation.sum()) >> np.arange(40, 52) & 1
    )
    assert informativeness(fingerprint, record_puck(5, 1), record_puck(5, 2)) < 0.1


def test_bad_input_is_rejected(model):
    episodes = record_puck(3, 1)
    with pytest.raises(ValueError, match="overlaps episodes"):
        informativeness(model, episodes, episodes[2:])
    with pytest.raises(ValueError, match="action, motion"):
        informativeness(model, episodes, record_puck(1, 2), about="reward")
    with pytest.raises(ValueError, match="threshold_fraction"):
        IntentSettings(threshold_fraction=0)
    with pytest.raises(ValueError, match="got 'up'"):
        fit_intent(
            episodes, homing, meanings=Meanings.stated({"up": "position rises"}, OBSERVATION_NAMES)
        )
