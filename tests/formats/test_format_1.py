"""What commit 9b4caaf wrote opens whole. write_format_1.sh says how the archive was made."""

import io
import tarfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fld
from tests.helpers import launch, run_fld, runs_in, weights

TRAINED = ["effb0_se", "dual", "native_patch", "calibration"]


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    root = tmp_path_factory.mktemp("format_1")
    with tarfile.open(Path(__file__).with_name("format_1.tar.xz")) as archive:
        archive.extractall(root, filter="data")
    for file in [*root.rglob("*.csv"), *root.rglob("config.yaml")]:
        file.write_text(file.read_text().replace("/tmp/format_1", str(root)))
    return root


def predicted(model, paths):
    return pd.read_csv(io.StringIO(run_fld("predict", model, *paths).out)).score


@pytest.mark.parametrize("name", TRAINED)
def test_predict_and_evaluate_give_the_stored_scores(old, tmp_path, name):
    (run,) = runs_in(old / name)
    stored = run.scores()
    assert np.allclose(predicted(run.path, stored.path), stored.score, atol=1e-4)
    (again,) = launch("evaluate", tmp_path, f"run={run.path}", "logger=csv")
    assert np.allclose(again.scores().score, stored.score[stored.split == "test"], atol=1e-4)
    assert again.metrics["threshold"] == fld.load(run.path).threshold == run.metrics["threshold"]


def test_the_onnx_file_gives_the_stored_scores(old):
    stored = runs_in(old / "native_patch")[0].scores()
    assert np.allclose(predicted(old / "model.onnx", stored.path), stored.score, atol=1e-4)


@pytest.mark.parametrize("name", TRAINED)
def test_explain_and_export(old, tmp_path, name):
    (run,) = runs_in(old / name)
    assert run_fld("explain", run.path, "--count", 1, "--output", tmp_path / "page.html").status == 0
    assert "strongest feature maps" in (tmp_path / "page.html").read_text()
    assert run_fld("export", run.path, "--output", tmp_path / "model.onnx").status == 0
    assert np.allclose(fld.load(tmp_path / "model.onnx").score(run.scores().path), run.scores().score, atol=1e-3)


@pytest.mark.parametrize("name", [*TRAINED, "probe"])
def test_the_report_shows_the_stored_figures(old, name):
    (run,) = runs_in(old / name)
    assert run_fld("report", old / name).status == 0
    assert f"{100 * run.metrics['test']['ace']:.2f}" in (old / name / "report.md").read_text()


@pytest.mark.parametrize("name", TRAINED)
def test_init_starts_from_the_stored_weights(old, tmp_path, name):
    (parent,) = runs_in(old / name)
    data = ["data=folder", f"data.root={old}/prints", "data.sensor=Beta", "logger=csv"]
    (child,) = launch("train", tmp_path, *data, f"init={parent.path}", "epochs=1", "lr=1e-9")
    before, after = weights(parent), weights(child)
    assert before.keys() == after.keys()
    assert all(after[key].allclose(before[key], atol=1e-6) for key in before if key.endswith("weight"))


@pytest.mark.parametrize("name", ["native_patch", "calibration"])
def test_train_and_probe_take_the_whole_architecture_from_init(old, tmp_path, name):
    job = ["data=folder", f"data.root={old}/prints", "data.sensor=Beta", "logger=csv", f"init={old / name}"]
    (probe,) = launch("probe", tmp_path, *job)
    assert (probe.config["model"]["tile"], probe.config["model"]["stages"]) == (48, 2)
    assert probe.metrics["test"]["auc"] > 0.5


def test_an_interrupted_job_says_that_it_starts_again(old):
    job = ["data=folder", f"data.root={old}/prints", "data.sensor=Alpha", "logger=csv", "allow_code_change=true"]
    job += ["model=native_patch", "model.stages=2", "model.tile=48", "pretrained=false", "epochs=1"]
    for name in ("interrupted", "native_patch"):
        result = run_fld("train", *job, f"out={old / name}")
        assert result.status == 0 and "starts again" in result.err
        assert [run.status for run in runs_in(old / name)][1] == "finished"
