import json
import os
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from mrl.self_model.storage import load, save

VERSION_1 = Path(__file__).parent / "data" / "saved_version_1.npz"
WINDOWS = np.random.default_rng(0).normal(0, 0.3, (50, 3, 8)).astype(np.float32)


def write_modified_file(path, meta=(), **members):
    arrays = dict(np.load(VERSION_1))
    arrays["meta"] = json.dumps(json.loads(str(arrays["meta"])) | dict(meta))
    np.savez(path, **arrays | members)
    return path


def test_what_is_loaded_gives_the_same_actions_and_messages(tmp_path):
    before = load()
    models = {"a/b $x$ 自己": before.self_model("paper"), "": before.self_model("forecast")}
    save(tmp_path / "no suffix", before.agent, models)
    after = load(tmp_path / "no suffix", env=before.env)
    assert (after.agent.act(WINDOWS) == before.agent.act(WINDOWS)).all()
    assert list(after.self_models) == list(models)
    for name, model in models.items():
        assert after.self_model(name).words == model.words
        assert (after.self_model(name).probabilities(WINDOWS) == model.probabilities(WINDOWS)).all()


def test_either_half_can_be_saved_alone(tmp_path):
    checkpoint, path = load(), tmp_path / "half.npz"
    save(path, self_models=checkpoint.self_models, env=checkpoint.env)
    assert load(path).agent is None
    assert load(path).self_model().predict.horizon == 25
    save(path, checkpoint.agent)
    with pytest.raises(ValueError, match="no self-model"):
        load(path).self_model()


def test_a_version_1_file_still_opens():
    checkpoint = load(VERSION_1)
    tilted = np.zeros((2, 3, 4), np.float32)
    tilted[:, :, 2] = [[-0.1], [0.1]]
    assert checkpoint.env == "CartPole-v1"
    assert checkpoint.agent.act(tilted).tolist() == [0, 1]
    assert checkpoint.self_model("paper").probabilities(tilted).tolist() == [[0.25], [0.75]]
    assert checkpoint.self_model("forecast").most_likely(tilted).tolist() == [[False], [True]]


def test_other_files_are_refused_by_name(tmp_path):
    with pytest.raises(ValueError, match="format 3.*upgrade"):
        load(write_modified_file(tmp_path / "new.npz", {"format": 3}))
    with pytest.raises(ValueError, match="made for CartPole-v1, not for LunarLander-v3"):
        load(VERSION_1, env="LunarLander-v3")
    with pytest.raises(ValueError, match="no file.*absent"):
        load(tmp_path / "absent")
    with pytest.raises(ValueError, match="paper, forecast"):
        load().self_model("ceiling")


@pytest.mark.parametrize(
    "members",
    [
        {"agent": np.zeros((1, 5))},
        {"agent": np.array([{"needs": "pickle"}])},
        {"0/probabilities": np.zeros((2, 3))},
        {"1/doubts": np.array([np.nan])},
        {"1/weights/0": np.zeros((9, 4))},
        {"meta": {"self_models": 3}},
    ],
)
def test_inconsistent_members_are_reported_as_damage(tmp_path, members):
    with pytest.raises(ValueError, match="odd.npz is damaged"):
        load(write_modified_file(tmp_path / "odd.npz", **members))


def test_a_truncated_file_is_reported_as_damage(tmp_path):
    contents = VERSION_1.read_bytes()
    for length in range(0, len(contents), 211):
        (tmp_path / "cut").write_bytes(contents[:length])
        with pytest.raises(ValueError, match="damaged"):
            load(tmp_path / "cut")


def test_a_save_that_fails_leaves_the_old_file(tmp_path, monkeypatch):
    path, lander, pole = tmp_path / "kept.npz", load(), load(VERSION_1)
    save(path, pole.agent)
    diverged = replace(lander.self_model(), error_scales=np.full(6, np.nan))
    for arguments, error_pattern in [
        ((lander.agent, pole.self_models), "one environment"),
        ((lander.agent, lander.self_model()), "by name"),
        ((lander.agent, {"x": diverged}), "not finite"),
        ((None, lander.self_models), "name of their env"),
    ]:
        with pytest.raises(ValueError, match=error_pattern):
            save(path, *arguments)
    with pytest.raises(ValueError, match="cannot write"):
        save(tmp_path / "missing" / "file", pole.agent)

    def raise_disk_full(descriptor):
        raise OSError("No space left on device")

    monkeypatch.setattr(os, "fsync", raise_disk_full)
    with pytest.raises(OSError, match="No space"):
        save(path, lander.agent)
    assert load(path).env == pole.env
    assert list(tmp_path.iterdir()) == [path]
