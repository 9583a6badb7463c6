import json
import shutil

import numpy as np
import pandas as pd
import pytest
import torch

import fld
from fld.data.batches import ShuffledBatches
from fld.metrics.monitor import cost
from tests.helpers import launch, run_fld, same_weights, weights


def test_the_run_folder(trained):
    names = {file.name for file in trained.path.glob("[!.]*")}
    assert names == {
        "config.yaml",
        "samples.csv",
        "images.csv",
        "scores.csv",
        "metrics.json",
        "history.csv",
        "model.ckpt",
        "csv",
    }
    header = "path,sensor,subject,split,is_bonafide,attack_type"
    assert (trained.path / "samples.csv").read_text().startswith(header + "\n")
    assert (trained.path / "scores.csv").read_text().startswith(header + ",score,refused\n")
    metrics = json.loads((trained.path / "metrics.json").read_text())
    rates = "accuracy precision recall f1 auc ace apcer apcer_pooled bpcer eer bpcer10 bpcer20 bpcer100 tdr1 frej"
    assert all(0 <= metrics[split][rate] <= 1 for split in ("val", "test") for rate in rates.split())
    assert list(metrics["test_by_exposure"]["unknown"]["apcer_per_material"]) == ["wood_glue"]
    assert trained.config["environment"]["versions"]["torch"] == torch.__version__.partition("+")[0]


def test_validation_picks_the_epoch_and_the_history_agrees_with_the_final_figures(trained):
    chosen = trained.history().sort_values(["val_ace", "val_loss"]).iloc[0]
    assert chosen.epoch == trained.metrics["epoch"]
    for name in ("loss", "ace", "accuracy", "precision", "recall", "f1", "auc", "bpcer", "apcer_pooled"):
        assert chosen[f"val_{name}"] == pytest.approx(trained.metrics["val"][name], abs=1e-4)


def test_the_monitored_figure_comes_before_loss():
    figures = [
        {"ace": 0.1, "tdr1": 0.5, "loss": 0.5},
        {"ace": 0.1, "tdr1": 0.4, "loss": 0.4},
        {"ace": 0.2, "loss": 0.1},
    ]
    best = {name: figures.index(min(figures, key=lambda row: cost(row, name))) for name in ("ace", "tdr1", "loss")}
    assert best == {"ace": 1, "tdr1": 0, "loss": 2}


def test_a_model_learns_the_synthetic_task_but_not_shuffled_labels(tmp_path):
    job = ["image_size=128", "epochs=8", "batch_size=8", "logger=csv"]
    (learnt,) = launch("train", tmp_path / "a", *job, "data.size=[128,128]", "data.test_subjects=12", "data.overlap=0")
    table = learnt.samples()
    table["is_bonafide"] = np.random.default_rng(0).permutation(table.is_bonafide)
    table.to_csv(tmp_path / "shuffled.csv", index=False)
    (shuffled,) = launch("train", tmp_path / "b", *job, "data=table", f"data.file={tmp_path}/shuffled.csv")
    assert learnt.metrics["test_by_exposure"]["known"]["ace"] < 0.1
    assert 0.33 < shuffled.metrics["test"]["auc"] < 0.67


def test_native_patch_rejects_a_material_that_it_never_saw(tmp_path):
    job = ["model=native_patch", "model.tile=48", "epochs=2", "patches.per_image=30", "logger=csv"]
    (run,) = launch("train", tmp_path, *job, "split=cross_material", "split.material=latex", "data.overlap=0")
    assert run.metrics["test"]["ace"] < 0.1


def test_gd_takes_one_full_batch_step_per_epoch(tiny, tmp_path):
    job = [
        *tiny,
        "model.name=resnet18.a1_in1k",
        "pretrained=true",
        "optimizer=gd",
        "lr=0.5",
        "freeze=true",
        "augment=false",
        "dropout=0",
        "pool=avg",
    ]
    uneven, whole = launch("train", tmp_path, "-m", *job, "batch_size=10,100")
    assert uneven.history().train_loss.diff().abs().max() > 1e-4
    assert np.allclose(uneven.scores().score, whole.scores().score, atol=1e-5)


@pytest.mark.parametrize("processes", [1, 2])
def test_batches_cover_each_epoch_and_never_hold_one_image(tiny, processes):
    examples = fld.build(*tiny, "augment=false")[1].examples
    for count in range(4, 30):
        rows, views = np.arange(count), np.zeros(count, int)
        batches = [
            batch for rank in range(processes) for batch in ShuffledBatches(examples, rows, views, 8, rank, processes)
        ]
        assert sorted(row for batch in batches for row in batch.row.tolist()) == list(range(count))
        assert min(len(batch.row) for batch in batches) >= 2


def test_patience_stops_early(tiny, tmp_path):
    (run,) = launch("train", tmp_path, *tiny, "epochs=40", "patience=2", "lr=0.05")
    assert len(run.history()) == run.metrics["epoch"] + 2 < 40


def test_fine_tuning_on_another_sensor(tiny, prints, tmp_path):
    (parent,) = launch("train", tmp_path / "parent", *tiny, "pool=max")
    job = [
        "data=folder",
        f"data.root={prints}",
        "data.sensor=Beta",
        f"init={parent.path}",
        "epochs=1",
        "lr=1e-6",
        "logger=csv",
    ]
    frozen, unfrozen = launch("train", tmp_path / "child", "-m", *job, "freeze=true,false")

    def part(run, prefix):
        return {name: tensor for name, tensor in weights(run).items() if name.startswith(prefix)}

    assert frozen.job.choices["pool"] == "max"
    assert same_weights(part(frozen, "backbone"), part(parent, "backbone"))
    assert not same_weights(part(unfrozen, "backbone"), part(parent, "backbone"))
    assert all(
        0 < (tensor - part(parent, "head")[name]).abs().max() < 1e-4 for name, tensor in part(frozen, "head").items()
    )
    assert "another architecture" in run_fld("train", *job, "model=resnet34", f"out={tmp_path}/bad").err


def test_users_text_stays_text(own_prints, tmp_path, tiny):
    name = "=1+1 <img src=x onerror=alert(1)> $x$"
    for split in ("Training", "Testing"):
        shutil.move(own_prints / split / "Fake/Latex", own_prints / split / "Fake" / name)
    job = [*tiny, f"data.root={own_prints}", "data.sensor=null", "split=cross_material", "split.material=each"]
    runs = launch("train", tmp_path / "out", *job)
    assert name in runs[0].metrics["test"]["apcer_per_material"]
    assert f"'{name}" in set(pd.read_csv(runs[0].path / "scores.csv").attack_type)
    assert f"'{name}" in set(pd.read_csv(tmp_path / "out/results.csv")["split.material"])
    assert name in json.loads(run_fld("measure", runs[0].path / "scores.csv", "--json").out)["apcer_per_material"]
    page = (tmp_path / "out/report.html").read_text()
    assert "<img src=x" not in page and "&lt;img src=x" in page
    assert "=" not in runs[0].path.name
