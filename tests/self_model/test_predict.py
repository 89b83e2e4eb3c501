import numpy as np
import pytest
import torch
from torch import nn

from mrl.self_model import ForecastSettings, experience, fit_forecast, load, save
from mrl.self_model.models.predict import (
    Predict,
    PredictSettings,
    WindowNetwork,
    compute_skill_score,
    fit_predict,
)
from mrl.self_model.networks import make_mlp_from_layers
from tests.self_model.toy_episodes import (
    FAST_SETTINGS,
    OBSERVATION_NAMES,
    corrector,
    make_episode,
    make_oscillations,
)

POSITION, CONSTANT = OBSERVATION_NAMES.index("position"), OBSERVATION_NAMES.index("constant")


def test_a_network_by_hand():
    # Hidden units: relu(newest - oldest) and relu(oldest - newest). Change: 2 h1 + 5 h2 + 1.
    first = np.array([[-1.0, 1.0], [0.0, 0.0], [1.0, -1.0]])
    layers = [(first, np.zeros(2)), (np.array([[2.0], [5.0]]), np.ones(1))]
    predict = Predict(WindowNetwork(make_mlp_from_layers(layers)), horizon=1)
    windows = np.float32([[[1], [2], [4]], [[4], [2], [3]]])
    assert predict.estimate_state(windows).tolist() == [[11], [9]]
    assert predict(torch.from_numpy(windows)).tolist() == [[11], [9]]


@pytest.mark.parametrize("horizon", [1, 20])
def test_predict_beats_the_no_change_baseline_on_held_out_episodes(horizon):
    scores = compute_skill_score(
        fit_predict(make_oscillations(), horizon, FAST_SETTINGS), make_oscillations(seed=1)
    )
    assert scores[POSITION] > 0.95
    assert np.isnan(scores[CONSTANT])


def test_predict_does_not_transfer_to_another_policy():
    predict = fit_predict(make_oscillations(period=120), 20, FAST_SETTINGS)
    assert compute_skill_score(predict, make_oscillations(seed=1, period=400))[POSITION] < 0.5


def test_skill_is_invariant_to_units():
    episodes = make_oscillations()
    scaled = [make_episode(100 * each.states + 7) for each in episodes]
    plain, other = fit_predict(episodes, 20, FAST_SETTINGS), fit_predict(scaled, 20, FAST_SETTINGS)
    assert compute_skill_score(other, scaled)[POSITION] == pytest.approx(
        compute_skill_score(plain, episodes)[POSITION], abs=0.01
    )
    assert not other.estimate_change(experience.windows(scaled))[:, CONSTANT].any()


def make_tanh_network(input_size, output_size):
    return nn.Sequential(
        nn.Linear(input_size, 32), nn.Tanh(), nn.Dropout(0.02), nn.Linear(32, output_size)
    )


def test_a_custom_network_learns_and_depends_only_on_the_seed():
    settings = PredictSettings(gradient_steps=200, network_factory=make_tanh_network)
    episodes = [make_episode(100 * each.states + 7) for each in make_oscillations()]
    outputs = []
    for global_seed, seed in enumerate((0, 0, 1)):
        rng_state = torch.manual_seed(global_seed).get_state()
        predict = fit_predict(episodes, 20, settings, seed)
        assert torch.equal(torch.get_rng_state(), rng_state)
        outputs.append(predict.estimate_change(experience.windows(episodes)))
    assert any(isinstance(module, nn.Tanh) for module in predict.modules())
    assert compute_skill_score(predict, episodes)[POSITION] > 0.9
    assert (outputs[0] == outputs[1]).all() and (outputs[0] != outputs[2]).any()


def test_a_custom_network_is_saved_only_if_it_is_a_relu_mlp(tmp_path):
    def fit(factory):
        settings = ForecastSettings(5, PredictSettings(gradient_steps=5, network_factory=factory))
        return fit_forecast(make_oscillations(), corrector, settings)

    model = fit(lambda n, m: nn.Sequential(nn.Linear(n, 4), nn.ReLU(), nn.Linear(4, m)))
    save(tmp_path / "model", None, {"model": model}, "Toy-v0")
    windows, loaded = (
        experience.windows(make_oscillations(1)),
        load(tmp_path / "model").self_model(),
    )
    assert (loaded.probabilities(windows) == model.probabilities(windows)).all()
    with pytest.raises(ValueError, match="nn.Sequential"):
        save(tmp_path / "model", None, {"model": fit(make_tanh_network)}, "Toy-v0")


@pytest.mark.parametrize("factory", [None, make_tanh_network])
def test_a_wide_observation_and_a_numpy_seed(factory):
    episodes = [make_episode(np.arange(20)[:, None] * np.arange(1, 121))]
    settings = PredictSettings(gradient_steps=2, network_factory=factory)
    predict = fit_predict(episodes, 1, settings, np.int64(3))
    assert compute_skill_score(predict, episodes) == pytest.approx(1)


@pytest.mark.parametrize("factory", [lambda n, m: nn.Linear(n, 1), lambda n, m: None])
def test_a_bad_network_factory_is_rejected(factory):
    with pytest.raises(ValueError, match="network_factory"):
        fit_predict(make_oscillations(2), settings=PredictSettings(network_factory=factory))


@pytest.mark.parametrize(
    "bad",
    [
        {"hidden_sizes": 64},
        {"hidden_sizes": (0,)},
        {"gradient_steps": 0},
        {"batch_size": 1.5},
        {"learning_rate": np.nan},
    ],
)
def test_bad_settings_are_rejected(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        PredictSettings(**bad)
