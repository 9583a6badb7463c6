"""One task of a Slurm array, and the signals with which Slurm takes its node away."""

import os
import signal
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from types import FrameType
from typing import Any

import submitit

from fld.training.loggers.outage import Outage


@dataclass
class ArrayTask(submitit.helpers.Checkpointable):
    """When it is requeued, it is called again, and its job resumes. None in `environment` unsets a variable."""

    task: Callable[[int], None]
    environment: dict[str, str | None]

    def __call__(self, number: int) -> None:
        for name, value in self.environment.items():
            os.environ.pop(name, None)
            if value is not None:
                os.environ[name] = value
        self._is_ending = False
        warning = signal.Signals[f"SIG{submitit.JobEnvironment.USR_SIG}"]
        signal.signal(warning, partial(self._requeue, signal.getsignal(warning), os.getpid()))
        signal.signal(signal.SIGTERM, self._expect_the_end)
        try:
            self.task(number)
        except SystemExit as exit:
            if exit.code or not self._is_ending:  # submitit's own, once it has requeued the task
                raise
        # Pre-emption starts with SIGTERM, which stops Lightning and loader workers. Slurm requeues only a task that
        # is still there when its warning or its kill arrives.
        while self._is_ending:
            signal.pause()

    def _expect_the_end(self, *_: object) -> None:
        self._is_ending = True
        Outage.is_muted = True  # the same signal ends W&B's helper process

    def _requeue(self, submitit_handler: Any, process: int, number: int, frame: FrameType | None) -> None:
        """Slurm warns every process of a task, so loader workers must neither requeue it nor interrupt by dying."""
        if os.getpid() == process:
            Outage.is_muted = True
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            submitit_handler(number, frame)
