"""The life of a launch, which train, probe, evaluate and calibrate share."""

import os
import shlex
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from fld.console import say
from fld.errors import InputError, short_errors
from fld.files import source_digest, write_csv, write_text
from fld.launch.request import JobSettings, Request, quoted

if TYPE_CHECKING:
    from fld.runs.folder import RunFolder


def launch(command: str, work: str, argv: Sequence[str]) -> None:
    with short_errors():
        request = Request(command, argv)
        if not request.show_information():
            sys.exit(_launch(request, request.jobs(), work))


def _launch(request: Request, jobs: list[JobSettings], work: str) -> int:
    from filelock import FileLock

    from fld.launch.execute import execute_all
    from fld.launch.plan import plan, write_folder

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    settings = jobs[0].values
    out = Path(str(settings["out"])).expanduser().absolute()
    for job in jobs:
        job.values["out"] = str(out)
    planned = plan(request, jobs)
    lock = FileLock(out / ".lock")
    with lock:
        _check_source(out, settings["allow_code_change"])
        runs = [write_folder(job, out) for job in planned]
    to_do = [run for run, job in zip(runs, planned, strict=True) if not job.error and run.status != "finished"]
    for run in to_do:
        _adopt_operational_settings(run, settings)
    del planned

    finished = sum(run.status == "finished" for run in runs)
    say(f"{len(runs)} job{'s' * (len(runs) > 1)} in {out}" + (f", {finished} already finished" if finished else ""))
    exit_status = 0
    try:
        if to_do:
            execute_all(request, work, to_do, out)
    except (KeyboardInterrupt, SystemExit):  # Lightning turns an interrupt into an exit
        exit_status = 130
    if exit_status or any(run.status == "unfinished" for run in runs):
        say(f"\nInterrupted. To continue:\n  {request.command_line(f'out={quoted(str(out))}')}")
    with lock:
        _summarise(out, with_report=not exit_status)
    return exit_status or int(any(run.status != "finished" for run in runs))


def _adopt_operational_settings(run: "RunFolder", settings: dict) -> None:
    from fld.runs.settings import with_operational_settings

    if (config := with_operational_settings(run.config, settings)) != run.config:
        run.write_config(config)


def _check_source(out: Path, allow_change: bool) -> None:
    stamp, source = out / ".source", source_digest()
    if stamp.exists() and stamp.read_text() != source and not allow_change:
        raise InputError(
            f"fld's source code has changed since {out} was started, so old and new jobs may not compare: "
            "choose a new out, or add allow_code_change=true"
        )
    write_text(stamp, source)


def _summarise(out: Path, with_report: bool) -> None:
    from fld.reporting.summary import console_summary
    from fld.runs.folder import RunFolder
    from fld.runs.results import job_table

    runs = RunFolder.all_in(out)
    table = job_table(runs)
    print(f"\n{console_summary(runs)}\n", flush=True)
    write_csv(out / "results.csv", table)
    if with_report:
        from fld.reporting.page import write_report

        write_report(runs, out / "report.html")
        say(f"Report: {out / 'report.html'}")
    if any(out.glob("*/wandb/offline-run-*")):
        say(
            f"W&B ran offline. To upload: wandb login && wandb sync {shlex.quote(os.fspath(out))}/*/wandb/offline-run-*"
        )
