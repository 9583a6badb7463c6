import shutil

import numpy as np
import pytest
import torch

import fld
from tests.helpers import launch, run_fld


def evaluate(out, run, *overrides):
    return launch("evaluate", out, f"run={run}", "logger=csv", *overrides)[0]


def test_the_checkpoint_alone_reproduces_the_runs_scores_offline(trained, prints, tmp_path, monkeypatch):
    monkeypatch.setattr("timm.models._builder.load_pretrained", None)
    checkpoint = shutil.copy(trained.path / "model.ckpt", tmp_path)
    own = trained.scores().query("split == 'test'")
    for run in (
        evaluate(tmp_path / "a", checkpoint, "data=folder", f"data.root={prints}", "data.sensor=Alpha"),
        evaluate(tmp_path / "b", trained.path),
    ):
        assert run.scores().path.tolist() == own.path.tolist()
        assert np.allclose(run.scores().score, own.score, atol=1e-5)
        assert run.metrics["images_seen_in_training"] == 0


def test_training_images_are_pointed_out(trained, prints, tmp_path):
    run = evaluate(tmp_path, trained.path, "data=folder", f"data.root={prints}/Alpha/Training")
    assert run.metrics["images_seen_in_training"] == (trained.samples().split == "train").sum()
    assert "Some of the scored images were in the model" in (tmp_path / "report.html").read_text()


def test_one_class_and_an_unreadable_file(trained, prints, tmp_path):
    shutil.copytree(prints / "Beta/Testing/Live", tmp_path / "data/live")
    (tmp_path / "data/live/99_1.png").touch()
    figures = evaluate(tmp_path / "out", trained.path, "data=folder", f"data.root={tmp_path}/data").metrics["test"]
    assert figures["bpcer"] >= figures["frej"] == 1 / 13
    assert figures["apcer"] is figures["ace"] is figures["auc"] is None


def test_recalibration_from_live_images_makes_a_new_run(trained, prints, tmp_path):
    shutil.copytree(prints / "Beta/Training/Live", tmp_path / "data/live")
    before = (trained.path / "model.ckpt").read_bytes()
    job = [f"run={trained.path}", f"data.root={tmp_path}/data", "logger=csv"]
    (run,) = launch("calibrate", tmp_path / "out", *job, "threshold=bpcer:0.1")
    detector = fld.load(run.path)
    assert detector.threshold == run.metrics["threshold"] != 0.5
    assert (detector.score(tmp_path / "data") < detector.threshold).sum() == 2
    assert "too few validation images" in run.metrics["threshold_caveat"]
    assert (trained.path / "model.ckpt").read_bytes() == before
    assert "needs spoof validation images" in run_fld("calibrate", *job, "threshold=eer", f"out={tmp_path}/bad").err


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


@pytest.mark.parametrize("kind", ["empty", "truncated", "foreign", "pickle", "target", "nested target", "newer"])
def test_a_bad_checkpoint_gets_one_line_and_runs_no_code(trained, prints, tmp_path, kind):
    good, bad, proof = trained.path / "model.ckpt", tmp_path / "bad.ckpt", tmp_path / "proof"
    content = torch.load(good, weights_only=True)
    call = {"_target_": "logging.FileHandler", "filename": str(proof)}
    if kind in ("empty", "truncated"):
        bad.write_bytes(good.read_bytes()[: 5000 * (kind == "truncated")])
    else:
        contents = {
            "foreign": {"state_dict": {"weight": torch.zeros(1)}},
            "pickle": content | {"threshold": Touch(proof)},
            "target": content | {"architecture": call},
            "nested target": content | {"architecture": content["architecture"] | {"pool": [call]}},
            "newer": content | {"format": 99},
        }
        torch.save(contents[kind], bad)
    result = run_fld("predict", bad, prints / "Alpha/Testing/Live/8_1.png")
    assert (result.status, result.err.count("\n"), proof.exists()) == (1, 1, False)
    assert str(bad) in result.err
