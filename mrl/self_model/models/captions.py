"""Captions: a self-model's words at a speed at which a person can read them (§1)."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress, pairwise
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np

from mrl._checks import (
    Fraction,
    NonNegativeFloat,
    Range,
    Validated,
    check_choice,
    check_range,
    check_type,
)
from mrl._environments import get_frame_rate
from mrl.self_model.defaults import ENVIRONMENT_DEFAULTS
from mrl.self_model.episodes import Episode
from mrl.self_model.models import experience
from mrl.self_model.models.exam import Exam
from mrl.self_model.models.segmentation import hold_messages, segment_in_hindsight, segment_live
from mrl.self_model.teachers import Messages
from mrl.self_model.windows import Floats

Method = Literal["hindsight", "live", "hold"]
Duration = Annotated[float, Range(0, 3600, exclude_low=True)]
MAX_SENTENCE_WORDS = 5


class Caption(NamedTuple):
    """The `words` to show from frame `start` up to, but not including, frame `end`."""

    start: int
    end: int
    words: tuple[str, ...]


@dataclass(frozen=True)
class CaptionSettings(Validated):
    """The first four are in seconds. All but the first are tuned by the study `caption_tuning`.

    Attributes:
        min_duration: The shortest "hindsight" or "live" caption.
        change_penalty: In "hindsight", a change costs as much as one word that is wrong this long.
        live_threshold: A "live" caption changes once its words have been wrong this long in total.
        hold_duration: How long "hold" keeps each message.
        lookahead: A "live" caption stands for some time, so the self-model is asked about the state
            that it predicts this fraction of its horizon ahead.
    """

    min_duration: Duration = 0.4
    change_penalty: NonNegativeFloat = 0.12
    live_threshold: NonNegativeFloat = 0.36
    hold_duration: Duration = 0.74
    lookahead: Fraction = 0.5


def make_captions(
    model: Any,
    episode: Episode,
    method: Method = "hindsight",
    settings: CaptionSettings | None = None,
    fps: float | None = None,
) -> list[Caption]:
    """Captions that cover every step of `episode`, from the words of a self-model or a teacher.

    Args:
        method: "hindsight" reads the whole episode first, so it is a commentary and not a
            prediction. "live" reads no later frame. Nor does "hold", the baseline.
        fps: Frames per second. By default the environment's `render_fps`, or 50 if it has none.

    >>> from mrl.self_model import fly, load
    >>> (episode,) = fly(load().agent, episodes=1)
    >>> captions = make_captions(load().self_model("forecast"), episode, "live")
    >>> captions[0].start, captions[-1].end == len(episode.actions)
    (0, True)
    """
    settings = CaptionSettings() if settings is None else settings
    check_type("settings", settings, CaptionSettings)
    probabilities = predict_words(model, episode, settings.lookahead if method == "live" else 0)
    fps = get_frame_rate(episode.env_name) if fps is None else fps
    return caption_probabilities(probabilities, model.words, fps, method, settings)


def predict_words(model: Any, episode: Episode, lookahead: float = 0) -> Floats:
    """The probability of each word at each step. A teacher that has none gives 0 or 1."""
    check_type("episode", episode, Episode)
    if not hasattr(model, "probabilities"):
        return experience.messages([episode], model, seed=0).astype(float)
    windows = experience.windows([episode])
    if lookahead and hasattr(model, "predict"):
        windows = windows + lookahead * model.predict.estimate_change(windows)[:, None]
    return np.asarray(model.probabilities(windows))


def caption_probabilities(
    probabilities: Floats | Messages,
    words: Sequence[str],
    fps: float,
    method: Method = "hindsight",
    settings: CaptionSettings | None = None,
) -> list[Caption]:
    """`make_captions` for an array of shape (frames, words)."""
    settings = settings or CaptionSettings()
    check_choice("method", method, ("hindsight", "live", "hold"))
    check_range("fps", fps, high=10_000, exclude_low=True)
    probabilities = np.asarray(probabilities, np.float64)
    min_frames = max(1, round(settings.min_duration * fps))
    if method == "hindsight":
        messages = segment_in_hindsight(probabilities, min_frames, settings.change_penalty * fps)
    elif method == "live":
        messages = segment_live(probabilities, min_frames, settings.live_threshold * fps)
    else:
        messages = hold_messages(probabilities, max(1, round(settings.hold_duration * fps)))
    bounds = [0, *np.flatnonzero(_find_changes(messages)).tolist(), len(messages)]
    return [Caption(a, b, tuple(compress(words, messages[a]))) for a, b in pairwise(bounds)]


def expand_captions(captions: Sequence[Caption], words: Sequence[str]) -> Messages:
    """The message that `captions` show at each frame: (frames, words)."""
    messages = [[word in caption.words for word in words] for caption in captions]
    return np.repeat(messages, [caption.end - caption.start for caption in captions], axis=0)


def score_captions(exam: Exam, messages: Sequence[Messages]) -> dict[str, Any]:
    """`changes_per_second` and each word's balanced `accuracy`, on the steps that `exam` scores.

    `messages` has an array of shape (frames, `exam.words`) for each of `exam.episodes`.
    """
    is_change = np.concatenate([_find_changes(each) for each in messages])[exam.step_mask]
    marks = exam.mark(np.concatenate(messages)[exam.step_mask])
    fps = get_frame_rate(exam.episodes[0].env_name)
    return {"changes_per_second": fps * is_change.mean(), "accuracy": marks["accuracy"]}


def make_sentence(words: Sequence[str], env_name: str | None = None, heading: str = "") -> str:
    """`words` as a short sentence, with the verb phrases of the environment `env_name`, if any.

    >>> make_sentence(["slow down", "go left", "clockwise"], "LunarLander-v3")
    'I slow down, go left and turn clockwise.'
    >>> make_sentence(["too fast"]), make_sentence([], heading="Not my doing")
    ('I say: too fast.', 'Not my doing: nothing.')
    """
    if not words:
        return f"{heading}: nothing." if heading else "I have nothing to report."
    defaults = ENVIRONMENT_DEFAULTS.get(env_name)
    verb_phrases = defaults.verb_phrases if defaults else {}
    phrases = [verb_phrases.get(word, word) for word in words]
    if len(phrases) > MAX_SENTENCE_WORDS:
        phrases[MAX_SENTENCE_WORDS - 1 :] = [f"{len(phrases) - MAX_SENTENCE_WORDS + 1} more"]
    predicate = " and ".join(filter(None, [", ".join(phrases[:-1]), phrases[-1]]))
    if not heading and set(words) <= set(verb_phrases):
        return f"I {predicate}."
    return f"{heading or 'I say'}: {predicate}."


def _find_changes(messages: Messages) -> Messages:
    """For each frame, whether its message differs from the previous frame's."""
    return np.diff(messages, axis=0, prepend=messages[:1]).any(axis=1)
