"""CSV, TensorBoard and MLflow through their real readers, and a user's own logger."""

import sys

import mlflow
import pandas as pd
import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from tests.helpers import launch, run_fld, runs_in
from tests.loggers.own_loggers import INTERRUPTIBLE, NOTEBOOK, InSecondEpoch, interrupt, notes
from tests.wandb_files import read_run


@pytest.fixture(scope="module")
def resumed(tiny, database, tmp_path_factory):
    """A job with every logger, interrupted in its second epoch of three."""
    out = tmp_path_factory.mktemp("resumed")
    loggers = ["logger=[wandb,csv,tensorboard,mlflow]", f"logger.mlflow.tracking_uri='{database}'", *NOTEBOOK]
    job = [*tiny, *loggers, *INTERRUPTIBLE, "+callbacks.extra._target_=tests.loggers.own_loggers.Extra", "epochs=3"]
    InSecondEpoch.actions.append(interrupt)
    assert run_fld("train", *job, f"out={out}").status == 130
    return launch("train", out, *job)[0]


def test_csv(resumed):
    table = pd.read_csv(resumed.path / "csv/metrics.csv")
    epochs = table.dropna(subset="val/loss")
    assert epochs.epoch.tolist() == [1, 2, 3]
    assert epochs["val/loss"].tolist() == pytest.approx(list(resumed.history().val_loss))
    assert epochs.step.diff().dropna().nunique() == 1
    assert table.extra.dropna().tolist() == [7, 7]
    assert table["final/test_ace"].dropna().item() == pytest.approx(resumed.metrics["test"]["ace"])


def test_tensorboard(resumed):
    events = EventAccumulator(str(resumed.path / "tensorboard")).Reload()
    assert [each.value for each in events.Scalars("val/loss")] == pytest.approx(list(resumed.history().val_loss))
    assert events.Scalars("final/test_ace")[0].value == pytest.approx(resumed.metrics["test"]["ace"])
    assert b"test_resnet" in events.PluginTagToContent("hparams")["_hparams_/session_start_info"]


def test_mlflow(resumed, database):
    client = mlflow.MlflowClient(database)
    (run,) = client.search_runs([client.get_experiment_by_name("fld").experiment_id], f"tags.job = '{resumed.job.id}'")
    assert (run.info.status, run.data.params["model_name"]) == ("FINISHED", "test_resnet")
    losses = {each.step: each.value for each in client.get_metric_history(run.info.run_id, "val/loss")}
    assert list(losses.values()) == pytest.approx(list(resumed.history().val_loss))
    assert run.data.metrics["final/test_ace"] == resumed.metrics["test"]["ace"]
    assert mlflow.telemetry.get_telemetry_client() is None


def test_wandb(resumed):
    rows = [row for row in read_run(resumed.path)["history"] if "val_by_epoch/loss" in row]
    assert [row["epoch"] for row in rows] == [1, 2, 3]


def test_a_logger_is_closed_once_and_only_after_the_results_are_on_disk(resumed):
    closings = [(note["status"], note["has_results"]) for note in notes(resumed) if note["call"] == "finalize"]
    assert closings == [("failed", False), ("success", True)]


@pytest.mark.parametrize(
    ("fault", "hangs"),
    [("__init__", False), ("log_metrics", False), ("log_metrics", True), ("finalize", True)],
)
def test_a_failing_logger_is_named_once_and_the_others_go_on(tiny, tmp_path, fault, hangs):
    faulty = [*NOTEBOOK, f"+logger.notebook.fault={fault}", f"+logger.notebook.hangs={hangs}", "logger_timeout=2"]
    result = run_fld("train", "-m", *tiny, "seed=0,1", "epochs=1", *faulty, f"out={tmp_path}")
    assert result.status == 0, result.err
    assert result.err.count("The notebook logger failed") == 1
    assert ("no answer in 2 s" if hangs else "ConnectionError: no route") in result.err
    first, second = runs_in(tmp_path)
    assert [note["call"] for note in notes(first)].count(fault) == 1
    assert bool(notes(second)) != hangs  # only a quick failure is worth another try
    assert all("final/test_ace" in pd.read_csv(run.path / "csv/metrics.csv") for run in (first, second))


def test_an_mlflow_server_that_hangs_costs_no_result(server, tiny, tmp_path):
    server.behaviour = "hanging"
    logger = ["logger=mlflow", f"logger.mlflow.tracking_uri='{server.url}'", "logger_timeout=1"]
    result = run_fld("train", *tiny, *logger, f"out={tmp_path}")
    assert result.status == 0 and "The mlflow logger failed" in result.err


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["+logger.mine.save_dir=."], "logger.mine needs a _target_"),
        (["+logger.mine._target_=no.such.Logger"], "no.such"),
        ([*NOTEBOOK, "+logger.notebook.colour=red"], "colour"),
    ],
)
def test_a_mistake_in_a_logger_s_config_stops_the_job_before_training(tiny, tmp_path, settings, message):
    result = run_fld("train", *tiny, *settings, f"out={tmp_path}")
    assert result.status == 1 and message in result.err and "Traceback" not in result.err
    assert not any(tmp_path.glob("*/history.csv"))


@pytest.mark.parametrize("extra", ["tensorboard", "mlflow"])
def test_a_missing_extra_is_named(tiny, tmp_path, monkeypatch, extra):
    monkeypatch.setitem(sys.modules, extra, None)
    result = run_fld("train", *tiny, f"logger={extra}", f"out={tmp_path}/out")
    assert result.status == 1 and f"pip install '.[{extra}]'" in result.err
    assert not (tmp_path / "out").exists()
