"""Part I's studies of the value learners, against their stored numbers."""

import numpy as np
import pytest

from mrl.studies import find, stored
from mrl.studies.part1 import benchmarks, problems, recurrent


@pytest.mark.parametrize(
    ("name", "part", "measure"),
    [
        ("benchmarks", "RepeatFirstEasy/td-macro-rules", "return"),
        ("benchmarks", "t-maze-noisy/td-macro-rules", "return"),
        ("recurrent", "RepeatPreviousEasy/td-macro-rules", "returns"),
    ],
)
def test_a_seed_reruns_to_its_stored_return(name, part, measure):
    pytest.importorskip("popgym")
    study = find(name)
    rerun = study.run(part, study.parts[part], [0])[part][measure]
    np.testing.assert_allclose(rerun[0], stored(name)[part][measure][0])


def test_no_stored_deterministic_policy_beats_the_optimum():
    results = stored("mazes")
    for arm in results:
        if arm.endswith("/td-macro-rules"):
            assert np.all(results[arm]["trained"] >= results[arm]["optimum"] - 1e-9), arm


def test_the_optimal_return_of_frozen_lake_is_the_known_one():
    assert problems.compute_optimal_return("FrozenLake-v1") == pytest.approx(0.744, abs=0.001)


def test_held_out_tasks_are_disjoint_from_development_tasks():
    assert set(problems.HELD_OUT_PROBLEMS).isdisjoint(problems.DEVELOPMENT_PROBLEMS)
    assert set(benchmarks.HELD_OUT_TASKS).isdisjoint(benchmarks.RECALL_TASKS)


def test_the_cost_to_solve_is_infinite_for_a_seed_that_never_solved():
    arrays = {"returns": np.array([[0.5, 1], [0.5, 0.9]]), "steps": np.array([[1, 2]] * 2)}
    assert recurrent.get_cost_to_solve(arrays).tolist() == [2, np.inf]
