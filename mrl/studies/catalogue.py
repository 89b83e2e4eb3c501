"""The book's studies, by name."""

import pkgutil
from dataclasses import replace
from pathlib import Path

from mrl._checks import check_choice
from mrl.runner.results import Results, load
from mrl.runner.running import run_study
from mrl.runner.study import Study
from mrl.studies import part1, part2

STORED = Path(__file__).parent.parent / "results"


def costs() -> dict[str, str]:
    """The name of each of the book's studies, and its approximate run time."""
    entries = part1.CATALOGUE | part2.CATALOGUE
    return {name: f"{cost} on 2 cores" for name, (_, cost) in entries.items()}


def find(name: str) -> Study:
    """One of the book's studies, to inspect or to vary with `dataclasses.replace`."""
    check_choice("study", name, costs())
    part = part1 if name in part1.CATALOGUE else part2
    study = pkgutil.resolve_name(f"{part.__name__}.{part.CATALOGUE[name][0]}")
    return replace(study, cost=costs()[name])


def stored(name: str) -> Results:
    """The results of one of the book's studies, as they ship with the package."""
    check_choice("stored study", name, [s for s in costs() if (STORED / f"{s}.npz").exists()])
    return load(STORED / f"{name}.npz")


def run(
    study: Study | str,
    *,
    seeds: int | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    out: str | Path | None = None,
    scheduler: str | None = None,
    check_workers: bool = True,
) -> Results:
    """Run a study. If it is interrupted, the same call resumes from the finished batches.

    Args:
        study: A `Study`, or the name of one of the book's.
        seeds: The number of seeds, if not the study's own.
        seed: The first seed.
        jobs: The number of worker processes; by default, one for each available core.
        out: A directory that keeps the batches and `results.npz`, for more seeds to extend.
            A few of its stored seeds are run again first, and must give the same numbers.
        scheduler: The address of a Dask scheduler, whose workers then do the work.
        check_workers: Run one seed of each part in this process too, to detect a module that has
            changed since it was imported. Dask workers are always checked.

    >>> run("table1", seeds=2, jobs=1)["macro-rules"]["headline"].shape
    (2,)
    """
    study = find(study) if isinstance(study, str) else study
    return run_study(study, study.seed_range(seeds, seed), jobs, out, scheduler, check_workers)
