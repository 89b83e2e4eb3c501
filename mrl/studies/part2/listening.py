"""Do words teach a student that interprets them? The paper's future work (§4), with controls.

Fixed before the run: the measure is the frames to a return of 200, demonstrations included, and
the primary comparisons are with `none`, for `scripted`, `intent-1` to `intent-3` and
`intent-untaught`. Every student has the default DQN and the default listener. `none-4x` has no
teacher and four times the updates, because a listener also spends updates on imitation.

`listening_parts` changes one thing at a time in the imitation of the script, and of `intent`.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from mrl import self_model as sm
from mrl.runner.study import Arms, Arrays, Study, map_over_seeds
from mrl.self_model import lander, scripted
from mrl.self_model.fitting import INTENT_EPISODE_COUNT, INTENT_EPSILON
from mrl.studies.part2 import experiment
from mrl.studies.part2.experiment import SEED_OFFSET, ExperimentConfig, train_and_evaluate

SCORING_EPISODE_COUNT = 10
UNTAUGHT = sm.ControlSettings(steps=48_000)
STUDENTS = {"none": UNTAUGHT, "listener": replace(UNTAUGHT, listener=sm.ListenerSettings())}
EVALUATION = experiment.EvaluationSettings(episodes=6, final_episodes=30)
MEASURE = "frames used until a return of 200, or until the training ends without it"


def train_until_solved(
    teacher: Any, student: sm.ControlSettings, seed: int, config: ExperimentConfig
) -> Arrays:
    evaluation = replace(config.evaluation, stop_at_return=lander.SOLVED_RETURN)
    return train_and_evaluate(teacher, student, seed, evaluation)[1]


def score_self_model(demonstrator: Any, seed: int) -> dict[str, Any]:
    """The truthfulness and informativeness of a demonstrator's self-model, on new episodes."""
    episodes = sm.fly(demonstrator.agent, SCORING_EPISODE_COUNT, seed + SEED_OFFSET)
    held_out = sm.fly(demonstrator.agent, SCORING_EPISODE_COUNT, seed + 2 * SEED_OFFSET)
    accuracy = sm.Exam(held_out).mark(demonstrator.teacher)["accuracy"]
    informativeness = sm.informativeness(demonstrator.teacher, episodes, held_out)
    return {"truthfulness": np.nanmean(accuracy), "informativeness": informativeness}


def run_untaught(config: ExperimentConfig, seed: int) -> Arms:
    """An untaught agent, which learns the words only after training and then teaches."""
    students, evaluation = config.students, config.evaluation
    agent, untaught = train_and_evaluate(None, students["none"], seed, evaluation)
    teacher = experiment.make_teacher("intent", agent, scripted, seed)
    _, taught = train_and_evaluate(teacher, students["listener"], seed + SEED_OFFSET, evaluation)
    more_updates = replace(students["none"], gradient_steps=4)
    return {
        "none": untaught,
        "none-4x": train_until_solved(None, more_updates, seed, config),
        "intent-untaught": taught | score_self_model(teacher, seed),
    }


def run_controls(config: ExperimentConfig, seed: int) -> Arms:
    """The scripted teacher's student, given an uninformative teacher and a misleading one."""
    student = config.students["listener"]
    (placebo,) = sm.placebos([seed], scripted, student)
    teachers = {"placebo": placebo, "liar": lander.MisleadingTeacher()}
    return {
        arm: train_and_evaluate(teachers[arm], student, seed, config.evaluation)[1]
        for arm in teachers
    }


def run_generations(config: ExperimentConfig, seed: int) -> Arms:
    """The scripted teacher's student, and every student that descends from it."""
    arms, students, evaluation = {}, config.students, config.evaluation
    agent, arms["scripted"] = train_and_evaluate(scripted, students["listener"], seed, evaluation)
    for kind in "advice", "watching", "paper", "forecast":
        teacher = experiment.make_teacher(kind, agent, scripted, seed)
        measures = train_until_solved(teacher, students["listener"], seed + SEED_OFFSET, config)
        if kind in ("advice", "watching"):
            arms[kind] = measures
        else:
            arms[f"{kind}-1"] = measures | score_self_model(teacher, seed)

    teacher = scripted
    for generation in range(1, experiment.GENERATION_COUNT + 1):
        teacher = experiment.make_teacher("intent", agent, teacher, seed)
        student_seed = seed + generation * SEED_OFFSET
        agent, measures = train_and_evaluate(
            teacher, students["listener"], student_seed, evaluation
        )
        arms[f"intent-{generation}"] = measures | score_self_model(teacher, seed)
    return arms


PART_FUNCTIONS = {"line": run_generations, "untaught": run_untaught, "controls": run_controls}

STUDY = Study(
    name="listening",
    parts=dict.fromkeys(PART_FUNCTIONS, ExperimentConfig(STUDENTS, EVALUATION)),
    run=map_over_seeds(lambda part, config, seed: PART_FUNCTIONS[part](config, seed)),
    seeds=20,
    first_seed=300,
    batch=1,
    headline=lambda arrays: experiment.count_frames_to_return(arrays, lander.SOLVED_RETURN)[0],
    measure=MEASURE,
)


def run_ablations(part: str, config: ExperimentConfig, seed: int) -> Arms:
    """Each listener's return after `imitation_frames`. `intent` models the `scripted` clone.

    A listener that has stopped imitating early is scored by its DQN, and `kept_teacher` is false.
    """
    arms: Any = {}
    student: Any = config.students["listener"]

    def train_arm(arm: str, teacher: Any, seed: int, **changes: int) -> sm.Agent:
        listener = replace(student.listener, **changes)
        steps = listener.imitation_frames
        steps += listener.demonstration_frames if isinstance(teacher, sm.Demonstrator) else 0
        result = sm.train([seed], teacher, replace(student, steps=steps, listener=listener))
        (mean_return,) = sm.evaluate_agents(result.agents, [seed], config.evaluation.final_episodes)
        arms[arm] = {"return": mean_return, "kept_teacher": result.kept_teacher[0]}
        return result.agents[0]

    agent, frames = train_arm("scripted", scripted, seed), student.listener.imitation_frames
    train_arm("scripted, random data only", scripted, seed, warmup_frames=frames)
    episodes = sm.fly(agent, INTENT_EPISODE_COUNT, seed, INTENT_EPSILON)
    models = {h: sm.fit_intent(episodes, scripted, sm.IntentSettings(h), seed) for h in (1, 4, 10)}
    train_arm("intent, no watching", models[1], seed + SEED_OFFSET)
    for horizon, model in models.items():
        train_arm(f"intent, horizon {horizon}", sm.Demonstrator(agent, model), seed + SEED_OFFSET)
    return arms


ABLATION_STUDY = Study(
    name="listening_parts",
    parts={"parts": ExperimentConfig(STUDENTS, replace(EVALUATION, final_episodes=12))},
    run=map_over_seeds(run_ablations),
    seeds=8,
    first_seed=400,
    batch=1,
    headline=lambda arrays: arrays["return"],
    measure="mean return of the listener when its imitation ends",
)
