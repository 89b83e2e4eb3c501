"""Predict (§2.3): a future state from the last three states, learned by supervised learning.

No action is among its inputs, so Predict has to learn the agent's policy as well as the dynamics.
That is what makes it part of a self-model.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Self

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, huber_loss

from mrl._checks import PositiveFraction, PositiveInt, Range, Validated, check_integer, check_type
from mrl.self_model import networks
from mrl.self_model.episodes import Episode
from mrl.self_model.models import experience
from mrl.self_model.windows import WINDOW_LENGTH, Floats, make_feature_matrix


@dataclass(frozen=True)
class PredictSettings(Validated):
    """The network and its training. The paper gives none of these values.

    `network_factory(input_size, output_size)` replaces the MLP with your own `nn.Module`.

    >>> linear = PredictSettings(network_factory=nn.Linear)
    """

    hidden_sizes: tuple[int, ...] = (64, 64)
    gradient_steps: PositiveInt = 800
    batch_size: Annotated[int, Range(1, 65_536)] = 256
    learning_rate: PositiveFraction = 1e-2  # decays linearly to zero
    network_factory: networks.NetworkFactory | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        networks.check_hidden_sizes(self.hidden_sizes)


class WindowNetwork(nn.Module):
    """Applies `layers` to flattened windows."""

    def __init__(self, layers: nn.Module) -> None:
        super().__init__()
        self.layers = layers
        self.observation_size = next(layers.parameters()).shape[1] // WINDOW_LENGTH

    def forward(self, windows: Tensor) -> Tensor:
        return self.layers(windows.flatten(start_dim=1))

    @torch.no_grad()
    def compute_outputs(self, windows: Floats) -> Floats:
        """`forward` on NumPy arrays."""
        windows = experience.check_windows(windows, self.observation_size)
        return self(torch.from_numpy(windows.copy())).numpy()

    def to_arrays(self) -> dict[str, Any]:
        """An MLP's weights, under the keys of the file format."""
        arrays: dict[str, Any] = {}
        for index, (weight, bias) in enumerate(networks.get_layers(self.layers)):
            arrays |= {f"weights/{index}": weight, f"biases/{index}": bias}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: dict[str, Any]) -> Self:
        indices = range(sum(key.startswith("weights/") for key in arrays))
        layers = [(arrays[f"weights/{index}"], arrays[f"biases/{index}"]) for index in indices]
        return cls(networks.make_mlp_from_layers(layers))


class Predict(nn.Module):
    """The state `horizon` frames after each window. `network` gives the change of state."""

    def __init__(self, network: WindowNetwork, horizon: int) -> None:
        super().__init__()
        self.network, self.horizon = network, horizon
        self.observation_size = network.observation_size

    def forward(self, windows: Tensor) -> Tensor:
        return windows[:, -1] + self.network(windows)

    def estimate_change(self, windows: Floats) -> Floats:
        """The predicted state minus the current one, on NumPy arrays."""
        return self.network.compute_outputs(windows)

    def estimate_state(self, windows: Floats) -> Floats:
        """`forward` on NumPy arrays."""
        return windows[:, -1] + self.estimate_change(windows)


def fit_predict(
    episodes: Sequence[Episode],
    horizon: int = 1,
    settings: PredictSettings | None = None,
    seed: int = 0,
) -> Predict:
    """Train Predict on an agent's own episodes."""
    windows, changes = experience.windows(episodes), experience.changes(episodes, horizon)
    return Predict(fit_regressor(windows, changes, settings, seed), horizon)


def fit_regressor(
    windows: Floats, targets: Floats, settings: PredictSettings | None, seed: int
) -> WindowNetwork:
    """Regression on standardised targets. Huber's loss limits the weight of collisions."""
    mean, std = targets.mean(0), targets.std(0)
    standardised = (targets - mean) / experience.compute_scale(targets)
    network = train_network(windows, standardised, huber_loss, settings, seed)
    if not networks.is_mlp(network):
        unstandardise = networks.make_mlp_from_layers([(np.diag(std), mean)])
        return WindowNetwork(nn.Sequential(network, unstandardise))
    *layers, (weight, bias) = networks.get_layers(network)
    layers.append((weight * std, bias * std + mean))  # an MLP absorbs the inverse transform
    return WindowNetwork(networks.make_mlp_from_layers(layers))


def clone_policy(
    windows: Floats, action_probabilities: Floats, settings: PredictSettings | None, seed: int
) -> WindowNetwork:
    """Behaviour cloning of discrete actions. The network's outputs are logits."""
    network = train_network(windows, action_probabilities, cross_entropy, settings, seed)
    return WindowNetwork(network)


@networks.single_threaded()
def train_network(
    windows: Floats,
    targets: Floats,
    loss_function: Callable[[Tensor, Tensor], Tensor],
    settings: PredictSettings | None,
    seed: int,
) -> nn.Module:
    """Train a network from flattened windows to `targets`, by Adam on random minibatches."""
    settings = settings or PredictSettings()
    check_type("settings", settings, PredictSettings)
    check_integer("seed", seed, minimum=0)
    # Consecutive frames are nearly equal, so the features are the newest and two differences.
    feature_matrix = make_feature_matrix(windows.shape[2])
    features = windows.reshape(len(windows), -1) @ feature_matrix
    mean, scale = features.mean(0), experience.compute_scale(features)
    x = torch.tensor((features - mean) / scale, dtype=torch.float32)
    y = torch.tensor(targets, dtype=torch.float32)

    rng = np.random.default_rng(seed)
    sizes = x.shape[1], *settings.hidden_sizes, y.shape[1]
    network = networks.make_network(sizes, rng, settings.network_factory)
    optimizer = networks.make_adam(network, settings.learning_rate)
    with networks.use_generator(torch.Generator().manual_seed(int(seed))):  # for dropout
        for step in range(settings.gradient_steps):
            progress = step / settings.gradient_steps
            optimizer.param_groups[0]["lr"] = settings.learning_rate * (1 - progress)
            batch = torch.from_numpy(rng.integers(len(x), size=settings.batch_size))
            loss = loss_function(network(x[batch]), y[batch])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
    if not all(parameter.isfinite().all() for parameter in network.parameters()):
        raise ValueError(f"training diverged: try a learning_rate below {settings.learning_rate:g}")

    # Prepend the feature transform. An MLP absorbs it into its first layer.
    matrix, offset = feature_matrix / scale, -mean / scale
    if networks.is_mlp(network):
        return networks.fold_input_transform(network, matrix, offset)
    standardise = networks.make_mlp_from_layers([(np.eye(len(mean)) @ matrix, offset)])
    return nn.Sequential(standardise, network.eval())


def compute_skill_score(predict: Predict, episodes: Sequence[Episode]) -> Floats:
    """For each observation, 1 - (Predict's squared error) / (that of predicting no change)."""
    changes = experience.changes(episodes, predict.horizon)
    errors = predict.estimate_change(experience.windows(episodes)) - changes
    baseline = np.square(changes).sum(0)
    return 1 - np.square(errors).sum(0) / np.where(baseline > 0, baseline, np.nan)
