"""Resuming from a directory: what is reused, what is refused, and that nothing is lost."""

import re
import shutil
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from mrl.runner.determinism import sample_rerun_seeds
from mrl.studies import load, run
from tests.runner.toy import Walk, assert_same, make_toy_study, pop_started_batches, walk


def read_files(directory):
    return {path: path.read_bytes() for path in directory.rglob("*") if path.is_file()}


def make_gain_study(file, stop=None):
    """A study whose second part reads a number from a file. It fails at the seed `stop`."""

    def run(part, settings, seeds):
        if part == "drifting" and stop in seeds:
            raise KeyboardInterrupt
        gain = float(file.read_text()) if part == "drifting" else 1.0
        return {part: {"path": gain * np.array(seeds)[:, None]}}

    return make_toy_study(run=run)


@pytest.fixture
def gain(tmp_path):
    (tmp_path / "gain").write_text("1")
    return tmp_path / "gain"


def test_more_seeds_cost_one_rerun_a_part(tmp_path, log):
    run(make_toy_study(), seeds=3, jobs=1, out=tmp_path)
    pop_started_batches(log)
    more = run(make_toy_study(), seeds=6, jobs=1, out=tmp_path)
    assert [seed for part, seed, _ in pop_started_batches(log) if part == "still"] == [2, 3, 4]
    assert_same(run(make_toy_study(), seeds=6, jobs=1, out=tmp_path), more)
    assert [seed for _, seed, _ in pop_started_batches(log)] == [5, 5]
    assert_same(more, run(make_toy_study(), seeds=6, jobs=1))


def test_of_many_seeds_one_in_25_is_rerun():
    assert [sample_rerun_seeds(range(n)) for n in (0, 1, 25, 26)] == [[], [0], [24], [0, 25]]
    assert len(set(sample_rerun_seeds(range(1000)))) == 40


@pytest.mark.parametrize("jobs", [1, 2])
@pytest.mark.parametrize("seeds, seed", [(4, 0), (2, 0), (2, 10)])
@pytest.mark.parametrize("lost", [None, "batches", "results.npz", "study.json"])
def test_an_edit_to_one_parts_data_is_never_mixed_in(tmp_path, gain, jobs, seeds, seed, lost):
    out = tmp_path / "out"
    run(make_gain_study(gain), seeds=2, jobs=1, out=out)
    if lost:
        (out / lost).rename(tmp_path / lost)
    before = read_files(out)
    gain.write_text("1.000000001")
    with pytest.raises(ValueError, match="changed.*'path' of drifting differs at seed 1"):
        run(make_gain_study(gain), seeds=seeds, seed=seed, jobs=jobs, out=out)
    assert read_files(out) == before


def test_new_batches_wait_for_a_slow_rerun(tmp_path):
    def edited(part, settings, seeds):
        time.sleep(0.3 * (seeds == [1]))
        return walk(part, Walk(drift=5.0), seeds)

    study = make_toy_study(parts={"still": Walk()})
    run(study, seeds=2, jobs=1, out=tmp_path)
    before = read_files(tmp_path)
    with pytest.raises(ValueError, match="have changed"):
        run(replace(study, run=edited), jobs=2, out=tmp_path)
    assert read_files(tmp_path) == before


def test_an_interrupted_run_without_a_directory_starts_afresh_after_an_edit(gain, capsys):
    with pytest.raises(KeyboardInterrupt):
        run(make_gain_study(gain, stop=4), jobs=1)
    gain.write_text("100")
    assert run(make_gain_study(gain), jobs=1)["drifting"]["headline"].tolist() == list(
        range(0, 800, 100)
    )
    assert "Starting toy afresh" in capsys.readouterr().err


def test_code_that_gives_the_same_numbers_resumes(tmp_path, log):
    run(make_toy_study(), seeds=4, jobs=1, out=tmp_path)
    pop_started_batches(log)
    run(make_toy_study(run=lambda *given: walk(*given)), seeds=6, jobs=1, out=tmp_path)
    assert [seed for part, seed, _ in pop_started_batches(log) if part == "still"] == [3, 4]


@pytest.mark.parametrize("name, resumes", [("seconds", 1), ("fit_seconds", 1), ("mseconds", 0)])
def test_only_timings_may_differ(tmp_path, name, resumes):
    def timed(part, settings, seeds):
        path = np.tile([np.nan, np.inf, 1.0], (len(seeds), 1))
        return {part: {"path": path, "word": ["up"] * len(seeds), name: np.random.rand(len(seeds))}}

    first = run(make_toy_study(run=timed), seeds=2, jobs=1, out=tmp_path)
    if resumes:
        more = run(make_toy_study(run=timed), jobs=1, out=tmp_path)
        np.testing.assert_array_equal(more["still"][name][:2], first["still"][name])
    else:
        with pytest.raises(ValueError, match=f"does not repeat.*{name}"):
            run(make_toy_study(run=timed), jobs=1, out=tmp_path)


@pytest.mark.parametrize("batches", ["kept", "deleted"])
@pytest.mark.parametrize(
    "arms", ["a:path", "a:path b:path c:path", "a:path b:path,more", "a:path b:other"]
)
def test_other_arms_or_measures_are_refused(tmp_path, arms, batches):
    def study(arms):
        shape = dict(arm.split(":") for arm in arms.split())

        def run(part, settings, seeds):
            ones = np.ones((len(seeds), 1))
            return {arm: dict.fromkeys(names.split(","), ones) for arm, names in shape.items()}

        return make_toy_study(run=run, parts={"all": 0})

    run(study("a:path b:path"), seeds=2, jobs=1, out=tmp_path)
    if batches == "deleted":
        shutil.rmtree(tmp_path / "batches")
    with pytest.raises(ValueError, match="have changed"):
        run(study(arms), jobs=1, out=tmp_path)


@pytest.mark.parametrize("batches", ["kept", "deleted"])
def test_the_results_file_never_loses_a_seed(tmp_path, log, batches):
    run(make_toy_study(), seeds=20, jobs=1, out=tmp_path)
    if batches == "deleted":
        shutil.rmtree(tmp_path / "batches")
    before = read_files(tmp_path)
    pop_started_batches(log)
    fewer = run(make_toy_study(), seeds=2, seed=1, jobs=1, out=tmp_path)
    assert [seed for _, seed, _ in pop_started_batches(log)] == [2, 2]
    assert read_files(tmp_path) == before
    assert_same(fewer, run(make_toy_study(), seeds=2, seed=1, jobs=1))

    assert run(make_toy_study(), seeds=3, seed=19, jobs=1, out=tmp_path).seeds == [19, 20, 21]
    assert_same(load(tmp_path), run(make_toy_study(), seeds=22, jobs=1))


def test_results_of_other_code_copied_beside_our_batches_are_refused(tmp_path, gain):
    run(make_gain_study(gain), seeds=2, seed=5, jobs=1, out=tmp_path / "other")
    gain.write_text("2")
    run(make_gain_study(gain), jobs=1, seeds=2, out=tmp_path / "ours")
    shutil.copy(tmp_path / "other/results.npz", tmp_path / "ours")
    with pytest.raises(ValueError, match="differs at seed 6"):
        run(make_gain_study(gain), jobs=1, seeds=2, out=tmp_path / "ours")


@pytest.mark.parametrize("only", ["batches", "results.npz"])
@pytest.mark.parametrize(
    "change, cause",
    [
        ({"parts": {"still": Walk(), "drifting": Walk(drift=2.0)}}, "drift was 1.0, not 2.0"),
        ({"parts": {"still": Walk()}}, "parts: drifting"),
        ({"name": "other"}, "study was 'toy'"),
    ],
)
def test_no_file_of_another_study_is_adopted(tmp_path, change, cause, only):
    run(make_toy_study(), jobs=1, out=tmp_path / "first")
    (out := tmp_path / "out").mkdir()
    for name in (only, ".lock"):
        if (tmp_path / "first" / name).exists():
            (tmp_path / "first" / name).rename(out / name)
    before = read_files(out)
    with pytest.raises(ValueError, match=f"other settings.*{cause}"):
        run(make_toy_study(**change), jobs=1, out=out)
    assert read_files(out) == before


def test_foreign_results_are_not_overwritten(tmp_path):
    np.savez(tmp_path / "results.npz", other=[1])
    with pytest.raises(ValueError, match="is not a results file"):
        run(make_toy_study(), jobs=1, out=tmp_path)
    assert list(np.load(tmp_path / "results.npz")) == ["other"]


@pytest.mark.parametrize("pattern", ["batches/*-2.npz", "results.npz"])
def test_a_damaged_file_is_named_and_the_advice_works(tmp_path, pattern):
    whole = run(make_toy_study(), jobs=1, out=tmp_path)
    damaged = next(tmp_path.glob(pattern))
    damaged.write_bytes(damaged.read_bytes()[:100])
    with pytest.raises(ValueError, match=re.escape(f"{damaged} is damaged")):
        run(make_toy_study(), jobs=1, out=tmp_path)
    damaged.unlink()
    assert_same(run(make_toy_study(), jobs=1, out=tmp_path), whole)


def test_a_directory_of_version_0_1_resumes(tmp_path, log):
    """Its settings hold hashes of bytecode, which no later version computes."""
    shutil.copytree(Path(__file__).with_name("output_0.1"), tmp_path / "out")
    more = run(make_toy_study(), seeds=4, jobs=1, out=tmp_path / "out")
    assert [seed for part, seed, _ in pop_started_batches(log) if part == "still"] == [1, 2]
    assert_same(more, run(make_toy_study(), seeds=4, jobs=1))


def test_an_earlier_version_may_have_had_other_measures(tmp_path, monkeypatch):
    def make_study(measure):
        def walk_and_measure(part, settings, seeds):
            return {part: walk(part, settings, seeds)[part] | {measure: np.ones(len(seeds))}}

        return make_toy_study(run=walk_and_measure)

    with monkeypatch.context() as patch:
        patch.setattr("mrl.__version__", "0.0.1")
        run(make_study("weights"), seeds=3, jobs=1, out=tmp_path)
    study = make_study("count")
    results = run(study, seeds=4, jobs=1, out=tmp_path)
    np.testing.assert_equal(results["still"]["count"], [np.nan, np.nan, np.nan, 1])
    assert run(study, seeds=1, jobs=1, out=tmp_path).seeds == [0]
