"""What loggers need from a launch as a whole."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pandas as pd

from fld.jobs.public import PublicJob
from fld.jobs.tracking import open_logger
from fld.runs.folder import RunFolder
from fld.training.loggers.outage import forget_outages
from fld.training.loggers.records import Summary

_AGENT_VARIABLES = ("WANDB_RUN_ID", "WANDB_SWEEP_ID", "WANDB_SWEEP_PARAM_PATH")


@contextmanager
def tracked_launch(out: Path, runs: Sequence[RunFolder], is_one_job: bool) -> Iterator[None]:
    """Gives failed loggers a new chance, and a W&B agent its figure. `runs` may grow until the launch ends.

    A lone job is the agent's run. Several get runs of their own, outside the sweep.
    """
    forget_outages(out)
    agent_run = os.environ.get("WANDB_RUN_ID")
    hidden = () if is_one_job or not agent_run else _AGENT_VARIABLES
    agent = {name: os.environ.pop(name) for name in hidden if name in os.environ}
    try:
        yield
    finally:
        os.environ.update(agent)
    if agent_run and "wandb" in (runs[0].config.get("logger") or {}) and not _holds_run(out, agent_run):
        _report_to_agent(runs)


def _holds_run(out: Path, id: str) -> bool:
    return any(folder.name.endswith(f"-{id}") for folder in out.glob("*/wandb/*run-*"))


def _report_to_agent(runs: Sequence[RunFolder]) -> None:
    """The mean over the jobs. If one failed there is none, since the rest may be the easy ones."""
    import wandb

    wandb.teardown()  # W&B reads its variables once in a session
    config, jobs = runs[0].config, [PublicJob(run) for run in runs]
    first, *others = (job.description() for job in jobs)
    shared = {key: value for key, value in first.settings.items() if all(o.settings.get(key) == value for o in others)}
    shared.pop("launch")  # a launch's dashboard shows its jobs
    whole = replace(
        first, folder=first.folder.parent / f"agent-{first.id}", name=f"mean of {len(runs)} jobs", settings=shared
    )
    whole.folder.mkdir(exist_ok=True)
    logger = open_logger("wandb", config["logger"]["wandb"], whole, config["logger_timeout"])
    assert logger  # W&B's works offline
    is_complete = all(run.status == "finished" for run in runs)
    if is_complete:
        figures = pd.DataFrame(job.figures(run.metrics) for job, run in zip(jobs, runs, strict=True))
        logger.summarise(Summary(figures.dropna(axis="columns").mean().to_dict()))
    logger.close("success" if is_complete else "failed")
