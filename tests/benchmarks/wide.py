"""The features of Part III and the teaching tools, at two sizes, by the clock."""

import sys
import tempfile
from pathlib import Path

import nbformat
import numpy as np
from nbclient import NotebookClient

from tests.benchmarks.commands import MRL, time_command
from tools.notebooks import ENCRYPTION

HEAD = """
import numpy as np
import gymnasium as gym
from mrl import hidden_state as hs, plots, self_model as sm
from mrl.hidden_state import load_pomdp, yardsticks
from mrl.plots import display
from mrl.studies.part1 import compare

def wave(phase=0):
    fig, ax = plots.make_figure("")
    ax.plot(np.sin(np.arange(100) / 10 + phase))
    return fig

compare("tiger", steps=100, jobs=1), compare("CliffWalking-v1", steps=100, seeds=1, jobs=1)
lander = sm.load()
model, episodes = lander.self_model("forecast"), sm.fly(lander.agent, 20, epsilon=0.15)
intent, transition_model = lander.self_model("intent"), sm.fit_transition_model(episodes)
sm.train([0], None, sm.ControlSettings(steps=400))  # PyTorch imports more at its first update
rewired = sm.ActionFault(gym.make(lander.env), (2, 3, 1, 0).__getitem__, fault_frame=40)
maze_agent = hs.train(hs.TDMacroRules(), hs.make_t_maze(5), episodes=500).agent
hs.explain_action(maze_agent, [0])
"""
LISTENER = "sm.ControlSettings(steps={n} * 4000, listener=sm.ListenerSettings())"
# Each job's code, and its command if it has one. `n` is 1, and then 10.
JOBS = {
    "Read a POMDP of 100 states; 10x states": ("load_pomdp('{directory}/{n}.POMDP')", None),
    "Its yardsticks": (
        "yardsticks(load_pomdp('{directory}/{n}.POMDP'))",
        None,
    ),
    "Three learners and five seeds on it": (
        "compare('{directory}/{n}.POMDP', steps=100_000)",
        "train {directory}/{n}.POMDP --steps 100000",
    ),
    "Ours on CliffWalking, 10,000 steps; 10x steps": (
        "compare('CliffWalking-v1', ['td-macro-rules'], {n}0_000)",
        "train CliffWalking-v1 --agent td-macro-rules --steps {n}0000",
    ),
    "A listener for 4,000 frames; 10x frames": (
        f"sm.train([0], sm.scripted, {LISTENER})",
        "lander --teacher scripted --student listener --seeds 1 --steps {frames}",
    ),
    "Record 10 episodes and fit `intent`; 10x episodes": (
        "sm.fit_intent(sm.record(lander.agent, lander.env, {n}0, epsilon=0.15), sm.scripted)",
        None,
    ),
    "Explain a decision after 100 steps; 10x steps": (
        "hs.explain_action(maze_agent, [0] + [2, 2] * {n}00)",
        None,
    ),
    "Caption 20 episodes; 10x episodes": (
        "[sm.make_captions(model, episode) for episode in episodes * {n}]",
        None,
    ),
    "Calibrate the detectors on them; 10x episodes": (
        "sm.calibrate_detectors(intent, episodes * {n})",
        None,
    ),
    "Fit a transition model to them; 10x episodes": (
        "sm.fit_transition_model(episodes * {n})",
        None,
    ),
    "Recover from rewiring in 2 episodes; 10x episodes": (
        "sm.record(lander.agent, sm.RecoveryWrapper(rewired, transition_model), 2 * {n})",
        None,
    ),
    **{
        f"Film a landing as {name}; 10x landings": (
            f"for i in range({{n}}): plots.film_agent(None, '{{directory}}/a.{suffix}', seed=i)",
            None,
        )
        for name, suffix in (("GIF", "gif"), ("MP4", "mp4"))
    },
    "Draw a player's 12 pictures; 10x pictures": (
        "display.render_player(wave, dict(phase=(0, 12 * {n} - 1, 1)), False)",
        None,
    ),
}


def write_pomdp(path, states):
    """A ring with slippery moves, a landmark every few states, and one that pays."""
    rng, lines = np.random.default_rng(0), [f"discount: 0.95 states: {states} actions: 4"]
    lines.append("observations: 12 R: * : * : 0 : * 1 O: * : * : 0 0.2")
    for state in range(states):
        lines.append(f"O: * : {state} : {rng.integers(1, 12)} 0.8")
        for action, jump in enumerate((1, -1, 7, -7)):
            lines.append(f"T: {action} : {state} : {(state + jump) % states} 0.9")
            lines.append(f"T: {action} : {state} : {state} 0.1")
    path.write_text("\n".join(lines))


def wrap_in_timer(code):
    return f"import time\n_began = time.perf_counter()\n{code}\nprint(time.perf_counter() - _began)"


def measure_interfaces():
    """`{job: {interface: [seconds at the usual size, at ten times it]}}`."""
    with tempfile.TemporaryDirectory() as directory:
        sizes = [dict(n=n, frames=4000 * n, directory=Path(directory).as_posix()) for n in (1, 10)]
        for n in 1, 10:
            write_pomdp(Path(directory, f"{n}.POMDP"), 100 * n)
        cells = [wrap_in_timer(code.format(**size)) for code, _ in JOBS.values() for size in sizes]
        Path(directory, "script.py").write_text("\n".join([HEAD, *cells]))
        script = time_command(sys.executable, f"{directory}/script.py")[1].split()
        book = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, [HEAD, *cells])))
        NotebookClient(book, kernel_name="python3", timeout=600, config=ENCRYPTION).execute()
        notebook = [cell.outputs[-1].text for cell in book.cells[1:]]
        library, notebook = np.array([script, notebook], float).reshape(2, -1, 2)
        report = {}
        for row, (job, (_, command)) in enumerate(JOBS.items()):
            report[job] = {"Library": library[row], "Notebook": notebook[row]}
            if command:
                report[job]["Command"] = [
                    time_command(MRL, *command.format(**s).split())[0] for s in sizes
                ]
        return report | {
            "Mark 2 notebooks; 10x notebooks": {"Command": time_marking(Path(directory))}
        }


def time_marking(directory):
    seconds, handed_in = [], directory / "handed-in"
    handed_in.mkdir()
    for count in 2, 20:
        for student in range(count):
            work = Path("notebooks/solutions/02_profit_sharing.ipynb").read_bytes()
            (handed_in / f"{student}.ipynb").write_bytes(work)
        command = "-m", "tools.mark", handed_in, "--out", directory / "marks.csv"
        seconds.append(time_command(sys.executable, *command)[0])
    return seconds
