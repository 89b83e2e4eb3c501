"""Multilayer perceptrons (MLPs) and their optimizer, for the DQNs and for Predict."""

import copy
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain, pairwise
from typing import Any

import numpy as np
import torch
from threadpoolctl import ThreadpoolController
from torch import Tensor, nn

from mrl._checks import check_integer, check_type
from mrl.self_model.windows import Floats

Layer = tuple[Floats, Floats]  # a weight matrix of shape (inputs, outputs), and a bias
NetworkFactory = Callable[[int, int], nn.Module]  # from the input size and the output size
THREAD_POOLS = ThreadpoolController()


class ScaledInput(nn.Module):
    """Flattens each input to `in_features` numbers, and multiplies them by `scale`."""

    def __init__(self, in_features: int, scale: float) -> None:
        super().__init__()
        self.in_features, self.scale = in_features, scale

    def forward(self, inputs: Tensor) -> Tensor:
        return self.scale * inputs.flatten(start_dim=1)


def make_network(
    sizes: Sequence[int], rng: np.random.Generator, factory: NetworkFactory | None
) -> nn.Module:
    """An MLP of these layer `sizes`, or the network of `factory`, initialised from `rng`."""
    if factory is None:
        return make_mlp(sizes, rng)
    with use_generator(torch.Generator().manual_seed(int(rng.integers(2**62)))):
        network = factory(sizes[0], sizes[-1])
        check_type("the result of network_factory", network, nn.Module)
        shape = tuple(network.eval()(torch.zeros(2, sizes[0])).shape)
    if shape != (2, sizes[-1]):
        raise ValueError(f"network_factory must give {sizes[-1]} outputs a row, got {shape[1:]}")
    return copy.deepcopy(network).train()  # `factory` may return one instance for every seed


def make_mlp(sizes: Sequence[int], rng: np.random.Generator) -> nn.Sequential:
    """A ReLU network with `nn.Linear`'s distribution of initial weights, drawn from `rng`."""
    weights = [rng.uniform(-1, 1, (n + 1) * m) / np.sqrt(n) for n, m in pairwise(sizes)]
    return make_mlp_from_layers(unflatten_layers(sizes, np.concatenate(weights)))


def make_mlp_from_layers(layers: Sequence[Layer]) -> nn.Sequential:
    """The ReLU network with a float32 copy of these weights."""
    modules: list[nn.Module] = []
    for weight, bias in layers:
        linear = nn.Linear(len(weight), len(bias), device="meta")  # draws no random numbers
        linear.weight = nn.Parameter(torch.from_numpy(np.array(weight.T, np.float32, order="C")))
        linear.bias = nn.Parameter(torch.from_numpy(np.array(bias, np.float32)))
        modules += [linear, nn.ReLU(inplace=True)]  # fewer tensors, so fewer cache misses
    return nn.Sequential(*modules[:-1])


def is_mlp(network: nn.Module) -> bool:
    """Whether `network` has the structure that `make_mlp` gives, which its weights determine."""
    if type(network) is not nn.Sequential:
        return False
    expected_types = [nn.Linear, nn.ReLU] * (len(network) // 2) + [nn.Linear]
    types = [type(module) for module in network]
    return types == expected_types and len(list(network.parameters())) == len(network) + 1


def get_sizes(network: nn.Module) -> tuple[int, int]:
    """The input size and the output size."""
    first: Any = next(module for module in network.modules() if hasattr(module, "in_features"))
    return first.in_features, network(torch.zeros(1, first.in_features)).shape[1]


def get_layers(mlp: nn.Module) -> list[Layer]:
    """A copy of the weights of each linear layer."""
    if not is_mlp(mlp):
        raise ValueError(
            "only an nn.Sequential of alternating nn.Linear and nn.ReLU layers can be saved: "
            "keep another network's weights with torch.save(network.state_dict(), path)"
        )
    arrays = [parameter.detach().numpy().T.copy() for parameter in mlp.parameters()]
    return list(zip(arrays[::2], arrays[1::2], strict=True))


def apply_layers(layers: Sequence[Layer], inputs: Floats) -> Floats:
    """The outputs of an MLP, by NumPy. For one row, that halves the time of a lander's frame."""
    for weight, bias in layers[:-1]:
        inputs = np.maximum(inputs @ weight + bias, 0)
    return inputs @ layers[-1][0] + layers[-1][1]


def unflatten_layers(sizes: Sequence[int], weights: Floats) -> list[Layer]:
    """Split one vector into the weight matrix and the bias of each layer."""
    if weights.shape != (sum((n + 1) * m for n, m in pairwise(sizes)),):
        raise ValueError(f"{weights.size} weights do not match the layer sizes {sizes}")
    layers = []
    for inputs, outputs in pairwise(sizes):
        weight, bias, weights = np.split(weights, [inputs * outputs, (inputs + 1) * outputs])
        layers.append((weight.reshape(inputs, outputs), bias))
    return layers


def fold_input_transform(
    mlp: nn.Module, matrix: Floats, offset: Floats | float = 0
) -> nn.Sequential:
    """The MLP that computes `mlp(x @ matrix + offset)`."""
    (weight, bias), *rest = get_layers(mlp)
    bias = bias + np.broadcast_to(offset, len(weight)) @ weight
    return make_mlp_from_layers([(matrix @ weight, bias), *rest])


def make_adam(network: nn.Module, learning_rate: float) -> torch.optim.Adam:
    """Adam, with a weight decay that is too small to regularise.

    Without it, the moments of a dead ReLU unit decay into subnormal floats, which are slow.
    """
    return torch.optim.Adam(network.parameters(), learning_rate, weight_decay=1e-13, fused=True)


def pair_weights(target: nn.Module, source: nn.Module) -> list[tuple[Tensor, Tensor]]:
    """The corresponding floating-point parameters and buffers of two copies of a network."""
    tensors = [chain(network.parameters(), network.buffers()) for network in (target, source)]
    pairs = zip(*tensors, strict=True)
    return [(a.detach(), b.detach()) for a, b in pairs if a.is_floating_point()]


def check_hidden_sizes(hidden_sizes: tuple[int, ...]) -> None:
    """Raise `ValueError` unless `hidden_sizes` is a tuple of layer widths."""
    check_type("hidden_sizes", hidden_sizes, tuple)
    for size in hidden_sizes:
        check_integer("each of hidden_sizes", size, maximum=4096)


@contextmanager
def use_generator(generator: torch.Generator) -> Iterator[None]:
    """Draw PyTorch's random numbers from `generator`, and restore the global state afterwards."""
    with torch.random.fork_rng(devices=[]):
        torch.set_rng_state(generator.get_state())
        yield
        generator.set_state(torch.get_rng_state())


@contextmanager
def single_threaded() -> Iterator[None]:
    """Limit NumPy and PyTorch to one thread: more are slower here, and change the rounding."""
    thread_count = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with THREAD_POOLS.limit(limits=1):
            yield
    finally:
        torch.set_num_threads(thread_count)
