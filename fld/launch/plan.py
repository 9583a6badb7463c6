"""From settings to job folders. Bad input is found here, before torch is imported."""

import copy
import os
import re
import time
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from fld.console import say
from fld.errors import InputError
from fld.files import digest
from fld.images.cache import ArrayCache
from fld.launch.checks import check_samples, check_settings
from fld.launch.request import JobSettings, Request
from fld.runs.folder import RunFolder
from fld.runs.formats import find_model
from fld.runs.settings import PATH_KEYS, alias, as_text, flat_settings, is_operational
from fld.samples.loading import all_sensors
from fld.samples.selection import Selector, SeveralSensors, marks

_HASH_LENGTH = 8
_DATA_COLUMNS = ["path", "sensor", "subject", "split", "is_bonafide", "attack_type", "pixel_digest"]


@dataclass
class PlannedJob:
    config: dict[str, Any]
    samples: pd.DataFrame | None = None
    error: str = ""

    @property
    def settings_hash(self) -> str:
        return digest(flat_settings(self.config))[:_HASH_LENGTH]

    @property
    def hash(self) -> str:
        job = self.config["job"]
        return (
            self.settings_hash
            if self.error
            else digest([self.settings_hash, job["images"], job["start"]])[:_HASH_LENGTH]
        )

    def name(self, out: Path) -> str:
        flat, job = flat_settings(self.config), self.config["job"]
        values = {key: alias(flat[key], str(out)) if key in PATH_KEYS else as_text(flat[key]) for key in job["swept"]}
        label = "_".join(f"{key.rpartition('.')[2]}-{value}" for key, value in values.items())
        label = label or flat.get("classifier") or flat.get("model") or job["command"]
        return re.sub(r"[^A-Za-z0-9_.+-]", "-", label)[:120] + f"-{self.hash}"


def plan(request: Request, jobs: Sequence[JobSettings]) -> list[PlannedJob]:
    """A job that cannot start carries its error. If none can, that error ends the launch."""
    check_settings({"cache": jobs[0].values["cache"]})
    selector = Selector(ArrayCache(jobs[0].values["cache"]["gigabytes"]))
    planned: list[PlannedJob] = []
    for typed in jobs:
        try:
            _make_paths_absolute(typed.values)
            expanded = list(_expand_each(typed, selector))
        except InputError:
            expanded = [typed]  # planning it meets the same error
        planned += [_plan_job(request, job, selector) for job in expanded]
    if all(job.error for job in planned):
        raise InputError(planned[0].error)
    selector.store.cache.prune()
    return list({job.hash: job for job in planned}.values())


def write_folder(job: PlannedJob, out: Path) -> RunFolder:
    """The job's folder, which an earlier launch may have begun under other swept keys."""
    existing = next(out.glob(f"*-{job.hash}"), None)
    run = RunFolder(existing or out / job.name(out))
    if not (run.path / "config.yaml").exists():
        if job.samples is not None:
            run.write_samples(job.samples)
        run.write_config(job.config | {"job": job.config["job"] | {"hash": job.hash}})
    if job.error:
        say(f"{run.path.name} cannot start: {job.error}")
        run.write_error(job.error)
    else:
        for mended in out.glob(f"*-{job.settings_hash}"):
            (mended / "error.txt").unlink(missing_ok=True)
            (mended / "config.yaml").unlink(missing_ok=True)
            mended.rmdir()
    return run


def _plan_job(request: Request, job: JobSettings, selector: Selector) -> PlannedJob:
    settings, typed = job.values, [key for key in job.typed if not is_operational(key)]
    facts: dict[str, Any] = {
        "command": request.command,
        "choices": job.choices,
        "typed": typed,
        "swept": [key for key in job.swept if key in typed],
        "planned": time.time(),
        "id": uuid.uuid4().hex[:12],
        "images": "",
        "sensor": "",
        "marks": [],
    }
    config = settings | {"job": facts}
    try:
        check_settings(settings)
        _make_paths_absolute(settings)
        samples = selector.select(settings)
        check_samples(settings, samples)
    except SeveralSensors as error:
        each = request.command_line("data.sensor=each", multirun=True)
        return PlannedJob(
            config,
            error=f"{error}. Name one with data.sensor=NAME, pool them with data.sensor=all, or run each:\n  {each}",
        )
    except InputError as error:
        return PlannedJob(config, error=str(error))

    start, flat = settings.get("init") or settings.get("run"), flat_settings(config)
    facts["architecture"] = {
        key: flat[key] for key in ["model", "pool", "image_size", "model.name", "model.pool_stem"] if key in flat
    }
    facts["start"] = digest(Path(start).read_bytes()) if start else None
    facts["images"] = digest(samples[_DATA_COLUMNS].to_numpy().tolist())[:_HASH_LENGTH]
    facts["sensor"] = as_text(selector.sensors(settings["data"]))
    facts["marks"] = marks(samples, settings["data"].get("ids_restart"))
    return PlannedJob(config, samples)


def _make_paths_absolute(settings: dict[str, Any]) -> None:
    """So that a job means the same from any folder, on any worker."""
    data = settings["data"]
    if "run" in settings:
        settings["run"] = str(find_model(settings["run"]))
        if "file" in data and not data["file"]:
            data["file"] = str(Path(settings["run"]).with_name("samples.csv"))
            data["sensor"] = data["sensor"] or "all"
    if settings.get("init"):
        settings["init"] = str(find_model(settings["init"]))
    for key in ("root", "file"):
        if data.get(key):
            data[key] = os.path.abspath(Path(str(data[key])).expanduser())  # noqa: PTH100 - keeps symlinks' names


def _expand_each(job: JobSettings, selector: Selector) -> Iterator[JobSettings]:
    """`each` stands for a sweep whose values only the data knows."""
    data, split = job.values["data"], job.values["split"]
    if data.get("sensor") == "each":
        group, key, values = "data", "sensor", all_sensors(selector.scan(data), data.get("sensors") or {})
    elif split.get("material") == "each":
        group, key, values = "split", "material", selector.testable_materials(data)
    elif split.get("fold") == "each":
        check_settings({"split": split})
        group, key, values = "split", "fold", list(range(split["folds"]))  # type: ignore[arg-type]
    else:
        yield job
        return
    typed, swept = ([*dict.fromkeys([*keys, f"{group}.{key}"])] for keys in (job.typed, job.swept))
    for value in values:
        settings = copy.deepcopy(job.values)
        settings[group][key] = value
        yield from _expand_each(replace(job, values=settings, typed=typed, swept=swept), selector)
