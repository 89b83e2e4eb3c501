"""The studies that train students: their measures, and a slice of each."""

from dataclasses import replace
from functools import partial
from itertools import combinations
from types import SimpleNamespace

import numpy as np
import pytest

from mrl import self_model as sm
from mrl.studies import find, part2, stored
from mrl.studies.part2 import (
    experiment,
    listening,
    listening_elsewhere,
    message_dqn,
    other_body,
    teaching,
)
from mrl.studies.part2.experiment import EvaluationSettings, train_and_evaluate
from tests.studies.slices import (
    SMALL_PREDICT,
    assert_same_measures_as_stored,
    shorten_experiment,
    spy_on_self_models,
)

CARTPOLE = sm.ControlSettings("CartPole-v1", steps=800)


def test_learning_curve_measures_match_a_worked_example():
    returns = np.array([[200, 210, 0, 30], [0, 250, 199, 251], [0, 0, 200, 200]])
    curves = {"steps": np.tile([10, 20, 30, 40], (3, 1)), "returns": returns}
    frames, reached = part2.count_frames_to_return(curves, 200)
    assert part2.compute_mean_return(curves).tolist() == [110, 175, 100]
    assert (frames.tolist(), reached.tolist()) == ([10, 40, 30], [True, False, True])
    assert part2.compute_frames_per_success(curves, 200).mean() == (10 + 40 + 30) / 2
    assert part2.compute_frames_per_success(curves, 999).tolist() == [np.inf] * 3


def test_the_interval_of_a_frame_ratio_covers_the_true_one_when_runs_are_censored():
    rng, steps = np.random.default_rng(0), np.arange(1, 1002)

    def sample_frames(mean):  # exponential, so the frames for each success have this mean
        returns = 1.0 * (steps >= rng.exponential(mean, (20, 1)))
        curves = {"steps": np.tile(steps, (20, 1)), "returns": returns}
        return part2.compute_frames_per_success(curves, 1)

    ratios = [part2.compare_frames(sample_frames(200), sample_frames(1000)) for _ in range(300)]
    assert 0.91 < np.mean([ratio.low < 0.2 < ratio.high for ratio in ratios]) < 0.99


def test_train_and_evaluate_agrees_with_train():
    _, measures = train_and_evaluate(None, CARTPOLE, 3, EvaluationSettings(4, 2, 5))
    expected = sm.train([3], None, CARTPOLE, evaluations=4, episodes=2)
    assert measures["steps"].tolist() == expected.steps.tolist()
    assert measures["returns"].tolist() == expected.returns[0].tolist()
    assert measures["final"] == sm.evaluate_agents(expected.agents, [3], 5)[0]


def test_training_stops_after_two_evaluations_at_the_threshold():
    evaluation = EvaluationSettings(count=4, episodes=1, stop_at_return=0)
    _, measures = train_and_evaluate(None, CARTPOLE, 0, evaluation)
    assert np.isnan(measures["returns"]).tolist() == [False, False, True, True]
    assert "final" not in measures


@pytest.mark.parametrize("name", ["teaching", "listening", "listening_elsewhere", "other_body"])
def test_evaluation_frames_are_the_stored_ones(name):
    results = stored(name)
    for part, config in find(name).parts.items():
        frames = config.evaluation.list_frames(config.students["none"].steps)
        arms = [arm for arm in results if "/" not in arm or arm.startswith(f"{part}/")]
        assert {tuple(results[arm]["steps"][0]) for arm in arms} == {tuple(frames)}


def test_reported_seeds_are_disjoint_from_tuning_seeds():
    seeds = {name: set(find(name).seed_range()) for name in part2.CATALOGUE}
    tuning_names = [name for name in seeds if name.endswith(("clusters", "bands"))]
    tuning_seeds = [seeds.pop(name) for name in tuning_names]
    assert not any(a & b for a, b in combinations([*tuning_seeds, set().union(*seeds.values())], 2))


def test_each_arm_of_additions_switches_off_a_different_extension():
    study = teaching.ADDITIONS_STUDY
    students = {arm: student.with_environment_defaults() for arm, student in study.parts.items()}
    assert len(set(students.values())) == len(students)
    for arm, student in students.items():
        task, _, setting = arm.rpartition("/")
        default = students[f"{task}/default" if task else "default"]
        if setting not in ("default", "plain"):
            values = [vars(each) | vars(each.state) for each in (student, default)]
            changed = {name for name in values[0] if values[0][name] != values[1][name]}
            assert changed - {"state", "num_envs", "target_update_interval"} == {setting}
    arms = study.run("n_step", replace(students["n_step"], steps=400), [0])
    assert_same_measures_as_stored("additions", arms, all_arms=False)


def test_teaching_matches_its_placebos_and_chains_its_generations(monkeypatch):
    calls, trainings = spy_on_self_models(monkeypatch), []

    def record_training(teacher, student, *arguments):
        trainings.append((teacher, student))
        return train_and_evaluate(teacher, student, *arguments)

    monkeypatch.setattr(teaching, "train_and_evaluate", record_training)
    config = shorten_experiment(teaching.STUDY.parts["line"], steps=400, evaluation_count=2)
    assert_same_measures_as_stored("teaching", teaching.STUDY.run("line", config, [0]))

    taught = [student for teacher, student in trainings if teacher is sm.scripted]
    placebo = [student for teacher, student in trainings if isinstance(teacher, sm.Placebo)]
    assert placebo == [taught[0], taught[-1]]
    chain = [call for call in calls if call.kind == "paper"]
    assert [call.teacher for call in chain] == [sm.scripted, chain[0].model, chain[1].model]
    assert len({id(call.agent) for call in chain}) == 3


def test_schedules_differs_from_teaching_only_in_its_schedule():
    study, line = teaching.SCHEDULES_STUDY, teaching.STUDY.parts["line"]
    assert study.seed_range() == teaching.STUDY.seed_range()
    for part, config in study.parts.items():
        student = config.students["scripted"]
        assert part == f"fall {student.schedule.fall}"
        schedule = replace(student.schedule, fall=line.students["scripted"].schedule.fall)
        assert replace(student, schedule=schedule) == line.students["scripted"]
        assert config.evaluation == line.evaluation
    arms = study.run(part, shorten_experiment(config, steps=400, evaluation_count=2), [0])
    assert_same_measures_as_stored("schedules", arms, all_arms=False)


def test_message_dqn_has_the_stored_measures():
    config = replace(message_dqn.STUDY.parts["default"], evaluation_frames=(400,), episodes=1)
    arms = message_dqn.STUDY.run("default", config, [0])
    assert_same_measures_as_stored("message_dqn", arms, all_arms=False)


def test_action_frequencies_count_the_newest_message():
    # Action 2 if the newest message has word 1, "slow down", and otherwise action 0.
    agent = SimpleNamespace(act=lambda windows: 2 * windows[:, -1, 1])
    speed_up, slow_down, *_ = part2.compute_action_frequencies(agent, seed=0).tolist()
    assert (speed_up, slow_down) == ([1, 0, 0, 0], [0, 0, 1, 0])


def test_listening_passes_the_words_down_the_generations(monkeypatch):
    calls = spy_on_self_models(monkeypatch)
    monkeypatch.setattr(listening, "SCORING_EPISODE_COUNT", 1)
    config, arms = shorten_experiment(listening.STUDY.parts["line"], steps=720), {}
    for part in listening.STUDY.parts:
        arms |= listening.STUDY.run(part, config, [0])
    assert_same_measures_as_stored("listening", arms)

    chain = [call for call in calls if call.kind == "intent"]  # three generations, then untaught
    teachers = [getattr(call.teacher, "teacher", call.teacher) for call in chain]
    assert teachers == [sm.scripted, chain[0].model, chain[1].model, sm.scripted]
    assert len({id(call.agent) for call in chain}) == 4


def test_listening_parts_scores_the_clone_of_each_listener_that_passes_its_trial(monkeypatch):
    results = []

    def record_result(*arguments, train=sm.train):
        results.append(train(*arguments))
        return results[-1]

    monkeypatch.setattr(sm, "train", record_result)
    monkeypatch.setattr(listening, "INTENT_EPISODE_COUNT", 3)
    monkeypatch.setattr(sm, "IntentSettings", partial(sm.IntentSettings, predict=SMALL_PREDICT))
    study, listener = listening.ABLATION_STUDY, sm.ListenerSettings(200, 1000, 320, 100)
    config = shorten_experiment(study.parts["parts"], steps=720)
    config = replace(config, students={"listener": sm.ControlSettings(listener=listener)})
    arms = study.run("parts", config, [0])
    assert_same_measures_as_stored("listening_parts", arms)
    assert [result.kept_teacher[0] for result in results] == [True] * len(arms)


def test_listening_elsewhere_has_the_stored_measures(monkeypatch):
    spy_on_self_models(monkeypatch)
    study = listening_elsewhere.STUDY
    arms = study.run("car", shorten_experiment(study.parts["car"], steps=720), [0])
    assert_same_measures_as_stored("listening_elsewhere", arms, all_arms=False)
    assert arms["car/none"]["final"].tolist() == [-200]


@pytest.mark.parametrize("arm", other_body.ARMS)
def test_other_body_has_the_stored_measures(arm):
    config = shorten_experiment(other_body.STUDY.parts[arm], steps=720)
    arms = other_body.STUDY.run(arm, config, [0])
    assert_same_measures_as_stored("other_body", arms, all_arms=False)


def test_the_adviser_of_another_body_gives_the_teachers_action_numbers():
    agent = sm.load().agent
    windows = sm.fly(agent, 1)[0].windows()
    adviser = other_body.make_adviser(agent, env=None)
    np.testing.assert_array_equal(adviser.act(windows), agent.act(windows))


def test_only_a_self_model_gives_a_demonstrator_words(monkeypatch):
    spy_on_self_models(monkeypatch)
    agent = sm.load().agent
    assert experiment.make_teacher("advice", agent, sm.scripted, 0) is agent
    assert experiment.make_teacher("watching", agent, sm.scripted, 0).teacher is None
    assert experiment.make_teacher("forecast", agent, sm.scripted, 0).words == sm.scripted.words
