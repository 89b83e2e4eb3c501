"""The studies `table1` and `readings`, against their stored numbers and the paper."""

from dataclasses import replace

import numpy as np
import pytest

from mrl import studies
from mrl.hidden_state import MacroRules
from mrl.studies.part1 import readings, table1
from mrl.studies.part1.missing_steps import DIAGNOSTICS, is_useless

LEFT, DOWN, RIGHT, UP = range(4)


@pytest.fixture(scope="module")
def stored_readings():
    return studies.stored("readings")


def assert_rerun_matches(study, stored, parts, seeds):
    study = replace(study, parts={part: study.parts[part] for part in parts})
    for arm, arrays in studies.run(study, seeds=seeds, jobs=1).arms.items():
        for measure, values in arrays.items():
            np.testing.assert_allclose(values, stored[arm][measure][:seeds], rtol=1e-6)


def test_a_slice_of_table1_reruns():
    assert_rerun_matches(table1.STUDY, studies.stored("table1"), table1.STUDY.parts, seeds=25)


def test_a_slice_of_readings_reruns(stored_readings):
    parts = [
        *list(readings.INTERPRETATIONS)[::191],
        "off/deletion",
        "every/5",
        "profit-sharing/0.5",
    ]
    parts += DIAGNOSTICS
    assert_rerun_matches(readings.STUDY, stored_readings, parts, seeds=2)


@pytest.mark.parametrize("arm", table1.PAPER_STEPS)
def test_table_1_is_within_the_sampling_error_of_two_experiments(arm):
    last_steps = studies.stored("table1")[arm]["headline"]
    assert abs(last_steps.mean() - table1.PAPER_STEPS[arm]) < 1.96 * last_steps.std(
        ddof=1
    ) * np.sqrt(2 / 1000)


def test_the_default_is_the_selected_interpretation(stored_readings):
    selected = readings.select_interpretation(stored_readings)
    assert selected == "last-step+per-episode"
    assert readings.INTERPRETATIONS[selected].learner == MacroRules()


def test_the_selection_shares_no_seed_with_table_1():
    seeds = list(readings.STUDY.seed_range())
    assert min(seeds) > max(table1.STUDY.seed_range())


def test_every_combination_is_an_interpretation_once():
    trials = readings.INTERPRETATIONS.values()
    assert len({(trial.learner, trial.allow_blocked) for trial in trials}) == 3 * 2**9


def test_useless_macro_rules():
    assert not is_useless(((9, RIGHT), (10, RIGHT), (10, RIGHT), (8, DOWN)))
    assert is_useless(((10, RIGHT), (10, LEFT)))  # there and back
    assert is_useless(((8, RIGHT), (10, RIGHT)))  # past the turning
    assert is_useless(((9, RIGHT), (8, DOWN)))  # matches in no state
