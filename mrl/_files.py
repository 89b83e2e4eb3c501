"""Atomic writes, and reads that refuse a damaged file."""

import errno
import json
import os
import re
import tempfile
import tokenize
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

if TYPE_CHECKING:
    import pandas as pd

# What the zip, zlib, NumPy and JSON readers raise when bytes are missing or changed.
CORRUPTION_ERRORS = (
    *(zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError),
    *(ValueError, LookupError, TypeError, AttributeError, SyntaxError, tokenize.TokenError),
)
DISK_FULL_ERRNOS = errno.ENOSPC, errno.EDQUOT, errno.EFBIG
TEMPORARY_PREFIX = ".writing-"

FORMULA = re.compile(r"\s*[-=+@－＝＋＠]")
NUMBER = re.compile(r"[-+](\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")


@contextmanager
def open_atomic(path: str | Path) -> Iterator[BinaryIO]:
    """Open a temporary file, which replaces `path` only if the block ends without an error."""
    if Path(path).is_dir() or not os.access(Path(path).parent, os.W_OK):
        raise ValueError(f"cannot write to {path}: name a file in a writable directory")
    try:
        with tempfile.TemporaryDirectory(prefix=TEMPORARY_PREFIX, dir=Path(path).parent) as scratch:
            with open(Path(scratch, "file"), "wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            os.replace(file.name, path)
    except OSError as error:
        is_disk_full = error.errno in DISK_FULL_ERRNOS and not error.filename
        if is_disk_full or TEMPORARY_PREFIX in str(error.filename):  # name the user's file
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise


def read_text(path: str | os.PathLike[str], max_bytes: int) -> str:
    """Read a file of at most `max_bytes`, in UTF-8, -16 or -32. An invalid byte becomes �."""
    with open(path, "rb") as file:
        too_long = os.fstat(file.fileno()).st_size > max_bytes
        data = b"" if too_long else file.read(max_bytes + 1)
    if too_long or len(data) > max_bytes:
        raise ValueError(f"the file must be at most {max_bytes:,} bytes long")
    return data.decode(json.detect_encoding(data), "replace")


def save_csv(path: str | Path, table: "pd.DataFrame") -> None:
    """Write a table as UTF-8 CSV, escaping text that a spreadsheet would run as a formula."""

    def escape_formula(cell: Any) -> Any:
        is_formula = isinstance(cell, str) and FORMULA.match(cell) and not NUMBER.fullmatch(cell)
        return f"'{cell}" if is_formula else cell

    table = table.rename(columns=escape_formula)
    for name in table.select_dtypes(exclude=["number", "bool"]):
        table[name] = table[name].map(escape_formula)
    with open_atomic(path) as file:
        table.to_csv(file, index=False, lineterminator="\r\n")  # quotes a cell with \r or \n


def save_archive(path: str | Path, version: int, meta: dict, arrays: Mapping[str, Any]) -> None:
    """Write an `.npz` file of `arrays`, and a member `meta` of JSON. It holds no pickle."""
    import numpy as np  # here, so that `mrl --help` answers at once

    meta_json = json.dumps({"format": version, **meta})
    with open_atomic(path) as file:
        np.savez_compressed(file, allow_pickle=False, meta=meta_json, **arrays)


def load_archive[T](
    path: str | Path, kind: str, max_format: int, build: Callable[[dict, dict], T]
) -> T:
    """Return `build(meta, arrays)` for a file of `save_archive`. Errors call the file `kind`."""
    import numpy as np

    if not Path(path).is_file():
        raise ValueError(f"there is no file {path}")
    with open(path, "rb") as file:
        try:
            arrays = dict(np.lib.npyio.NpzFile(file))
            meta = json.loads(str(arrays.pop("meta")))
            if meta["format"] <= max_format:
                return build(meta, arrays)
        except CORRUPTION_ERRORS as error:
            raise ValueError(f"{path} is damaged, or is not {kind}") from error
    raise ValueError(
        f"{path} has format {meta['format']}, and this mrl reads up to {max_format}: upgrade mrl"
    )
