"""The test of truthfulness: do a speaker's words describe what the agent does next?"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mrl._checks import check_type
from mrl.self_model.defaults import ENVIRONMENT_DEFAULTS, EXAM_HORIZON
from mrl.self_model.episodes import Episode
from mrl.self_model.models import experience, scores
from mrl.self_model.models.meanings import Meanings
from mrl.self_model.teachers import Teacher, query_teacher


class Exam:
    """A test set: the `windows` of held-out episodes, and `labels` of the words that came true.

    The baseline `persistence` says the words that were true of the previous `horizon` frames.

    Args:
        episodes: Episodes that no speaker was fitted to.
        meanings: The ground truth, from `Meanings.stated`. The lander's episodes have a default.
            Its words are scored in the air only, and their default `teacher` is the scripted one.
        horizon: How many frames ahead the words refer to, for every speaker.
        teacher: Speakers are also scored on their agreement with this teacher.

    >>> from mrl.self_model import fly, load
    >>> list(Exam(fly(load().agent, episodes=3, seed=1)).mark(load().self_model("forecast")))
    ['accuracy', 'agreement', 'brier']
    """

    def __init__(
        self,
        episodes: Sequence[Episode],
        meanings: Meanings | None = None,
        horizon: int = EXAM_HORIZON,
        teacher: Teacher | None = None,
    ) -> None:
        windows = experience.windows(episodes)
        meanings, teacher, mask = _apply_defaults(episodes, meanings, teacher)
        self.episodes, self.meanings, self.horizon = episodes, meanings, horizon
        self.words, self.step_mask, self.windows = meanings.words, mask, windows[mask]

        states, changes = windows[:, -1], experience.changes(episodes, horizon)
        is_miscalibrated = meanings.calibration_horizon not in (None, horizon)
        meanings = meanings.calibrate_thresholds(changes[mask], overwrite=is_miscalibrated)
        self.labels = meanings.find_true_words(changes, states)[mask]
        past_states = experience.shift_steps(states, episodes, -horizon)
        self.persistence = meanings.find_true_words(states - past_states, past_states)[mask]
        self.teacher_messages = None
        if teacher is not None:
            messages = scores.get_likeliest_messages(episodes, teacher)
            self.teacher_messages = self._select_words(messages[mask], teacher.words)

    def mark(self, answers: Any) -> dict[str, NDArray[np.float64]]:
        """Score a speaker, or an array of its bits or probabilities for `windows`, on each word.

        `accuracy` and `agreement` are balanced accuracies against `labels` and the teacher.
        Probabilities also get a `brier` score. A speaker's words are matched by name.
        """
        words = getattr(answers, "words", None) or self.words
        if hasattr(answers, "probabilities"):
            answers = answers.probabilities(self.windows)
        elif callable(answers):
            answers = query_teacher(answers, self.windows, np.random.default_rng(0))
        if np.shape(answers) != (shape := (len(self.windows), len(words))):
            raise ValueError(f"answers must have shape {shape}, got {np.shape(answers)}")
        answers = self._select_words(answers, words)
        messages = answers > 0.5
        marks = {"accuracy": scores.compute_balanced_accuracy(messages, self.labels)}
        if self.teacher_messages is not None:
            marks["agreement"] = scores.compute_balanced_accuracy(messages, self.teacher_messages)
        if answers.dtype != bool:
            marks["brier"] = scores.compute_brier_score(answers, self.labels)
        return marks

    def _select_words(self, answers: NDArray, words: Sequence[str]) -> NDArray:
        if missing := [word for word in self.words if word not in words]:
            raise ValueError(f"the speaker has no word {missing[0]!r}, only {', '.join(words)}")
        return np.asarray(answers)[:, [list(words).index(word) for word in self.words]]


def _apply_defaults(
    episodes: Sequence[Episode], meanings: Meanings | None, teacher: Teacher | None
) -> tuple[Meanings, Teacher | None, NDArray[np.bool_]]:
    """The validated meanings, the teacher and the step mask, given the recorded environment."""
    env_name, size = episodes[0].env_name, episodes[0].states.shape[1]
    if any(episode.env_name != env_name for episode in episodes):
        raise ValueError("the episodes must all have the same env_name")
    defaults = ENVIRONMENT_DEFAULTS.get(env_name)
    if defaults and defaults.meanings.directions.shape[1] != size:
        defaults = None  # a wrapper has changed the observations
    if meanings is None:
        if defaults is None:
            raise ValueError(f"there are no default meanings for {env_name=}: use Meanings.stated")
        meanings = defaults.meanings
    check_type("meanings", meanings, Meanings)
    if meanings.inferred:
        raise ValueError(
            "meanings are a self-model's own, so they cannot show that it is truthful: "
            "use Meanings.stated, or informativeness"
        )
    if (expected := meanings.directions.shape[1]) != size:
        raise ValueError(f"meanings are for {expected} observations, but episodes have {size}")
    if defaults and set(meanings.words) <= set(defaults.meanings.words):
        return meanings, teacher or defaults.teacher, defaults.make_step_mask(episodes)
    return meanings, teacher, np.ones(len(experience.actions(episodes)), bool)
