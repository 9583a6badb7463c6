"""Jobs as one Slurm array, or through submitit's local imitation of one.

Hydra's launcher keeps the submitted jobs to itself, so it could neither cancel them nor outlive one that is killed.
"""

import os
import signal
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from typing import Any

import submitit
from hydra_plugins.hydra_submitit_launcher.config import BaseQueueConf

from fld.console import progress, say
from fld.launch.array_task import ArrayTask
from fld.runs.folder import RunFolder
from fld.training.loggers.outage import outage_messages

_SECONDS_BETWEEN_QUERIES = 10  # a cluster's scheduler is shared
_GPUS = "CUDA_VISIBLE_DEVICES"


def run_array(task: Callable[[int], None], runs: Sequence[RunFolder], cluster: str, options: Mapping[str, Any]) -> None:
    """Calls `task` with each run's number, on "slurm" or "local", and waits for them all."""
    keeps_gpus = cluster == "local" and options["gpus_per_node"] is None
    # submitit's local mode hides every GPU that was not asked for.
    array_task = ArrayTask(task, {_GPUS: os.environ.get(_GPUS)} if keeps_gpus else {})
    for run in runs:
        (run.path / "error.txt").unlink(missing_ok=True)
    if cluster == "local" and signal.getsignal(signal.SIGINT) == signal.SIG_IGN:
        # Local tasks are cancelled by this signal, and would inherit a background shell's deafness to it.
        signal.signal(signal.SIGINT, lambda *_: None)
    jobs = _executor(cluster, options).map_array(array_task, range(len(runs)))
    array = jobs[0].job_id.partition("_")[0]
    if cluster == "slurm":
        say(f"Slurm job {array}. Ctrl-C cancels it.")
    try:
        _wait(jobs, _Queue(array).holds if cluster == "slurm" else _is_running)
    except BaseException:
        if cluster == "slurm":
            subprocess.run(["scancel", array], check=False)
        else:
            for job in jobs:
                job.cancel()
        raise
    for job, run in zip(jobs, runs, strict=True):
        if run.status == "unfinished":
            run.write_error(_why_it_ended(job))
    for message in outage_messages(runs[0].path.parent):  # the tasks said them into their logs
        say(message)


class _Queue:
    """Asks squeue. submitit asks sacct, which many clusters lack, and then waits for a killed task for ever."""

    def __init__(self, array: str) -> None:
        self._array, self._asked = array, time.monotonic()
        self._ids: list[str] | None = None

    def holds(self, job: submitit.Job) -> bool:
        if time.monotonic() - self._asked > _SECONDS_BETWEEN_QUERIES:
            command = ["squeue", "--noheader", "--array", "--format=%i", f"--jobs={self._array}"]
            answer = subprocess.run(command, capture_output=True, text=True, check=False)
            if answer.returncode == 0 or "Invalid job id" in answer.stderr:  # otherwise the scheduler is busy
                self._ids = answer.stdout.split()
            self._asked = time.monotonic()
        return self._ids is None or job.job_id in self._ids


def _executor(cluster: str, options: Mapping[str, Any]) -> submitit.AutoExecutor:
    common = {field.name for field in fields(BaseQueueConf)}
    named = {key if key in common else f"{cluster}_{key}": value for key, value in options.items() if key != "_target_"}
    requeues = {key: named.pop(key) for key in list(named) if key.endswith("max_num_timeout")}
    executor = submitit.AutoExecutor(named.pop("submitit_folder"), cluster, **requeues)
    executor.update_parameters(**named)
    return executor


def _is_running(job: submitit.Job) -> bool:
    return not job.done()


def _wait(jobs: Sequence[submitit.Job], is_alive: Callable[[submitit.Job], bool]) -> None:
    waiting = list(jobs)
    with progress(None, "Jobs", total=len(jobs)) as bar:
        while waiting:
            time.sleep(0.5)
            waiting = [job for job in waiting if not job.paths.result_pickle.exists() and is_alive(job)]
            bar.update(len(jobs) - len(waiting) - bar.n)


def _why_it_ended(job: submitit.Job) -> str:
    log = job.paths.stderr if job.paths.stderr.exists() else job.paths.stdout
    lines = log.read_text(errors="replace").splitlines() if log.exists() else []
    slurm_says = [line.rpartition("error: ")[2] for line in lines if "slurmstepd" in line]
    cause = slurm_says[-1] if slurm_says else "perhaps for memory, which hydra.launcher.mem_gb sets"
    return f"task {job.job_id} was ended from outside: {cause}\n\nIts log is {log}\n" + "\n".join(lines[-20:])
