"""Compiling and its disk cache, tried in fresh processes on a copy of the library."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import mrl
from mrl.hidden_state import LEARNERS, load_maze, train

RUN = """
from numba.core import event
from mrl.hidden_state import Maze, ProfitSharing, train
{before}
with event.install_recorder("numba:compile") as compiles:
    weights = train(ProfitSharing(), Maze("SG").task(), episodes=1).agent.weights
print(weights.max(), bool(compiles.buffer))
"""
EDIT = """
import pathlib
path = pathlib.Path("mrl/hidden_state/learners/profit_sharing.py")
path.write_text(path.read_text("utf-8").replace("credit = reward", "credit = 10 * reward"), "utf-8")
"""


@pytest.fixture
def library_copy(tmp_path):
    ignored = shutil.ignore_patterns("__pycache__", "results")
    shutil.copytree(Path(mrl.__file__).parent, tmp_path / "mrl", ignore=ignored)
    return tmp_path


def run_python(code, directory=None, **variables):
    env = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    command = [sys.executable, "-B", "-c", code]
    return subprocess.check_output(command, cwd=directory, env=env | variables, text=True).strip()


def train_once(directory, before="", **variables):
    """Return the weight after one success, and whether anything was compiled."""
    return run_python(RUN.format(before=before), directory, **variables)


def test_the_cache_is_used_and_outlives_neither_damage_nor_an_edit(library_copy):
    assert [train_once(library_copy), train_once(library_copy)] == ["2.0 True", "2.0 False"]
    for pattern in "*.nbi", "*.nbc":
        (file,) = library_copy.rglob(pattern)
        file.write_bytes(file.read_bytes()[:200])
        assert train_once(library_copy) == "2.0 True"
    assert train_once(library_copy) == "2.0 False"
    run_python(EDIT, library_copy)
    assert train_once(library_copy) == "11.0 True"


def test_code_that_was_edited_after_its_import_is_not_kept(library_copy):
    assert [train_once(library_copy, before=EDIT), train_once(library_copy)] == [
        "2.0 True",
        "11.0 True",
    ]


def test_it_runs_with_nowhere_to_write(library_copy):
    blocked = library_copy / "mrl/hidden_state/engine/__pycache__"
    blocked.touch()  # a file where a directory is needed stops even an administrator
    assert train_once(library_copy, HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == "2.0 True"


def test_every_learner_gives_the_same_run_with_compiling_switched_off():
    runs = "[train(one, load_maze().task(), 60, tests=0).steps.sum() for one in LEARNERS.values()]"
    code = f"from mrl.hidden_state import *; print({runs})"
    plain = run_python(code, NUMBA_DISABLE_JIT="1", PYTHONWARNINGS="error::RuntimeWarning")
    assert plain == str(eval(runs, {"train": train, "load_maze": load_maze, "LEARNERS": LEARNERS}))
