"""Running a request's jobs to their table and report."""

from collections.abc import Sequence

from fld.console import say
from fld.launch.job_settings import JobSettings
from fld.launch.launchers import hand_to_launcher, launcher_name
from fld.launch.out_folder import OutFolder
from fld.launch.plan import Planner
from fld.launch.request import Request
from fld.launch.search import search
from fld.launch.tracked import tracked_launch
from fld.launch.worker import execute
from fld.machine import Share
from fld.quoting import as_override
from fld.runs.folder import RunFolder

INTERRUPTED = 130


def run_launch(request: Request, jobs: Sequence[JobSettings]) -> int:
    """Returns the exit status."""
    settings = jobs[0].values
    planner, out = Planner(request, settings["cache"]), OutFolder(request.out)
    runs: list[RunFolder] = []

    def run_jobs(some: Sequence[JobSettings]) -> list[RunFolder]:
        planned = planner.plan(some)
        out.begin(settings["allow_code_change"])
        folders = [out.add(job) for job in planned]
        runs.extend(folders)
        to_do = [run for run, job in zip(folders, planned, strict=True) if not (job.error or run.is_done)]
        done = sum(run.is_done for run in folders)
        count = f"{len(folders)} jobs" if len(folders) > 1 else "1 job"
        say(f"{count} in {out.path}" + (f", {done} already finished" if done else ""))
        _execute_all(request, to_do)
        return folders

    is_interrupted = False
    try:
        with tracked_launch(out.path, runs, is_one_job=len(jobs) == 1 and not request.is_search):
            if request.is_search:
                search(request, jobs[0], planner, run_jobs)
            else:
                run_jobs(jobs)
    except (KeyboardInterrupt, SystemExit):  # Lightning turns an interrupt into an exit
        if not runs:
            raise
        is_interrupted = True
    if is_interrupted or any(run.status == "unfinished" for run in runs):
        say(f"\nInterrupted. To continue:\n  {request.command_line(f'out={as_override(str(out.path))}')}")
    out.summarise(with_report=not is_interrupted)
    if is_interrupted:
        return INTERRUPTED
    return 0 if all(run.is_done for run in runs) else 1


def _execute_all(request: Request, runs: Sequence[RunFolder]) -> None:
    if launcher_name(request) == "basic":
        for number, run in enumerate(runs, start=1):
            say(f"[{number}/{len(runs)}] {run.path.name}")
            execute(run.path, Share())
    elif runs:
        hand_to_launcher(request, runs)
