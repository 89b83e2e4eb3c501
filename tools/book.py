"""Execute the notebooks and build the site, with warnings as errors."""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import nbformat
import yaml
from hatchling.builders.wheel import WheelBuilder
from joblib import cpu_count
from nbformat import NotebookNode

from tools import api, clean, pages
from tools.bundle import write_bundle
from tools.notebooks import execute_notebook, normalize_metadata

MAX_JOBS = 4  # a chapter of Part II takes about 1 GB
DOWNLOADS = """\
| Download | What it is |
|---|---|
| <a href="../downloads/mrl-students.zip">mrl-students.zip</a> | The chapters and the library |
| <a href="../downloads/{wheel}">{wheel}</a> | The library alone |
"""


def execute_all(notebooks: dict[Path, NotebookNode], jobs: int) -> None:
    """Run the notebooks, `jobs` at a time, and report every one that fails."""
    # The first worker starts with paper 1's chapters, so that no other waits while it compiles.
    # The solutions are short and come last, so that the workers finish together.
    compiling, others, failures = deque[Path](), deque[Path](), []
    for path, notebook in notebooks.items():
        is_paper_2 = any("mrl.self_model" in cell.source for cell in notebook.cells)
        (others if is_paper_2 or path.parent != clean.CHAPTERS else compiling).append(path)

    def run_worker(worker: int) -> None:
        while queue := (others or compiling) if worker else (compiling or others):
            path, start = queue.popleft(), time.perf_counter()
            try:
                execute_notebook(notebooks[path], MRL_SITE="1", OMP_NUM_THREADS="1")
                print(f"{path}: {time.perf_counter() - start:.0f} s", flush=True)
            except Exception as error:
                print(f"{path} failed: {error}", file=sys.stderr, flush=True)
                failures.append(str(path))

    with ThreadPoolExecutor(jobs) as pool:
        try:
            list(pool.map(run_worker, range(jobs)))
        finally:
            compiling.clear()  # after Ctrl-C
            others.clear()
    if failures:
        sys.exit(f"These notebooks failed: {', '.join(failures)}")


def stage_sources(
    notebooks: dict[Path, NotebookNode], source: Path, repository: str | None
) -> None:
    """Write all that Sphinx will read to `source`. Its `_extra` joins the site unchanged."""
    shutil.copytree("book", source / "book")
    for page in Path("book").glob("*.md"):
        text = pages.export_films(page.read_text("utf-8"), page, source / "_extra")
        (source / page).write_text(text, "utf-8")
    _fill_placeholder(source / "book/api.md", api.make_page())
    if not any(path.parent.name == "solutions" for path in notebooks):
        (source / "book/solutions.md").unlink(missing_ok=True)
    downloads = source / "_extra/downloads"
    write_bundle(downloads / "mrl-students.zip")
    (wheel,) = WheelBuilder(".").build(directory=str(downloads), versions=["standard"])
    _fill_placeholder(source / "book/setup.md", DOWNLOADS.format(wheel=Path(wheel).name))

    archive = repository and f"{repository}/archive/{os.environ.get('GITHUB_SHA', 'HEAD')}.zip"
    for path, notebook in notebooks.items():
        name = pages.get_download_name(path)
        text = nbformat.writes(pages.make_download(normalize_metadata(notebook), archive))
        (downloads / name).write_text(text, "utf-8")
        # For book/_static/download.js
        (downloads / f"{name}.js").write_text(f"saveNotebook(...{json.dumps([name, text])});")
        pages.add_links(notebook, path, path.parent / "solutions" / path.name in notebooks)
        pages.export_images(notebook, path, source / "_extra")
        (source / path).parent.mkdir(parents=True, exist_ok=True)
        nbformat.write(notebook, source / path)

    toc = yaml.safe_load(Path("book/_toc.yml").read_bytes())
    for part in toc["parts"]:
        part["chapters"] = [entry for entry in part["chapters"] if _is_staged(entry, source)]
    toc["parts"] = [part for part in toc["parts"] if part["chapters"]]
    (source / "_toc.yml").write_text(yaml.safe_dump(toc))

    config = yaml.safe_load(Path("_config.yml").read_bytes())
    config["sphinx"]["local_extensions"] = {"tools.extension": str(Path.cwd())}
    if repository:
        buttons = dict.fromkeys(["use_repository_button", "use_source_button"], True)
        config["sphinx"]["config"]["html_theme_options"] |= {"repository_url": repository} | buttons
    (source / "_config.yml").write_text(yaml.safe_dump(config))


def build_site(
    only: list[Path] | None, no_solutions: bool, repository: str | None, jobs: int
) -> Path:
    """Build afresh, executing all the notebooks or `only` some, and return the front page."""
    if no_solutions:  # the repository has the solutions, so this site does not lead there
        notebooks, output, repository = clean.load_chapters(), Path("dist/student-book"), None
    else:
        paths = [
            *clean.list_notebooks(clean.CHAPTERS),
            *clean.list_notebooks(clean.CHAPTERS / "solutions"),
        ]
        notebooks, output = {path: nbformat.read(path, 4) for path in paths}, Path()
    if unknown := set(only or ()) - notebooks.keys():
        sys.exit(f"This book has no notebook {unknown.pop()}")
    execute_all({path: nb for path, nb in notebooks.items() if only is None or path in only}, jobs)
    shutil.rmtree(output / "_build", ignore_errors=True)
    source = output / "_build/source"
    stage_sources(notebooks, source, repository)
    options = [f"--path-output={output}", "-q", "-W", "-n", "--keep-going"]
    command = [sys.executable, "-c", "from jupyter_book.cli.main import main; main()", "build"]
    if failed := subprocess.call([*command, str(source), *options], stdout=subprocess.DEVNULL):
        sys.exit(failed)
    return (output / "_build/html/index.html").resolve()


def _fill_placeholder(page: Path, text: str) -> None:
    before, after = re.split("<!-- The build puts .* here -->", page.read_text("utf-8"))
    page.write_text(before + text + after, "utf-8")


def _is_staged(entry: dict[str, Any], source: Path) -> bool:
    return any(source.glob(entry.get("glob") or f"{entry['file']}.*"))


def _parse_github_url(address: str) -> str:
    if not (match := re.fullmatch(r"(https://github\.com/[\w.-]+/[\w.-]+?)(\.git)?/?", address)):
        raise argparse.ArgumentTypeError("Colab needs https://github.com/OWNER/NAME")
    return match[1]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--saved-outputs",
        dest="only",
        nargs="*",
        type=Path,
        metavar="EXCEPT",
        help="execute no notebook but these; the others' sliders are still pictures",
    )
    parser.add_argument("--no-solutions", action="store_true", help="the students' site")
    parser.add_argument(
        "--repository", type=_parse_github_url, help="adds source and Colab buttons"
    )
    parser.add_argument("--jobs", type=int, default=min(cpu_count(), MAX_JOBS))
    print(f"Open {build_site(**vars(parser.parse_args()))}")
