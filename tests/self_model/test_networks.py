from dataclasses import replace

import numpy as np
import pytest
import torch
from torch import nn

from mrl.self_model import (
    InterpretSettings,
    PaperSettings,
    evaluate_policy,
    fit_self_model,
    load,
    networks,
    save,
    train,
)
from tests.self_model.toy_worlds import SIGNS, sign


def test_an_mlp_is_drawn_from_the_generator_in_nn_linears_range():
    global_state = torch.get_rng_state()
    mlp = networks.make_mlp((4, 9, 2), np.random.default_rng(0))
    samples = np.random.default_rng(0).uniform(-1, 1, 5 * 9 + 10 * 2)
    (weight, _), (_, bias) = networks.get_layers(mlp)
    np.testing.assert_allclose(weight.ravel(), samples[:36] / 2, atol=1e-7)
    np.testing.assert_allclose(bias, samples[-2:] / 3, atol=1e-7)
    assert torch.equal(torch.get_rng_state(), global_state)


@torch.no_grad()
def test_an_affine_map_folds_into_the_first_layer():
    rng = np.random.default_rng(0)
    mlp, x, matrix = networks.make_mlp((3, 8, 2), rng), torch.rand(5, 4), torch.rand(4, 3)
    folded = networks.fold_input_transform(mlp, matrix.numpy(), np.arange(3))
    np.testing.assert_allclose(folded(x), mlp(x @ matrix + torch.arange(3)), atol=1e-5)


def test_weights_of_the_wrong_size_are_refused():
    with pytest.raises(ValueError, match="do not match"):
        networks.unflatten_layers((2, 3, 1), np.zeros(5))


def test_adams_moments_stay_normal_floats_when_a_gradient_vanishes():
    mlp = networks.make_mlp((3, 2), np.random.default_rng(0))
    optimizer = networks.make_adam(mlp, 1e-3)
    for step in range(1000):
        optimizer.zero_grad()
        (mlp(torch.ones(1, 3)).sum() * (step == 0)).backward()
        optimizer.step()
    assert optimizer.state[mlp[0].weight]["exp_avg"].abs().min() > np.finfo(np.float32).tiny


def make_custom_network(input_size, action_count):
    hidden = nn.Linear(input_size, 16), nn.BatchNorm1d(16), nn.Tanh(), nn.Dropout(0.1)
    return nn.Sequential(*hidden, nn.Linear(16, action_count))


def train_with(network_factory, steps=1200, **options):
    state = replace(SIGNS.state, network_factory=network_factory)
    return train([0], None, replace(SIGNS, steps=steps, state=state), **options).agents[0]


@pytest.fixture(scope="module")
def custom_agent():
    return train_with(make_custom_network)


def test_a_custom_network_learns_and_teaches(custom_agent):
    assert evaluate_policy(custom_agent, 10) == 10
    settings = PaperSettings(interpret=InterpretSettings(clusters=8))
    for teacher in (custom_agent, fit_self_model("paper", custom_agent, sign, settings)):
        assert train([1], teacher, replace(SIGNS, steps=1200), evaluations=1).returns.min() > 9


def test_a_custom_network_is_reproducible_and_leaves_the_global_generator_alone(custom_agent):
    torch.rand(3)
    global_state = torch.get_rng_state()
    agent = train_with(make_custom_network, evaluations=3)
    torch.testing.assert_close(
        agent.network.state_dict(), custom_agent.network.state_dict(), rtol=0, atol=0
    )
    assert torch.equal(torch.get_rng_state(), global_state)


def test_only_a_relu_mlp_can_be_saved(custom_agent, tmp_path):
    with pytest.raises(ValueError, match="only an nn.Sequential"):
        save(tmp_path / "agent.npz", custom_agent)
    assert not list(tmp_path.iterdir())
    agent = train_with(lambda n, m: nn.Sequential(nn.Linear(n, 8), nn.ReLU(), nn.Linear(8, m)))
    save(tmp_path / "agent.npz", agent)
    assert evaluate_policy(load(tmp_path / "agent.npz").agent, 10) == 10


@pytest.mark.parametrize(
    "network_factory", [3, nn.Linear(3, 2), lambda n, m: None, lambda n, m: nn.Linear(n, m + 1)]
)
def test_a_bad_network_factory_is_refused(network_factory):
    with pytest.raises(ValueError, match="network_factory"):
        train_with(network_factory)
