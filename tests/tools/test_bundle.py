"""What students are handed, from a copy in which an instructor has worked the exercises."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import nbformat
import pytest
from hatchling.builders.wheel import WheelBuilder
from nbformat.v4 import new_code_cell, new_markdown_cell, new_output

from tools import clean
from tools.bundle import write_bundle
from tools.notebooks import execute_notebook, serialize_notebook

CHAPTER = Path("notebooks/02_profit_sharing.ipynb")


def extract_bundle(directory):
    write_bundle(directory / "students.zip")
    shutil.unpack_archive(directory / "students.zip", directory)
    return directory / "mrl"


def make_answered_chapter():
    """The chapter with SECRET wherever an answer might go, and a change to its lesson."""
    notebook = nbformat.read(CHAPTER, 4)
    for cell in notebook.cells[notebook.metadata.exercises.start :]:
        cell.source = cell.source.replace("## Exercises", "## Mine") + "\n# SECRET"
        if cell.cell_type == "code":
            cell.outputs = [new_output("execute_result", {"text/plain": "Correct. SECRET"})]
    notebook.cells.insert(3, new_code_cell("SECRET"))
    notebook.cells.append(new_markdown_cell("SECRET"))
    notebook.cells[0].source += "\n\nRead this by Monday."
    return notebook


def test_the_bundle_has_every_chapter_and_no_solution(tmp_path):
    directory = extract_bundle(tmp_path)
    names = {path.relative_to(directory) for path in directory.rglob("*")}
    assert {*clean.list_notebooks(clean.CHAPTERS), *Path().glob("mrl/results/*.npz")} <= names
    assert [name for name in names if re.search("solutions|tests", str(name))] == []
    readme, makefile = ((directory / name).read_text("utf-8") for name in ("README.md", "Makefile"))
    assert set(re.findall(r"`make (\w+)", readme)) <= set(re.findall(r"(?m)^(\w+):", makefile))
    assert "pytest" not in makefile
    assert all((directory / link).exists() for link in re.findall(r"\]\((.*?)\)", readme))
    text = (directory / CHAPTER).read_text("utf-8")
    assert "../book/notation.md" in text and "solutions/" not in text


def test_saved_answers_stay_out_of_the_bundle(tmp_path, monkeypatch):
    unanswered, answered = (
        clean.record_exercises(nbformat.read(CHAPTER, 4))["cells"],
        make_answered_chapter(),
    )
    monkeypatch.chdir(extract_bundle(tmp_path / "instructor"))
    for path in CHAPTER, CHAPTER.with_stem(f"{CHAPTER.stem}-Copy1"), Path("book/Untitled.ipynb"):
        nbformat.write(answered, path)
    directory = extract_bundle(tmp_path / "student")
    assert [path for path in directory.rglob("*.ipynb") if b"SECRET" in path.read_bytes()] == []
    given = nbformat.read(directory / CHAPTER, 4)
    assert clean.record_exercises(given)["cells"] == unanswered
    assert given.cells[0].source.endswith("Read this by Monday.")


def test_a_solved_chapter_cannot_be_recorded_or_handed_out_without_its_record(tmp_path):
    notebook = make_answered_chapter()
    del notebook.metadata["exercises"]
    nbformat.write(notebook, tmp_path / CHAPTER.name)
    with pytest.raises(SystemExit, match="holds the answer"):
        clean.load_chapter(tmp_path / CHAPTER.name)
    with pytest.raises(ValueError, match="holds the answer"):
        serialize_notebook(notebook, CHAPTER)


def test_the_bundle_installs_and_its_first_chapter_runs(tmp_path):
    """The other packages are this environment's, so that nothing is downloaded."""
    directory, library = extract_bundle(tmp_path), tmp_path / "library"
    (wheel,) = WheelBuilder(str(directory)).build(directory=str(tmp_path), versions=["standard"])
    assert all(name.startswith("mrl") for name in zipfile.ZipFile(wheel).namelist())
    install = ["install", "--no-deps", "--no-index", "--no-compile", "--target", library, wheel]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    notebook = nbformat.read(directory / "notebooks/01_hidden_state.ipynb", 4)
    notebook.cells.append(new_code_cell("import mrl; print(mrl.__file__)"))
    execute_notebook(notebook, PYTHONPATH=str(library))
    assert notebook.cells[-1].outputs[0].text.startswith(f"{library}{os.sep}")
