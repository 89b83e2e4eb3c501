"""The pretrained lander that ships with `mrl`. To train it again:

python -m mrl.studies.part2.shipped_lander mrl/results/lander.npz
"""

import argparse

from mrl import self_model as sm


def train_lander(seed: int = 0) -> sm.Checkpoint:
    """Train a student of the scripted teacher, and fit its three self-models."""
    (agent,) = sm.train([seed], sm.scripted, sm.ControlSettings(schedule=sm.Schedule())).agents
    return sm.Checkpoint(sm.lander.ENV, agent, {}).with_self_models(seed)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=train_lander.__doc__)
    parser.add_argument("file", help="the .npz file to write")
    path = parser.parse_args().file
    checkpoint = train_lander()
    sm.save(path, checkpoint.agent, checkpoint.self_models)
