"""A job's loggers, from before its first epoch until its results are on disk."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import pandas as pd
from hydra.utils import get_object, instantiate

from fld.errors import InputError
from fld.jobs.public import PublicJob
from fld.machine import lasting_objects
from fld.runs.folder import RunFolder
from fld.training.loggers.outage import Outage
from fld.training.loggers.records import Description

if TYPE_CHECKING:
    from fld.training.loggers.guarded import GuardedLogger


@dataclass
class Tracking:
    """`loggers` are for the job's Trainers."""

    job: PublicJob
    loggers: list["GuardedLogger"] = field(default_factory=list)

    def report(self, metrics: Mapping[str, Any], scores: pd.DataFrame) -> None:
        summary = self.job.summary(metrics, scores)
        for logger in self.loggers:
            logger.summarise(summary)


@contextmanager
def track(run: RunFolder) -> Iterator[Tracking]:
    tracking = Tracking(PublicJob(run))
    job, earlier_epochs = tracking.job.description(), _earlier_epochs(run)
    try:
        for name, entry in (run.config.get("logger") or {}).items():
            if logger := open_logger(name, entry, job, run.config["logger_timeout"]):
                tracking.loggers.append(logger)
                logger.begin(earlier_epochs)
        yield tracking
    finally:
        status = {"finished": "success", "pruned": "pruned"}.get(run.status, "failed")
        for logger in tracking.loggers:
            logger.close(status)


def open_logger(name: str, entry: Mapping[str, Any], job: Description, seconds: float) -> "GuardedLogger | None":
    """None for a logger that has already failed in this launch."""
    try:
        target = _imported(entry["_target_"])  # here, outside the time limit
    except ImportError as error:
        raise InputError(f"logger.{name}: {error}") from error
    from fld.training.loggers.base import JobLogger
    from fld.training.loggers.guarded import GuardedLogger

    outage = Outage(job.folder.parent, name)
    if outage.has_begun and not getattr(target, "works_offline", False):
        return None
    arguments = {key: value for key, value in entry.items() if key != "_target_"}
    if isinstance(target, type) and issubclass(target, JobLogger):
        kind: Callable[..., JobLogger] = target
        return GuardedLogger(partial(kind, job, outage, seconds, **arguments), job, outage, seconds)
    in_folder = {"save_dir": str(job.folder / entry["save_dir"])} if entry.get("save_dir") else {}
    return GuardedLogger(partial(instantiate, {**entry, **in_folder}, _convert_="all"), job, outage, seconds)


@cache
def _imported(target: str) -> Any:
    with lasting_objects():
        return get_object(target)


def _earlier_epochs(run: RunFolder) -> list[dict[str, float]]:
    """history.csv, under the names that the module logs."""
    history = run.history().rename(columns=lambda name: name.replace("train_", "train/").replace("val_", "val/"))
    return [row.dropna().to_dict() for _, row in history.iterrows()]
