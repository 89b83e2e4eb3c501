"""Each check rejects its starter and accepts its solution.

These tests read the saved verdicts; nbval runs the notebooks and requires the same verdicts.
"""

import importlib
import re
from pathlib import Path

import nbformat
import pytest

from mrl.exercises import Hint, exercise

CHAPTERS = sorted((Path(__file__).parents[2] / "notebooks").glob("*.ipynb"))


def read_verdicts(path, checks):
    """For each check that a notebook's `check` cells call, the verdicts that they show."""
    found = {}
    for cell in nbformat.read(path, 4).cells:
        if "check" in cell.metadata.get("tags", ()):
            assert "nbval-check-output" in cell.metadata.tags, f"run `make notebooks NB={path}`"
            verdict = cell.outputs[-1].data["text/plain"].partition(".")[0]
            for name in checks.intersection(re.findall(r"(\w+)\(", cell.source)):
                found.setdefault(name, set()).add(verdict)
    return found


@pytest.mark.parametrize("chapter", CHAPTERS, ids=lambda path: path.stem)
def test_each_check_rejects_the_starter_and_accepts_the_solution(chapter):
    module = importlib.import_module(f"mrl.exercises.chapter{chapter.name[:2]}")
    wrapper_code = exercise(print).__code__
    checks = {
        name for name, f in vars(module).items() if getattr(f, "__code__", None) is wrapper_code
    }
    assert checks
    assert read_verdicts(chapter, checks) == dict.fromkeys(checks, {"Not yet"})
    solution = chapter.parent / "solutions" / chapter.name
    assert read_verdicts(solution, checks) == dict.fromkeys(checks, {"Correct"})


@pytest.mark.parametrize(
    "error, remark",
    [
        (NotImplementedError(), "Fill in"),
        (KeyError(3), "KeyError: 3"),
        (Hint("`<b>`"), "<code>&lt;b&gt;</code>"),
    ],
)
def test_an_answer_that_raises_gets_a_verdict(error, remark):
    @exercise
    def check():
        raise error

    assert not check()
    assert remark in check()._repr_html_()
