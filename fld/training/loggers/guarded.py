"""What stands between a Trainer and each logger."""

import pickle
import time
from argparse import Namespace
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from lightning.pytorch.loggers import Logger
from lightning.pytorch.loggers.logger import DummyLogger
from lightning.pytorch.utilities import rank_zero_only

from fld.errors import InputError, describe, first_cause
from fld.training.loggers.base import JobLogger, is_epoch
from fld.training.loggers.machine_use import MachineUse
from fld.training.loggers.outage import Outage
from fld.training.loggers.records import Description, Summary
from fld.training.loggers.worker import Worker

_QUICK_SECONDS = 2


class GuardedLogger(Logger):
    """Passes calls on to `logger` until it raises or hangs; the job then goes on without it."""

    # Trainers build the paths of checkpoints and profiles from these two and `save_dir`.
    name = ""
    version = ""

    def __init__(self, make: Callable[[], Logger], job: Description, outage: Outage, seconds: float) -> None:
        self.logger: Logger = DummyLogger()
        self._job, self._outage, self._seconds = job, outage, seconds
        self._worker, self._machine = Worker(seconds), MachineUse()
        self._earlier_epochs: list[Mapping[str, float]] = []
        self._has_failed = self._is_copy = False
        started = time.monotonic()
        try:
            self.logger = self._worker.call(make)
        except Exception as error:
            if isinstance(first_cause(error), InputError | TypeError | ImportError):  # its config, not its service
                raise InputError(f"logger.{outage.logger}: {first_cause(error)}") from error
            self._fail(error, started)

    @property
    def save_dir(self) -> str:
        return str(self._job.folder)

    def __getattr__(self, name: str) -> Any:
        """A logger's own extras, such as `experiment` and `log_table`."""
        if name.startswith("_") or name == "logger":
            raise AttributeError(name)
        return getattr(DummyLogger() if self._has_failed else self.logger, name)

    def begin(self, earlier_epochs: Sequence[Mapping[str, float]]) -> None:
        """`earlier_epochs` are from an earlier attempt, and wait until a Trainer shows where it resumes."""
        self._call("log_hyperparams", dict(self._job.settings))
        held = self.logger.last_epoch if isinstance(self.logger, JobLogger) else 0
        self._earlier_epochs = [row for row in earlier_epochs if row["epoch"] >= held]  # the last may be partial

    @rank_zero_only
    def log_hyperparams(self, params: dict[str, Any] | Namespace, *args: Any, **kwargs: Any) -> None:
        """Only numbers pass: a module's other hyperparameters may hold paths, and the settings are logged already."""
        given = vars(params) if isinstance(params, Namespace) else params
        numbers = {key: value for key, value in given.items() if isinstance(value, int | float)}
        if new := {key: value for key, value in numbers.items() if key not in self._job.settings}:
            self._call("log_hyperparams", new)

    @rank_zero_only
    def log_metrics(self, metrics: dict[str, float], step: int | None = None) -> None:
        row = {**metrics, **self._machine.read()}
        for name in filter(is_epoch, metrics):
            row[name] += 1  # Lightning counts from 0, and fld's files from 1
        if "epoch" in row:
            self._log_epochs_before(row["epoch"])
        self._call("log_metrics", row, step)

    def log_graph(self, model: Any, input_array: Any = None) -> None:
        self._call("log_graph", model)

    def after_save_checkpoint(self, checkpoint_callback: Any) -> None:
        self._call("after_save_checkpoint", checkpoint_callback)

    def save(self) -> None:
        self._call("save")

    def finalize(self, status: str) -> None:
        """A Trainer is done, but the job is not. Only a copy in one of DDP's processes ends here."""
        if self._is_copy:
            self._call("finalize", status)

    def summarise(self, summary: Summary) -> None:
        if isinstance(self.logger, JobLogger):
            self._call("summarise", summary)
        else:
            self._call("log_metrics", summary.final_figures, 0)

    def close(self, status: str) -> None:
        """A logger that failed quickly is closed too, or its run would stay open into the next job."""
        if not (self._has_failed and self._outage.has_begun):
            close = self.logger.close if isinstance(self.logger, JobLogger) else self.logger.finalize
            self._attempt(lambda: close(status))
        self._worker.close()

    def __getstate__(self) -> dict[str, Any]:
        if not self._has_failed:
            self._attempt(lambda: pickle.dumps(self.logger))
        return vars(self) | {"_worker": None} | ({"logger": DummyLogger()} if self._has_failed else {})

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _worker=Worker(state["_seconds"]), _is_copy=True)

    def _log_epochs_before(self, epoch: float) -> None:
        earlier, self._earlier_epochs = self._earlier_epochs, []
        for row in map(dict, earlier):
            if row["epoch"] < epoch:
                step = int(row.pop("step", row["epoch"]))
                self._call("log_metrics", row, step)

    def _call(self, method: str, *arguments: Any) -> None:
        if not self._has_failed:
            self._attempt(lambda: getattr(self.logger, method)(*arguments))

    def _attempt(self, action: Callable[[], object]) -> None:
        started = time.monotonic()
        try:
            self._worker.call(action)
        except Exception as error:
            self._fail(error, started)

    def _fail(self, error: Exception, started: float) -> None:
        """A quick failure may be this job's alone, and costs the next one nothing."""
        self._has_failed = True
        what = f"The {self._outage.logger} logger failed ({describe(error)})"
        if time.monotonic() - started < min(_QUICK_SECONDS, self._seconds):
            self._outage.note(f"{what}, so the job goes on without it.")
        else:
            self._outage.begin(f"{what}, so the launch no longer waits for it.")
