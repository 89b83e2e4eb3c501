"""The paper's self-model (§2.1, §2.3): predict two frames, then interpret them."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Any, Literal, Self

import numpy as np

from mrl._checks import Validated, check_type
from mrl.self_model.episodes import Episode
from mrl.self_model.models import experience
from mrl.self_model.models.experience import Annotations
from mrl.self_model.models.interpret import Interpret, InterpretSettings, fit_interpret
from mrl.self_model.models.predict import Predict, PredictSettings, WindowNetwork, fit_predict
from mrl.self_model.teachers import MessageArray, Messages, Teacher
from mrl.self_model.windows import WINDOW_LENGTH, Floats

INTERPRET_KEYS = "mean", "axes", "centres", "probabilities"  # the file's names for its fields


@dataclass(frozen=True)
class PaperSettings(Validated):
    """A setting for each point that the paper leaves open.

    Attributes:
        label: Which frame's message labels a window. Eq. (1) has the newest, and §2.1 the oldest.
        draw: Sample Eq. (1) for each message, or once for each cluster.
        inverted: Set a bit if u > p, as Eq. (1) is printed, instead of u < p, as is meant.
    """

    predict: PredictSettings = PredictSettings()
    interpret: InterpretSettings = InterpretSettings()
    label: Literal["newest", "oldest"] = "newest"
    draw: Literal["each time", "once"] = "each time"
    inverted: bool = False


def sample_messages(probabilities: Floats, rng: np.random.Generator) -> Messages:
    """Eq. (1): each bit is an independent Bernoulli sample."""
    return rng.random(probabilities.shape) < probabilities


@dataclass(frozen=True, eq=False)
class PaperModel:
    """S in §2.1: Interpret applied to the current state and two predicted ones. A `Teacher`."""

    words: tuple[str, ...]
    predict: Predict
    interpret: Interpret

    def predict_windows(self, windows: Floats) -> Floats:
        """The window two frames ahead: Predict, applied twice."""
        windows = experience.check_windows(windows, self.predict.observation_size)
        for _ in range(WINDOW_LENGTH - 1):
            next_states = self.predict.estimate_state(windows)
            windows = np.concatenate([windows[:, 1:], next_states[:, None]], axis=1)
        return windows

    def probabilities(self, windows: Floats) -> Floats:
        """The probability of each word, for each window."""
        probabilities = self.interpret(self.predict_windows(windows))  # [window, word]
        return MessageArray.from_array(probabilities, self.words)  # only labels the columns

    def most_likely(self, windows: Floats) -> Messages:
        """The words whose probability is above 0.5."""
        return MessageArray.from_array(self.probabilities(windows) > 0.5, self.words)

    def __call__(self, windows: Floats, rng: np.random.Generator) -> Messages:
        return sample_messages(self.probabilities(windows), rng)

    def state_dict(self) -> dict[str, Any]:
        """Arrays and JSON values, under the keys of the file format."""
        state = {"kind": "paper", "words": self.words, "horizon": int(self.predict.horizon)}
        interpret = dict(zip(INTERPRET_KEYS, astuple(self.interpret), strict=True))
        return state | self.predict.network.to_arrays() | interpret

    @classmethod
    def from_state_dict(cls, state: dict[str, Any]) -> Self:
        predict = Predict(WindowNetwork.from_arrays(state), state["horizon"])
        return cls(tuple(state["words"]), predict, Interpret(*(state[k] for k in INTERPRET_KEYS)))


def fit_paper(
    episodes: Sequence[Episode],
    teacher: Teacher | Annotations,
    settings: PaperSettings | None = None,
    seed: int = 0,
) -> PaperModel:
    """Fit the paper's self-model to an agent's episodes and its teacher's messages."""
    settings = settings or PaperSettings()
    check_type("settings", settings, PaperSettings)
    interpret = fit_paper_interpret(episodes, teacher, settings, seed)
    predict = fit_predict(episodes, 1, settings.predict, seed)
    return PaperModel(tuple(teacher.words), predict, interpret)


def fit_paper_interpret(
    episodes: Sequence[Episode], teacher: Teacher | Annotations, settings: PaperSettings, seed: int
) -> Interpret:
    """Fit Interpret, with the variant of Eq. (1) that `settings` selects."""
    episodes, messages = experience.label_episodes(episodes, teacher, seed)
    if settings.label == "oldest":
        messages = experience.shift_steps(messages, episodes, 1 - WINDOW_LENGTH)
    interpret = fit_interpret(experience.windows(episodes), messages, settings.interpret, seed)
    probabilities = interpret.probabilities
    if settings.inverted:  # P(u > p) = 1 - p
        probabilities[:] = 1 - probabilities
    if settings.draw == "once":
        probabilities[:] = sample_messages(probabilities, np.random.default_rng([seed, 1]))
    return interpret
