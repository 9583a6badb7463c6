"""An adaptive search: Optuna draws the values of ordinary jobs, and is told their validation figures."""

import statistics
from collections.abc import Callable, Sequence
from typing import Any

from hydra.core.override_parser.types import IntervalSweep, Override, RangeSweep
from hydra.utils import instantiate

from fld.console import say
from fld.errors import InputError
from fld.files import digest
from fld.launch.job_settings import JobSettings
from fld.launch.launchers import launcher_name
from fld.launch.plan import Planner
from fld.launch.request import Request
from fld.metrics.monitor import as_one_number
from fld.runs.folder import RunFolder
from fld.runs.settings import is_operational
from fld.runs.studies import open_study

RunJobs = Callable[[Sequence[JobSettings]], list[RunFolder]]


def search(request: Request, base: JobSettings, planner: Planner, run_jobs: RunJobs) -> None:
    """A search that is continued first goes over its earlier trials, whose finished jobs cost nothing."""
    options, space = base.values["search"], {key: _distribution(each) for key, each in request.searched.items()}
    _check(request, planner, space)
    at_once = 1 if launcher_name(request) == "basic" else options["parallel"]
    name = "search " + digest(
        [str(each.input_line) for key, each in request.overrides.items() if not is_operational(key)]
    )

    request.out.mkdir(parents=True, exist_ok=True)
    study = open_study(request.out, name)
    trials = [trial for trial in study.trials if trial.params.keys() == space.keys()]  # a kill can cut a draw short
    count = len(trials)
    while trials or count < options["trials"]:
        if not trials:
            # Seeded by the trial's number, or a continued search would draw its first values again.
            study.sampler = instantiate(options["sampler"], seed=options["seed"] * 100_000 + len(study.trials))
            trials = [study.ask(space) for _ in range(min(at_once, options["trials"] - count))]
            count += len(trials)
        say(
            f"Trial {count} of {options['trials']}"
            if len(trials) == 1
            else f"Trials up to {count} of {options['trials']}"
        )
        jobs = {trial.number: _jobs(request, trial) for trial in trials}
        runs = run_jobs([job for of_trial in jobs.values() for job in of_trial])
        for number, of_trial in jobs.items():
            hashes = {job.record.hash for job in planner.plan(of_trial)}
            own = [run for run in runs if run.job.hash in hashes]
            if any(run.status == "unfinished" for run in own):
                return
            study.tell(number, **_result(own), skip_if_finished=True)
        trials = []


def _check(request: Request, planner: Planner, space: dict[str, Any]) -> None:
    if not space:
        raise InputError("a search needs something to draw, such as lr='tag(log, interval(1e-5, 1e-2))'")
    first = {key: each.choices[0] if hasattr(each, "choices") else str(each.low) for key, each in space.items()}
    jobs = request.jobs(first)
    has_groups = any(request.composer.options(key) for key in space)  # another choice may use the key
    for key, reason in jobs[0].unused.items():
        if key in space and not has_groups:
            raise InputError(reason)
    planner.plan(jobs)


def _distribution(override: Override) -> Any:
    from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

    sweep: Any = override.value()
    tags: set[str] = getattr(sweep, "tags", set())
    is_log, is_range = "log" in tags, isinstance(sweep, RangeSweep)
    if tags - ({"log"} if isinstance(sweep, IntervalSweep) or is_range else set()):
        raise InputError(f"{override.input_line}: the only tag is log, on an interval or a range")
    try:
        if isinstance(sweep, IntervalSweep):
            kind = IntDistribution if isinstance(sweep.start, int) else FloatDistribution
            return kind(sweep.start, sweep.end, log=is_log)  # type: ignore[arg-type]
        if is_range and isinstance(sweep.start, int) and isinstance(sweep.step, int):
            return IntDistribution(sweep.start, sweep.range()[-1], log=is_log, step=sweep.step)
        return CategoricalDistribution(list(override.sweep_string_iterator()))
    except (ValueError, IndexError) as error:
        raise InputError(f"{override.input_line}: {error}") from None


def _jobs(request: Request, trial: Any) -> list[JobSettings]:
    drawn = {key: f"{value:.3g}" if isinstance(value, float) else str(value) for key, value in trial.params.items()}
    jobs = request.jobs(drawn)
    for job in jobs:
        job.trial = trial.number
    return jobs


def _result(runs: list[RunFolder]) -> dict[str, Any]:
    """The mean over a trial's jobs, which are its seeds, sensors or folds."""
    from optuna.trial import TrialState

    if all(run.status == "finished" for run in runs):
        return {
            "values": statistics.mean(as_one_number(run.metrics["val"] or {}, run.config["monitor"]) for run in runs)
        }
    # Optuna steers away from a pruned trial but forgets a failed one, so a rate that diverges counts as pruned.
    return {"state": TrialState.PRUNED}
