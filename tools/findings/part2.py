"""The findings about paper 2's self-models."""

from functools import partial
from typing import Any

import numpy as np

from mrl.self_model.lander import SOLVED_RETURN
from mrl.studies import Results, stored
from mrl.studies.part2 import compare_frames, compute_frames_per_success
from mrl.studies.stats import interquartile_mean
from tools.findings.finding import Finding, Samples, paired_difference, select_arms

FRAMES: dict[str, Any] = {
    "compare": compare_frames,
    "null_value": 1,
    "verdicts": ("faster", "slower"),
    "format_spec": ",.0f",
}
AREA: dict[str, Any] = {
    "compare": interquartile_mean,
    "verdicts": ("slower", "faster"),
    "format_spec": ".0f",
}
OTHER_TASKS = {"pole": "CartPole", "car": "MountainCar", "swing": "Acrobot", "pendulum": "Pendulum"}
AREA_MEASURE = "The mean return over training. Differences are between interquartile means."
FRAMES_MEASURE = (
    "All the frames that an arm used, over the number of its runs that reached the target return, "
    "and the ratio to those of `none`, an untaught student. With few successes, the interval of a "
    "mean is so wide that it passes zero."
)


def select_students(is_plain: bool, results: Results) -> Samples:
    """The students with the paper's plain DQN, or those with ours."""
    samples = select_arms()(results)
    return {arm: sample for arm, sample in samples.items() if arm.startswith("plain-") == is_plain}


def select_frames(prefix: str, results: Results) -> Samples:
    """The frames for each success, of the arms that start with `prefix` and have any."""
    samples = {
        label: compute_frames_per_success(arrays, arrays.get("goal", [SOLVED_RETURN])[0])
        for label in select_arms(prefix)(results)
        for arrays in [results[prefix + label]]
    }
    return {label: sample for label, sample in samples.items() if np.isfinite(sample).all()}


def select_final_returns(results: Results) -> Samples:
    arms = [arm for arm in results if "final" in results[arm]]
    return {arm: results[arm]["final"] for arm in arms}


def select_own_effect(results: Results) -> Samples:
    """Each speaker's score before the step, and that of `intent` once it knows its action."""
    samples = {arm: results[arm]["headline"] for arm in results if "/" not in arm}
    hindsight = (results["main/intent"]["mine"] + results["sides/intent"]["mine"]) / 2
    return samples | {"intent, in hindsight": hindsight}


def select_detection_rates(results: Results) -> Samples:
    return {
        task: (results[task]["alarms"][:, 0] > results.settings[task]["fault_frame"]).mean(axis=1)
        for task in results
    }


def select_other_faults(results: Results) -> Samples:
    samples = select_arms(suffix="/self-model")(results)
    return {
        condition: sample for condition, sample in samples.items() if "healthy" not in condition
    }


FINDINGS = {
    "message_dqn": Finding(
        9,
        "message_dqn",
        "Does the message DQN learn sooner than the state DQN?",
        "The message DQN's return minus the state DQN's, each alone, while messages are in use. "
        "The comparison is the interquartile mean of that difference.",
        baseline=lambda results, arm: 0,
        **AREA,
    ),
    "additions": Finding(
        9,
        "additions",
        "Which additions to the DQN matter?",
        "The untaught lander's final return, with the named addition switched off.",
        lambda results: {a: s for a, s in select_arms()(results).items() if "/" not in a},
        "default",
        format_spec=".0f",
    ),
    "pole_additions": Finding(
        9,
        "additions",
        "And on CartPole?",
        "The same, after a short training.",
        select_arms("pole/"),
        "default",
        format_spec=".0f",
    ),
    **{
        f"{kind}_{meanings}": Finding(
            11,
            "truthfulness",
            f"Do the words say what the lander will do? A {kind} teacher, words as {description}",
            "Balanced accuracy, where 0.5 is chance. `paper` is the paper's self-model, `forecast` "
            "and `intent` are ours, and `ceiling` is trained on the answers.",
            select_arms(f"lander/{kind}/{meanings}/"),
            "paper",
            paired_difference,
        )
        for kind, meanings, description in [
            ("correcting", "movements", "movements"),
            ("correcting", "pushes", "accelerations"),
            ("describing", "movements", "movements"),
        ]
    },
    "word_meanings": Finding(
        11,
        "word_meanings",
        "Does a self-model find what new words mean?",
        "The fraction of words whose meaning is found, with the teacher's kind told or not.",
        baseline="kind told",
    ),
    "teaching": Finding(
        12,
        "teaching",
        "Do words speed up the paper's student?",
        f"{AREA_MEASURE} `none` has no teacher, and a number is a self-model's generation.",
        partial(select_students, False),
        "none",
        **AREA,
    ),
    "placebo": Finding(
        12,
        "teaching",
        "Do they beat a placebo, which plays back another student's messages?",
        AREA_MEASURE,
        partial(select_students, False),
        "placebo",
        **AREA,
    ),
    "schedules": Finding(
        12,
        "schedules",
        "Does the scripted teacher speed it up with fewer messages?",
        f"{AREA_MEASURE} Messages end after the fraction `fall` of the training, which is 0.25 "
        "above. The comparison is with `none`.",
        baseline=lambda results, arm: stored("teaching")["none"]["headline"],
        **AREA,
    ),
    "plain_teaching": Finding(
        12,
        "teaching",
        "Do they speed up the plain DQN that the paper names?",
        AREA_MEASURE,
        partial(select_students, True),
        "plain-none",
        **AREA,
    ),
    "listening": Finding(
        16,
        "listening",
        "Do words speed up a student that interprets them?",
        f"{FRAMES_MEASURE} `advice` gives actions and `watching` demonstrations, with no words.",
        partial(select_frames, ""),
        "none",
        **FRAMES,
    ),
    "final_returns": Finding(
        16,
        "listening",
        "Does that student end as well as an untaught one?",
        "The lander's return after the whole training.",
        select_final_returns,
        "none",
        format_spec=".0f",
    ),
    "listening_parts": Finding(
        16,
        "listening_parts",
        "Which parts of that student matter?",
        "The lander's return when its imitation ends. `intent` has a horizon of 1 by default.",
        format_spec=".0f",
    ),
    **{
        task: Finding(
            16,
            "listening_elsewhere",
            f"Do words speed it up on {name}?",
            FRAMES_MEASURE,
            partial(select_frames, f"{task}/"),
            "none",
            **FRAMES,
        )
        for task, name in OTHER_TASKS.items()
    },
    "other_final_returns": Finding(
        16,
        "listening_elsewhere",
        "Does it end as well as an untaught student there?",
        "The return after the whole training, minus that of the same task's `none`.",
        lambda results: {a: s for a, s in select_final_returns(results).items() if "none" not in a},
        lambda results, arm: results[f"{arm.partition('/')[0]}/none"]["final"],
        format_spec=".0f",
    ),
    "own_effect": Finding(
        17,
        "self_and_other",
        "Can a self-model tell its own effects from a second pilot's?",
        "Balanced accuracy about its own effect. `constant` is the best message that never "
        "changes. `forecast` and `intent` are told the meanings, and `intent` its idle action.",
        select_own_effect,
        "constant",
        paired_difference,
    ),
    "false_alarms": Finding(
        17,
        "false_alarms",
        "Does its fault alarm stay silent when nothing is wrong?",
        "The fraction of healthy episodes with an alarm, at a requested rate of 0.01.",
    ),
    "detection": Finding(
        17,
        "false_alarms",
        "And does it sound when something is?",
        "The fraction of episodes with a weakened actuator whose first alarm follows the fault.",
        select_detection_rates,
    ),
    "captions": Finding(
        18,
        "captions",
        "What do captions at reading speed cost in accuracy?",
        "Balanced accuracy, minus that of the same self-model's `raw` words. Whether captions help "
        "people has not been tested.",
        lambda results: {a: s for a, s in select_arms()(results).items() if not a.endswith("/raw")},
        lambda results, arm: results[f"{arm.partition('/')[0]}/raw"]["headline"],
        paired_difference,
    ),
    "recovery": Finding(
        19,
        "recovery",
        "Can a self-model repair control, when the controls are rewired in mid-flight?",
        "The lander's return in that episode. `frozen` does not adapt.",
        lambda results: {a: s for a, s in select_arms()(results).items() if "/" not in a},
        "healthy",
        paired_difference,
        format_spec=".0f",
    ),
    "other_body": Finding(
        19,
        "other_body",
        "Do words teach a student whose actions are not its teacher's?",
        FRAMES_MEASURE,
        partial(select_frames, ""),
        "none",
        **FRAMES,
    ),
    "other_faults": Finding(
        19,
        "recovery",
        "And with a weak or dead engine, or in other tasks?",
        "The return with the self-model, minus that of an agent that does not adapt.",
        select_other_faults,
        lambda results, condition: results[f"{condition}/frozen"]["headline"],
        paired_difference,
        format_spec=".0f",
    ),
}
