"""Execute notebooks in place, each from an empty directory, and keep only what a reader needs."""

import argparse
import os
import re
import sys
import tempfile
import time
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from nbformat import NotebookNode
from traitlets.config import Config

from mrl.plots.claims import STRICT_VARIABLE
from tools import clean

METADATA = {
    "kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "file_extension": ".py", "pygments_lexer": "ipython3"},
}
ENCRYPTION = Config({"KernelManager": {"transport_encryption": "auto"}})  # or each kernel warns
# It heads the imports, where a reader who has only the notebook's file meets the missing library.
LIBRARY_NOTE = """\
# mrl is this book's own library. Its page "Setting up" (book/setup.md) has the files to install.
# Do not run `pip install mrl`: the package of that name on PyPI is somebody else's.
"""


def execute_notebook(notebook: NotebookNode, **environment: str) -> None:
    """Run every cell, hidden ones too. A false claim, a warning or a stray file is a failure."""
    with tempfile.TemporaryDirectory() as directory:
        client = NotebookClient(
            notebook, kernel_name="python3", timeout=600, coalesce_streams=True, config=ENCRYPTION
        )
        client.execute(cwd=directory, env=os.environ | {STRICT_VARIABLE: "1"} | environment)
        if left := [file.name for file in Path(directory).iterdir()]:
            raise RuntimeError(f"it left files behind: {', '.join(left)}")
    for output in (output for cell in notebook.cells for output in cell.get("outputs", ())):
        if output.get("name") == "stderr":
            raise RuntimeError(f"it wrote to standard error:\n{output.text}")


def normalize_metadata(notebook: NotebookNode) -> NotebookNode:
    """Drop the metadata of one run on one machine, and make JupyterLab heed the site's tags."""
    notebook.metadata, notebook.nbformat_minor = nbformat.from_dict(METADATA), 5
    for number, cell in enumerate(notebook.cells):
        cell.id = f"cell-{number}"
        tags = set(cell.metadata.get("tags", ()))
        if "check" in tags:
            tags.add("nbval-check-output")  # the tests then compare the verdict with the saved one
        cell.metadata = nbformat.from_dict({"tags": sorted(tags)} if tags else {})
        if tags & {"hide-input", "remove-cell"}:
            cell.metadata["jupyter"] = {"source_hidden": True}
    return notebook


def add_library_note(notebook: NotebookNode) -> None:
    """Put `LIBRARY_NOTE` at the top of the first cell that imports mrl, unless it is there."""
    for cell in notebook.cells:
        if cell.cell_type == "code" and re.search(r"(?m)^(from|import) mrl\b", cell.source):
            cell.source = LIBRARY_NOTE + cell.source.removeprefix(LIBRARY_NOTE)
            return


def serialize_notebook(notebook: NotebookNode, path: Path) -> str:
    """A notebook's file. A chapter's exercises, as they stand, become those that students get."""
    add_library_note(normalize_metadata(notebook))
    if path.resolve().parent.name != "solutions":
        notebook.metadata.exercises = clean.record_exercises(notebook)
    return nbformat.writes(notebook) + "\n"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("notebooks", nargs="+", type=Path)
    parser.add_argument("--no-run", action="store_true", help="keep the outputs: only text changed")
    args = parser.parse_args()
    for path in args.notebooks:
        start = time.perf_counter()
        try:
            notebook = nbformat.read(path, as_version=4)
            if not args.no_run:
                execute_notebook(notebook)
            path.write_bytes(serialize_notebook(notebook, path).encode())
        except (OSError, RuntimeError, ValueError) as error:
            sys.exit(f"{path} was not saved: {error}")
        print(f"{path}: {time.perf_counter() - start:.0f} s, {path.stat().st_size >> 10} KB")
