"""Build Box2D, the lander's physics engine, where it has no wheel: `python -m mrl.install_box2d`.

`pip install box2d-py` fails, because an isolated build cannot run a SWIG that pip has installed.
"""

import os
import shutil
import subprocess
import sys
import sysconfig
from importlib.util import find_spec

COMPILER_ADVICE = """\
Box2D has no wheel for this Python, and building it needs a C++ compiler. Install one:
  Debian, Ubuntu   sudo apt install g++ python3-dev
  Fedora           sudo dnf install gcc-c++ python3-devel
  macOS            xcode-select --install
  Windows          Microsoft's Build Tools for Visual Studio, with the C++ workload
Or use Python 3.13, which needs no compiler (with make: delete .venv, and add PYTHON=python3.13)."""


def install_box2d() -> None:
    """Build and install `box2d-py` in this Python's environment, unless Box2D is installed."""
    if find_spec("Box2D"):
        return
    compiler = os.environ.get("CXX") or sysconfig.get_config_var("CXX")  # None on Windows
    if compiler and not shutil.which(compiler.split()[0]):
        sys.exit(COMPILER_ADVICE)
    environment = os.environ | {
        "PATH": os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    }
    for arguments in ["swig", "setuptools", "wheel"], ["--no-build-isolation", "box2d-py"]:
        command = [sys.executable, "-m", "pip", "install", *arguments]
        if subprocess.run(command, env=environment).returncode:
            sys.exit(f"pip failed, for the reason above.\n{COMPILER_ADVICE}")


if __name__ == "__main__":
    install_box2d()
