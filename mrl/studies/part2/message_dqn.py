"""Does the message DQN learn sooner than the state DQN, as §2.2 expects?

Fixed before the run: the measure is the message DQN's return minus the state DQN's, each evaluated
alone, over the frames in which the default schedule uses messages.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mrl import self_model as sm
from mrl.runner.study import Arms, Study, map_over_seeds


@dataclass(frozen=True)
class ComparisonConfig:
    student: sm.ControlSettings
    evaluation_frames: tuple[int, ...] = (1000, 2000, 4000, 7000, 10_000)
    episodes: int = 3  # for each DQN, at each evaluation


def compute_action_frequencies(message_agent: sm.Agent, seed: int) -> np.ndarray:
    """A table [word, action] of how often the action is selected when the word is said."""
    pretrained_agent: Any = sm.load().agent
    episodes, rng = sm.fly(pretrained_agent, 10, seed, epsilon=0.6), np.random.default_rng(seed)
    messages = [sm.scripted(episode.windows(), rng) for episode in episodes]
    windows = np.concatenate([np.stack([m[:-2], m[1:-1], m[2:]], axis=1) for m in messages])
    one_hot_actions = np.eye(len(sm.lander.ACTIONS))[message_agent.act(windows)]
    return np.array([one_hot_actions[is_said].mean(axis=0) for is_said in windows[:, -1].T])


def compare_dqns(part: str, config: ComparisonConfig, seed: int) -> Arms:
    returns = []
    with sm.Student(seed, sm.scripted, config.student) as student:
        message_dqn: Any = student.behaviour_policy
        for index, frame in enumerate(config.evaluation_frames):
            student.learn(until=frame)
            agents = [message_dqn.get_agent(), student.get_agent()]
            returns.append(sm.evaluate_agents(agents, [seed, seed], config.episodes, index))
    message_returns, state_returns = np.transpose(returns)
    measures = {
        "steps": np.array(config.evaluation_frames),
        "message_returns": message_returns,
        "state_returns": state_returns,
        "action_frequencies": compute_action_frequencies(agents[0], seed),
    }
    return {part: measures}


DEFAULT_STUDENT = sm.ControlSettings()
STUDY = Study(
    name="message_dqn",
    parts={
        "plain": ComparisonConfig(DEFAULT_STUDENT.without_extensions()),
        "no critic": ComparisonConfig(replace(DEFAULT_STUDENT, td_error_reward=False)),
        "default": ComparisonConfig(DEFAULT_STUDENT),
    },
    run=map_over_seeds(compare_dqns),
    seeds=16,
    first_seed=500,
    batch=2,
    headline=lambda arrays: (arrays["message_returns"] - arrays["state_returns"]).mean(axis=1),
    measure="the message DQN's mean return minus the state DQN's",
)
