"""The directory that holds a study's finished batches, so that an interrupted run can resume."""

import io
import json
import os
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain, count
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from mrl._files import CORRUPTION_ERRORS, DISK_FULL_ERRNOS, open_atomic
from mrl.runner.results import Results, load
from mrl.runner.settings import compute_digest, describe, find_first_change
from mrl.runner.study import Study


class CheckpointStore:
    """The `batches` of each part in a study's directory, and its `merged` results file if any."""

    def __init__(self, directory: Path, study: Study, settings: dict) -> None:
        self.directory, self.study, self.settings = directory, study, settings
        path = directory / "results.npz"
        self.merged = [self._load(path, is_batch=False)] if path.exists() else []
        self.batches: dict[str, list[Results]] = {part: [] for part in settings}
        for path in sorted(directory.glob("batches/*.npz")):
            batch = self._load(path, is_batch=True)
            self.batches[batch.get_part()].append(batch)

    def get_finished_seeds(self, part: str) -> set[int]:
        """The seeds with stored results and, if the study has artifacts, a known artifact."""
        if (get_name := self.study.artifact_name) is None:
            return get_seeds(self.batches[part] + self.merged)
        return {
            seed
            for batch in self.batches[part]
            for seed in batch.seeds  # mrl 0.1 kept no artifacts in its batches
            if batch.artifacts or zipfile.is_zipfile(self.directory / get_name(part, seed))
        }

    def add(self, batch: Results) -> None:
        name = f"{compute_digest([batch.get_part(), batch.seeds])}-{batch.seeds[0]}.npz"
        batch.save(self.directory / "batches" / name)
        self.batches[batch.get_part()].append(batch)
        if not (self.directory / "study.json").exists():  # for people: no code reads it
            text = json.dumps({"study": self.study.name, "parts": self.settings}, indent=1)
            with open_atomic(self.directory / "study.json") as file:
                file.write(text.encode())

    def clear_batches(self) -> None:
        for path in self.directory.glob("batches/*.npz"):
            path.unlink()
        self.batches = {part: [] for part in self.settings}

    def restore_artifacts(self) -> None:
        for batch in chain(*self.batches.values()):
            for name, archive in batch.artifacts.items():
                _write_artifact(self.directory / name, archive)

    def _load(self, path: Path, is_batch: bool) -> Results:
        try:
            results = load(path)
        except ValueError as error:
            raise ValueError(f"{error}; move it away to run its seeds again") from error
        parts = results.settings.keys() & self.settings.keys() if is_batch else self.settings
        expected = {part: self.settings[part] for part in parts}
        if change := find_first_change(results.study, self.study.name, "study") or (
            find_first_change(results.settings, expected, "parts", results.is_from_other_version())
        ):
            raise ValueError(f"{path} has other settings ({change}); use another directory")
        return results


def get_seeds(files: list[Results]) -> set[int]:
    return {seed for results in files for seed in results.seeds}


def get_cache_directory() -> Path:
    """Where a run with no output directory keeps its batches."""
    directory = user_cache_path("mrl", appauthor=False)
    with suppress(OSError):
        directory.mkdir(parents=True, exist_ok=True)
    if os.access(directory, os.W_OK):
        return directory
    print(f"{directory} is not writable, so only a run with `out` can resume", file=sys.stderr)
    return Path(tempfile.mkdtemp(prefix="mrl-"))


@contextmanager
def open_store(study: Study, seeds: range, out: str | Path | None) -> Iterator[CheckpointStore]:
    """Lock `out`, or a cache directory that is named after the call and removed on success."""
    settings = describe(study.parts)
    key = compute_digest([study.name, describe(study.run), settings, seeds.start, seeds.stop])
    directory = get_cache_directory() / key if out is None else Path(out).expanduser()
    lock = FileLock(directory.with_suffix(".lock") if out is None else directory / ".lock")
    with ExitStack() as stack:
        try:
            try:
                stack.enter_context(lock.acquire(blocking=False))
            except Timeout:
                print(f"Waiting for another run that is using {directory}", file=sys.stderr)
                stack.enter_context(lock)
            (directory / "batches").mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=directory).close()
        except OSError as error:
            if error.errno in DISK_FULL_ERRNOS:
                raise OSError(error.errno, error.strerror, str(directory)) from error
            raise ValueError(f"cannot write to {directory}: {error.strerror}") from error
        yield CheckpointStore(directory, study, settings)
        if out is None:
            shutil.rmtree(directory)


def _write_artifact(path: Path, archive: bytes) -> None:
    """Write an `.npz` archive to `path` unless it is there. Any other file there is renamed."""
    if path.exists() and not _contains_arrays(path, archive):
        names = (path.with_stem(f"{path.stem}-earlier-{number}") for number in count(1))
        backup = path.rename(next(name for name in names if not name.exists()))
        print(f"{path} was damaged or another run's, and is now {backup}", file=sys.stderr)
    if archive and not path.exists():
        with open_atomic(path) as file:
            file.write(archive)


def _contains_arrays(path: Path, archive: bytes) -> bool:
    """Whether `path` has all the arrays of `archive`. A user may have added self-models to it."""
    try:
        with zipfile.ZipFile(path) as actual, zipfile.ZipFile(io.BytesIO(archive)) as expected:
            names = set(expected.namelist()) - {"meta.npy"}
            return not actual.testzip() and all(actual.read(n) == expected.read(n) for n in names)
    except CORRUPTION_ERRORS:
        return False
