"""Running tasks on a Dask cluster.

joblib's Dask backend does not serve: it hangs when workers keep dying, and runs the tasks in the
calling process if the cluster has a single worker.
"""

import logging
import sys
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from typing import Any

from mrl.runner.workers import RESUME_HINT, Tasks

try:
    from distributed import Client, KilledWorker, as_completed
    from distributed.comm import CommClosedError
except ImportError as error:
    raise ImportError('a scheduler needs Dask: pip install "dask[distributed]"') from error

CONNECT_TIMEOUT = 10  # seconds
WORKER_TIMEOUT = 30  # seconds for which a cluster that has had workers may have none


@contextmanager
def run_on_dask(tasks: Tasks, scheduler: str) -> Iterator[Iterator[Any]]:
    """Submit `tasks` to `scheduler`, and yield an iterator of their results as they finish."""
    try:
        client = Client(scheduler, timeout=CONNECT_TIMEOUT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ValueError(f"no Dask scheduler answers at {scheduler}") from error
    logger = logging.getLogger("distributed.client")
    was_disabled, logger.disabled = logger.disabled, True  # it would report each failure again
    try:
        with client:
            yield _iterate_results(client, tasks, scheduler)
    except KilledWorker as error:
        raise ChildProcessError(f"Dask workers keep dying at {scheduler}; {RESUME_HINT}") from error
    except (CancelledError, CommClosedError) as error:
        raise ChildProcessError(f"lost the Dask scheduler at {scheduler}; {RESUME_HINT}") from error
    finally:
        logger.disabled = was_disabled


def _iterate_results(client: Client, tasks: Tasks, scheduler: str) -> Iterator[Any]:
    if not _has_workers(client):
        print(f"Waiting for workers to join {scheduler}", file=sys.stderr)
    futures = (client.submit(task, pure=False, priority=-i) for i, task in enumerate(tasks))
    pending, deadline = as_completed(futures, loop=client.loop), float("inf")
    while not pending.is_empty():
        if pending.has_ready() or _has_workers(client):
            deadline = time.monotonic() + WORKER_TIMEOUT
        elif time.monotonic() > deadline:
            raise ChildProcessError(f"lost every Dask worker at {scheduler}; {RESUME_HINT}")
        if pending.has_ready():
            yield next(pending).result()
        else:
            time.sleep(0.1)


def _has_workers(client: Client) -> bool:
    try:
        return bool(client.nthreads())
    except OSError as error:
        raise CommClosedError from error
