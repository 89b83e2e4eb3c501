"""The search on a toy objective, and the settings in use against the stored searches."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

from mrl import studies
from mrl.studies.search import MIN_SEED, TRIAL_COUNT, Search, run_search

TUNING_STUDIES = [
    f"{name}_tuning" for name in ("learner", "recovery", "recurrent", "student", "teaching")
]
ARMS = [(study, arm) for study in TUNING_STUDIES for arm in studies.find(study).parts]
# This challenger won, but is not adopted: it fails in large fully observed tasks.
KNOWN_BETTER_CHALLENGERS = {"general/window"}


@dataclass(frozen=True)
class Inner:
    pair: tuple[float, float] = (0.5, 0.5)
    scale: float = 5


@dataclass(frozen=True)
class Toy:
    position: float = 0.0
    count: int = 1
    flag: bool = False
    inner: Inner = Inner()


def make_toy_search(position):
    """The loss is least at position 3. Each seed adds noise that only pairing cancels."""

    def compute_loss(settings, seed):
        return (settings.position - 3) ** 2 + np.random.default_rng(seed).normal(scale=100)

    return Search(Toy(position), {"position": FloatDistribution(0, 4)}, compute_loss)


def does_challenger_win(arrays):
    losses = arrays["incumbent_loss"].ravel(), arrays["challenger_loss"].ravel()
    return studies.stats.difference(*losses, paired=True).low > 0


def record_calls(search, losses, seed):
    """Run `search` with an objective that returns `losses` in turn, and then 0."""
    calls, losses = [], iter(losses)

    def record_call(settings, seed):
        calls.append((settings, seed))
        return next(losses, 0.0)

    return run_search("arm", replace(search, objective=record_call), seed)["arm"], calls


def test_a_poor_incumbent_loses_to_a_challenger_near_the_optimum():
    arrays = run_search("toy", make_toy_search(0.0), seed=0)["toy"]
    assert arrays["challenger"] == pytest.approx([3], abs=0.2)
    assert does_challenger_win(arrays)


def test_an_optimal_incumbent_is_not_its_own_challenger_and_is_kept():
    arrays = run_search("toy", make_toy_search(3.0), seed=0)["toy"]
    assert arrays["loss"].argmin() == 0
    assert arrays["challenger"] != [3]
    assert not does_challenger_win(arrays)


def test_the_finalists_share_validation_seeds_that_no_trial_used():
    search = replace(make_toy_search(0.0), trial_seed_count=2, validation_seed_count=3)
    seeds = [seed for _, seed in record_calls(search, [], seed=0)[1]]
    trial_seeds, validation_seeds = seeds[:2], seeds[-3:]
    assert seeds == trial_seeds * TRIAL_COUNT + validation_seeds * 2
    assert len(set(seeds)) == 5
    assert min(seeds) >= MIN_SEED


def test_values_reach_nested_fields_with_the_right_types():
    space = {
        "count": IntDistribution(1, 4),
        "flag": CategoricalDistribution((False, True)),
        "inner.pair.1": FloatDistribution(0, 1),
        "inner.scale": FloatDistribution(1, 9),
    }
    received = []
    search = Search(Toy(), space, lambda settings, seed: received.append(settings))
    search.compute_losses([3.0, 1.0, 0.25, 7.5], seeds=[0])
    assert repr(received) == repr([Toy(0.0, 3, True, Inner((0.5, 0.25), 7.5))])


def test_no_other_study_reaches_the_tuning_seeds():
    for name in studies.costs().keys() - TUNING_STUDIES:
        assert max(studies.find(name).seed_range()) < MIN_SEED // 2, name


@pytest.mark.parametrize(("study", "arm"), ARMS)
def test_the_stored_search_started_at_the_settings_in_use_and_has_the_same_space(study, arm):
    search, results = studies.find(study).parts[arm], studies.stored(study)
    losses = np.repeat(results[arm]["loss"][0], search.trial_seed_count)
    arrays, calls = record_calls(search, losses, results.seeds[0])
    assert calls[0][0] == search.incumbent
    np.testing.assert_array_equal(arrays["values"], results[arm]["values"][0])


@pytest.mark.parametrize(("study", "arm"), ARMS)
def test_no_challenger_beats_the_settings_in_use_unless_it_is_listed(study, arm):
    assert does_challenger_win(studies.stored(study)[arm]) == (arm in KNOWN_BETTER_CHALLENGERS)


@pytest.mark.parametrize("arm", ["maze/window", "general/window"])
def test_a_trial_reruns_to_its_stored_loss(arm):
    """Box2D and PyTorch round differently on other processors, so only tabular learners rerun."""
    pytest.importorskip("popgym")
    search, results = studies.find("learner_tuning").parts[arm], studies.stored("learner_tuning")
    calls = record_calls(search, [], results.seeds[0])[1]
    seeds = [seed for _, seed in calls[: search.trial_seed_count]]
    index = results[arm]["loss"][0].argmin()
    losses = search.compute_losses(results[arm]["values"][0, index], seeds)
    assert losses.mean() == pytest.approx(results[arm]["loss"][0, index])
