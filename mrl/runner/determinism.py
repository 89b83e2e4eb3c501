"""Tests that two runs used the same code and data, by comparing their numbers.

Comparing source code would not do: a seed's numbers also depend on data files and late imports.
"""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from mrl.runner.results import Results
from mrl.runner.serialization import WorkerMismatchError, serialize
from mrl.runner.workers import run_on_cores

SEEDS_PER_RERUN = 25


class RerunMismatchError(ValueError):
    """A stored seed gave different results when it was run again."""


def sample_rerun_seeds(seeds: Collection[int]) -> list[int]:
    """One in `SEEDS_PER_RERUN` of the seeds, evenly spaced, and always including the last."""
    ordered = sorted(seeds)
    indices = np.linspace(len(ordered) - 1, 0, math.ceil(len(ordered) / SEEDS_PER_RERUN))
    return sorted(ordered[round(index)] for index in indices)


def find_mismatches(old: Results, new: Results) -> dict[str, str]:
    """A message for each measure, timings aside, that differs on a seed that both have."""
    seeds, old_rows, new_rows = np.intersect1d(old.seeds, new.seeds, return_indices=True)
    is_other_version = old.is_from_other_version()  # it may have other measures, NaN once merged
    mismatches: dict[str, str] = {}
    for arm in new if len(seeds) else ():
        before, after = old.arms.get(arm, {}), new[arm]
        for name in sorted(before.keys() & after.keys()):
            if name == "seconds" or name.endswith("_seconds"):
                continue
            for seed, old_row, new_row in zip(seeds, old_rows, new_rows, strict=True):
                a, b = before[name][old_row], after[name][new_row]
                is_absent = is_other_version and a.dtype.kind == "f" and np.isnan(a).all()
                if not is_absent and not _is_close(a, b):
                    mismatches.setdefault(name, f"{name!r} of {arm} differs at seed {seed}")
        if not (is_other_version and before.keys() & after.keys()):
            for name in (before.keys() ^ after.keys()) - {"headline"}:
                mismatches[name] = f"only one of the two runs has {name!r} of {arm}"
    return mismatches


@dataclass
class DeterminismCheck:
    """Compares workers' results with this process's, on one probe seed of each part.

    A worker imports modules as they are on its disk, which may differ from those loaded here.
    """

    functions: dict[str, Callable[[list[int]], Results]]
    probe_seeds: dict[str, int]
    expected: dict[str, Results] = field(default_factory=dict)
    nondeterministic_measures: set[str] = field(default_factory=set)

    def get_expected(self, part: str) -> Results:
        if part not in self.expected:
            self.expected[part] = self.functions[part]([self.probe_seeds[part]])
        return self.expected[part]

    def compare(self, actual: Results) -> list[str]:
        mismatches = find_mismatches(self.get_expected(actual.get_part()), actual)
        return [mismatches[name] for name in mismatches.keys() - self.nondeterministic_measures]

    def diagnose(self, actual: Results) -> None:
        """Raise for a mismatch, unless two new processes disagree too, as they do on a clock."""
        part, repeats = actual.get_part(), list[Results]()
        for seeds in [self.probe_seeds[part]], actual.seeds:
            task = partial(serialize(self.functions[part]), seeds)
            with run_on_cores([task], jobs=2) as results:  # with one job, joblib starts no process
                repeats += results
        self.nondeterministic_measures.update(find_mismatches(*repeats))
        for message in self.compare(actual):
            raise WorkerMismatchError(
                f"the workers do not run this process's code ({message}); "
                "restart Python and any Dask workers with the same files, on machines of one kind"
            )


def _is_close(a: np.ndarray, b: np.ndarray) -> bool:
    """Equal up to rounding, which may depend on the size of the batch."""
    if a.shape != b.shape or a.dtype.kind not in "fc" or b.dtype.kind not in "fc":
        return np.array_equal(a, b)
    tolerance = 16 * np.finfo(np.result_type(a, np.float32)).eps
    scale = np.abs(a[np.isfinite(a)]).sum(dtype=float) / max(a.size, 1)
    return np.allclose(a, b, rtol=tolerance, atol=tolerance * scale, equal_nan=True)
