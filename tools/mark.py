"""Mark the coding exercises in a directory of handed-in notebooks, and write a CSV file.

This runs the students' code with your permissions. Use a disposable account or a container.
"""

import argparse
import itertools
import json
import os
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from joblib import cpu_count

from mrl._files import save_csv
from mrl._frontend import make_progress_bar
from tools import answers
from tools.marking_kernel import MarkingKernel, SetupError

MAX_FILE_BYTES, MAX_REMARK_LENGTH = 100_000_000, 300
GENERATED_NAMES = {".ipynb_checkpoints", "__pycache__", "__MACOSX", ".DS_Store", ".git", ".venv"}


def mark_directory(directory: Path, timeout: float, jobs: int) -> pd.DataFrame:
    """Return a row for every file in `directory` and below it."""
    if not directory.is_dir() or not (paths := list(list_files(directory))):
        raise ValueError(f"{directory} is not a directory with files in it")
    with ThreadPoolExecutor(jobs) as pool:
        marks = pool.map(partial(mark_file, timeout=timeout), paths)
        rows = list(make_progress_bar(marks, total=len(paths), desc="marking"))
    for row, path in zip(rows, paths, strict=True):
        # A file name in another encoding, or a remark that quotes one, is not valid Unicode.
        name = os.fsencode(path.relative_to(directory).as_posix())
        row["file"] = name.decode(errors="backslashreplace")
        row["remarks"] = row["remarks"].encode(errors="backslashreplace").decode()
    table = pd.DataFrame(rows)
    exercise_columns = sorted(column for column in table if column.startswith("exercise"))
    columns = ["file", "chapter", "right", "out of", *exercise_columns, "remarks"]
    return table.reindex(columns=columns).astype(dict.fromkeys(columns[1:-1], "Int64"))


def list_files(path: Path, ancestors: tuple[Path, ...] = ()) -> Iterator[Path]:
    """Yield the files below `path`, through links too, and any directory that cannot be read."""
    try:
        children = sorted(path.iterdir())
    except OSError:
        yield path
        return
    if path.resolve() in ancestors:  # a link back to a parent directory
        return
    for child in children:
        if child.name not in GENERATED_NAMES and not child.name.startswith("._"):
            yield from list_files(child, (*ancestors, path.resolve()))


def mark_file(path: Path, timeout: float) -> dict[str, Any]:
    """Return one file's row. No error in one file stops the marking of the others."""
    try:
        if not path.is_file():
            return {"remarks": "Not marked: a broken link, or not readable."}
        if path.stat().st_size > MAX_FILE_BYTES:
            return {"remarks": f"Not marked: larger than {MAX_FILE_BYTES // 10**6} MB."}
        cells = json.loads(path.read_bytes())["cells"]
        sources = ["".join(cell["source"]) for cell in cells]
        code = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return {"remarks": "Not marked: not a notebook, or damaged."}
    if (chapter := answers.identify_chapter(sources)) is None:
        return {"remarks": "Not marked: not one of the book's chapters."}
    try:
        return mark_answers(code, chapter, path.parent, timeout)
    except SetupError:
        raise
    except Exception as error:
        return {"remarks": f"Not marked: {error!r}"[:MAX_REMARK_LENGTH]}


def mark_answers(cells: list[str], chapter: int, directory: Path, timeout: float) -> dict[str, Any]:
    """Return the row of a notebook in `directory`. Its exercises share `timeout` equally."""
    statements, exercises = answers.parse_cells(cells), answers.list_exercises()[chapter]
    row: dict[str, Any] = {"chapter": chapter, "right": 0, "out of": len(exercises)}
    remarks = []
    file_names = {name for statement in statements for name in statement.file_names}
    with MarkingKernel(chapter, directory, file_names) as kernel:
        for exercise in exercises:
            attempts = answers.list_attempts(statements, exercise, chapter)
            verdict = kernel.judge_attempts(attempts, timeout / len(exercises))
            is_correct, column = verdict.startswith("Correct."), f"exercise {exercise.number}"
            row["right"] += is_correct
            row[column] = row.get(column, 0) + is_correct
            if not is_correct:
                remarks.append(f"Exercise {exercise.number}: {verdict[:MAX_REMARK_LENGTH]}")
    return row | {"remarks": " ".join(" | ".join(remarks).split())}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--out", type=Path, help="default: marks.csv, or if it exists marks-2.csv")
    parser.add_argument("--limit", type=float, default=120, help="seconds for each notebook")
    parser.add_argument("--jobs", type=int, default=min(cpu_count(), 4))
    args = parser.parse_args()
    names = (Path(f"marks-{n}.csv" if n > 1 else "marks.csv") for n in itertools.count(1))
    out = args.out or next(name for name in names if not name.exists())
    if not (args.limit > 0 and args.jobs > 0):
        parser.error("--limit and --jobs must be above 0")
    if out.suffix.lower() != ".csv" or out.is_dir() or not os.access(out.parent, os.W_OK):
        parser.error(f"cannot write to {out}: name a .csv file in a writable directory")
    try:
        table = mark_directory(args.directory, args.limit, args.jobs)
    except (ValueError, SetupError) as error:
        sys.exit(str(error))
    save_csv(out, table)
    print(f"Marked {table['chapter'].count()} of {len(table)} files. Wrote {out.resolve()}")
