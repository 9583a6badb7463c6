"""The recipes of docs/extending.md, read from that page."""

import os
import re
import shlex
import sys

import numpy as np
import pytest
import torch

import fld
from tests.helpers import REPOSITORY, killed_once, launch, run_fld, runs_in, same_weights, weights

PAGE = (REPOSITORY / "docs/extending.md").read_text()
COMMANDS = [block.splitlines() for block in re.findall(r"```sh\n(.*?)```", PAGE, re.S)]


@pytest.fixture(autouse=True)
def users_folder(prints, tmp_path, monkeypatch):
    for name, text in re.findall(r"`(mine/[\w/.]+)`:\n\n```\w+\n(.*?)```", PAGE, re.S):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    (tmp_path / "prints").symlink_to(prints)
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield
    for name in ("mine", "mine.parts"):
        sys.modules.pop(name, None)


@pytest.mark.parametrize("block", COMMANDS, ids=range(len(COMMANDS)))
def test_the_commands_run_as_written(block, tmp_path, monkeypatch):
    for line in block:
        variables, _, command = line.partition("python -m fld.")
        for variable in variables.split():
            monkeypatch.setenv(*variable.split("="))
        result = run_fld(*shlex.split(command))
        assert result.status == 0, result.err
    assert [run.status for run in runs_in(tmp_path / "runs")] == ["finished"] * sum(
        "fld.train" in line for line in block
    )


def test_each_part_of_an_experiment_changes_the_run_which_resumes_and_exports(prints, tmp_path, monkeypatch):
    data = ["data=folder", f"data.root={prints}/Alpha", "logger=csv", "pretrained=false", "model.name=test_resnet"]
    job = ["--config-dir", "mine", "+experiment=idea", *data]
    short = [*job, "epochs=3", "~callbacks.best_epoch"]
    (idea,) = launch("train", tmp_path / "idea", *short)
    assert weights(idea)["head.1.0.weight"].shape[0] == 32
    assert idea.history().train_weight_norm.nunique() == 3
    without = ["loss._target_=torch.nn.BCEWithLogitsLoss", "schedule.step_size=9", "augmentation=rotate"]
    for number, change in enumerate([*without, "module._target_=mine.parts.Contrastive"]):
        (other,) = launch("train", tmp_path / str(number), *short, change)
        assert not same_weights(weights(other), weights(idea)), change

    (unbroken,) = launch("train", tmp_path / "unbroken", *job, "epochs=14")
    killed_once("*/last.ckpt", tmp_path / "killed", *job, "epochs=14")
    assert "Resuming after epoch" in run_fld("train", *job, "epochs=14", f"out={tmp_path}/killed").err
    (resumed,) = runs_in(tmp_path / "killed")
    assert resumed.scores().equals(unbroken.scores()) and resumed.history().equals(unbroken.history())

    assert "FLD_TRUSTED_MODULES=mine.parts" in run_fld("export", resumed.path).err
    monkeypatch.setitem(os.environ, "FLD_TRUSTED_MODULES", "mine.parts")
    assert run_fld("export", resumed.path).status == 0
    scores = fld.load(resumed.path / "model.onnx", guard=False).score(resumed.scores().path)
    assert np.allclose(scores, resumed.scores().score, atol=1e-3)


def test_the_script_trains_tests_and_predicts_with_a_stock_trainer(tmp_path):
    (script,) = re.findall(r"```python\n(import lightning\n.*?)```", PAGE, re.S)
    assert len(script.splitlines()) <= 10
    names = {}
    exec(script, names)
    (run,) = runs_in(tmp_path / "runs/notebook")
    test = run.scores().query("split == 'test'")
    assert run.path == names["run"] and "own trainer" in run.job.marks
    assert np.allclose(torch.cat(names["scores"]), test.score, atol=1e-5)
    assert names["figures"][0]["test/ace"] == pytest.approx(run.metrics["test"]["ace"])
    for command in (["report"], ["explain", "--count", 1]):
        assert run_fld(*command, run.path).status == 0


def test_an_argument_of_your_own_resample_is_part_of_the_cache_key(tiny, tmp_path):
    (tmp_path / "gains.py").write_text(
        "from fld.models.plain import PlainNetwork\n"
        "class Dimmed(PlainNetwork):\n"
        "    def __init__(self, gain, **arguments):\n"
        "        super().__init__(**arguments)\n"
        "        self._gain = gain\n"
        "    def resample(self, images, dpi):\n"
        "        return self._gain * super().resample(images, dpi)\n"
    )
    job = ["-m", *tiny, "model._target_=gains.Dimmed", "+model.gain=1,0.3", "freeze=true", "augment=false"]
    runs = launch("train", tmp_path / "out", *job, "cache.features=true,false", "trainer.precision=32")
    bright, bright_plain, dim, dim_plain = (run.scores().score for run in runs)
    assert np.allclose(bright, bright_plain, atol=1e-5) and np.allclose(dim, dim_plain, atol=1e-5)
    assert not np.allclose(bright, dim, atol=1e-5)
