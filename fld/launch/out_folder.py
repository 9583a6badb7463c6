"""A launch's folder: its jobs' folders, its table and its report."""

import os
from dataclasses import asdict, replace
from pathlib import Path

from filelock import FileLock

from fld.console import command_text, say
from fld.errors import InputError
from fld.files import source_digest, write_text
from fld.launch.plan import PlannedJob
from fld.outputs import Output, is_run_folder
from fld.reporting.summary import console_summary
from fld.runs.folder import RunFolder
from fld.runs.formats import FORMAT
from fld.runs.ranking import Ranking
from fld.runs.results import job_table


class OutFolder:
    """Several launches may share one, and a launch may continue an earlier one."""

    def __init__(self, path: Path) -> None:
        self.path, self._lock = path, FileLock(path / ".lock")

    def begin(self, allow_code_change: bool) -> None:
        """Refuse now what would be refused after the work."""
        if is_run_folder(self.path):
            raise InputError(f"{self.path} is one job's folder: to continue its launch, use out={self.path.parent}")
        with self._lock:
            for name in ("results.csv", "report.html"):
                Output(self.path / name)
            stamp = self.path / ".source"
            version, _, source = (stamp.read_text() if stamp.exists() else f"{FORMAT}:").rpartition(":")
            if source not in ("", source_digest()) and not allow_code_change:
                raise InputError(
                    f"fld's source code has changed since {self.path} was started, so old and new jobs may not "
                    "compare: choose a new out, or add allow_code_change=true"
                )
            if not version:
                say(f"{self.path} was begun by fld 0.1. Its jobs stay as they are, and each one asked for starts again")
            write_text(stamp, f"{version}:{source_digest()}".removeprefix(":"))

    def add(self, job: PlannedJob) -> RunFolder:
        """The job's folder, which an earlier launch may have begun under other swept keys or paths."""
        with self._lock:
            existing = next(self.path.glob(f"*-{job.record.hash}"), None)
            run = RunFolder(existing or self.path / job.name(self.path))
            if run.status == "pruned" and not job.settings.get("prune"):
                (run.path / "pruned.txt").unlink()
            if run.status not in ("finished", "pruned"):
                _write_plan(run, job)
            if job.error:
                say(f"{run.path.name} cannot start: {job.error}")
                run.write_error(job.error)
            else:
                for mended in self.path.glob(f"*-{job.hash_if_it_cannot_start}"):
                    for name in ("error.txt", "config.yaml"):
                        (mended / name).unlink(missing_ok=True)
                    mended.rmdir()
        return run

    def runs(self) -> list[RunFolder]:
        return [run for run in RunFolder.all_in(self.path) if run.path.parent == self.path]

    def summarise(self, with_report: bool) -> None:
        with self._lock:
            ranking = Ranking(self.runs())
            print(f"\n{console_summary(ranking)}\n", flush=True)
            try:
                Output(self.path / "results.csv").write_csv(job_table(ranking))
            except PermissionError:
                say("results.csv is open in another program, or read-only: free it, and repeat the command")
            if with_report:
                from fld.reporting.page import write_report

                write_report(ranking, self.path / "report.html")
                say(f"Report: {self.path / 'report.html'}")
        if offline := sorted(map(str, self.path.glob("*/wandb/offline-run-*"))):
            pattern = f"{command_text([str(self.path)])}/*/wandb/offline-run-*"
            folders = command_text(offline) if os.name == "nt" else pattern  # cmd expands no *
            say(f"W&B ran offline. To upload: wandb login && wandb sync {folders}")


def _write_plan(run: RunFolder, job: PlannedJob) -> None:
    """A job that is continued keeps its record, and takes its paths and operational settings from this launch."""
    config = job.config
    if (run.path / "config.yaml").exists():
        record = replace(run.job, repeat=job.record.repeat)
        config = {key: run.config[key] for key in run.config if key == "environment"} | config | {"job": asdict(record)}
    if job.samples is not None:
        run.write_samples(job.samples)
    run.write_config(config)
