"""Running one job from its folder, in whichever process. One job's failure never stops another."""

import gc
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

from filelock import FileLock, Timeout

from fld.console import say
from fld.errors import InputError, describe, first_cause
from fld.jobs.tracking import track
from fld.machine import Share, lasting_objects
from fld.runs.folder import RunFolder
from fld.runs.outcome import Outcome, Pruned, finish, finish_pruned


def execute(folder: Path, share: Share) -> None:
    run = RunFolder(folder)
    lock = FileLock(folder / ".lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        say(f"Waiting for another launch to finish {folder.name}")
        lock.acquire()
    try:
        if not run.is_done:
            _attempt(run, share)
    except Exception as error:
        say(f"{folder.name} failed: {describe(error)}")
        details = "" if isinstance(first_cause(error), InputError) else f"\n\n{traceback.format_exc()}"
        with suppress(OSError):  # the disk may be what failed
            run.write_error(describe(error) + details)
    finally:
        lock.release()
    gc.collect()  # Lightning's objects refer to each other, so a job's memory is freed only here


def _attempt(run: RunFolder, share: Share) -> None:
    for stale in [run.path / "error.txt", *run.path.rglob(".*.tmp")]:
        stale.unlink(missing_ok=True)
    work = _work_of(run.job.command)
    started = time.perf_counter()
    with track(run) as tracking:
        try:
            outcome = work(run, tracking.loggers, share)
        except Pruned as note:
            finish_pruned(run, str(note))
            say(f"{run.path.name} was {note}")
            return
        metrics = finish(run, outcome, time.perf_counter() - started)
        tracking.report(metrics, outcome.scores)


@cache
def _work_of(command: str) -> Callable[..., Outcome]:
    with lasting_objects():
        return _import_work(command)


def _import_work(command: str) -> Callable[..., Outcome]:
    if command == "train":
        from fld.jobs.train import train

        return train
    if command == "probe":
        from fld.jobs.probe import probe

        return probe
    if command == "calibrate":
        from fld.jobs.calibrate import calibrate

        return calibrate
    from fld.jobs.evaluate import evaluate

    return evaluate
