"""The build of Box2D, with pip replaced by a mock."""

import os
import subprocess
import sys
import sysconfig
from unittest.mock import Mock

import pytest

from mrl import install_box2d as module


@pytest.fixture
def pip(monkeypatch):
    run = Mock(return_value=Mock(returncode=0))
    monkeypatch.setattr(subprocess, "run", run)
    monkeypatch.setattr(module, "find_spec", lambda name: None)
    monkeypatch.setenv("CXX", sys.executable)
    return run


def test_the_build_finds_swig_in_an_environment_that_is_not_activated(pip):
    module.install_box2d()
    tools, build = pip.call_args_list
    assert "swig" in tools.args[0]
    assert build.args[0][-2:] == ["--no-build-isolation", "box2d-py"]
    assert build.kwargs["env"]["PATH"].split(os.pathsep)[0] == sysconfig.get_path("scripts")


def test_a_missing_compiler_is_reported_before_pip_runs(pip, monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler -pthread")
    with pytest.raises(SystemExit, match="apt install g"):
        module.install_box2d()
    assert not pip.called


def test_a_failed_build_is_an_error(pip):
    pip.return_value.returncode = 1
    with pytest.raises(SystemExit, match="pip failed"):
        module.install_box2d()


def test_an_installed_box2d_is_kept(pip, monkeypatch):
    monkeypatch.setattr(module, "find_spec", lambda name: object())
    module.install_box2d()
    assert not pip.called
