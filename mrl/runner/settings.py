"""Settings as JSON, for a results file to record and for a resumed run to compare."""

import dataclasses
import functools
import hashlib
import inspect
import json
import os
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

# Equal objects may hold unequal caches and counters, so only a rerun can compare them.
OBJECT_DIGEST = re.compile(r"(?!ndarray )\S+ [0-9a-f]{16}")


def describe(value: Any, parent_ids: tuple[int, ...] = ()) -> Any:
    """A description of `value` that is the same in every process.

    Numbers, text, containers and dataclasses stay readable, and a function or a class is its name.
    An array or another object is its type and a digest of its data. `parent_ids` stops cycles.
    """
    if id(value) in parent_ids:
        return "..."
    parent_ids = (*parent_ids, id(value))
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, os.PathLike) or isinstance(value, float) and not np.isfinite(value):
        return str(value)
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, Mapping):
        return {str(key): describe(item, parent_ids) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [describe(item, parent_ids) for item in value]
    if isinstance(value, set | frozenset):
        return sorted((describe(item, parent_ids) for item in value), key=json.dumps)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        return describe({"class": type(value), **fields}, parent_ids)
    if isinstance(value, functools.partial):
        return describe({"partial": value.func, "args": value.args, **value.keywords}, parent_ids)
    if hasattr(value, "__name__") and not inspect.ismethod(value):
        return str(value.__name__)
    name = getattr(value, "__name__", type(value).__name__)
    return f"{name} {compute_digest(describe(_get_state(value), parent_ids))}"


def compute_digest(description: Any) -> str:
    """A short hash of a description."""
    return hashlib.sha256(json.dumps(description).encode()).hexdigest()[:16]


def find_first_change(old: Any, new: Any, name: str, numbers_only: bool = False) -> str | None:
    """Describe the first setting with another value. Uncertain cases are left to the rerun check.

    `numbers_only` is for settings from another version, whose representation may have changed.
    """
    if old == new or isinstance(old, str) and OBJECT_DIGEST.fullmatch(old):
        return None
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        children = [(a, b, name) for a, b in zip(old, new, strict=True)]
    elif isinstance(old, dict) and isinstance(new, dict):
        is_dataclass = "class" in old and "class" in new  # it and its fields may be renamed
        if old.keys() != new.keys() and not is_dataclass:
            return f"{name}: {', '.join(sorted(old.keys() ^ new.keys())[:5])}"
        children = [(old[key], new[key], key) for key in old if key in new and key != "class"]
    else:
        are_numbers = isinstance(old, int | float) and isinstance(new, int | float)
        return f"{name} was {old!r}, not {new!r}" if are_numbers or not numbers_only else None
    return next(filter(None, (find_first_change(*child, numbers_only) for child in children)), None)


def _get_state(value: Any) -> Any:
    if isinstance(value, bytes):
        return hashlib.sha256(value).hexdigest()
    if hasattr(value, "__array__"):
        array = np.asarray(value.detach().cpu() if hasattr(value, "detach") else value)
        return [array.shape, array.tolist() if array.dtype == object else array.tobytes()]
    try:
        reduced = value.__reduce_ex__(4)  # what pickle would store
    except Exception:  # an open file or a lock, which is not a setting
        return None
    return [list(item) if hasattr(item, "__next__") else item for item in reduced]
