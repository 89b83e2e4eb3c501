"""Zip what a student needs. The solutions stay out, and so do the tests, which hold answers."""

import zipfile
from pathlib import Path

from mrl._files import open_atomic
from tools import clean, pages
from tools.notebooks import serialize_notebook

CONTENTS = (
    *("LICENSE", "CITATION.cff", "_config.yml"),
    *("pyproject.toml", "constraints.txt", "environment.yml"),
    *("book/**/*", "mrl/**/*", "tools/**/*"),
)
README = Path("tools/students_readme.md")
MAKEFILE_END_MARKER = "# The students' Makefile ends here."


def write_bundle(target: Path) -> None:
    """Write the archive, from the clean chapters. `make lab` and `make book` work in it."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with (
        open_atomic(target) as file,
        zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive,
    ):
        archive.write(README, "mrl/README.md")
        makefile = Path("Makefile").read_text("utf-8").partition(MAKEFILE_END_MARKER)[0]
        archive.writestr("mrl/Makefile", makefile)
        for path, notebook in clean.load_chapters().items():
            pages.add_links(notebook, path, solutions=False)
            archive.writestr(f"mrl/{path.as_posix()}", serialize_notebook(notebook, path))
        for path in sorted(path for pattern in CONTENTS for path in Path().glob(pattern)):
            is_generated = any(part.startswith((".", "__pycache__")) for part in path.parts)
            is_private = path.stem == "solutions" or path.suffix == ".ipynb"
            if path.is_file() and not is_generated and not is_private:
                archive.write(path, "mrl" / path)


if __name__ == "__main__":
    target = Path("dist/mrl-students.zip")
    write_bundle(target)
    print("Left out: cells that you added, and all that you typed from `## Exercises` on.")
    print(f"Wrote {target.resolve()}")
