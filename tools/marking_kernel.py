"""Run a student's attempts in a Jupyter kernel, which is replaced if one hangs or crashes."""

import os
import shutil
import subprocess
import tempfile
import time
from collections import deque
from collections.abc import Collection
from contextlib import ExitStack, suppress
from pathlib import Path

from nbclient import NotebookClient
from nbclient.exceptions import CellTimeoutError, DeadKernelError
from nbformat.v4 import new_code_cell, new_notebook

from tools.answers import Attempt

MAX_RESTARTS = 3  # for one exercise
# Output is discarded and memory is limited, so that an endless loop costs only its own time.
# A module that the notebook writes is imported afresh, since the notebook may have rewritten it.
SETUP_CODE = """
import contextlib, os, sys
import mrl.exercises.chapter{chapter:02}
sys.path.append({directory!a})
sys.dont_write_bytecode = True
sys.stdout = sys.stderr = open(os.devnull, "w", encoding="utf-8")
get_ipython().display_pub.publish = lambda *args, **options: None
with contextlib.suppress(ImportError, ValueError):
    import resource
    resource.setrlimit(resource.RLIMIT_DATA, (4 << 30, 4 << 30))

def unload_local_modules(info):
    import importlib, pathlib, sys
    importlib.invalidate_caches()
    for path in pathlib.Path().glob("*.py"):
        sys.modules.pop(path.stem, None)

get_ipython().events.register("pre_run_cell", unload_local_modules)
"""


class SetupError(Exception):
    """The chapter's checks do not run on this machine, so no notebook can be marked."""


class MarkingKernel(ExitStack):
    """A kernel that starts when it is needed, in a temporary directory.

    It can import the modules in `directory`, where the notebook was handed in, and it has copies
    of the files there that `file_names` lists.
    """

    def __init__(self, chapter: int, directory: Path, file_names: Collection[str]) -> None:
        super().__init__()
        self.chapter, self.directory, self.file_names = chapter, directory.resolve(), file_names
        self.is_running = False

    def judge_attempts(self, attempts: list[Attempt], timeout: float) -> str:
        """Return a passing verdict if any attempt gets one, or else the first attempt's verdict.

        The attempts share `timeout` seconds, which start again after a hang or a crash.
        """
        queue, verdicts, restarts = deque(attempts), [], 0
        deadline = None
        while queue and restarts < MAX_RESTARTS:
            *statements, check = queue.popleft()
            if not self.is_running:
                self.start()
            deadline = deadline or time.monotonic() + timeout
            errors = []
            try:
                self.execute("%reset -f", deadline)
                for statement in statements:
                    errors.append(self.execute(statement, deadline)[1])
                verdict, error = self.execute(check, deadline)
            except (CellTimeoutError, DeadKernelError) as failure:
                crashed = isinstance(failure, DeadKernelError)
                verdicts.append(
                    "It crashed Python." if crashed else f"Stopped after {timeout:.0f} s."
                )
                self.close()
                self.is_running, deadline, restarts = False, None, restarts + 1
                if len(errors) < len(statements):  # a later statement may replace this one
                    del statements[len(errors)]
                    queue.appendleft((*statements, check))
                continue
            if verdict.startswith("Correct."):
                return verdict
            verdicts.append(" ".join(filter(None, [*errors, verdict or error])) or "No verdict.")
        return verdicts[0]

    def start(self) -> None:
        """Start a kernel, and import the chapter's checks."""
        cwd = self.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        for name in self.file_names:
            with suppress(OSError):  # the notebook may write this file itself
                Path(cwd, name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(self.directory / name, Path(cwd, name))
        notebook = new_notebook(cells=[new_code_cell()])
        self.client = NotebookClient(notebook, allow_errors=True, shutdown_kernel="immediate")
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        environment = os.environ | {"OMP_NUM_THREADS": "1"}
        self.enter_context(self.client.setup_kernel(cwd=cwd, env=environment, **quiet))
        self.is_running = True
        code = SETUP_CODE.format(chapter=self.chapter, directory=str(self.directory))
        if error := self.execute(code, deadline=None)[1]:
            raise SetupError(f"chapter {self.chapter}'s checks do not run on this machine. {error}")

    def execute(self, code: str, deadline: float | None) -> tuple[str, str]:
        """Return the value of the last expression in `code`, and its error, both as text."""
        self.client.timeout = deadline and max(1, round(deadline - time.monotonic()))  # type: ignore[assignment]
        cell = self.client.execute_cell(new_code_cell(code), 0)
        outputs = {output.output_type: output for output in cell.outputs}
        value, error = outputs.get("execute_result"), outputs.get("error")
        return (
            value.data.get("text/plain", "") if value else "",
            f"{error.ename}: {error.evalue}." if error else "",
        )
