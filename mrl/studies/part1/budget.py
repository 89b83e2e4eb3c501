"""`mrl train`: several learners on one task, each for a budget of steps."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from mrl import studies
from mrl._checks import check_integer, check_range
from mrl._environments import make_env
from mrl._files import open_atomic, save_csv
from mrl.hidden_state import PROBLEMS, Learner, get_learners, load_pomdp, save_agent, train_for
from mrl.hidden_state.player import replace_discount
from mrl.hidden_state.storage import AGENT_TYPES
from mrl.hidden_state.training import MAX_EPISODES
from mrl.runner.results import Results
from mrl.runner.study import Arms, Study, map_over_seeds

STEPS, SEEDS, PRESET = 200_000, 5, "general"
AGENTS = "td-macro-rules", "window", "sarsa-lambda"


@dataclass(frozen=True)
class TrainingConfig:
    """One learner on one task: the arguments of `train_for`."""

    task: Any
    learner: Learner
    steps: int = STEPS
    tests: int | None = None


def resolve_task(task: Any) -> Any:
    """Load a problem's name or file as a `POMDP`. Any other string must be a Gymnasium id."""
    if not isinstance(task, str | os.PathLike):
        return task
    path = Path(task)
    if str(task).lower() in PROBLEMS or path.is_file() or path.suffix.lower() == ".pomdp":
        return load_pomdp(task)
    env_id = f"popgym:{task}" if str(task).startswith("popgym-") else str(task)
    try:
        make_env(env_id).close()
    except ModuleNotFoundError as error:
        if error.name == "Box2D" or "popgym" not in env_id:
            raise
        raise ModuleNotFoundError(f"{task} needs POPGym: run pip install popgym") from error
    except ValueError as error:
        raise ValueError(f"{error} Nor is it a file, or one of {', '.join(PROBLEMS)}") from None
    return env_id


def get_agent_file_name(part: str, seed: int) -> str:
    return f"{part.replace('/', '-')}-{seed}.npz"


def train_and_evaluate(
    part: str, config: TrainingConfig, seed: int, directory: Path | None = None
) -> Arms:
    """Train and test one agent, and save it in `directory` if one is given."""
    run = train_for(config.learner, config.task, config.steps, seed, config.tests)
    if directory is not None and type(run.agent) in AGENT_TYPES:
        save_agent(directory / get_agent_file_name(part, seed), run.agent)
    measures: Any = {"return": run.test_return, "test_steps": run.test_steps, "curve": run.curve}
    measures |= {"seconds": run.seconds, "memory": run.agent.memory()}
    return {part: measures | {"truncation_rate": run.truncation_rate}}


def make_study(name: str, parts: Mapping[str, Any], seeds: int, run_seed: Any) -> Study:
    """A study whose headline is the test return."""
    run = map_over_seeds(run_seed)
    return Study(name, parts, run, seeds, 1, lambda arrays: arrays["return"], "mean test return")


def compare(
    task: Any,
    agents: Iterable[str] | Mapping[str, Learner] = AGENTS,
    steps: int = STEPS,
    *,
    discount: float | None = None,
    out: str | Path | None = None,
    **options: Any,
) -> Results:
    """Train each of `agents` for `steps` steps, with the seeds in parallel, as `mrl train` does.

    Each arm has `return`, `test_steps`, `truncation_rate`, `curve`, `seconds` and `memory`.

    Args:
        task: A problem's name, a `.POMDP` file, a Gymnasium id, or whatever `train` takes.
        agents: Names of the library's learners, or a dict from any names to learners.
        discount: Replaces the learners' own discount, or the POMDP's.
        out: This directory also gets `curves.csv`, `curves.png` and each agent, `NAME-SEED.npz`.
        options: For `studies.run`, such as `seeds`, `seed` and `jobs`.
    """
    check_integer("steps", steps, maximum=MAX_EPISODES)
    task = resolve_task(task)
    learners = agents if isinstance(agents, Mapping) else get_learners(agents, PRESET)
    if discount is not None:
        check_range("discount", discount, 0, 1)
        learners = {name: replace_discount(learners[name], discount) for name in learners}
    parts = {name: TrainingConfig(task, learner, steps) for name, learner in learners.items()}
    study = make_study("train", parts, SEEDS, train_and_evaluate)
    results = studies.run(replace(study, artifact_name=get_agent_file_name), out=out, **options)
    if out is not None:
        _save_curves(Path(out).expanduser(), steps)
    return results


def _save_curves(directory: Path, steps: int) -> None:
    """Write the training curves of every seed in `directory`, requested in this call or not."""
    from mrl.plots import curves_figure  # slow to import, and no other study needs it

    results = studies.load(directory)
    table = results.table("curve")
    positions = table["index"].astype(int) + 1
    table["steps"] = positions * steps // positions.max()
    table = table.rename(columns={"arm": "agent", "value": "return"})
    save_csv(directory / "curves.csv", table[["agent", "seed", "steps", "return"]].dropna())
    curves = {agent: results[agent]["curve"] for agent in results}
    figure = curves_figure(curves, "Return during training", None, "return", log=False, steps=steps)
    with open_atomic(directory / "curves.png") as file:
        figure.savefig(file, format="png")
