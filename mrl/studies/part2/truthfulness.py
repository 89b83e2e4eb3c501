"""Do a self-model's words predict what its agent does, and how informative are they?

- `dead_bands` calibrates the change that makes each of the lander's words true.
- `clusters` tunes each self-model. An arm is named `task/teacher/meanings/speaker/settings`.
- `truthfulness` scores the winners, on other agents. An arm is `task/teacher/meanings/speaker`.

`min_fit` is 0 throughout, so that every inferred meaning is scored, including the wrong ones.
"""

from dataclasses import replace
from functools import cache
from itertools import product
from typing import Any

import numpy as np

from mrl import self_model as sm
from mrl.runner.study import Arms, Study, map_over_seeds
from mrl.self_model import lander
from mrl.self_model.fitting import FIT_FUNCTIONS
from mrl.studies.part2.experiment import SEED_OFFSET
from mrl.studies.part2.truthfulness_tasks import TASKS, Task

# The winners of `clusters`: the arguments of `InterpretSettings` (components, clusters,
# standardise), of `ForecastSettings` (horizon) and of `IntentSettings` (horizon, threshold).
BEST_CANDIDATES: dict[str, tuple] = {
    "lander/correcting/movements": ((2, 8, False), 25, (1, 0.4)),
    "lander/correcting/pushes": ((8, 512, True), 38, (8, 0.15)),
    "lander/describing/movements": ((8, 512, True), 8, (8, 0.15)),
    "lander/describing/pushes": ((2, 8, False), 50, (25, 0.15)),
    "lander/encouraging/movements": ((8, 512, True), 25, (25, 0.15)),
    "lander/encouraging/pushes": ((8, 512, False), 50, (25, 0.15)),
    "pole/correcting/movements": ((2, 8, True), 5, (1, 0.15)),
    "pole/correcting/pushes": ((4, 64, True), 5, (5, 0.15)),
    "pole/describing/movements": ((2, 8, False), 2, (2, 0.15)),
    "pole/describing/pushes": ((2, 8, True), 5, (5, 0.15)),
    "pole/encouraging/movements": ((4, 64, True), 5, (5, 0.4)),
    "pole/encouraging/pushes": ((2, 8, True), 10, (5, 0.15)),
}


def make_best_settings(task_name: str) -> dict[str, dict[str, Any]]:
    return {
        condition: {
            "paper": sm.PaperSettings(interpret=sm.InterpretSettings(*interpret)),
            "forecast": sm.ForecastSettings(forecast_horizon, min_fit=0),
            "intent": replace(sm.IntentSettings(*intent), min_fit=0),
        }
        for condition, (interpret, forecast_horizon, intent) in BEST_CANDIDATES.items()
        if condition.startswith(f"{task_name}/")
    }


def make_candidates(exam_horizon: int) -> dict[tuple[str, str], Any]:
    """(Kind of self-model, label) -> settings. Each kind has six candidates."""
    candidates: dict[tuple[str, str], Any] = {}
    for (components, clusters), standardise in product(((2, 8), (4, 64), (8, 512)), (True, False)):
        label = f"{components} components, {clusters} clusters{'' if standardise else ', raw'}"
        interpret = sm.InterpretSettings(components, clusters, standardise)
        candidates["paper", label] = sm.PaperSettings(interpret=interpret)
    horizons = [max(1, round(factor * exam_horizon)) for factor in (0, 0.3, 0.6, 1, 1.5, 2)]
    for horizon in horizons:
        candidates["forecast", f"horizon {horizon}"] = sm.ForecastSettings(horizon, min_fit=0)
    for horizon, band in product((*horizons[:2], exam_horizon), (0.15, 0.4)):
        settings = sm.IntentSettings(horizon, band, min_fit=0)
        candidates["intent", f"horizon {horizon}, band {band}"] = settings
    return candidates


def collect_episodes(task: Task, seed: int) -> tuple[list[sm.Episode], list[sm.Episode]]:
    """Train an agent, and record its training and held-out episodes for a self-model."""
    (agent,) = sm.train([seed], task.teachers["correcting"], task.student).agents
    episodes = sm.fly(agent, 2 * task.episodes, seed)
    return episodes[: task.episodes], episodes[task.episodes :]


def predict_supervised(training_exam: Any, windows: np.ndarray) -> np.ndarray:
    """The baseline `ceiling`: gradient-boosted trees, fitted to the labels of `training_exam`."""
    from sklearn.ensemble import HistGradientBoostingClassifier

    trees = HistGradientBoostingClassifier(max_iter=60, class_weight="balanced", random_state=0)
    x_train, x_test = (
        np.diff(x, axis=1, append=0).reshape(len(x), -1) for x in (training_exam.windows, windows)
    )
    return np.transpose([trees.fit(x_train, y).predict(x_test) for y in training_exam.labels.T])


def calibrate_dead_bands(part: str, student: sm.ControlSettings, seed: int) -> Arms:
    episodes = sm.fly(sm.train([seed], sm.scripted, student).agents[0], 40, seed)
    is_airborne = lander.make_airborne_mask(episodes)
    changes = sm.experience.changes(episodes, lander.EXAM_HORIZON)[is_airborne]
    bands = lander.MEANINGS.calibrate_thresholds(changes, overwrite=True).thresholds[::2]
    return {name: {"band": band} for name, band in zip(lander.DEAD_BANDS, bands, strict=True)}


def score_candidates(name: str, task: Task, seed: int) -> Arms:
    episodes, held_out = collect_episodes(task, seed)
    arms = {}
    for kind, teacher in task.teachers.items():
        exams = {
            key: sm.Exam(held_out, meanings, task.horizon, teacher)
            for key, meanings in task.meanings.items()
        }
        for (speaker, label), settings in make_candidates(task.horizon).items():
            model = FIT_FUNCTIONS[speaker](episodes, teacher, settings, seed)
            for key, exam in exams.items():
                arms[f"{name}/{kind}/{key}/{speaker}/{label}"] = exam.mark(model)
    return arms


def score_speakers(name: str, config: tuple[Task, dict[str, Any]], seed: int) -> Arms:
    """Score every speaker on one agent's held-out episodes. `other-agent` models a second agent."""
    task, best_settings = config
    episodes, held_out = collect_episodes(task, seed)
    other_episodes, _ = collect_episodes(task, seed + SEED_OFFSET)

    @cache
    def fit_model(speaker: str, kind: str, settings: Any, is_own: bool = True) -> Any:
        data = episodes if is_own else other_episodes
        return FIT_FUNCTIONS[speaker](data, task.teachers[kind], settings, seed)

    def measure_information(model: Any, about: Any) -> float:
        return sm.informativeness(model, episodes, held_out, horizon=task.horizon, about=about)

    arms: dict[str, Any] = {}
    for key, meanings in task.meanings.items():
        windows = sm.Exam(held_out, meanings, task.horizon).windows
        supervised = predict_supervised(sm.Exam(episodes, meanings, task.horizon), windows)
        for kind, teacher in task.teachers.items():
            condition = f"{name}/{kind}/{key}"
            exam = sm.Exam(held_out, meanings, task.horizon, teacher)
            best = best_settings[condition]
            models = {speaker: fit_model(speaker, kind, best[speaker]) for speaker in best}
            models["other-agent"] = fit_model("forecast", kind, best["forecast"], is_own=False)
            for speaker, model in (models | {"teacher": teacher}).items():
                arms[f"{condition}/{speaker}"] = exam.mark(model) | {
                    "tells_action": measure_information(model, about="action"),
                    "tells_motion": measure_information(model, about="motion"),
                }
            arms[f"{condition}/persistence"] = exam.mark(exam.persistence)
            arms[f"{condition}/ceiling"] = exam.mark(supervised)
    return arms


STUDY = Study(
    name="truthfulness",
    parts={name: (task, make_best_settings(name)) for name, task in TASKS.items()},
    run=map_over_seeds(score_speakers),
    seeds=10,
    first_seed=7200,
    batch=1,
    headline=lambda arrays: np.nanmean(arrays["accuracy"], axis=1),
    measure="mean balanced accuracy over the words",
)
CLUSTERS_STUDY = replace(
    STUDY,
    name="clusters",
    parts=TASKS,
    run=map_over_seeds(score_candidates),
    seeds=4,
    first_seed=7100,
)
DEAD_BANDS_STUDY = Study(
    name="dead_bands",
    parts={"agents": TASKS["lander"].student},
    run=map_over_seeds(calibrate_dead_bands),
    seeds=4,
    first_seed=7000,
    batch=2,
    headline=lambda arrays: arrays["band"],
    measure="the change in half a second that a third of airborne steps stay within",
)
