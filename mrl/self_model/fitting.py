"""Fit any kind of self-model to an agent, in one call."""

from typing import Any

from mrl._checks import check_choice
from mrl.self_model.agents import Agent
from mrl.self_model.episodes import fly
from mrl.self_model.models.forecast import ForecastModel, fit_forecast
from mrl.self_model.models.intent import fit_intent
from mrl.self_model.models.paper import PaperModel, fit_paper
from mrl.self_model.teachers import Teacher

INTENT_EPISODE_COUNT, INTENT_EPSILON = 80, 0.15
SelfModel = PaperModel | ForecastModel
FIT_FUNCTIONS: dict[str, Any] = {"paper": fit_paper, "forecast": fit_forecast, "intent": fit_intent}


def fit_self_model(
    kind: str, agent: Agent, teacher: Teacher, settings: Any = None, seed: int = 0
) -> SelfModel:
    """Record episodes of `agent`, and fit its "paper", "forecast" or "intent" self-model to them.

    The episodes for "intent" are ε-greedy, to cover the off-policy states that its students visit.
    """
    check_choice("kind", kind, FIT_FUNCTIONS)
    count, epsilon = (INTENT_EPISODE_COUNT, INTENT_EPSILON) if kind == "intent" else (40, 0.0)
    return FIT_FUNCTIONS[kind](fly(agent, count, seed, epsilon), teacher, settings, seed)
