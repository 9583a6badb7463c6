"""Running planned jobs, here or through one of Hydra's launchers. One job's failure never stops another."""

import atexit
import gc
import itertools
import logging
import time
import traceback
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from filelock import FileLock, Timeout
from hydra._internal.callbacks import Callbacks
from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from hydra.utils import get_method
from omegaconf import DictConfig

from fld.console import say
from fld.errors import InputError, describe, first_cause
from fld.jobs.tracking import track
from fld.launch.request import Request, quoted
from fld.machine import Share, usable_cores
from fld.runs.folder import RunFolder
from fld.runs.outcome import Outcome, finish


def execute_all(request: Request, work: str, runs: Sequence[RunFolder], out: Path) -> None:
    """`work` names a function from a run folder, a tracker and a `Share` to an `Outcome`."""
    launcher_folder = out / ".launcher"
    overrides = [f"hydra.sweep.dir={quoted(str(launcher_folder))}"]
    config = request.launch_config(*overrides)
    if config.hydra.runtime.choices["hydra/launcher"] == "basic":
        for number, run in enumerate(runs, start=1):
            say(f"[{number}/{len(runs)}] {run.path.name}")
            execute(run.path, work, Share())
        return

    task = _Task([run.path for run in runs], work, _slots(config, len(runs)), launcher_folder / uuid.uuid4().hex)
    context = HydraContext(request.hydra.config_loader, Callbacks(config))
    launcher = Plugins.instance().instantiate_launcher(hydra_context=context, task_function=task, config=config)
    logging.getLogger("hydra_plugins").setLevel(logging.WARNING)
    say(f"Handing {len(runs)} jobs to the {config.hydra.runtime.choices['hydra/launcher']} launcher")
    choices = list(config.hydra.overrides.task)  # Hydra composes each job again, and needs `launcher=` for that
    try:
        for result in launcher.launch([choices] * len(runs), initial_job_idx=0):
            result.return_value  # noqa: B018 - raises what the job raised
    except Exception as error:
        say(f"The launcher stopped: {describe(error)}")


def execute(folder: Path, work: str, share: Share) -> None:
    run = RunFolder(folder)
    lock = FileLock(folder / ".lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        say(f"Waiting for another launch to finish {folder.name}")
        lock.acquire()
    try:
        if run.status != "finished":
            _attempt(run, work, share)
    except Exception as error:
        say(f"{folder.name} failed: {describe(error)}")
        details = "" if isinstance(first_cause(error), InputError) else f"\n\n{traceback.format_exc()}"
        with suppress(OSError):  # the disk may be what failed
            run.write_error(describe(error) + details)
    finally:
        lock.release()
    gc.collect()  # Lightning's objects refer to each other, so a job's memory is freed only here


def _attempt(run: RunFolder, work: str, share: Share) -> None:
    for stale in [run.path / "error.txt", *run.path.glob(".*.tmp")]:
        stale.unlink(missing_ok=True)
    function = _imported(work)
    started = time.perf_counter()
    with track(run) as tracker:
        outcome = function(run, tracker, share)
        metrics = outcome.metrics() | {"seconds": round(time.perf_counter() - started, 2)}
        tracker.summarise(metrics, outcome.scores)
    finish(run, outcome.scores, metrics)


@cache
def _imported(work: str) -> Callable[..., Outcome]:
    """The libraries' million objects live for ever, so the garbage collector is spared from walking them."""
    gc.disable()
    try:
        return get_method(work)
    finally:
        gc.freeze()
        gc.enable()
        atexit.register(gc.unfreeze)  # or Triton's bindings print them as leaks


@dataclass
class _Task:
    """What a launcher calls for each job. The job's folder holds everything else."""

    folders: list[Path]
    work: str
    slots: int | None
    locks: Path

    def __call__(self, _: DictConfig) -> None:
        with self._share() as share:
            execute(self.folders[HydraConfig.get().job.num], self.work, share)

    @contextmanager
    def _share(self) -> Iterator[Share]:
        if self.slots is None:
            yield Share()
            return
        for slot in itertools.cycle(range(self.slots)):
            try:
                held = FileLock(self.locks / str(slot)).acquire(timeout=0.1)
            except Timeout:
                continue
            with held:
                yield Share(slot, self.slots)
            return


def _slots(config: DictConfig, jobs: int) -> int | None:
    """How many jobs share this machine; None where a scheduler hands out the cores and GPUs."""
    cores, choice = usable_cores(), config.hydra.runtime.choices["hydra/launcher"]
    if choice == "joblib":
        wanted = config.hydra.launcher.n_jobs
        return max(1, min(jobs, wanted if wanted > 0 else cores + 1 + wanted))
    return min(jobs, cores) if choice == "submitit_local" else None
