"""From a launch's folder to its view in W&B."""

from contextlib import closing
from pathlib import Path

import wandb
from wandb_workspaces.workspaces import Workspace

from fld.errors import InputError, describe
from fld.jobs.public import PublicJob
from fld.runs.folder import RunFolder
from fld.training.loggers.wandb_login import Login, check_login
from fld.training.loggers.wandb_options import WandbOptions
from fld.training.loggers.wandb_view import launch_view
from fld.training.loggers.worker import Worker

_SAVING_SECONDS = 30


def view_of(out: Path) -> Workspace:
    runs = [run for run in RunFolder.all_in(out) if run.status == "finished" and (run.path / "wandb").is_dir()]
    if not runs:
        raise InputError(f"{out} holds no finished job that logged to W&B")
    if any(isinstance(run.config["logger"], str) for run in runs):
        raise InputError(f"{out} was logged by fld 0.1, whose W&B runs lack the columns that the view needs")
    options = [WandbOptions.parse(run.config["wandb"]) for run in runs]
    if len(places := {(each.entity, each.project) for each in options}) > 1:
        raise InputError(f"the jobs of {out} logged to {len(places)} W&B projects, and a view shows one")
    ((entity, project),) = places
    jobs = [PublicJob(run) for run in runs]
    figures = {name for job, run in zip(jobs, runs, strict=True) for name in job.figures(run.metrics)}
    monitor = runs[0].config.get("monitor", "ace")
    return launch_view([job.description() for job in jobs], figures, monitor, entity or "", project or "")


def save_view(view: Workspace) -> str:
    """Returns its URL."""
    if (login := check_login()) is not Login.ONLINE:
        raise InputError(f"W&B {login}, so the view cannot be saved; --print shows it")

    def save() -> str:
        view.entity = view.entity or wandb.Api().default_entity or ""
        return view.save().url

    with closing(Worker(_SAVING_SECONDS)) as worker:
        try:
            return worker.call(save)
        except Exception as error:
            raise InputError(f"W&B did not save the view ({describe(error)}); upload offline runs first") from None
