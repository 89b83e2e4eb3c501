"""Processor time of the self-models' work, at the usual size and at ten times it."""

import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

from mrl.plots import narrate
from mrl.self_model import (
    detect_actuator_fault,
    experience,
    fit_self_model,
    fly,
    informativeness,
    load,
    read_messages,
    record,
    scripted,
)
from mrl.self_model.fitting import FIT_FUNCTIONS
from mrl.studies.part2.word_meanings import choose_lander_action

EPISODES, WINDOWS, CALLS = 40, 8, 2000


def time_call(work):
    """What `work()` returns, and the seconds that it takes."""
    start = time.process_time()
    return work(), time.process_time() - start


def query_repeatedly(model, windows):
    rng = np.random.default_rng(0)
    for _ in range(CALLS):
        model(windows, rng)


def film_episodes(saved, episodes):
    for episode in episodes:
        narrate(saved.env, episode, saved.self_model()).gif()


def measure_jobs(saved, times):
    """The seconds of each job, with the number of episodes, windows or landings multiplied."""
    episodes, flying = time_call(partial(fly, saved.agent, times * EPISODES))
    seconds = {f"collect {EPISODES} episodes": flying}
    windows = experience.windows(episodes)[: times * WINDOWS]
    for name, fit in FIT_FUNCTIONS.items():
        model, seconds[f"fit {name} to them"] = time_call(partial(fit, episodes, scripted))
        _, speaking = time_call(partial(query_repeatedly, model, windows))
        seconds[f"{name} speaks once, on {WINDOWS} windows"] = speaking / CALLS
    half, pilot = (
        len(episodes) // 2,
        partial(record, choose_lander_action, saved.env, times * EPISODES),
    )
    _, seconds[f"record {EPISODES} episodes of another's policy"] = time_call(pilot)
    _, seconds["informativeness"] = time_call(
        partial(informativeness, model, episodes[:half], episodes[half:])
    )
    _, seconds["look for a failure in each episode"] = time_call(
        lambda: [detect_actuator_fault(model, f) for f in episodes]
    )
    rows = [
        f"{index},{frame},go left"
        for index, f in enumerate(episodes)
        for frame in range(len(f.actions))
    ]
    with tempfile.TemporaryDirectory() as directory:
        Path(directory, "notes").write_text("\n".join(["episode,frame,message", *rows]))
        reading = partial(read_messages, f"{directory}/notes", episodes)
        _, seconds["read a message for each frame"] = time_call(reading)
    _, seconds["film a landing"] = time_call(partial(film_episodes, saved, episodes[:times]))
    return seconds


def measure_scaling():
    """A row for each job: its seconds at the usual size, and at ten times it."""
    saved = load()
    fit_self_model("paper", saved.agent, scripted)  # imports and first calls are not the work
    usual, large = measure_jobs(saved, 1), measure_jobs(saved, 10)
    return [{"job": job, "usual": usual[job], "10x": large[job]} for job in usual]
