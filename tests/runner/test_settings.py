import json
import os
import subprocess
import sys
import threading
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.envs.registration import EnvSpec

from mrl.runner.settings import describe, find_first_change
from tests.runner.toy import Walk, walk

CELL = """
import functools
from dataclasses import dataclass
import numpy as np

def teacher(x, scale):
    return scale * x

class Speaker:
    def __init__(self, volume):
        self.volume, self.rng = volume, np.random.default_rng(3)
        self.words = {"left", "right", "up"}
    def speak(self):
        return self.volume + 100

@dataclass(frozen=True)
class Config:
    teachers: tuple

config = Config((functools.partial(teacher, scale=7), Speaker(11).speak))
"""


def describe_cell(code):
    names = {"__name__": "__main__"}
    exec(code, names)
    return describe(names["config"])


def test_dataclasses_stay_readable():
    assert describe({"a": (Walk(drift=float("inf")),)}) == {
        "a": [{"class": "Walk", "steps": 5, "drift": "inf"}]
    }


def test_functions_partials_paths_and_specs_stay_readable():
    assert describe([walk, partial(walk, "a", seeds=[1]), np.add, Path("maze.txt")]) == [
        "walk",
        {"partial": "walk", "args": ["a"], "seeds": [1]},
        "add",
        "maze.txt",
    ]
    spec = describe(EnvSpec("Mine-v0", lambda: None, max_episode_steps=7))
    assert (spec["id"], spec["entry_point"], spec["max_episode_steps"]) == (
        "Mine-v0",
        "<lambda>",
        7,
    )


def test_what_cannot_be_copied_is_still_described():
    ring = SimpleNamespace(lock=threading.Lock(), file=sys.stderr, env=gym.make("CartPole-v1"))
    ring.next = ring
    assert describe(ring).startswith("SimpleNamespace ")


@pytest.mark.parametrize(
    "old, new, change",
    [
        (Walk(), Walk(steps=6), "steps was 5, not 6"),
        ([Walk()], [Walk(drift=1.0)], "drift was 0.0, not 1.0"),
        ({"a": 1}, {"b": 1}, "settings: a, b"),
        (np.zeros(9), np.arange(9.0), "settings was 'ndarray "),
    ],
)
def test_a_changed_setting_is_named(old, new, change):
    assert find_first_change(describe(old), describe(new), "settings").startswith(change)


def test_a_renamed_class_with_a_new_field_is_left_to_the_rerun():
    assert find_first_change({"class": "Stroll", "steps": 5}, describe(Walk()), "parts") is None


def test_the_same_teacher_is_recognised_in_another_process_and_cell():
    report = "import json, mrl.runner.settings as s; print(json.dumps(s.describe(config)))"
    other = subprocess.check_output(
        [sys.executable, "-c", f"# a comment\n{CELL}\n{report}"],
        env={**os.environ, "PYTHONHASHSEED": "1"},
    )
    assert json.loads(other) == describe_cell(CELL)


def test_a_network_is_known_by_its_weights():
    import torch

    def network(seed):
        torch.manual_seed(seed)
        return torch.nn.Linear(3, 2)

    assert describe(network(0)) == describe(network(0)) != describe(network(1))


def test_only_numbers_are_compared_with_the_settings_of_another_version():
    old = {"class": "Walk", "steps": 5, "drift": {"class": "Drift"}}
    assert find_first_change(old, describe(Walk()), "parts").startswith("drift was")
    assert find_first_change(old, describe(Walk()), "parts", numbers_only=True) is None
    assert find_first_change(old, describe(Walk(6)), "parts", True) == "steps was 5, not 6"
