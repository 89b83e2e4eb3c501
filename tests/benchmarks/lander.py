"""Processor time of lander training: ours, Stable-Baselines3's, and Box2D's floor."""

import resource
import sys
import time
from dataclasses import replace
from functools import partial

import gymnasium as gym
import numpy as np

from mrl.self_model import (
    ControlSettings,
    ListenerSettings,
    Student,
    evaluate_agents,
    fly,
    load,
    scripted,
    train,
)
from mrl.self_model.environments import WindowWrapper
from mrl.self_model.lander import ENV

DEFAULT = ControlSettings().with_environment_defaults()
EQUAL_WORK = {
    "default": DEFAULT,
    "no action repeat": replace(DEFAULT, action_repeat=1, steps=10_000),
}
ZOO = dict(
    learning_rate=6.3e-4,
    batch_size=128,
    buffer_size=50_000,
    learning_starts=0,
    gamma=0.99,
    target_update_interval=250,
    train_freq=4,
    gradient_steps=-1,
    exploration_fraction=0.12,
    exploration_final_eps=0.1,
    policy_kwargs={"net_arch": [256, 256]},
)


def measure_seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def make_vec_env(count, action_repeat=None):
    """Built from a factory: from a name they would get a render mode, and be much slower.

    With an `action_repeat`, they are seen as our students see them.
    """
    from stable_baselines3.common.vec_env import DummyVecEnv

    def factory():
        env = gym.make(ENV, disable_env_checker=True)
        return (
            env
            if action_repeat is None
            else gym.wrappers.FlattenObservation(WindowWrapper(env, action_repeat))
        )

    return DummyVecEnv([factory] * count)


def train_and_score(model, steps, evaluation_env):
    """The seconds of its training, and its return over 100 episodes of `evaluation_env`."""
    from stable_baselines3.common.evaluation import evaluate_policy

    elapsed = measure_seconds(partial(model.learn, steps))
    evaluation_env.seed(1000)
    return {
        "seconds": elapsed,
        "return": evaluate_policy(model, evaluation_env, 100, warn=False)[0],
    }


def run_zoo_recipe(seed):
    """One seed of the RL Zoo's recipe."""
    from stable_baselines3 import DQN

    model = DQN("MlpPolicy", make_vec_env(1), seed=seed, device="cpu", **ZOO)
    return train_and_score(model, 100_000, make_vec_env(20))


def make_peer_dqn(settings, seed, env=None, **more):
    """Stable-Baselines3's DQN with our network, inputs, batch and updates."""
    from stable_baselines3 import DQN

    state = settings.state
    return DQN(
        "MlpPolicy",
        env or make_vec_env(settings.num_envs, settings.action_repeat),
        **{"learning_rate": state.rate, "learning_starts": 32} | more,
        buffer_size=state.buffer_size,
        batch_size=state.batch_size,
        train_freq=1,
        gradient_steps=1,
        policy_kwargs={"net_arch": list(state.hidden_sizes)},
        seed=seed,
        device="cpu",
    )


def run_peer_with_our_settings(seed):
    """Stable-Baselines3 with all of our settings that it, or a simple wrapper, can take."""
    from stable_baselines3.common.vec_env import DummyVecEnv

    s, state = DEFAULT, DEFAULT.state
    with Student(10**6, None, s) as student:  # to measure the unit of reward, which we give it
        student.learn(until=s.steps // 2)
    unit, cost = student.dqn.statistics.unit, s.action_repeat * state.step_cost

    def factory(action_repeat, learning):
        env = WindowWrapper(gym.make(ENV, disable_env_checker=True), action_repeat)
        flat = gym.spaces.Box(-np.inf, np.inf, (24,))
        env = gym.wrappers.TransformObservation(
            env, lambda window: window.ravel() * state.input_scale, flat
        )
        shaped = gym.wrappers.TransformReward(
            env, lambda reward: state.reward_scale * (reward / unit - cost)
        )
        return shaped if learning else env

    model = make_peer_dqn(
        s,
        seed,
        DummyVecEnv([partial(factory, s.action_repeat, True)] * s.num_envs),
        gamma=state.discount**s.action_repeat,
        n_steps=state.n_step,
        tau=state.tau,
        target_update_interval=s.num_envs,
        exploration_fraction=s.get_schedule(has_teacher=False).fall,
        exploration_final_eps=s.get_schedule(has_teacher=False).final_epsilon,
    )
    return train_and_score(
        model, s.steps // s.action_repeat, DummyVecEnv([partial(factory, 1, False)] * 20)
    )


def measure_peer_speed(work):
    """Frames a second on our work, once it has warmed up."""
    settings = EQUAL_WORK[work]
    model = make_peer_dqn(settings, seed=0)
    model.learn(400)
    return settings.steps / measure_seconds(
        partial(model.learn, settings.steps // settings.action_repeat)
    )


def measure_our_speed(work):
    """Frames a second, once it has warmed up."""
    settings = EQUAL_WORK[work]
    train([0], None, replace(settings, steps=800))
    return settings.steps / train([0], None, settings).seconds


def measure_env_speed():
    """Steps a second of Gymnasium's lander alone, flying a trained agent's recorded actions."""
    episodes, env = fly(load().agent, 60), gym.make(ENV, disable_env_checker=True)

    def replay():
        for episode in episodes:
            env.reset(seed=episode.seed)
            for action in episode.actions.tolist():
                env.step(action)

    return sum(len(episode.actions) for episode in episodes) / measure_seconds(replay)


def measure_scaling():
    """A row for each job: its seconds at the usual size and at ten times it."""
    saved, short = load(), ControlSettings(steps=4000)
    train([0], scripted, replace(short, steps=800))
    jobs = {
        "train one seed for 4,000 steps; 10x steps": lambda n: train(
            [0], None, replace(short, steps=n * short.steps)
        ),
        "the same; 10x seeds": lambda n: train(range(n), None, short),
        "the same, taught by a self-model; 10x seeds": lambda n: train(
            range(n), saved.self_model("paper"), short
        ),
        "a listener of the scripted teacher; 10x steps": lambda n: train(
            [0], scripted, ControlSettings(steps=n * short.steps, listener=ListenerSettings())
        ),
        "evaluate on 20 episodes": lambda n: evaluate_agents([saved.agent], [0], 20 * n),
    }
    rows = [
        {
            "job": name,
            "usual": measure_seconds(partial(job, 1)),
            "10x": measure_seconds(partial(job, 10)),
        }
        for name, job in jobs.items()
    ]
    return rows


def measure_peak_megabytes():
    """The peak memory of a worker with every slot of both replay buffers in use."""
    with Student(0, scripted, ControlSettings(steps=960_000)) as student:
        for column in (
            *student.dqn.replay_buffer.storage,
            *student.behaviour_policy.dqn.replay_buffer.storage,
        ):
            column.fill(0)
        student.learn(until=2000)
    evaluate_agents([student.get_agent()], [0], 100)
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6
