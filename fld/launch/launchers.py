"""Handing job folders to one of Hydra's launchers."""

import copy
import itertools
import logging
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from filelock import FileLock, Timeout
from hydra._internal.callbacks import Callbacks
from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from omegaconf import DictConfig, OmegaConf

from fld.console import say
from fld.errors import describe
from fld.launch.request import Request
from fld.launch.worker import execute
from fld.machine import Share, usable_cores
from fld.quoting import as_override, escaped
from fld.runs.folder import RunFolder


def launcher_name(request: Request) -> str:
    return request.launch_config.hydra.runtime.choices["hydra/launcher"]


def hand_to_launcher(request: Request, runs: Sequence[RunFolder]) -> None:
    folder, config = request.out / ".launcher", copy.deepcopy(request.launch_config)
    config.hydra.sweep.dir = escaped(str(folder))
    config.hydra.overrides.hydra.append(f"hydra.sweep.dir={as_override(str(folder))}")
    task = _Task([run.path for run in runs], _slots(config, len(runs)), folder / uuid.uuid4().hex)
    say(f"Handing {len(runs)} jobs to the {launcher_name(request)} launcher")
    try:
        if launcher_name(request).startswith("submitit_"):
            from fld.launch.slurm import run_array

            options = cast(dict[str, Any], OmegaConf.to_container(config.hydra.launcher, resolve=True))
            run_array(task.run, runs, launcher_name(request).removeprefix("submitit_"), options)
        else:
            _launch(request, config, task)
    except Exception as error:
        say(f"The launcher stopped: {describe(error)}")


def _launch(request: Request, config: DictConfig, task: "_Task") -> None:
    context = HydraContext(request.composer.loader, Callbacks(config))
    launcher = Plugins.instance().instantiate_launcher(hydra_context=context, task_function=task, config=config)
    logging.getLogger("hydra_plugins").setLevel(logging.WARNING)
    choices = list(config.hydra.overrides.task)  # Hydra composes each job again, and needs `launcher=` for that
    for result in launcher.launch([choices] * len(task.folders), initial_job_idx=0):
        result.return_value  # noqa: B018 - raises what the job raised


@dataclass
class _Task:
    """What a launcher calls for each job. The job's folder holds everything else."""

    folders: list[Path]
    slots: int | None
    locks: Path

    def __call__(self, _: DictConfig) -> None:
        self.run(HydraConfig.get().job.num)

    def run(self, number: int) -> None:
        with self._share() as share:
            execute(self.folders[number], share)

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
