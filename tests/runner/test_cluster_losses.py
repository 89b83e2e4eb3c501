"""A Dask scheduler or its workers, really killed, on the loopback address."""

import json
import os
import subprocess
import sys

import pytest

from mrl.studies import run
from tests.runner.test_crashes import ROOT, wait_until
from tests.runner.toy import assert_same, make_toy_study

SCRIPT = """
import sys
from mrl.runner import cluster
from mrl.studies import run
from tests.runner.toy import make_toy_study
cluster.WORKER_TIMEOUT = cluster.CONNECT_TIMEOUT = 2
try:
    run(make_toy_study(), scheduler=sys.argv[1], out=sys.argv[2])
except ChildProcessError as error:
    sys.exit(str(error))
"""
LOCAL = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"


@pytest.fixture
def start(log):
    processes = []

    def start(*arguments):
        with open(log / f"stderr-{len(processes)}", "w") as stderr:
            command = [sys.executable, *map(str, arguments)]
            env = {**os.environ, "PYTHONPATH": str(ROOT)}
            processes.append(subprocess.Popen(command, env=env, stderr=stderr))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.wait()


@pytest.mark.parametrize(
    "lost, failure, allowed_failures, cause",
    [
        ("scheduler", "kill", 3, "lost the Dask scheduler"),
        ("scheduler", "terminate", 3, "lost the Dask scheduler"),
        ("worker", "kill", 3, "lost every Dask worker"),
        ("worker", "kill", 0, "Dask workers keep dying"),
    ],
)
def test_a_loss_is_one_line_and_the_work_is_kept(
    tmp_path, log, start, monkeypatch, lost, failure, allowed_failures, cause
):
    monkeypatch.setenv("DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES", str(allowed_failures))
    (log / "hold").touch()
    file = tmp_path / "scheduler.json"
    scheduler = start("-m", "dask", "scheduler", *LOCAL, "--port", 0, "--scheduler-file", file)
    wait_until(lambda: file.exists() and file.read_text().endswith("}"))
    address = json.loads(file.read_text())["address"]
    worker = start("-m", "dask", "worker", address, *LOCAL, "--nthreads", 1, "--no-nanny")
    wait_until(lambda: "Registered to" in (log / "stderr-1").read_text())
    command = start("-c", SCRIPT, address, tmp_path / "out")
    wait_until(lambda: len(list(tmp_path.glob("out/batches/*.npz"))) == 2)

    getattr(scheduler if lost == "scheduler" else worker, failure)()
    assert command.wait(120) == 1
    (line,) = (log / "stderr-2").read_bytes().decode().rstrip().split("\n")
    assert f"{cause} at {address}" in line
    (log / "hold").unlink()
    assert_same(run(make_toy_study(), jobs=1, out=tmp_path / "out"), run(make_toy_study(), jobs=1))
