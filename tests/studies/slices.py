"""Helpers for running Part II's studies at a small size.

Their numbers depend on the processor, so only their arms and measures are compared.
"""

from dataclasses import replace
from types import SimpleNamespace

from mrl import self_model as sm
from mrl.self_model.fitting import FIT_FUNCTIONS
from mrl.studies import stored

SMALL_PREDICT = sm.PredictSettings(gradient_steps=20)
SMALL_SETTINGS = {
    "paper": sm.PaperSettings(SMALL_PREDICT, sm.InterpretSettings(clusters=8)),
    "forecast": sm.ForecastSettings(predict=SMALL_PREDICT),
    "intent": sm.IntentSettings(predict=SMALL_PREDICT),
}


def spy_on_self_models(monkeypatch):
    """Make `fit_self_model` fit small models, and return a list that records its calls."""
    calls = []

    def fit_self_model(kind, agent, teacher, settings=None, seed=0):
        episodes = sm.fly(agent, 3, seed, epsilon=0.3)
        model = FIT_FUNCTIONS[kind](episodes, teacher, SMALL_SETTINGS[kind])
        calls.append(SimpleNamespace(kind=kind, agent=agent, teacher=teacher, model=model))
        return model

    monkeypatch.setattr(sm, "fit_self_model", fit_self_model)
    return calls


def shorten_experiment(config, steps, evaluation_count=None):
    students = {
        kind: replace(student, steps=steps, gradient_steps=1)
        for kind, student in config.students.items()
    }
    evaluation = replace(config.evaluation, count=evaluation_count, episodes=1, final_episodes=1)
    return replace(config, students=students, evaluation=evaluation)


def assert_same_measures_as_stored(study_name, arms, all_arms=True):
    results = stored(study_name)
    assert arms and (set(arms) == set(results) if all_arms else set(arms) <= set(results))
    for arm, arrays in arms.items():
        assert {*arrays, "headline"} == set(results[arm]), arm
