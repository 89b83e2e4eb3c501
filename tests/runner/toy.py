"""A study that costs nothing, and whose batches can be logged and blocked."""

import os
import time
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from mrl.studies import Study


@dataclass(frozen=True)
class Walk:
    steps: int = 5
    drift: float = 0.0


def walk(part, settings, seeds):
    """Random walks. Log to the directory $TOY, and after seed 3 wait while it has `hold`."""
    if directory := os.environ.get("TOY"):
        Path(directory, f"{part}-{seeds[0]}-{os.getpid()}.started").touch()
        while seeds[0] > 3 and Path(directory, "hold").exists():
            time.sleep(0.02)
    moves = [np.random.default_rng(s).normal(settings.drift, 1, settings.steps) for s in seeds]
    return {part: {"path": np.cumsum(moves, axis=1)}}


def make_toy_study(**changes):
    parts = {"still": Walk(), "drifting": Walk(drift=1.0)}
    study = Study("toy", parts, walk, 8, 2, lambda arrays: arrays["path"][:, -1], "final position")
    return replace(study, **changes)


def pop_started_batches(directory):
    """The (part, first seed, process) of each batch started since the last call."""
    paths = sorted(directory.glob("*.started"))
    for path in paths:
        path.unlink()
    return [(part, int(seed), int(pid)) for part, seed, pid in (p.stem.split("-") for p in paths)]


def assert_same(a, b):
    assert (a.seeds, list(a.arms), a.settings) == (b.seeds, list(b.arms), b.settings)
    np.testing.assert_equal(a.arms, b.arms)
