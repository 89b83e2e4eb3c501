import math
import sys

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from mrl.runner.checkpoints import get_cache_directory
from mrl.studies import run
from tests.runner.toy import Walk, make_toy_study, pop_started_batches, walk


def test_rows_follow_the_seeds_whatever_the_batch():
    results = run(make_toy_study(batch=3), seeds=7, seed=10, jobs=1)
    expected = walk("drifting", Walk(drift=1.0), range(10, 17))["drifting"]["path"]
    assert results.seeds == list(range(10, 17))
    np.testing.assert_array_equal(results["drifting"]["path"], expected)
    np.testing.assert_array_equal(results["drifting"]["headline"], expected[:, -1])
    assert results.versions["numpy"] == np.__version__


def test_a_part_may_yield_several_arms():
    def line(part, settings, seeds):
        return {f"{part}/{n}": {"path": np.full((len(seeds), 1), n)} for n in (1, 2)}

    means = {
        arm: interval.mean
        for arm, interval in run(make_toy_study(run=line), jobs=1).summary().items()
    }
    assert means == {"still/1": 1, "still/2": 2, "drifting/1": 1, "drifting/2": 2}


def test_a_finished_run_without_a_directory_leaves_no_batches(log):
    run(make_toy_study(name="tidy"), jobs=1)
    assert not [
        path for path in get_cache_directory().glob("*/study.json") if "tidy" in path.read_text()
    ]


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere the cache cannot be moved")
def test_a_study_runs_where_the_cache_cannot_be_written(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    assert run(make_toy_study(), seeds=1, jobs=1).seeds == [0]


@pytest.mark.parametrize("out", ["file", "file/below"])
def test_an_unwritable_directory_fails_before_the_work(tmp_path, log, out):
    (tmp_path / "file").touch()
    with pytest.raises(ValueError, match="cannot write to"):
        run(make_toy_study(), jobs=1, out=tmp_path / out)
    assert pop_started_batches(log) == []


@pytest.mark.parametrize(
    "options",
    [
        {"seeds": 0},
        {"seeds": 2.5},
        {"seeds": 10**12},
        {"seed": -1},
        {"seed": math.nan},
        {"jobs": 0},
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(ValueError, match=f"{next(iter(options))} must be"):
        run(make_toy_study(), **options)


def test_an_unknown_study_lists_the_known_ones():
    with pytest.raises(ValueError, match="study must be one of .*table1"):
        run("table2")


def test_a_measure_without_a_row_a_seed_is_refused():
    with pytest.raises(ValueError, match="for each of 2 seeds"):
        run(make_toy_study(run=lambda part, settings, seeds: {part: {"path": np.zeros(3)}}), jobs=1)


def test_a_batch_runs_on_one_thread_and_the_caller_keeps_its_own():
    import torch

    def count_threads(part, settings, seeds):
        thread_count = max(
            torch.get_num_threads(), *(pool["num_threads"] for pool in threadpool_info())
        )
        return {part: {"path": np.full((len(seeds), 1), thread_count)}}

    before = torch.get_num_threads()
    torch.set_num_threads(3)
    try:
        with threadpool_limits(3):  # `make test` starts BLAS with one thread
            assert run(make_toy_study(run=count_threads), jobs=1).summary()["still"].mean == 1
            assert torch.get_num_threads() == 3
    finally:
        torch.set_num_threads(before)
