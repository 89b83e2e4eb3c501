"""Compilation with Numba, and the disk cache of the machine code."""

import contextlib
import gc
import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, cast

import numba
from filelock import FileLock
from numba.extending import register_jitable

JIT_OPTIONS: dict[str, Any] = {"error_model": "numpy", "forceinline": True}


def compiled[Function: Callable[..., Any]](function: Function) -> Function:
    """Let compiled code call `function`. Called from Python, it stays plain Python."""
    return cast(Function, register_jitable(**JIT_OPTIONS)(function))


def compile_function(function: Callable[..., Any], signature: tuple[Any, ...], cache: bool) -> Any:
    """Compile `function` for `signature`. Set `cache` only if all that it calls is in `mrl`."""
    with contextlib.ExitStack() as stack:
        if gc.isenabled():  # the garbage collector would take a sixth of the time, and free nothing
            gc.disable()
            stack.callback(gc.enable)
        if cache and _hash_sources() == IMPORTED_SOURCE_HASH:
            with contextlib.suppress(RuntimeError, OSError):  # the cache directory is not writable
                return _compile_cached(function, signature)
        return numba.njit(**JIT_OPTIONS)(function).compile(signature)


def _compile_cached(function: Callable[..., Any], signature: tuple[Any, ...]) -> Any:
    dispatcher = numba.njit(cache=True, **JIT_OPTIONS)(function)
    directory = Path(dispatcher.stats.cache_path)
    hash_file = directory / "sources.txt"
    # Numba detects edits to the function's own file only, and does not lock its index.
    with FileLock(directory / "compiling.lock"):
        if hash_file.exists() and hash_file.read_bytes() == IMPORTED_SOURCE_HASH:
            with contextlib.suppress(Exception):  # a corrupt cache file can raise anything
                return dispatcher.compile(signature)
        for file in directory.glob("*.nb[ic]"):
            file.unlink()
        hash_file.write_bytes(IMPORTED_SOURCE_HASH)
        return dispatcher.compile(signature)


def _hash_sources() -> bytes:
    files = sorted(Path(__file__).parents[1].rglob("[!.]*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest().encode()


IMPORTED_SOURCE_HASH = _hash_sources()
