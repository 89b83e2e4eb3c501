"""The sensitivity of paper 1's result to its ambiguities and to its hyperparameters.

An arm is an interpretation of the paper, named by its changes from the literal one; a sweep of
one setting, such as "every/25"; or a diagnostic, under "missing-steps/".
"""

from dataclasses import replace
from itertools import product
from typing import Any

from mrl.hidden_state import MacroRules, ProfitSharing
from mrl.runner.results import Results
from mrl.runner.study import Arms, Study
from mrl.studies.part1.missing_steps import DIAGNOSTICS, run_diagnostic
from mrl.studies.part1.table1 import LATE_EPISODE_COUNT, LITERAL_MACRO_RULES, PAPER_STEPS, Trial

# Setting -> {name of an alternative to the literal interpretation: the setting's value}.
AMBIGUITIES: dict[str, dict[str, Any]] = {
    "allow_blocked": {"bumps": True},
    "credit": {"last-step": "last"},
    "combine": {"combine-last": "last", "combine-random": "random"},
    "inner_credit": {"head-only": False},
    "combine_both_ends": {"one-end": False},
    "keep_parents": {"no-parents": False},
    "regenerate": {"no-return": False},
    "delete_at_goal": {"goal-deletes": True},
    "count_once_per_episode": {"per-episode": True},
    "reset_counts": {"keep-store": False},
}
# Arm prefix -> values. The prefix is the setting's name, unless `SWEPT_SETTINGS` has it.
SWEEPS: dict[str, tuple[Any, ...]] = {
    "ratio": (0.1, 0.2, 0.25, 0.33, 0.4, 0.5, 0.6, 0.75, 0.9),
    "every": (1, 5, 10, 25, 50, 100, 250),
    "threshold": (1, 2, 5, 10, 20, 40, 80),
    "length": (2, 3, 4),
    "credit": ("first", "last", "sum"),
    "initial_weight": ("first", "arithmetic", "geometric"),
}
SWEPT_SETTINGS = dict(every="generation_interval", threshold="min_count", length="generated_length")
RUNS_PER_SEED = 10  # for the arms in which small differences matter


def is_candidate(interpretation: str) -> bool:
    """A candidate for the default has "last-step" credit, as nearly all close to Table 1 have."""
    changes = interpretation.split("+")
    return "last-step" in changes and "bumps" not in changes and len(changes) <= 2


def make_interpretations() -> dict[str, Trial]:
    """A trial for each combination of `AMBIGUITIES`. Candidates for the default get more runs."""
    trials = {}
    for names in product(*([None, *alternatives] for alternatives in AMBIGUITIES.values())):
        choices = zip(AMBIGUITIES, names, strict=True)
        changes = {setting: AMBIGUITIES[setting][name] for setting, name in choices if name}
        allow_blocked = changes.pop("allow_blocked", False)
        learner = replace(LITERAL_MACRO_RULES, **changes)
        arm = "+".join(filter(None, names)) or "literal"
        trials[arm] = Trial(learner, allow_blocked, RUNS_PER_SEED if is_candidate(arm) else 1)
    return trials


def select_interpretation(results: Results) -> str:
    """Name the candidate interpretation nearest to Table 1. `MacroRules()` defaults to it."""
    # The measure "late" is a run's mean steps over its last `LATE_EPISODE_COUNT` episodes.
    candidates = filter(is_candidate, INTERPRETATIONS)
    mean_steps = {name: results[name]["late"].mean() for name in candidates}
    return min(mean_steps, key=lambda name: abs(mean_steps[name] - PAPER_STEPS["macro-rules"]))


def make_variations() -> dict[str, Trial]:
    """The default interpretation with one setting changed, and profit sharing as the baseline."""
    learners: dict[str, Any] = {"profit-sharing": ProfitSharing(), "macro-rules": MacroRules()}
    for prefix, values in SWEEPS.items():
        setting = SWEPT_SETTINGS.get(prefix, prefix)
        learners |= {f"{prefix}/{value}": MacroRules(**{setting: value}) for value in values}
    learners |= {f"profit-sharing/{ratio}": ProfitSharing(ratio) for ratio in SWEEPS["ratio"]}
    learners["off/combination"] = MacroRules(combine="never")
    learners["off/deletion"] = MacroRules(delete=False)
    learners["off/both"] = MacroRules(combine="never", delete=False)
    trials = {arm: Trial(learner, False, RUNS_PER_SEED) for arm, learner in learners.items()}
    trials["profit-sharing/bumps"] = Trial(ProfitSharing(), True, RUNS_PER_SEED)
    return trials | dict.fromkeys(DIAGNOSTICS, Trial(MacroRules(), runs_per_seed=4))


def run_trial(part: str, trial: Trial, seeds: list[int]) -> Arms:
    if part in DIAGNOSTICS:
        return {part: run_diagnostic(part, trial, seeds)}
    steps = trial.measure_steps(seeds)
    return {part: {"last": steps[:, -1], "late": steps[:, -LATE_EPISODE_COUNT:].mean(axis=1)}}


INTERPRETATIONS = make_interpretations()

STUDY = Study(
    name="readings",
    parts=INTERPRETATIONS | make_variations(),
    run=run_trial,
    seeds=50,
    batch=50,
    headline=lambda arrays: arrays["last"],
    measure="steps at the 1000th success",
    first_seed=10_000,  # this study selects the default, so it shares no seed with `table1`
)
