"""Hyperparameter search with Optuna, and the rule by which its result replaces the settings in use.

The settings in use (the incumbent) are trial 0, and a seeded TPE sampler proposes the others. The
best of those (the challenger) may have been lucky. So both are scored again on the same fresh
seeds, and the challenger wins only if the paired 95% interval of its improvement is above 0.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np
import optuna

from mrl.runner.study import Arms, Study, map_over_seeds

TRIAL_COUNT = 16
MIN_SEED = 10**6  # above every seed, and so every generated maze, that a study reports


@dataclass(frozen=True)
class Search:
    """The search for one method. The key `"a.b.0"` of `space` stands for `incumbent.a.b[0]`."""

    incumbent: Any
    space: Mapping[str, optuna.distributions.BaseDistribution]
    objective: Callable[[Any, int], float]  # (settings, seed) -> loss
    trial_seed_count: int = 1
    validation_seed_count: int = 6

    def compute_losses(self, values: Iterable[float], seeds: Iterable[int]) -> np.ndarray:
        """Return the loss at each seed, with the fields of `space` set to `values`."""
        settings = self.incumbent
        for path, value in zip(self.space, values, strict=True):
            settings = _replace_field(settings, path.split("."), value)
        return np.array([self.objective(settings, int(seed)) for seed in seeds])


def run_search(name: str, search: Search, seed: int) -> Arms:
    """Return each trial's `values` and `loss`, and the two finalists' validation losses."""
    seeds = np.arange(search.trial_seed_count + search.validation_seed_count)
    seeds += np.random.default_rng(seed).integers(MIN_SEED, 2**30)
    trial_seeds, validation_seeds = np.split(seeds, [search.trial_seed_count])
    # TPE sorts parameters by name. With an index as the name, renaming a field changes no draw.
    space = {f"{index:02}": entry for index, entry in enumerate(search.space.values())}
    incumbent = [reduce(_get_field, path.split("."), search.incumbent) for path in search.space]
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    study.enqueue_trial(dict(zip(space, incumbent, strict=True)))
    values, losses = np.zeros((TRIAL_COUNT, len(space))), np.zeros(TRIAL_COUNT)
    for index in range(TRIAL_COUNT):
        trial = study.ask(space)
        values[index] = [round(trial.params[key], 4) for key in space]
        losses[index] = search.compute_losses(values[index], trial_seeds).mean()
        study.tell(trial, losses[index])
    arrays = {"values": values, "loss": losses, "challenger": values[1 + losses[1:].argmin()]}
    arrays["incumbent_loss"] = search.compute_losses(values[0], validation_seeds)
    arrays["challenger_loss"] = search.compute_losses(arrays["challenger"], validation_seeds)
    return {name: arrays}


def make_tuning_study(name: str, searches: Mapping[str, Search]) -> Study:
    return Study(
        name,
        parts=searches,
        run=map_over_seeds(run_search),
        seeds=1,
        batch=1,
        headline=lambda arrays: (arrays["incumbent_loss"] - arrays["challenger_loss"]).mean(axis=1),
        measure="the incumbent's validation loss minus the challenger's",
    )


def _get_field(settings: Any, key: str) -> Any:
    return settings[int(key)] if key.isdigit() else getattr(settings, key)


def _replace_field(settings: Any, path: list[str], value: float) -> Any:
    if not path:  # results hold every value as a float, so restore an int or a bool
        return type(settings)(value) if value == int(value) else float(value)
    field = _replace_field(_get_field(settings, path[0]), path[1:], value)
    if isinstance(settings, tuple):
        return tuple(field if str(index) == path[0] else old for index, old in enumerate(settings))
    return replace(settings, **{path[0]: field})
