"""The stored results are the ones that the code produces."""

from dataclasses import replace

import numpy as np
import pytest

from mrl.hidden_state import yardsticks
from mrl.runner.settings import describe
from mrl.studies import costs, find, run, stored
from mrl.studies.catalogue import STORED
from mrl.studies.part1 import problems


@pytest.mark.parametrize("name", costs())
def test_stored_settings_and_seeds_match_the_code(name):
    study, results = find(name), stored(name)
    assert (study.name, study.cost) == (name, costs()[name])
    assert results.settings == describe(study.parts), f"run `make results STUDIES={name}`"
    assert results.seeds == list(study.seed_range())
    for arm in results:
        np.testing.assert_allclose(study.headline(results[arm]), results[arm]["headline"], 1e-6)


@pytest.mark.parametrize("name", ["table1", "readings", "mazes", "pomdps"])
def test_a_slice_of_part_one_reruns_to_the_stored_numbers(name, monkeypatch):
    def compute_short_yardsticks(problem):  # the solver's bounds are not compared
        return yardsticks(problems.make_problem(problem), max_work=1)

    monkeypatch.setattr(problems, "compute_yardsticks", compute_short_yardsticks)
    study, results = find(name), stored(name)
    names = list(study.parts)
    sample = np.random.default_rng(0).permutation(names)[:12].tolist()
    subset = replace(study, parts={part: study.parts[part] for part in sample})
    rerun = run(subset, seeds=1, seed=results.seeds[-1], jobs=1)
    for arm in rerun:
        for measure, values in rerun[arm].items():
            if name == "pomdps" and measure not in ("return", "curve", "random"):
                continue  # timings, and solver results that depend on rounding
            np.testing.assert_allclose(values[0], results[arm][measure][-1], 1e-6, err_msg=arm)


def test_everything_stored_is_under_ten_megabytes():
    assert 0 < sum(path.stat().st_size for path in STORED.rglob("*")) < 10e6
