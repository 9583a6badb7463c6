import subprocess
import time

import numpy as np
import pandas as pd
import psutil
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from tests.helpers import command_line, launch, results, runs_in, spawn_fld
from tests.wandb_files import read_run

pytestmark = pytest.mark.scale
SWEEP = ["-m", "lr=0.001,1e30,0.01", "hardware.threads=1", "hardware.workers=1", "logger=wandb"]


@pytest.fixture(scope="module")
def sequential(tiny, tmp_path_factory):
    out = tmp_path_factory.mktemp("sequential")
    spawn_fld("train", *tiny, *SWEEP, f"out={out}")
    return results(out).drop(columns="seconds")


@pytest.mark.parametrize(
    "launcher",
    [
        ["launcher=joblib", "hydra.launcher.n_jobs=2"],
        ["hydra/launcher=joblib", "hydra.launcher.n_jobs=3"],
        ["launcher=submitit_local", "hydra.launcher.timeout_min=10"],
        [
            "launcher=ray",
            "hydra.launcher.ray.init.address=local",
            "+hydra.launcher.ray.init._node_ip_address=127.0.0.1",
        ],
    ],
    ids=lambda overrides: overrides[0],
)
def test_every_launcher_ends_with_the_same_table(tiny, sequential, tmp_path, launcher):
    result = spawn_fld("train", *tiny, *SWEEP, *launcher, f"out={tmp_path}")
    assert sequential.status.tolist() == ["finished", "failed", "finished"]
    assert result.status == 1
    assert "Warning" not in result.err
    assert results(tmp_path).drop(columns="seconds").equals(sequential), result.err
    assert [read_run(run.path)["exit_code"] for run in runs_in(tmp_path)] == [0, 1, 0]


def test_ddp_in_a_sweep_scores_each_image_once_and_trains_like_one_process(tiny, tmp_path):
    job = [
        "-m",
        *tiny,
        "freeze=false,true",
        "augment=false",
        "dropout=0",
        "pool=avg",
        "optimizer=sgd",
        "lr=0.1",
        "batch_size=12",
    ]
    ddp = ["trainer=ddp", "trainer.accelerator=cpu", "hardware.workers=1", "logger=[wandb,csv,tensorboard]"]
    result = spawn_fld("train", *job, *ddp, f"out={tmp_path}/ddp")
    assert result.status == 0, result.err
    runs = runs_in(tmp_path / "ddp")
    for run in runs:
        assert sorted(run.scores().path) == sorted(run.samples().query("split != 'train'").path)
        assert [row["epoch"] for row in read_run(run.path)["history"] if "train/loss" in row] == [1, 2]
        table = pd.read_csv(run.path / "csv/metrics.csv")
        assert (table["val/loss"].count(), table["final/test_ace"].count()) == (2, 1)
        assert len(EventAccumulator(str(run.path / "tensorboard")).Reload().Scalars("train/loss")) == 2
    alone = launch("train", tmp_path / "alone", *job)
    assert np.allclose(runs[1].scores().score, alone[1].scores().score, atol=1e-5)  # the head has no BatchNorm


def test_memory_stays_flat_over_thirty_jobs_half_of_which_fail(tiny, tmp_path):
    job = ["-m", *tiny, "model.name=resnet18", "epochs=1", "seed=range(15)", "lr=0.001,1e30", "logger=wandb"]
    process = subprocess.Popen(
        command_line("train", *job, f"out={tmp_path}"), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    peaks = {}
    while (done := len([*tmp_path.glob("*/metrics.json"), *tmp_path.glob("*/error.txt")])) < 30:
        assert process.poll() is None
        peaks[done // 10] = max(peaks.get(done // 10, 0), psutil.Process(process.pid).memory_info().rss)
        time.sleep(0.02)
    assert process.wait() == 1
    print("peak MB per ten jobs:", [peak >> 20 for peak in peaks.values()])
    assert peaks[2] - peaks[0] < 200 * 2**20  # one job's weights and optimiser state take 180 MB
