"""From settings to planned jobs. Bad input is found here, before torch is imported."""

import copy
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from fld.console import say, say_once
from fld.errors import InputError
from fld.files import digest
from fld.images.cache import ArrayCache
from fld.launch.checks import check_samples, check_settings
from fld.launch.job_settings import JobSettings
from fld.launch.request import Request
from fld.quoting import as_override
from fld.runs.formats import find_model
from fld.runs.record import JobRecord
from fld.runs.settings import alias, as_text, flat_settings, identity, is_local_path, is_operational
from fld.samples.description import describe
from fld.samples.loading import all_sensors
from fld.samples.selection import Selector, SeveralSensors, marks

_CONTENT = ["pixel_digest", "dpi", "sensor", "subject", "split", "fold", "is_bonafide", "attack_type"]
_DESCRIBED_SETS = 3


@dataclass
class PlannedJob:
    """A job with its samples, or with the reason why it cannot start."""

    settings: dict[str, Any]
    record: JobRecord
    samples: pd.DataFrame | None = None
    error: str = ""

    @property
    def config(self) -> dict[str, Any]:
        return self.settings | {"job": asdict(self.record)}

    @property
    def hash_if_it_cannot_start(self) -> str:
        return identity(self.config, replace(self.record, images=""))

    def name(self, out: Path) -> str:
        flat, parts = flat_settings(self.config), []
        for key in self.record.swept:
            value = alias(flat[key], str(out)) if is_local_path(key, flat.get(key)) else as_text(flat.get(key))
            parts.append(f"{key.rpartition('.')[2]}-{value}")
        return re.sub(r"[^A-Za-z0-9_.+-]", "-", "_".join(parts) or self.record.label)[:120] + f"-{self.record.hash}"


class Planner:
    """Reads each data set once, for all the jobs of a launch."""

    def __init__(self, request: Request, cache: dict[str, Any]) -> None:
        check_settings({"cache": cache})
        self.request, self.selector = request, Selector(ArrayCache(cache["gigabytes"]))
        self._described: set[str] = set()

    def plan(self, jobs: Sequence[JobSettings]) -> list[PlannedJob]:
        """A job that cannot start carries its error. If none can, that error ends the launch."""
        planned: list[PlannedJob] = []
        for typed in jobs:
            try:
                _make_paths_absolute(typed.values)
                expanded = list(self._expand_each(typed))
            except InputError:
                expanded = [typed]  # planning it meets the same error
            planned += map(self._plan_job, expanded)
        if all(job.error for job in planned):
            raise InputError(planned[0].error)
        self.selector.store.cache.prune()

        distinct: dict[str, PlannedJob] = {}
        for job in planned:
            job.record.hash = identity(job.config, job.record)
            distinct.setdefault(job.record.hash, job)
        if len(distinct) < len(planned):
            say(f"{len(planned) - len(distinct)} jobs have the settings and images of others, and run only once")
        return list(distinct.values())

    def _plan_job(self, job: JobSettings) -> PlannedJob:
        settings = job.values
        typed = [key for key in job.overrides if not is_operational(key)]
        record = JobRecord(self.request.command, job.choices, typed, job.swept, trial=job.trial, wiring=job.wiring)
        record.repeat = self.request.command_for(_repeating(job, key) for key in typed)
        try:
            check_settings(settings)
            _make_paths_absolute(settings)
            samples = self.selector.select(settings)
            check_samples(settings, samples)
        except SeveralSensors as error:
            each = self.request.command_line("data.sensor=each", multirun=True)
            choices = f"Name one with data.sensor=NAME, pool them with data.sensor=all, or run each:\n  {each}"
            return PlannedJob(settings, record, error=f"{error}. {choices}")
        except InputError as error:
            return PlannedJob(settings, record, error=str(error))

        if start := settings.get("init") or settings.get("run") or _weights_file(settings):
            record.start = digest(Path(start).read_bytes())
        record.images = digest(samples[_CONTENT].to_numpy().tolist())[:8]
        record.sensor = as_text(self.selector.sensors(settings["data"]))
        record.marks = marks(samples, settings["data"])
        if settings["limit_images"] or "debug" in job.choices:
            record.marks.append("debug")
        self._describe(record.images, samples)
        return PlannedJob(settings, record, samples)

    def _describe(self, images: str, samples: pd.DataFrame) -> None:
        if images in self._described:
            return
        self._described.add(images)
        if len(self._described) > _DESCRIBED_SETS:
            say_once("Further jobs divide the images in other ways: see their samples.csv")
            return
        say(describe(samples))
        if samples.fold.notna().any():
            say(f"  Validation is {samples.fold.nunique()} folds of the training subjects")

    def _expand_each(self, job: JobSettings) -> Iterator[JobSettings]:
        """`each` stands for a sweep whose values only the data knows."""
        data, split = job.values["data"], job.values["split"]
        values: Sequence[object]
        if data.get("sensor") == "each":
            group, name, values = "data", "sensor", all_sensors(self.selector.scan(data), data.get("sensors") or {})
        elif split.get("material") == "each":
            group, name, values = "split", "material", self.selector.testable_materials(data)
        elif split.get("fold") == "each":
            check_settings({"split": split})
            group, name, values = "split", "fold", range(split["folds"])
        else:
            yield job
            return
        key = f"{group}.{name}"
        for value in values:
            settings = copy.deepcopy(job.values)
            settings[group][name] = value
            overrides = job.overrides | {key: f"{key}={as_override(value)}"}
            swept = list(dict.fromkeys([*job.swept, key]))
            yield from self._expand_each(replace(job, values=settings, overrides=overrides, swept=swept))


def _repeating(job: JobSettings, key: str) -> str:
    """The override, with a path that holds from any folder."""
    group, _, name = key.rpartition(".")
    value = (job.values.get(group) or {}).get(name) if group else job.values.get(key)
    return f"{key}={as_override(value)}" if is_local_path(key, value) else job.overrides[key]


def _weights_file(settings: dict[str, Any]) -> str | None:
    weights = (settings.get("model") or {}).get("pretrained")
    return weights if is_local_path("pretrained", weights) else None


def _make_paths_absolute(settings: dict[str, Any]) -> None:
    """So that a job means the same from any folder, on any worker."""
    data = settings["data"]
    if "run" in settings:
        settings["run"] = str(find_model(settings["run"]))
        if "file" in data and not data["file"]:
            if not (samples := Path(settings["run"]).with_name("samples.csv")).exists():
                raise InputError("that model has no run folder, so say what to score: data=folder data.root=FOLDER")
            data["file"], data["sensor"] = str(samples), data["sensor"] or "all"
    if settings.get("init"):
        settings["init"] = str(find_model(settings["init"]))
    for key in ("root", "file"):
        if data.get(key):
            data[key] = _absolute(data[key])
    if weights := _weights_file(settings):
        if not Path(weights).expanduser().is_file():
            raise InputError(f"pretrained is true, false, hf-hub:NAME or a file, but there is no file {weights}")
        settings["model"]["pretrained"] = _absolute(weights)
        if settings["pretrained"] == weights:
            settings["pretrained"] = _absolute(weights)


def _absolute(path: object) -> str:
    return os.path.abspath(Path(str(path)).expanduser())  # noqa: PTH100 - keeps symlinks' names
