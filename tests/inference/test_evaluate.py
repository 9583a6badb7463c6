import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from PIL import Image

import fld
from fld.inference.checkpoint import TrainedModel
from fld.inference.facts import ModelFacts
from tests.helpers import launch, results, run_fld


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
    assert "failed images" in results(tmp_path / "out").marks[0]


def test_a_spoof_without_a_finger_marks_the_result(trained, own_prints, tmp_path):
    data = ["data=folder", f"data.root={own_prints}"]
    assert "failed images" not in evaluate(tmp_path / "whole", trained.path, *data).metrics["marks"]
    Image.new("L", (112, 128), 235).save(next(own_prints.glob("Testing/Fake/*/*.png")))
    run = evaluate(tmp_path / "blank", trained.path, *data)
    assert "failed images" in run.metrics["marks"] and run.scores().score.isna().sum() == 1


def test_missing_files_stop_an_evaluation(trained, own_prints, tmp_path):
    table = trained.samples().query("split == 'test'")[["path", "is_bonafide"]]
    table.loc[~table.is_bonafide, "path"] += ".renamed.png"
    table.to_csv(tmp_path / "table.csv", index=False)
    result = run_fld("evaluate", f"run={trained.path}", f"data.file={tmp_path}/table.csv", f"out={tmp_path}/out")
    assert result.status == 1 and "missing" in result.err
    assert not list(tmp_path.rglob("metrics.json"))


def test_a_new_sensor_does_not_take_the_models_resolution(trained, prints, tmp_path):
    replace(TrainedModel.load(trained.path / "model.ckpt"), dpi=1000.0).save(tmp_path / "model.ckpt")
    data = ["data=folder", f"data.root={prints}/Alpha/Testing"]
    assert evaluate(tmp_path / "a", tmp_path / "model.ckpt", *data).metrics["guard_refused"]["test"] < 0.1
    assert (
        evaluate(tmp_path / "b", tmp_path / "model.ckpt", *data, "data.dpi=1000").metrics["guard_refused"]["test"] > 0.5
    )


def test_recalibration_from_live_images_makes_a_new_run(trained, prints, tmp_path):
    shutil.copytree(prints / "Beta/Training/Live", tmp_path / "data/live")
    before = (trained.path / "model.ckpt").read_bytes()
    job = [f"run={trained.path}", f"data.root={tmp_path}/data", "logger=csv", "allow_lenient=true"]
    (run,) = launch("calibrate", tmp_path / "out", *job, "threshold=bpcer:0.1")
    detector = fld.load(run.path, guard=False)
    assert detector.threshold == run.metrics["threshold"] != 0.5
    assert (detector.score(tmp_path / "data") < detector.threshold).sum() == 2
    assert "too few validation images" in run.metrics["threshold_caveat"]
    assert (trained.path / "model.ckpt").read_bytes() == before
    assert "needs spoof validation images" in run_fld("calibrate", *job, "threshold=eer", f"out={tmp_path}/bad").err


def test_a_lenient_threshold_is_refused_or_marked(trained, prints, tmp_path):
    shutil.copytree(prints / "Beta/Training/Live", tmp_path / "data/live")
    spoofs = trained.scores().query("split == 'val' and not is_bonafide").score
    job = [f"data.root={tmp_path}/data", "logger=csv", "threshold=1e-30"]
    refused = run_fld("calibrate", f"run={trained.path}", *job, f"out={tmp_path}/refused")
    assert refused.status == 1 and "allow_lenient=true" in refused.err
    assert "Threshold: 0.5 before, 1e-30 now" in refused.err
    assert "New live prints rejected: " in refused.err
    assert f"spoofs accepted: {(spoofs >= 0.5).mean():.1%} before, 100.0% now, of {len(spoofs)}" in refused.err
    assert not list(tmp_path.rglob("model.ckpt"))

    (run,) = launch("calibrate", tmp_path / "insisted", f"run={trained.path}", *job, "allow_lenient=true")
    assert "lenient threshold" in run.metrics["marks"]
    facts = ModelFacts.from_metadata(fld.load(run.path).facts.as_metadata())  # what an export holds
    assert facts.marks == ["synthetic", "lenient threshold"]
    assert "lenient threshold" in evaluate(tmp_path / "later", run.path).metrics["marks"]

    # That run has no spoofs by which to check a still lower threshold, but new spoofs can vouch for one.
    lower = [f"run={run.path}", "threshold=0", "logger=csv"]
    assert "cannot be checked" in run_fld("calibrate", *lower, job[0], f"out={tmp_path}/lower").err
    (vouched,) = launch("calibrate", tmp_path / "vouched", *lower, f"data.root={prints}/Beta/Training")
    assert "lenient threshold" not in vouched.metrics["marks"] + fld.load(vouched.path).facts.marks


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
