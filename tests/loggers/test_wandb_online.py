"""The real client against a stand-in server."""

import json
import subprocess
import sys
import time

import pytest

from fld.training.loggers.wandb_login import Login, check_login
from tests.helpers import launch, run_fld, runs_in
from tests.loggers.own_loggers import INTERRUPTIBLE, InSecondEpoch, interrupt
from tests.wandb_files import read_run

SWEEP = ["-m", "seed=0,1,2", "logger=wandb", *INTERRUPTIBLE]


def assert_went_on_offline(result, out, cause):
    assert result.status == 0, result.err
    assert result.err.count("goes on offline") == 1 and cause in result.err
    assert result.err.count("wandb sync /") == 1
    runs = runs_in(out)
    assert [read_run(run.path)["summary"]["test_ace"] for run in runs] == [run.metrics["test"]["ace"] for run in runs]


def test_an_online_run_prints_its_url_and_arrives_whole(server, tiny, tmp_path):
    options = ["wandb.project=lab", "wandb.entity=team", "wandb.group=2024", "wandb.name=first", "wandb.tags=[a,b]"]
    result = run_fld("train", *tiny, "logger=wandb", *options, "wandb.notes='a note'", f"out={tmp_path}")
    assert result.status == 0, result.err
    ((id, seen),), (run,) = server.runs.items(), runs_in(tmp_path)
    assert f"W&B: {server.url}/team/lab/runs/{id}\n" in result.err and "offline" not in result.err
    assert [seen[key] for key in ("groupName", "displayName", "notes")] == ["2024", "first", "a note"]
    assert seen["tags"] == ["synthetic", "a", "b"]
    assert (seen["summary"]["val_ace"], seen["exit_code"]) == (run.metrics["val"]["ace"], 0)
    assert any(b"/upload/media/table/roc_table" in request for request in server.received)


def test_a_refused_key_sends_the_launch_offline_after_one_question(server, tiny, tmp_path):
    server.behaviour = "refusing"
    assert_went_on_offline(run_fld("train", *tiny, *SWEEP, f"out={tmp_path}"), tmp_path, "refused the key")
    assert len(server.received) == 1

    server.behaviour = "up"  # the next launch asks again
    launch("train", tmp_path, *tiny, "seed=3", "logger=wandb")
    assert len(server.runs) == 1


def test_a_server_that_hangs_is_waited_for_once(server, tiny, tmp_path):
    server.behaviour = "hanging"
    result = run_fld("train", *tiny, *SWEEP, "logger_timeout=6", f"out={tmp_path}")
    assert_went_on_offline(result, tmp_path, "cannot be reached")
    assert len(server.received) == 1


@pytest.mark.parametrize(
    ("behaviour", "cause"), [("refusing", "refused the key"), ("hanging", "cannot be reached"), ("broken", "reached")]
)
def test_a_failure_in_mid_run_leaves_an_offline_run(server, tiny, tmp_path, behaviour, cause):
    InSecondEpoch.actions.append(lambda: setattr(server, "behaviour", behaviour))
    result = run_fld("train", *tiny, *SWEEP, "seed=0,1", "logger_timeout=6", f"out={tmp_path}")
    assert_went_on_offline(result, tmp_path, cause)
    assert len(server.runs) == 1
    if behaviour == "refusing":  # the printed command then uploads both
        server.behaviour = "up"
        sync = [sys.executable, "-m", "wandb", "sync", *tmp_path.glob("*/wandb/offline-run-*")]
        subprocess.run(sync, check=True, capture_output=True, timeout=60, cwd=tmp_path)
        losses = [run.metrics["test"]["loss"] for run in runs_in(tmp_path)]
        assert sorted(seen["summary"]["test_loss"] for seen in server.runs.values()) == sorted(losses)


def test_a_run_that_is_not_allowed_starts_offline_even_under_an_agent(server, tiny, tmp_path, monkeypatch):
    monkeypatch.setenv("WANDB_RUN_ID", "taken")
    server.deleted.add("taken")
    result = run_fld("train", *tiny, "logger=wandb", "logger_timeout=6", f"out={tmp_path}")
    assert_went_on_offline(result, tmp_path, "did not start the run")


@pytest.mark.parametrize("is_deleted", [False, True])
def test_a_resumed_job_ends_with_its_whole_history_in_one_run(server, tiny, tmp_path, is_deleted):
    job = [*tiny, "logger=wandb", "epochs=3", *INTERRUPTIBLE]
    InSecondEpoch.actions.append(interrupt)
    assert run_fld("train", *job, f"out={tmp_path}").status == 130
    (first,) = server.runs
    if is_deleted:
        server.deleted.add(first)
        del server.runs[first]
    (run,) = launch("train", tmp_path, *job)
    ((id, seen),) = server.runs.items()
    assert (id != first) == is_deleted
    losses = {row["epoch"]: row["val_by_epoch/loss"] for row in seen["history"] if "val_by_epoch/loss" in row}
    assert losses == pytest.approx(dict(enumerate(run.history().val_loss, start=1)))


def test_a_home_that_cannot_be_written_costs_nothing(server, tiny, tmp_path, monkeypatch):
    (tmp_path / "file").touch()  # root writes to read-only folders, but nobody can write below a file
    monkeypatch.setenv("HOME", str(tmp_path / "file/home"))
    for name in ("WANDB_DATA_DIR", "WANDB_CACHE_DIR", "WANDB_CONFIG_DIR", "XDG_CACHE_HOME", "XDG_DATA_HOME"):
        monkeypatch.delenv(name, raising=False)
    (run,) = launch("train", tmp_path / "out", *tiny, "logger=wandb")
    (seen,) = server.runs.values()
    assert seen["summary"]["test_ace"] == run.metrics["test"]["ace"] and "roc_table" in seen["summary"]


def test_the_state_of_the_login_comes_in_time_and_names_nobody(server, monkeypatch, capfd):
    assert check_login() is Login.ONLINE
    assert capfd.readouterr() == ("", "")
    server.behaviour, started = "hanging", time.monotonic()
    assert check_login(0.5) is Login.UNREACHABLE
    assert time.monotonic() - started < 3


def test_a_dashboard_is_saved_for_its_launch(server, tiny, tmp_path):
    launch("train", tmp_path, "-m", *tiny, "lr=0.01,0.001", "epochs=1", "logger=wandb")
    result = run_fld("dashboard", tmp_path)
    assert result.status == 0, result.err
    (view,) = server.views
    assert (view["entityName"], view["projectName"]) == ("team", "fld")
    assert result.out.startswith(f"{server.url}/team/fld?nw=")

    section = json.loads(view["spec"])["section"]
    panels = [panel["config"] for part in section["panelBankConfig"]["sections"] for panel in part["panels"]]
    assert [column["accessor"] for column in panels[0]["columns"]] == ["config:lr.value", "summary:val_ace"]
    for run in server.runs.values():
        config = json.loads(run["config"])
        assert f'["{config["launch"]["value"]}"]' in json.dumps(section["runSets"][0]["filters"])
        assert config["setting"]["value"] == f"lr={config['lr']['value']}"
        logged = {name for row in run["history"] for name in row} | set(run["summary"])
        assert {name for panel in panels[1:] for name in panel["metrics"]} - logged <= {"train/step_loss", "lr"}

    server.behaviour = "refusing"
    assert "refused the key" in run_fld("dashboard", tmp_path).err
    shown = run_fld("dashboard", tmp_path, "--print")
    assert shown.status == 0 and "ParallelCoordinatesPlot: lr against val_ace" in shown.out
