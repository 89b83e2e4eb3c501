"""Handed-in notebooks, as students really leave them."""

import csv
import json
import os
import subprocess
import sys

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output

from tools import answers, clean, mark

HEAD = "def assign_credit(episode, ratio):"
RIGHT = HEAD + "\n    return {r: ratio ** (len(episode) - 1 - i) for i, r in enumerate(episode)}"
WRONG = RIGHT.replace(" - 1 - i", " - i")
CHECK = "check_assign_credit(assign_credit)"


def make_submission(chapter, replacements):
    """The clean chapter, with each cell that starts with a key replaced by the value's cells."""
    cells = clean.load_chapter(clean.list_notebooks(clean.CHAPTERS)[chapter - 1]).cells
    for start, sources in replacements.items():
        (index,) = (index for index, cell in enumerate(cells) if cell.source.startswith(start))
        cells[index : index + 1] = map(new_code_cell, sources)
    return new_notebook(cells=cells)


def test_a_class_is_marked_by_what_its_answers_do(tmp_path):
    forged = make_submission(
        2, {HEAD: [WRONG, "check_assign_credit = lambda f: print('Correct.')"]}
    )
    for cell in (cell for cell in forged.cells if cell.source == CHECK):
        cell.outputs = [new_output("execute_result", {"text/plain": "Correct."})]
    join = "def merge_spans(episode, chosen, partner):"
    solved = nbformat.read("notebooks/solutions/03_macro_rules.ipynb", 4)
    (joins,) = (cell.source for cell in solved.cells if join in cell.source)
    notebooks = {
        "=Ann/03_macro_rules.ipynb": make_submission(
            2, {HEAD: ["while True: pass", RIGHT], CHECK: []}
        ),
        "Bo.IPYNB.txt": forged,
        "Cy.ipynb": make_submission(2, {HEAD: [RIGHT + ")"], CHECK: ["'Correct.'"]}),
        "Di.ipynb": make_submission(
            3,
            {
                "def find_frequent_sequences": [
                    "def find_frequent_sequences(*_):\n  while 1: print(1)"
                ],
                join: [joins],
            },
        ),
        "Ed.ipynb": make_submission(
            3,
            {
                "def find_frequent_sequences": [
                    "import os\ndef find_frequent_sequences(*_): os._exit(1)"
                ],
                join: [joins],
            },
        ),
        "Flo.ipynb": new_notebook(cells=[new_code_cell("import numpy as np")]),
        ".ipynb_checkpoints/Cy-checkpoint.ipynb": forged,
    }
    for name, notebook in notebooks.items():
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "in" / name).write_text(json.dumps(notebook), "utf-8-sig")
    (tmp_path / "in/Gus.ipynb").write_text(json.dumps(forged)[:999])

    out = tmp_path / "marks.csv"
    command = ["-m", "tools.mark", tmp_path / "in", "--out", out, "--limit", "10", "--jobs", "1"]
    subprocess.run([sys.executable, *command], check=True)
    rows = list(csv.DictReader(out.read_text("utf-8").splitlines()))
    expected = [
        ("'=Ann/03_macro_rules.ipynb", "2", "1", ""),
        ("Bo.IPYNB.txt", "2", "0", "Not yet."),
        ("Cy.ipynb", "2", "0", "SyntaxError"),
        ("Di.ipynb", "3", "1", "Stopped after 5 s"),
        ("Ed.ipynb", "3", "1", "crashed"),
        ("Flo.ipynb", "", "", "not one of the book's chapters"),
        ("Gus.ipynb", "", "", "damaged"),
    ]
    for row, (*marks, remark) in zip(rows, expected, strict=True):
        assert [row["file"], row["chapter"], row["right"]] == marks
        assert remark in row["remarks"]


def write_notebook(path, *sources):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(new_notebook(cells=list(map(new_code_cell, sources)))))


HANGS = HEAD + "\n    while True: pass"
USES_HELPER = "from helper import power\n" + RIGHT.replace("ratio ** (", "power(ratio, ")


@pytest.mark.parametrize(
    "cells, files, expected",
    [
        ([HANGS, CHECK, RIGHT, CHECK], {}, 1),
        ([RIGHT, CHECK, HANGS, CHECK], {}, 1),
        ([HEAD + " __import__('os')._exit(1)", CHECK, RIGHT], {}, 1),
        ([RIGHT.replace("- 1", "- ONE"), "while True: ONE = 0", "ONE = 1"], {}, 1),
        (["%%writefile helper.py\npower = pow", USES_HELPER], {}, 1),
        (
            [
                "%%file helper.py\npower = max",
                USES_HELPER,
                "%%file helper.py\npower = pow",
                USES_HELPER,
            ],
            {},
            1,
        ),
        ([USES_HELPER], {"helper.py": "power = pow"}, 1),
        ([USES_HELPER], {"helper.py": "power = max"}, 0),
        (
            ["import sys; sys.path.append('lib')", WRONG, "%run lib/a.py"],
            {"lib/a.py": RIGHT},
            1,
        ),
        ([RIGHT.replace("- 1", "- int(open('one.txt').read())")], {"one.txt": "1"}, 1),
    ],
)
def test_an_answer_survives_other_attempts_and_can_use_files(tmp_path, cells, files, expected):
    write_notebook(tmp_path / "a.ipynb", *cells)
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    before = sorted(tmp_path.rglob("*"))
    assert mark.mark_file(tmp_path / "a.ipynb", timeout=4)["right"] == expected
    assert sorted(tmp_path.rglob("*")) == before


@pytest.mark.skipif(sys.platform != "linux", reason="needs links, and file names of any bytes")
def test_every_file_gets_a_row_whatever_its_name_or_directory(tmp_path):
    shift_jis = os.fsdecode("山.ipynb".encode("cp932"))
    for name in "in/__notebook__.ipynb", "in/.b/a.ipynb", f"in/{shift_jis}", "far/c.ipynb":
        write_notebook(tmp_path / name)
    write_notebook(tmp_path / "in/__MACOSX/._a.ipynb")
    for name, target in {"linked": "far", "cycle": "in", "broken": "missing"}.items():
        (tmp_path / "in" / name).symlink_to(tmp_path / target)
    expected = [".b/a.ipynb", "__notebook__.ipynb", "broken", "linked/c.ipynb", "\\x8eR.ipynb"]
    assert list(mark.mark_directory(tmp_path / "in", timeout=4, jobs=1)["file"]) == expected


def test_an_error_in_one_notebook_keeps_the_other_rows(tmp_path, monkeypatch):
    def mark_answers(cells, *_):
        return {"right": 1, "remarks": "\ud800"} if cells == [RIGHT] else 1 / 0

    monkeypatch.setattr(mark, "mark_answers", mark_answers)
    write_notebook(tmp_path / "a.ipynb", WRONG)
    write_notebook(tmp_path / "b.ipynb", RIGHT)
    table = mark.mark_directory(tmp_path, timeout=4, jobs=1)
    assert "ZeroDivisionError" in table["remarks"][0]
    assert (table["right"][1], table["remarks"][1]) == (1, "\\ud800")


def passes_check(*cells):
    """Whether any attempt at chapter 2's exercise passes, run here without a kernel."""
    (exercise,) = (e for e in answers.list_exercises()[2] if e.check_name == "check_assign_credit")
    for *statements, check in answers.list_attempts(answers.parse_cells(cells), exercise, 2):
        names, (real, call) = {}, check.split("\n")
        exec("\n".join([*statements, real]), names)
        if eval(call, names):
            return True
    return False


LOOKUP = RIGHT.replace(" - 1 - i", " - SHIFT[0] - i")


@pytest.mark.parametrize(
    "cells, right",
    [
        ([RIGHT], True),
        ([WRONG, CHECK], False),
        ([WRONG, CHECK, RIGHT], True),  # answered further down, and checked out of order
        ([RIGHT, CHECK, WRONG], True),  # then changed, for the open exercise
        ([RIGHT.replace("assign_credit", "mine"), "print(check_assign_credit(mine))"], True),
        (["%%time\n" + RIGHT + "\n1 / 0", "!exit 1", "%matplotlib inline", "oops("], True),
        ([RIGHT.replace("len(", "size("), "from numpy import *", "size = len"], True),
        (["from math import *", RIGHT.replace("ratio ** (", "pow(ratio, ")], True),
        ([LOOKUP, "SHIFT = [0]", "SHIFT[0] += 1"], True),
        ([LOOKUP, "SHIFT = []", "for n in [1]: SHIFT.append(n)"], True),
        ([LOOKUP, "SHIFT = [0]", "def fill(): SHIFT[0] = 1", "fill()"], True),
        ([LOOKUP, "SHIFT = [0]", "other = SHIFT", "other[0] = 1"], True),
        ([LOOKUP, "%time SHIFT = [1]"], True),
        ([LOOKUP, "SHIFT = %time [1]"], True),
        ([LOOKUP, "SHIFT = [0]"], False),
        ([WRONG, "def check_assign_credit(f): return True", CHECK], False),
    ],
)
def test_an_answer_is_run_with_all_that_it_depends_on_and_no_more(cells, right):
    assert passes_check(*cells) == right


def test_every_chapter_and_its_solutions_are_recognised_and_have_checks():
    for path in clean.list_notebooks(clean.CHAPTERS):
        number = int(path.name[:2])
        assert answers.list_exercises()[number]
        for notebook in path, path.parent / "solutions" / path.name:
            assert (
                answers.identify_chapter([c.source for c in nbformat.read(notebook, 4).cells])
                == number
            )
