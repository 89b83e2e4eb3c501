"""The baseline of the study `recovery`: the DQN continues to train with its controls rewired.

The study `recovery_tuning` searches its settings on the shipped lander, which is not reported.
"""

from dataclasses import replace
from functools import partial
from itertools import permutations

import gymnasium as gym
import numpy as np

from mrl import self_model as sm
from mrl._environments import make_env
from mrl.runner.study import Arrays
from mrl.self_model import lander
from mrl.self_model.networks import fold_input_transform, get_sizes
from mrl.studies.part2.experiment import (
    EvaluationSettings,
    measure_frames_to_return,
    train_and_evaluate,
)
from mrl.studies.search import Search, make_tuning_study
from mrl.studies.search_spaces import FINE_TUNING_SPACE

PERMUTATIONS = list(permutations(range(len(lander.ACTIONS))))[1:]  # all but the identity
EVALUATION = EvaluationSettings(episodes=3, stop_at_return=lander.SOLVED_RETURN)
SETTINGS = sm.ControlSettings(
    steps=40_000,
    state=sm.DQNSettings(batch_size=128, rate=0.003, tau=0.05, step_cost=0.005),
    schedule=sm.Schedule(fall=0.01),
    num_envs=4,
    gradient_steps=4,
)


def make_rewired_lander(wiring: tuple[int, ...], fault_frame: int = 0) -> sm.ActionFault:
    """From `fault_frame` on, command `i` does what action `wiring[i]` did."""
    return sm.ActionFault(make_env(lander.ENV), wiring.__getitem__, fault_frame)


def draw_permutation(seed: int) -> tuple[int, ...]:
    return PERMUTATIONS[np.random.default_rng(seed).integers(len(PERMUTATIONS))]


def start_from_agent(agent: sm.Agent, settings: sm.ControlSettings) -> sm.ControlSettings:
    """`settings` whose Q-network starts with the weights of `agent`, a lander."""
    dqn = settings.state
    # The DQN multiplies its inputs by `input_scale`, which `agent.network` already includes.
    input_size, _ = get_sizes(agent.network)
    network = fold_input_transform(agent.network, np.eye(input_size) / dqn.input_scale)
    return replace(settings, state=replace(dqn, network_factory=lambda *sizes: network))


def fine_tune(agent: sm.Agent, settings: sm.ControlSettings, seed: int) -> Arrays:
    """The learning curve with the permutation of `seed`, from an empty replay buffer."""
    env = partial(make_rewired_lander, draw_permutation(seed))
    settings = start_from_agent(agent, replace(settings, env=env))
    measures = train_and_evaluate(None, settings, seed, EVALUATION)[1]
    return {name: measures[name] for name in ("steps", "returns")}


def fine_tune_in_episode(
    agent: sm.Agent, settings: sm.ControlSettings, env: gym.Env, seed: int
) -> float:
    """The return of one greedy episode of `env`, with an update of the DQN after each frame."""
    recorder: gym.wrappers.RecordEpisodeStatistics = gym.wrappers.RecordEpisodeStatistics(env)
    greedy = sm.Schedule(fall=1e-9, final_epsilon=0.0)
    settings = replace(settings, schedule=greedy, num_envs=1, action_repeat=1, gradient_steps=1)
    settings = replace(settings.with_environment_defaults(), env=lambda: recorder)
    with sm.Student(seed, None, start_from_agent(agent, settings)) as student:
        while not recorder.return_queue:
            student.learn(until=student.steps + 1)
    return float(recorder.return_queue[0])


def compute_speed_loss(settings: sm.ControlSettings, seed: int) -> float:
    """Minus 10,000 over the frames to a return of 200, which is 0 if it is never reached."""
    curve = fine_tune(sm.load().agent, settings, seed)  # type: ignore[arg-type]
    curves = {name: values[None] for name, values in curve.items()}
    return -10_000 / measure_frames_to_return(curves, lander.SOLVED_RETURN).item()


SEARCH = Search(SETTINGS, FINE_TUNING_SPACE, compute_speed_loss, validation_seed_count=4)
STUDY = make_tuning_study("recovery_tuning", {"fine-tuned": SEARCH})
