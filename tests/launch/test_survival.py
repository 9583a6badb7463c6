import io
import shlex
import signal
import subprocess
import time
from pathlib import Path

import pytest
import torch

from fld.training.resume_files import write_resume_file
from tests.helpers import command_line, launch, results, run_fld, runs_in
from tests.wandb_files import read_run

SWEEP = ["-m", "seed=0,1", "epochs=12", "schedule=one_cycle", "image_size=64", "batch_size=7", "hardware.workers=1"]


@pytest.fixture(scope="module")
def unbroken(tiny, tmp_path_factory):
    return launch("train", tmp_path_factory.mktemp("unbroken"), *tiny, *SWEEP)


def assert_same(runs, unbroken):
    for run, reference in zip(runs, unbroken, strict=True):
        assert run.scores().equals(reference.scores())
        assert run.history().equals(reference.history())


def start(*arguments):
    return subprocess.Popen(
        command_line("train", *arguments),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background shell passes it on ignored
    )


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT])
def test_a_stopped_sweep_resumes_with_the_scores_of_an_unbroken_one(tiny, unbroken, tmp_path, stop):
    command = [*tiny, *SWEEP, "logger=wandb", f"out={tmp_path}"]
    process = start(*command)
    while not any(tmp_path.glob("seed-1-*/last.ckpt")):
        assert process.poll() is None
        time.sleep(0.01)
    process.send_signal(stop)
    messages = process.communicate()[1]
    first, second = runs_in(tmp_path)
    assert (first.status, second.status) == ("finished", "unfinished")
    if stop != signal.SIGKILL:
        assert process.returncode == 130 and "Traceback" not in messages
        command = shlex.split(messages.split("To continue:\n")[1].splitlines()[0])[3:]

    finished_at = (first.path / "metrics.json").stat().st_mtime_ns
    resumed = run_fld("train", *command)
    assert "1 already finished" in resumed.err and "Resuming after epoch" in resumed.err
    assert (first.path / "metrics.json").stat().st_mtime_ns == finished_at
    assert_same(runs_in(tmp_path), unbroken)
    assert [row["epoch"] for row in read_run(second.path)["history"] if "val_by_epoch/loss" in row] == list(
        range(1, 13)
    )


def test_a_full_disk_loses_only_the_current_epoch(tiny, unbroken, tmp_path, monkeypatch):
    open_file, saves = Path.open, iter(range(10**6))

    def fill_up(path, mode="r", *arguments, **options):
        is_full = mode in ("wb", "r+b") and path.is_relative_to(tmp_path) and next(saves) >= 5
        return open_file(Path("/dev/full") if is_full else path, mode, *arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "open", fill_up)
        assert run_fld("train", *tiny, *SWEEP, f"out={tmp_path}").status == 1
    assert results(tmp_path).error.str.contains("No space left").all()
    assert "Resuming after epoch 5" in run_fld("train", *tiny, *SWEEP, f"out={tmp_path}").err
    assert_same(runs_in(tmp_path), unbroken)


def test_two_launches_into_one_folder(tiny, unbroken, tmp_path):
    processes = [start(*tiny, *SWEEP, f"out={tmp_path}") for _ in range(2)]
    assert [(process.communicate()[1].count("Traceback"), process.returncode) for process in processes] == [(0, 0)] * 2
    assert_same(runs_in(tmp_path), unbroken)
    assert len(results(tmp_path)) == 2


@pytest.mark.parametrize(
    ("sweep", "cause"),
    [
        ("lr=0.001,1e30,0.01", "NaN"),
        ("model.name=test_resnet,nonesuch,test_efficientnet", "timm has no model 'nonesuch'"),
        ("data.sensor=Alpha,Gamma,Beta", "no sensor 'Gamma'"),
    ],
)
def test_one_job_of_three_fails(tiny, tmp_path, sweep, cause):
    result = run_fld("train", "-m", *tiny, sweep, f"out={tmp_path}")
    table = results(tmp_path)
    assert (result.status, table.status.tolist()) == (1, ["finished", "failed", "finished"])
    assert cause in table.error[1] and cause in result.out
    assert "Failed: 1 of 3 jobs" in (tmp_path / "report.html").read_text()


def test_changed_settings_make_a_new_job_and_equal_ones_do_not(tiny, tmp_path):
    (first,) = launch("train", tmp_path, *tiny, "lr=0.01")
    assert launch("train", tmp_path, "-m", *tiny, "lr=0.01,0.02", "hardware.workers=0")[0].path == first.path
    assert results(tmp_path).lr.tolist() == [0.01, 0.02]


def test_changed_source_code_needs_consent(tiny, tmp_path, monkeypatch):
    launch("train", tmp_path, *tiny)
    monkeypatch.setattr("fld.launch.out_folder.source_digest", lambda: "edited")
    refused = run_fld("train", *tiny, "seed=1", f"out={tmp_path}")
    assert refused.status == 1 and "allow_code_change=true" in refused.err
    assert len(runs_in(tmp_path)) == 1
    assert len(launch("train", tmp_path, *tiny, "seed=1", "allow_code_change=true")) == 2


def crashed(out, job, monkeypatch):
    """The folder of a job that stopped after its third epoch."""

    def write_and_crash(checkpoint, folder):
        write_resume_file(checkpoint, folder)
        if checkpoint["epoch"] == 2:
            raise OSError("power cut")

    with monkeypatch.context() as patch:
        patch.setattr("fld.training.records.write_resume_file", write_and_crash)
        assert "power cut" in run_fld("train", *job, f"out={out}").err
    return out


@pytest.mark.parametrize("damage", ["cut short", "torn", "gone"])
def test_a_damaged_resume_file_gives_way_to_the_one_before(tiny, unbroken, tmp_path, monkeypatch, damage):
    job = [*tiny, *SWEEP[2:], "seed=0"]
    (last,) = crashed(tmp_path, job, monkeypatch).glob("*/last.ckpt")
    new, old = last.read_bytes(), last.with_name("previous.ckpt").read_bytes()
    if damage == "torn":  # one tensor's blocks are still those of another epoch
        name = "network.backbone.net.layer4.0.conv2.weight"
        was, now = (torch.load(io.BytesIO(each))["state_dict"][name].untyped_storage() for each in (old, new))
        last.write_bytes(new.replace(bytes(now), bytes(was)))
    elif damage == "cut short":
        last.write_bytes(new[: len(new) // 2])
    else:
        last.unlink()

    assert "Resuming after epoch 2" in run_fld("train", *job, f"out={tmp_path}").err
    assert_same(runs_in(tmp_path), unbroken[:1])
    assert [file.name for file in tmp_path.glob("*/*.ckpt")] == ["model.ckpt"]


def test_a_schedule_that_watches_validation_resumes_exactly(tiny, tmp_path, monkeypatch):
    plateau = ["_target_=torch.optim.lr_scheduler.ReduceLROnPlateau", "patience=1", "factor=0.5", "threshold=0.9"]
    job = [*tiny, "epochs=8", "lr=0.01", *(f"+schedule.{setting}" for setting in plateau)]
    assert_same(launch("train", crashed(tmp_path / "a", job, monkeypatch), *job), launch("train", tmp_path / "b", *job))
