"""Slurm's failures, through submitit's local mode."""

import os
import signal
import subprocess
import time

import psutil
import pytest

from tests.helpers import REPOSITORY, command_line, runs_in, spawn_fld

pytestmark = pytest.mark.scale
LOCAL = ["-m", "launcher=submitit_local", "epochs=3", "+callbacks.mishap._target_=tests.launch.mishaps.Mishap"]


def epochs_of(run):
    return [line.split() for line in (run.path / "epochs.txt").read_text().splitlines()]


@pytest.fixture(scope="module")
def array(tiny, tmp_path_factory):
    out = tmp_path_factory.mktemp("array")
    job = [*tiny, *LOCAL, "hardware.workers=1", "+callbacks.mishap.kind=killed,preempted,none", f"out={out}"]
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": "2,3"}
    result = spawn_fld("train", *job, "trainer.accelerator=cpu", cwd=REPOSITORY, env=environment, timeout=300)
    return result, *runs_in(out)


def test_a_killed_task_is_a_failed_row_and_the_launch_waits_for_the_rest(array):
    result, killed, *others = array
    assert (result.status, killed.status) == (1, "failed")
    assert "ended from outside" in result.out and "mem_gb" in killed.error
    assert [run.status for run in others] == ["finished", "finished"]


def test_a_preempted_task_is_requeued_and_resumes(array):
    _, _, preempted, unbroken = array
    epochs, processes, _ = zip(*epochs_of(preempted), strict=True)
    assert (epochs, len(set(processes))) == (("0", "1", "1", "2"), 2)
    assert preempted.scores().equals(unbroken.scores())


def test_tasks_see_the_gpus_that_the_launch_sees(array):
    assert {gpus for _, _, gpus in epochs_of(array[-1])} == {"2,3"}


def test_ctrl_c_cancels_the_tasks(tiny, tmp_path):
    command = command_line("train", *tiny, *LOCAL, "+callbacks.mishap.kind=slow", f"out={tmp_path}")
    launch = subprocess.Popen(command, cwd=REPOSITORY, stderr=subprocess.PIPE, text=True)
    while not any(tmp_path.glob("*/struck")):
        assert launch.poll() is None
        time.sleep(0.1)
    tasks = psutil.Process(launch.pid).children(recursive=True)
    launch.send_signal(signal.SIGTERM)  # to the launch alone; it takes this as Ctrl-C, even in a background shell
    assert "To continue" in launch.communicate(timeout=60)[1] and launch.returncode == 130
    _, alive = psutil.wait_procs(tasks, timeout=10)
    assert tasks and [task for task in alive if task.status() != psutil.STATUS_ZOMBIE] == []
