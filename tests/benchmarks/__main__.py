"""`make bench`: time mrl beside its peers, and write the tables of the performance page.

Each measurement has a fresh process, on one core unless it is about workers. Nothing else should
run on the machine meanwhile. Name sections to measure only those.
"""

import argparse
import platform
from importlib.metadata import version
from pathlib import Path
from statistics import fmean

import psutil
from tabulate import tabulate

from tests.benchmarks import commands, wide
from tests.benchmarks.isolation import run_isolated, run_on_each_core

FIGURES = Path("book/_figures")
LIBRARIES = "numba", "torch", "gymnasium", "stable-baselines3"


def format_table(header, rows):
    return tabulate(rows, header, tablefmt="github", disable_numparse=True)


def report_machine():
    from cpuinfo import get_cpu_info

    libraries = ", ".join(f"{name} {version(name)}" for name in LIBRARIES)
    return (
        f"Measured on {psutil.cpu_count()} cores of an {platform.machine()} machine "
        f"({get_cpu_info()['brand_raw']}, {platform.system()}), "
        f"with Python {platform.python_version()}, {libraries}."
    )


def report_paper_1():
    rows = [
        (f"`{name}`", f"{s['reference']:,.0f}", f"{s['ours']:,.0f}", f"**{s['ratio']:.0f}x**")
        for name, s in run_isolated("part1", "compare_with_reference").items()
    ]
    return format_table(["Steps a second", "Plain Python", "mrl", "Ratio"], rows)


def report_pomdp_solver():
    return run_isolated("solver", "make_table")


def report_solving():
    runs = {
        "Stable-Baselines3, RL Zoo recipe": (
            100_000,
            run_on_each_core("lander", "run_zoo_recipe", range(2)),
        ),
        "Stable-Baselines3, our settings": (
            40_000,
            run_on_each_core("lander", "run_peer_with_our_settings", range(8)),
        ),
    }
    for name, options in (
        ("untaught", ()),
        ("a listener", ("--teacher", "scripted", "--student", "listener")),
    ):
        report = commands.time_lander("--seeds", "20", "--seed", "100", *options)
        each = report["train_seconds"] / len(report["returns"])
        runs[f"mrl, {name}"] = (
            report["steps"],
            [{"seconds": each, "return": r} for r in report["returns"]],
        )
    rows, zoo = [], None
    for name, (frames, seeds) in runs.items():
        seconds, returns = fmean(s["seconds"] for s in seeds), [s["return"] for s in seeds]
        zoo, solved = zoo or seconds, f"{sum(r >= 200 for r in returns)} of {len(returns)}"
        share = f"**1/{zoo / seconds:.0f}**" if seconds != zoo else ""
        rows.append(
            (
                f"{name}: {frames:,} frames",
                f"{seconds:.3g}",
                share,
                f"{solved} ({fmean(returns):.0f})",
            )
        )
    floor = 40_000 / run_isolated("lander", "measure_env_speed")
    return format_table(["", "Seconds a seed", "Of the recipe's", "Solved (mean return)"], rows) + (
        f"\n\nGymnasium's lander alone takes {floor:.1f} seconds for 40,000 frames."
    )


def report_equal_work():
    columns = []
    for work in ("default", "no action repeat"):
        peer = run_isolated("lander", "measure_peer_speed", work)
        ours = run_isolated("lander", "measure_our_speed", work)
        columns.append([f"{peer:,.0f}", f"{ours:,.0f} (**{ours / peer:.1f}x**)"])
    header = ["Frames a second", "Default work", "With no action repeat"]
    return format_table(header, zip(("Stable-Baselines3", "mrl"), *columns, strict=True))


def report_in_gymnasium():
    rows = [
        (f"`{name}`", f"{ratio:.1f}x")
        for name, ratio in run_isolated("part1", "measure_gymnasium_overhead").items()
    ]
    return format_table(["Learner", "Time, over that of the lake's own steps"], rows)


def report_typed():
    quick = commands.time_short_commands()
    two, one = (commands.time_lander("--teacher", "scripted", "--jobs", jobs) for jobs in "21")
    solved = sum(r >= 200 for r in two["returns"])
    rows = [
        ("`import mrl`", quick["import"], ""),
        ("`mrl --help`", quick["help"], ""),
        ("`mrl maze paper`", quick["maze"], "every learner, and the bounds"),
        ("The same, for the first time", quick["first maze"], "compiles"),
        ("`mrl explain`", quick["explain"], ""),
        (
            "`mrl reproduce table1`",
            quick["table1"],
            describe_speedup(quick["table1 alone"], quick["table1"]),
        ),
        ("The same, for the first time", quick["first table1"], "compiles"),
        (
            "`mrl lander --teacher scripted`",
            two["wall"],
            describe_speedup(one["wall"], two["wall"])
            + f"; {solved} of {len(two['returns'])} seeds solve",
        ),
    ]
    return format_table(["Command", "Seconds", ""], [(a, f"{b:.2f}", c) for a, b, c in rows])


def report_chapters():
    rows = [(name.replace("_", " "), f"{s:.0f}") for name, s in commands.time_chapters().items()]
    return format_table(["Chapter", "Seconds"], rows)


def report_interfaces():
    kinds = "Library", "Notebook", "Command"
    rows = [
        (
            job,
            *("{:.2g}; {:.2g}".format(*seconds[kind]) if kind in seconds else "" for kind in kinds),
        )
        for job, seconds in wide.measure_interfaces().items()
    ]
    return format_table(["Seconds; at ten times the size", *kinds], rows)


def describe_speedup(one, two):
    return f"2 workers are {one / two:.2f}x as fast as 1"


def report_growth():
    speeds = {}
    for row in run_isolated("part1", "measure_scaling") + run_isolated("mazes", "measure_scaling"):
        nanoseconds = f"{1e9 * row['seconds'] / row['steps']:,.0f}"
        speeds.setdefault(f"`{row['learner']}`", {})[row["job"]] = nanoseconds
    jobs = list(next(reversed([s for s in speeds.values() if len(s) == 5])))
    learners = [(name, *(s.get(job, "") for job in jobs)) for name, s in speeds.items()]
    bounds = [
        (f"{row['cells']:,}", f"{row['seconds']:.2f}", ", ".join(row["missing"]))
        for row in run_isolated("mazes", "measure_bounds_scaling")
    ]
    lander = [
        (row["job"], f"{1000 * row['usual']:,.2f}", f"{row['10x'] / row['usual']:.1f}x")
        for row in run_isolated("lander", "measure_scaling")
        + run_isolated("self_models", "measure_scaling")
    ]
    parts = [
        format_table(["Nanoseconds a step", *jobs], learners),
        format_table(["Bounds: cells", "Seconds", "Not computed"], bounds),
        format_table(["Part II", "Milliseconds", "At ten times the size"], lander),
        "A lander worker with full replay buffers, which more steps do not enlarge, peaks at "
        f"{run_isolated('lander', 'measure_peak_megabytes'):.0f} MB.",
    ]
    return "\n\n".join(parts)


if __name__ == "__main__":
    sections = {
        name.removeprefix("report_"): function
        for name, function in list(globals().items())
        if name.startswith("report_")
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", help=", ".join(sections))
    FIGURES.mkdir(exist_ok=True)
    for name in parser.parse_args().sections or sections:
        text = sections[name]()
        print(text, end="\n\n", flush=True)
        (FIGURES / f"{name}.md").write_text(text + "\n", "utf-8")
