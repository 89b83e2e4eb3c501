"""Checkpoints: an agent and its self-models in one `.npz` file, which holds no pickle.

The member `meta` is JSON: `format`, `env`, the agent's layer `sizes`, and for each of `self_models`
its `name` and the plain values of its `state_dict`. The member `agent` holds the agent's weights,
and the members under `0/`, `1/`, ... hold the arrays of each self-model's `state_dict`.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from mrl._checks import check_choice
from mrl._files import load_archive, save_archive
from mrl.self_model.agents import Agent
from mrl.self_model.defaults import ENVIRONMENT_DEFAULTS
from mrl.self_model.fitting import FIT_FUNCTIONS, SelfModel, fit_self_model
from mrl.self_model.models.forecast import ForecastModel
from mrl.self_model.models.intent import IntentModel
from mrl.self_model.models.paper import PaperModel
from mrl.self_model.networks import get_sizes, unflatten_layers
from mrl.self_model.teachers import to_messages
from mrl.self_model.windows import WINDOW_LENGTH

FORMAT = 2
PRETRAINED_PATH = Path(__file__).parents[1] / "results" / "lander.npz"
CLASSES: dict[str, Any] = {"paper": PaperModel, "forecast": ForecastModel, "intent": IntentModel}


@dataclass(frozen=True)
class Checkpoint:
    """The contents of a file: an agent, self-models by name, or both, for one environment."""

    env: str
    agent: Agent | None
    self_models: dict[str, SelfModel]

    def self_model(self, name: str | None = None) -> SelfModel:
        """The self-model called `name`. The default is "forecast", or else the first."""
        if not self.self_models:
            raise ValueError("the file holds an agent but no self-model: fit one and save both")
        if name is None:
            name = "forecast" if "forecast" in self.self_models else next(iter(self.self_models))
        check_choice("model", name, self.self_models)
        return self.self_models[name]

    def with_self_models(self, seed: int = 0, kind: str | None = None) -> Self:
        """A copy with a self-model of this `kind`, or with every kind if there is none.

        Their teacher is an existing self-model, or else the environment's default teacher.
        """
        required = [kind] if kind else [] if self.self_models else FIT_FUNCTIONS
        missing = [k for k in required if k in FIT_FUNCTIONS and k not in self.self_models]
        has_teacher = self.self_models or self.env in ENVIRONMENT_DEFAULTS
        if not missing or self.agent is None or not has_teacher:
            return self
        teacher = self.self_model() if self.self_models else ENVIRONMENT_DEFAULTS[self.env].teacher
        models = {kind: fit_self_model(kind, self.agent, teacher, seed=seed) for kind in missing}
        return replace(self, self_models=self.self_models | models)


def save(
    path: str | Path,
    agent: Agent | None = None,
    self_models: Mapping[str, SelfModel] | None = None,
    env: str | None = None,
) -> None:
    """Write an agent, its self-models by name, or both. Without `agent`, `env` is required."""
    models = {} if self_models is None else self_models
    is_named = isinstance(models, Mapping) and all(isinstance(name, str) for name in models)
    if not is_named or not all(isinstance(model, SelfModel) for model in models.values()):
        raise ValueError('self_models must be fitted self-models by name, as in {"paper": model}')
    if not isinstance(agent, Agent) and (agent is not None or not models or not env):
        raise ValueError("save needs an Agent, or else self-models and the name of their env")
    if agent and isinstance(agent.env, str) and env not in (None, agent.env):
        raise ValueError(f"the agent is for {agent.env}, not {env}")
    env_id = env or agent.env  # type: ignore[union-attr]
    if not isinstance(env_id, str):
        raise ValueError("a file can only name an environment: register it, and give its id as env")

    agent_state = agent.state_dict() if agent else {}
    meta: dict[str, Any] = {"env": env_id, "sizes": agent_state.get("sizes"), "self_models": []}
    arrays = {"agent": agent_state["weights"]} if agent else {}
    for index, (name, model) in enumerate(models.items()):
        meta["self_models"].append(entry := {"name": name})
        for key, value in model.state_dict().items():
            if isinstance(value, np.ndarray):
                arrays[f"{index}/{key}"] = value
            else:
                entry[key] = value
    _check_checkpoint(Checkpoint(env_id, agent, dict(models)), arrays)
    save_archive(path, FORMAT, meta, arrays)


def load(path: str | Path | None = None, env: str | None = None) -> Checkpoint:
    """Read a file, by default the pretrained lander. If `env` is given, the file must be for it.

    >>> list(load().self_models)
    ['paper', 'forecast', 'intent']
    """
    path = PRETRAINED_PATH if path is None else path
    checkpoint = load_archive(path, "a saved agent or self-model", FORMAT, _build_checkpoint)
    if env not in (None, checkpoint.env):
        raise ValueError(f"{path} was made for {checkpoint.env}, not for {env}")
    return checkpoint


def _build_checkpoint(meta: dict[str, Any], arrays: dict[str, Any]) -> Checkpoint:
    if meta["format"] == 1:
        _migrate_format_1(meta, arrays)
    agent, models = None, {}
    if meta["sizes"]:
        agent = Agent.from_state_dict(meta["env"], meta | {"weights": arrays["agent"]})
    for index, entry in enumerate(meta["self_models"]):
        prefix = f"{index}/"
        state = {key.removeprefix(prefix): arrays[key] for key in arrays if key.startswith(prefix)}
        models[entry["name"]] = CLASSES[entry["kind"]].from_state_dict(entry | state)
    checkpoint = Checkpoint(meta["env"], agent, models)
    _check_checkpoint(checkpoint, arrays)
    return checkpoint


def _migrate_format_1(meta: dict[str, Any], arrays: dict[str, Any]) -> None:
    """Format 1 has no word types, and has the agent's matrices transposed, in one padded row."""
    for entry in meta["self_models"]:
        entry |= {"senses": (), "found": True}
    if sizes := meta["sizes"]:
        (row,) = arrays["agent"]
        arrays["agent"] = row[: np.dot(np.add(sizes[:-1], 1), sizes[1:])]
        for weight, _ in unflatten_layers(sizes, arrays["agent"]):  # views of the row
            weight[:] = weight.reshape(weight.shape[::-1]).T.copy()


def _check_checkpoint(checkpoint: Checkpoint, arrays: dict[str, Any]) -> None:
    """Raise `ValueError` unless all weights are finite and all shapes agree."""
    if not all(np.isfinite(array).all() for array in arrays.values()):
        raise ValueError("the agent or a self-model has weights that are not finite")
    input_sizes = {get_sizes(checkpoint.agent.network)[0]} if checkpoint.agent else set()
    for model in checkpoint.self_models.values():
        window = np.zeros((1, WINDOW_LENGTH, model.predict.observation_size), np.float32)
        to_messages(model.probabilities(window) > 0, 1, model.words)
        input_sizes.add(window.size)
    if len(input_sizes) != 1:
        raise ValueError("the agent and its self-models must all be for one environment")
