"""A fresh process on one core, for each measurement."""

import importlib
import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor

import psutil


def run_isolated(module, function, *arguments):
    """Call a function of one of these modules in a new process, on one core."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_run_on_one_core, module, function, arguments).result()


def run_on_each_core(module, function, seeds):
    """Call it for each seed, with a process on each core, as `mrl lander` does."""
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        calls = [pool.submit(_run_on_one_core, module, function, (s,), pin=False) for s in seeds]
        return [call.result() for call in calls]


def _run_on_one_core(module, function, arguments, pin=True):
    os.environ["OMP_NUM_THREADS"] = "1"
    if pin and hasattr(process := psutil.Process(), "cpu_affinity"):  # macOS has none
        process.cpu_affinity(process.cpu_affinity()[:1])
    return getattr(importlib.import_module(f"tests.benchmarks.{module}"), function)(*arguments)
