"""Diagnostics of paper 1's explanation (§4.2) for ending eight steps above the optimum.

The paper attributes them to macro-rules that do not help to reach the goal. To identify those
takes the true state, which the agent never observes.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from mrl.hidden_state import Player, TaskEnv, trace_episode
from mrl.hidden_state.engine.loop import Session, run_session
from mrl.hidden_state.engine.simulators import TaskSimulator
from mrl.hidden_state.learners.macro_rules import Macro
from mrl.hidden_state.solvers.optimum import compute_goal_distances
from mrl.runner.study import Arrays
from mrl.studies.part1.table1 import EPISODE_COUNT, LATE_EPISODE_COUNT, Trial, make_paper_task

TASK = make_paper_task()
DISTANCES = compute_goal_distances(TASK)
APPROACHES_GOAL = DISTANCES[TASK.next_state] < DISTANCES[:, None]  # [state, action]
INTERVENTION_INTERVAL = 10  # episodes
TRACED_EPISODE_COUNT = 50  # the last episodes, which span one round of macro-rule generation


@cache
def is_useless(macro: Macro) -> bool:
    """True if there is no state from which all of `macro` runs along a shortest path."""
    states = np.arange(TASK.state_count)
    for percept, action in macro:
        matches = (TASK.percept[states] == percept) & APPROACHES_GOAL[states, action]
        states = TASK.next_state[states[matches], action]
    return len(states) == 0


def list_macros(player: Player) -> list[int]:
    return np.flatnonzero(player.agent.macros.is_macro).tolist()


def play_episodes(player: Player, count: int) -> list[int]:
    """Each episode's steps. The compiled simulator is far faster than `player.play`."""
    simulator, session = TaskSimulator(TASK, player.rng), Session(np.zeros(count), learning=True)
    simulator.prepare_training(count)
    return run_session(player.agent, simulator, session, player.rng).steps.tolist()


def summarise_steps(steps: list[int]) -> dict[str, Any]:
    return {"last": steps[-1], "late": np.mean(steps[-LATE_EPISODE_COUNT:])}


def purge_macros(player: Player, at_random: bool) -> dict[str, Any]:
    """Periodically delete the useless macro-rules or, as a control, equally many `at_random`."""
    steps = []
    is_useless_index = cache(lambda index: is_useless(player.agent.get_pairs(index)))
    for _ in range(EPISODE_COUNT // INTERVENTION_INTERVAL):
        selected = list(filter(is_useless_index, list_macros(player)))
        if at_random:
            selected = player.rng.permutation(list_macros(player))[: len(selected)].tolist()
        for index in selected:
            player.agent.macros.delete(index)
        steps += play_episodes(player, INTERVENTION_INTERVAL)
    return summarise_steps(steps)


def stop_generation(player: Player) -> dict[str, Any]:
    """Neither generate nor combine macro-rules in the second half of training."""
    steps = []
    for episode in range(0, EPISODE_COUNT, INTERVENTION_INTERVAL):
        if episode == EPISODE_COUNT // 2:
            player.agent.settings = replace(
                player.agent.settings, generation_interval=2 * EPISODE_COUNT, combine="never"
            )
        steps += play_episodes(player, INTERVENTION_INTERVAL)
    return summarise_steps(steps)


def attribute_wasted_steps(player: Player) -> dict[str, Any]:
    """Count the steps that each kind of rule wastes per episode, and the new macro-rules."""
    steps = play_episodes(player, EPISODE_COUNT - TRACED_EPISODE_COUNT)
    sources = "single_rules", "useless_macros", "useful_macros"
    totals = {f"wasted_by_{source}": 0.0 for source in sources}
    totals |= {"useless_made": 0, "useful_made": 0}
    for _ in range(TRACED_EPISODE_COUNT):
        previous_macros, episode = set(list_macros(player)), trace_episode(player)
        steps.append(len(episode))
        for step in episode:
            if not APPROACHES_GOAL[step.state, step.action]:
                # A macro-rule's first action is drawn by the first roulette, as a single rule.
                kind = "useless" if is_useless(step.macro) else "useful"
                source = f"{kind}_macros" if step.position else "single_rules"
                totals[f"wasted_by_{source}"] += 2 / TRACED_EPISODE_COUNT  # away, and back again
        for index in set(list_macros(player)) - previous_macros:
            macro = player.agent.get_pairs(index)
            totals["useless_made" if is_useless(macro) else "useful_made"] += 1
    return summarise_steps(steps) | {"watched": np.mean(steps[-TRACED_EPISODE_COUNT:])} | totals


DIAGNOSTICS: dict[str, Callable[[Player], dict[str, Any]]] = {
    "missing-steps/watch": attribute_wasted_steps,
    "missing-steps/purge-useless": partial(purge_macros, at_random=False),
    "missing-steps/purge-at-random": partial(purge_macros, at_random=True),
    "missing-steps/stop-making": stop_generation,
}


def run_diagnostic(name: str, trial: Trial, seeds: list[int]) -> Arrays:
    players = (Player(trial.learner, TaskEnv(TASK), seed) for seed in trial.expand_seeds(seeds))
    runs = [DIAGNOSTICS[name](player) for player in players]
    return {
        measure: np.reshape([run[measure] for run in runs], (len(seeds), -1)).mean(axis=1)
        for measure in runs[0]
    }
