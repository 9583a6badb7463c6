"""fld from Python: objects for a Trainer of your own, a run folder from them, and whole launches."""

import copy
import os
import time
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import pandas as pd

from fld.console import say
from fld.errors import InputError, listing
from fld.files import digest
from fld.launch.execute import INTERRUPTED, run_launch
from fld.launch.out_folder import OutFolder
from fld.launch.plan import PlannedJob, Planner
from fld.launch.request import Request
from fld.machine import Share
from fld.runs.outcome import finish
from fld.runs.ranking import Ranking
from fld.runs.results import job_table
from fld.runs.settings import identity

if TYPE_CHECKING:
    from fld.data.datamodule import FingerprintData
    from fld.training.module import LivenessModule

_OF_THE_TRAINER = ("epochs", "patience", "monitor", "prune", "callbacks", "logger", "wandb", "trainer")
_plans: "WeakKeyDictionary[FingerprintData, PlannedJob]" = WeakKeyDictionary()


def build(*arguments: str) -> "tuple[LivenessModule, FingerprintData]":
    request = Request("train", ["cv=null", *arguments])
    jobs = request.jobs()
    plan, *more = Planner(request, jobs[0].values["cache"]).plan(jobs)
    if more or plan.settings["cv"] or request.is_search:
        raise InputError("fld.build makes one module and one split: for a sweep, a search or cv, use fld.run")
    if idle := [key for key in jobs[0].overrides if key.partition(".")[0] in _OF_THE_TRAINER]:
        say(f"Note: your own Trainer decides {listing(idle)}")

    from fld.jobs.assembly import build_data, build_module, starting_network, uses_features
    from fld.jobs.hardware import choose

    config, samples = plan.settings, plan.samples
    network, _ = starting_network(config)
    hardware = choose(config, Share(), network, reads_images=not uses_features(config, network))
    hardware.place(network)
    data = build_data(config, samples, network, hardware)
    _plans[data] = plan
    # A stock Trainer may clip gradients or use 16 bits, and a fused optimiser is safe with neither.
    return build_module(config, network, data, replace(hardware, fused_optimizer=False)).cpu(), data


def save_run(module: "LivenessModule", data: "FingerprintData", out: str | os.PathLike[str] | None) -> Path:
    from fld.inference.checkpoint import TrainedModel
    from fld.jobs.hardware import set_up
    from fld.jobs.train import score_and_save

    if data not in _plans:
        raise InputError("fld.save_run takes the data that fld.build returned")
    plan, started = _plans[data], time.perf_counter()
    folder = OutFolder(Path(out or plan.settings["out"]).expanduser().absolute())
    # The settings no longer say how the weights came about, so the weights are part of the run's identity.
    weights = [digest(each.cpu().contiguous().numpy().tobytes()) for each in module.network.state_dict().values()]
    record = replace(copy.deepcopy(plan.record), start=digest(weights), marks=[*plan.record.marks, "own trainer"])
    record.id, record.repeat = record.start[:12], ""  # type: ignore[index]
    plan = replace(plan, settings=plan.settings | {"out": str(folder.path)}, record=record)
    record.hash = identity(plan.config, record)

    folder.begin(plan.settings["allow_code_change"])
    run = folder.add(plan)
    if not run.is_done:
        network = copy.deepcopy(module.network)
        set_up(run, Share()).place(network)
        parent = TrainedModel.load(Path(plan.settings["init"])) if plan.settings["init"] else None
        finish(run, score_and_save(run, network, data, parent), time.perf_counter() - started)
    folder.summarise(with_report=True)
    return run.path


def run(*arguments: str, command: str) -> pd.DataFrame:
    request = Request(command, ["-m", *arguments])
    if run_launch(request, request.jobs()) == INTERRUPTED:
        raise KeyboardInterrupt
    runs = OutFolder(request.out).runs()
    table = job_table(Ranking(runs))
    return table.assign(folder=[request.out / name for name in table.job])
