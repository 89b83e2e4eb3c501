from dataclasses import replace
from itertools import pairwise, product

import gymnasium as gym
import numpy as np
import pytest

from mrl import self_model as sm
from mrl._environments import get_frame_rate
from mrl.self_model.models.captions import caption_probabilities

METHODS = "hindsight", "live", "hold"


@pytest.fixture(scope="module")
def checkpoint():
    return sm.load()


@pytest.fixture(scope="module")
def episodes(checkpoint):
    return sm.fly(checkpoint.agent, 6, seed=11)


def to_column(values):
    return np.array(values, float)[:, None]


def compute_cost(probabilities, messages, penalty):
    change_count = (messages[1:] != messages[:-1]).any(axis=1).sum()
    return np.abs(probabilities - messages).sum() + penalty * change_count


@pytest.mark.parametrize(("seed", "min_frames"), list(product(range(4), (1, 2, 3))))
def test_hindsight_matches_an_exhaustive_search(seed, min_frames):
    probabilities, penalty = np.random.default_rng(seed).random((6, 2)), 0.3
    costs = []
    for bits in product((False, True), repeat=12):
        messages = np.reshape(bits, (6, 2))
        bounds = [0, *(t for t in range(1, 6) if bits[2 * t :][:2] != bits[2 * t - 2 :][:2]), 6]
        if min(np.diff(bounds)) >= min_frames:
            costs.append(compute_cost(probabilities, messages, penalty))
    actual = sm.segment_in_hindsight(probabilities, min_frames, penalty)
    assert compute_cost(probabilities, actual, penalty) == pytest.approx(min(costs))


def test_hindsight_keeps_a_word_only_if_it_saves_more_than_two_changes_cost():
    probabilities = to_column([0] * 5 + [1] * 3 + [0] * 5)
    assert (sm.segment_in_hindsight(probabilities, 1, penalty=1.4) == probabilities).all()
    assert not sm.segment_in_hindsight(probabilities, 1, penalty=1.6).any()


def test_live_changes_when_the_regret_reaches_the_threshold():
    probabilities = to_column([0, 1, 0, 1, 1, 0, 0, 0, 0, 0])  # regrets: 0 1 0 1 2, then 1 2
    assert sm.segment_live(probabilities, 1, 2).ravel().tolist() == [0] * 4 + [1] * 2 + [0] * 4
    assert sm.segment_live(probabilities, 4, 2).ravel().tolist() == [0] * 4 + [1] * 4 + [0] * 2


def test_hold_repeats_every_sampled_message():
    messages = sm.hold_messages(to_column([0.9, 0, 0, 0.2, 1, 1, 0.6]), hold_frames=3)
    assert messages.ravel().tolist() == [1, 1, 1, 0, 0, 0, 1]


@pytest.mark.parametrize(
    ("kind", "method"), list(product(("paper", "forecast", "intent"), METHODS))
)
def test_captions_cover_the_episode_and_last_long_enough(checkpoint, episodes, kind, method):
    captions = sm.make_captions(checkpoint.self_model(kind), episodes[0], method)
    assert (captions[0].start, captions[-1].end) == (0, len(episodes[0].actions))
    assert all(a.end == b.start and a.words != b.words for a, b in pairwise(captions))
    complete = captions if method == "hindsight" else captions[:-1]
    assert min(caption.end - caption.start for caption in complete) >= 20


@pytest.mark.parametrize("kind", ["paper", "forecast", "intent"])
def test_only_hindsight_depends_on_later_frames(checkpoint, episodes, kind):
    model, episode, dependent_methods = checkpoint.self_model(kind), episodes[0], set()
    for method, frame in product(METHODS, range(10, 130, 10)):
        states = episode.states.copy()
        states[frame:] = np.resize(episodes[1].states, states.shape)[frame:]
        original, edited = (
            sm.expand_captions(sm.make_captions(model, each, method), model.words)
            for each in (episode, replace(episode, states=states))
        )
        assert (original != edited).any()
        if (original[:frame] != edited[:frame]).any():
            dependent_methods.add(method)
    assert dependent_methods == {"hindsight"}


@pytest.mark.parametrize("method", METHODS)
def test_captions_have_the_same_times_at_any_frame_rate(method):
    probabilities = np.random.default_rng(0).random((30, 3)).repeat(4, axis=0)
    settings = sm.CaptionSettings(hold_duration=0.7)  # a whole number of frames at both rates
    slow, fast = (
        sm.expand_captions(caption_probabilities(each, "abc", fps, method, settings), "abc")
        for each, fps in ((probabilities, 10), (probabilities.repeat(10, axis=0), 100))
    )
    assert (slow.repeat(10, axis=0) == fast).mean() > 0.9


@pytest.mark.parametrize(("method", "frame_count"), list(product(METHODS, (1, 5, 600))))
def test_any_number_of_words_and_frames(method, frame_count):
    words = [f"word {index}" for index in range(200)]
    message = np.arange(200) % 3 == 0
    captions = caption_probabilities(np.tile(message, (frame_count, 1)), words, 50, method)
    assert captions == [(0, frame_count, tuple(words[::3]))]


def test_the_frame_rate_is_that_of_the_episodes_environment(monkeypatch):
    coach = sm.teacher("positive")(lambda observation: observation[5] > 0)
    (episode,) = sm.record(lambda state: 2 * (state[5] > 0), "Acrobot-v1", 1)
    captions = sm.make_captions(coach, episode)
    assert captions == sm.make_captions(coach, episode, fps=15)
    assert captions != sm.make_captions(coach, episode, fps=50)
    spec = gym.envs.registration.EnvSpec("Factory-v0", lambda: gym.make("MountainCar-v0").unwrapped)
    monkeypatch.setitem(gym.registry, spec.id, spec)
    assert [get_frame_rate(name) for name in (spec.id, "Unregistered", None)] == [30, 50, 50]


def test_captions_are_slower_than_the_words_and_more_accurate_than_holding(checkpoint, episodes):
    model, exam = checkpoint.self_model("forecast"), sm.Exam(episodes)
    messages = {
        method: [
            sm.expand_captions(sm.make_captions(model, e, method), exam.words) for e in episodes
        ]
        for method in METHODS
    }
    scores = [sm.score_captions(exam, messages[method]) for method in METHODS]
    assert all(0.7 < score["changes_per_second"] < 1.6 for score in scores)
    hindsight, live, hold = (score["accuracy"].mean() for score in scores)
    assert hindsight > live > hold


def test_changes_are_counted_within_episodes_and_on_scored_steps_only(episodes):
    exam = sm.Exam(episodes[:2])
    messages = [np.zeros((len(episode.actions), 6), bool) for episode in exam.episodes]
    messages[0][5:] = True  # one change in the air, and none between the episodes
    messages[1][-1] = True  # on the ground
    rate = sm.score_captions(exam, messages)["changes_per_second"]
    assert rate == pytest.approx(50 / exam.step_mask.sum())


def test_a_sentence_is_short_and_keeps_unknown_words_as_they_are():
    assert sm.make_sentence(list("abcdefg")) == "I say: a, b, c, d and 3 more."
    assert sm.make_sentence(["go left", "pH"], sm.lander.ENV) == "I say: go left and pH."
    assert sm.make_sentence(["clockwise"], sm.lander.ENV, "I did") == "I did: turn clockwise."
    assert sm.make_sentence([]) == "I have nothing to report."


def test_bad_arguments_are_named(checkpoint, episodes):
    model = checkpoint.self_model()
    for arguments, cause in [
        ((model, episodes), "episode must be"),
        ((checkpoint, episodes[0]), "not a teacher"),
        ((model, episodes[0], "online"), "method must be"),
        ((model, episodes[0], "live", 0.5), "settings must be"),
        ((model, episodes[0], "live", None, 0), "fps must be"),
    ]:
        with pytest.raises(ValueError, match=cause):
            sm.make_captions(*arguments)
    with pytest.raises(ValueError, match="min_duration"):
        sm.CaptionSettings(min_duration=0)
