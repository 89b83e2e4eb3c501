"""Computing batches of seeds, here or on workers, with the results that this process would get."""

import platform
import sys
import uuid
from collections.abc import Generator, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from mrl.runner.determinism import DeterminismCheck
from mrl.runner.results import Results
from mrl.runner.serialization import WorkerMismatchError, serialize
from mrl.runner.study import Study
from mrl.runner.workers import run_on_cores

LIBRARIES = ("mrl", "numpy", "numba", "scipy", "gymnasium", "Box2D", "torch", "sklearn")

Batch = tuple[str, tuple[int, ...]]  # a part's name, and seeds


def run_batches(
    study: Study,
    settings: dict[str, Any],
    jobs: int,
    scheduler: str | None,
    check_workers: bool,
    batches: list[Batch],
) -> Generator[Results]:
    """Yield each batch's results. `settings` is the description of `study.parts`."""
    functions = {
        part: partial(_run_batch, replace(study, parts={part: study.parts[part]}), settings[part])
        for part in study.parts
    }
    pending, jobs = [(part, list(seeds)) for part, seeds in batches], min(jobs, len(batches))
    try:
        if jobs > 1 or scheduler is not None:
            yield from _run_on_workers(functions, pending, jobs, scheduler, check_workers)
    except WorkerMismatchError as error:
        if scheduler is not None:
            raise
        print(f"Running in one process, because {error}", file=sys.stderr)
    yield from (functions[part](seeds) for part, seeds in pending)


def _run_on_workers(
    functions: dict[str, Any], pending: list, jobs: int, scheduler: str | None, check: bool
) -> Iterator[Results]:
    """Yield the results of the `pending` batches, and remove each from that list."""
    remote_functions = {part: serialize(function) for part, function in functions.items()}
    probe_seeds = {part: seeds[-1] for part, seeds in reversed(pending)}  # in each first batch
    determinism, run_id = DeterminismCheck(functions, probe_seeds), uuid.uuid4().hex
    while pending:
        if scheduler is None:  # the workers are alike, so a part's first batch checks them all
            tasks = [partial(_run_task, remote_functions[part], seeds) for part, seeds in pending]
            pool = run_on_cores(tasks, jobs, ordered=check)
        else:
            from mrl.runner.cluster import run_on_dask  # Dask is optional

            tasks = [
                partial(_run_task, remote_functions[part], seeds, (run_id, part, probe_seeds[part]))
                for part, seeds in pending
            ]
            pool, check = run_on_dask(tasks, scheduler), True
        with pool as outputs:
            if check:
                determinism.get_expected(pending[0][0])  # while the workers start
            for results, probe in outputs:
                if check and determinism.compare(probe):
                    break
                pending.remove((results.get_part(), results.seeds))
                yield results
        if pending:
            determinism.diagnose(probe)


_probes: dict[tuple[str, str, int], Results] = {}  # on a Dask worker, by (run, part, probe seed)


def _run_task(function: Any, seeds: list[int], probe_key: Any = None) -> tuple[Results, Results]:
    """A batch's results, and this worker's results for the probe seed, which it computes once."""
    results = function(seeds)
    if probe_key is None or probe_key[-1] in seeds:
        return results, results
    if probe_key not in _probes:
        _probes[probe_key] = function([probe_key[-1]])
    return results, _probes[probe_key]


def _run_batch(study: Study, description: Any, seeds: list[int]) -> Results:
    """Run a study of one part on one thread: sums split over threads round differently."""
    ((part, settings),) = study.parts.items()
    with ExitStack() as stack:
        if torch := sys.modules.get("torch"):
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(1)
        stack.enter_context(threadpool_limits(1))
        stack.callback(print, end="", flush=True)  # a worker exits without flushing
        if study.artifact_name is None:
            arms, artifacts = study.run(part, settings, list(seeds)), {}
        else:
            directory = Path(stack.enter_context(TemporaryDirectory()))
            arms = study.run(part, settings, list(seeds), directory)
            paths = [directory / study.artifact_name(part, seed) for seed in seeds]
            artifacts = {path.name: path.read_bytes() if path.exists() else b"" for path in paths}
    arms = {arm: {name: np.asarray(rows) for name, rows in arms[arm].items()} for arm in arms}
    for arm, arrays in arms.items():
        for name, values in arrays.items():
            if values.shape[:1] != (len(seeds),) or values.dtype == object or "/" in name:
                raise ValueError(
                    f"measure {name!r} of {arm} must have no / in its name and a row of numbers "
                    f"for each of {len(seeds)} seeds, got {values.dtype} of shape {values.shape}"
                )
    loaded = {name: str(sys.modules[name].__version__) for name in LIBRARIES if name in sys.modules}
    versions = {"python": platform.python_version(), **loaded}
    return Results(study.name, study.measure, seeds, arms, {part: description}, versions, artifacts)
