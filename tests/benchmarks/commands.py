"""Wall-clock time of what a reader types."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import nbformat

from tools.notebooks import execute_notebook

MRL = str(Path(sys.executable).with_name("mrl"))


def time_command(*command, **environment):
    """The seconds that a command takes, and what it prints."""
    start = time.perf_counter()
    done = subprocess.run(command, check=True, capture_output=True, env=os.environ | environment)
    return time.perf_counter() - start, done.stdout


def time_median(*command, repeats=3):
    return statistics.median(time_command(*command)[0] for _ in range(repeats))


def time_short_commands():
    """Seconds for each short command. The first run of Table 1 starts with no compiled code."""
    table1 = MRL, "reproduce", "table1", "--jobs"
    time_command(*table1, "2", "--seeds", "2")
    with tempfile.TemporaryDirectory() as empty:
        return {
            "help": time_median(MRL, "--help"),
            "import": time_median(sys.executable, "-c", "import mrl"),
            "first table1": time_command(*table1, "2", NUMBA_CACHE_DIR=empty)[0],
            "table1": time_median(*table1, "2"),
            "table1 alone": time_median(*table1, "1"),
            "maze": min(time_command(MRL, "maze", "paper")[0] for _ in range(2)),
            "first maze": time_command(MRL, "maze", "paper", NUMBA_CACHE_DIR=f"{empty}/maze")[0],
            "explain": time_command(MRL, "explain", "--out", f"{empty}/landing.gif")[0],
        }


def time_lander(*options):
    """What `mrl lander --json` reports, and its wall-clock seconds."""
    seconds, printed = time_command(MRL, "lander", "--json", *options)
    return json.loads(printed) | {"wall": seconds}


def time_chapters():
    """Seconds for each chapter, from the start of its kernel to its last cell."""
    seconds = {}
    for path in sorted(Path("notebooks").glob("*.ipynb")):
        notebook, start = nbformat.read(path, 4), time.perf_counter()
        execute_notebook(notebook)
        seconds[path.stem] = time.perf_counter() - start
    return seconds
