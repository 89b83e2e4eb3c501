"""The paper's student on the lander.

- `teaching`: does a self-model teach it? This is the evaluation that §3 proposes, with controls,
  for our DQN and for the paper's plain DQN. For each DQN, all taught arms share one schedule, in
  which messages choose a tenth of the actions or more. Each seed has its own teachers.
- `schedules`: the scripted teacher's student, with fewer messages. Its seeds and its evaluation are
  those of `teaching`, whose arms `none` and `scripted` complete the comparison.
- `additions`: the untaught student, with each of our extensions of the DQN switched off.
"""

from dataclasses import replace
from typing import Any

from mrl import self_model as sm
from mrl.runner.study import Arms, Study, map_over_seeds
from mrl.self_model.control.settings import TAUGHT_SCHEDULE
from mrl.studies.part2 import experiment
from mrl.studies.part2.experiment import GENERATION_COUNT, ExperimentConfig, train_and_evaluate


def change_dqn(student: sm.ControlSettings, **changes: Any) -> sm.ControlSettings:
    return replace(student, state=replace(student.state, **changes))


DEFAULT_STUDENT = sm.ControlSettings(schedule=sm.Schedule())
PLAIN_STUDENT = change_dqn(
    DEFAULT_STUDENT.without_extensions(),
    hidden_sizes=(64, 64),
    batch_size=128,
    target_update_interval=100,
)
POLE_STUDENT = replace(DEFAULT_STUDENT, env="CartPole-v1", steps=16_000)
STUDENTS = {
    "none": DEFAULT_STUDENT,
    "scripted": replace(DEFAULT_STUDENT, schedule=TAUGHT_SCHEDULE),
    "plain-none": replace(PLAIN_STUDENT, schedule=sm.Schedule(fall=0.25)),
    "plain-scripted": replace(PLAIN_STUDENT, schedule=sm.Schedule(fall=0.5, message_fraction=1)),
}
EVALUATION = experiment.EvaluationSettings(count=8, episodes=6, final_episodes=20)


def run_teaching(part: str, config: ExperimentConfig, seed: int) -> Arms:
    arms: Arms = {}

    def train_arm(arm: str, teacher: Any, student: sm.ControlSettings) -> sm.Agent:
        agent, arms[arm] = train_and_evaluate(teacher, student, seed, config.evaluation)
        return agent

    taught, plain_taught = config.students["scripted"], config.students["plain-scripted"]
    first_generation_agent = train_arm("scripted", sm.scripted, taught)
    paper = sm.fit_self_model("paper", first_generation_agent, sm.scripted, seed=seed)
    forecast = sm.fit_self_model("forecast", first_generation_agent, sm.scripted, seed=seed)

    train_arm("none", None, config.students["none"])
    train_arm("placebo", sm.placebos([seed], sm.scripted, taught)[0], taught)
    train_arm("advice", first_generation_agent, taught)
    train_arm("forecast-1", forecast, taught)
    train_arm("plain-none", None, config.students["plain-none"])
    train_arm("plain-placebo", sm.placebos([seed], sm.scripted, plain_taught)[0], plain_taught)
    train_arm("plain-scripted", sm.scripted, plain_taught)
    train_arm("plain-paper-1", paper, plain_taught)
    for generation in range(1, GENERATION_COUNT + 1):
        agent = train_arm(f"paper-{generation}", paper, taught)
        if generation < GENERATION_COUNT:
            paper = sm.fit_self_model("paper", agent, paper, seed=seed)
    return arms


STUDY = Study(
    name="teaching",
    parts={"line": ExperimentConfig(STUDENTS, EVALUATION)},
    run=map_over_seeds(run_teaching),
    seeds=24,
    batch=1,
    headline=experiment.compute_mean_return,
    measure="mean evaluation return over training",
)


def run_schedule(part: str, config: ExperimentConfig, seed: int) -> Arms:
    student = config.students["scripted"]
    return {part: train_and_evaluate(sm.scripted, student, seed, config.evaluation)[1]}


SCHEDULES_STUDY = replace(
    STUDY,
    name="schedules",
    parts={
        f"fall {fall}": ExperimentConfig(
            {"scripted": replace(DEFAULT_STUDENT, schedule=replace(TAUGHT_SCHEDULE, fall=fall))},
            EVALUATION,
        )
        for fall in (0.04, 0.1)
    },
    run=map_over_seeds(run_schedule),
)


def measure_final_return(part: str, student: sm.ControlSettings, seed: int) -> Arms:
    evaluation = experiment.EvaluationSettings(count=1, episodes=1, final_episodes=30)
    _, measures = train_and_evaluate(None, student, seed, evaluation)
    return {part: {"return": measures["final"], "peak": measures["peak"]}}


ADDITIONS_STUDY = Study(
    name="additions",
    parts={
        "default": DEFAULT_STUDENT,
        "action_repeat": replace(DEFAULT_STUDENT, action_repeat=1, num_envs=32),  # as many updates
        "tau": change_dqn(DEFAULT_STUDENT, tau=1.0, target_update_interval=10),
        "n_step": change_dqn(DEFAULT_STUDENT, n_step=1),
        "step_cost": change_dqn(DEFAULT_STUDENT, step_cost=0.0),
        "clip_values": change_dqn(DEFAULT_STUDENT, clip_values=False),
        "plain": PLAIN_STUDENT,
        "pole/default": POLE_STUDENT,
        "pole/clip_values": change_dqn(POLE_STUDENT, clip_values=False),
    },
    run=map_over_seeds(measure_final_return),
    seeds=8,
    batch=2,
    first_seed=4000,
    headline=lambda arrays: arrays["return"],
    measure="mean return of the final greedy policy",
)
