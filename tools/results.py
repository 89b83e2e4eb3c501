"""Remake the stored studies and searches in mrl/results. The same command resumes after a kill."""

import argparse
import hashlib
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from mrl import studies
from mrl.runner.checkpoints import get_cache_directory
from mrl.studies.catalogue import STORED

RECURRENT_STUDIES = "recurrent", "recurrent_tuning"


def select_studies(names: Sequence[str], recurrent: bool) -> list[studies.Study]:
    """The named studies, or else all but `RECURRENT_STUDIES`, which `recurrent` adds."""
    names = names or [name for name in studies.costs() if name not in RECURRENT_STUDIES]
    extra_names = RECURRENT_STUDIES if recurrent else ()
    return [studies.find(name) for name in dict.fromkeys([*names, *extra_names])]


def hash_inputs(package: Path) -> str:
    """Hash what the studies' numbers depend on: the library's code, and the shipped lander."""
    paths = sorted([*package.rglob("[!.]*.py"), *package.glob("results/lander.npz")])
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()[:16]


def remake_results(
    selected: Sequence[studies.Study], output_directory: Path, jobs: int | None
) -> None:
    """Run each study, and write it to `output_directory` as soon as it has finished.

    The runner resumes within a study. A finished study has a checkpoint until all have finished,
    because the runner would repeat a seed of each of its parts, which is the whole of a search.
    """
    directory = get_cache_directory() / f"remade-{hash_inputs(STORED.parent)}"
    directory.mkdir(exist_ok=True)
    checkpoints = [directory / f"{study.name}.npz" for study in selected]
    for number, (study, checkpoint) in enumerate(zip(selected, checkpoints, strict=True), start=1):
        status = "finished earlier" if checkpoint.exists() else f"about {study.cost}"
        print(f"{number} of {len(selected)}: {study.name}, {status}", flush=True)
        if not checkpoint.exists():
            start_time = time.monotonic()
            studies.run(study, jobs=jobs, check_workers=False).save(checkpoint)
            print(
                f"{study.name} took {(time.monotonic() - start_time) / 60:.1f} minutes", flush=True
            )
        studies.load(checkpoint).save(output_directory / checkpoint.name)
    for checkpoint in checkpoints:
        checkpoint.unlink()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="STUDY", help="remake only these")
    parser.add_argument("--recurrent", action="store_true", help="also the recurrent network's")
    parser.add_argument("--jobs", type=int, help="worker processes (default: one for each core)")
    args = parser.parse_args()
    try:
        remake_results(select_studies(args.names, args.recurrent), STORED, args.jobs)
    except KeyboardInterrupt:
        sys.exit("Interrupted. The same command resumes the run.")
    except (ValueError, OSError, ImportError) as error:
        sys.exit(str(error))
