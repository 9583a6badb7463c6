"""One W&B run per job."""

import re
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
import wandb
from lightning.pytorch.loggers import WandbLogger
from lightning.pytorch.utilities import rank_zero_only

from fld.console import say
from fld.training.loggers import wandb_run
from fld.training.loggers.base import JobLogger, is_epoch
from fld.training.loggers.outage import Outage
from fld.training.loggers.records import Description, Summary
from fld.training.loggers.wandb_options import WandbOptions

_STEP = "trainer/global_step"
_VALIDATION = re.compile(r"\bval/")


class WandbJobLogger(JobLogger, WandbLogger):
    """In W&B `val_ace` is the final figure, so each epoch's `val/ace` goes by `val_by_epoch/ace`."""

    works_offline = True

    def __init__(self, job: Description, outage: Outage, seconds: float, options: Mapping[str, Any]) -> None:
        self._job, self._outage, self._seconds = job, outage, seconds
        self._options = WandbOptions.parse(options)
        self._with_axis: set[str] = set()
        run = wandb_run.start(job, self._options, outage, seconds)
        super().__init__(experiment=run, save_dir=job.folder, project=self._options.project)
        self.last_epoch = run.summary.get("epoch", 0) if run.resumed else 0
        if not (run.offline or run.disabled):
            say(f"W&B: {run.url}")

    @rank_zero_only
    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        row = {_VALIDATION.sub("val_by_epoch/", name): value for name, value in metrics.items()}
        ends_epoch = any(_VALIDATION.search(name) or name.endswith("train/loss") for name in metrics)
        axis = next(filter(is_epoch, row), _STEP) if ends_epoch else _STEP
        for name in row.keys() - self._with_axis:
            if not (is_epoch(name) or name.startswith("machine/")):
                self.experiment.define_metric(name, step_metric=axis)
            self._with_axis.add(name)
        super().log_metrics(row, step)

    def summarise(self, summary: Summary) -> None:
        run = self.experiment
        if run.disabled:
            return
        run.summary.update(summary.figures)
        charts = _charts(summary)
        for name, chart in charts.items():
            chart.table.bind_to_run(run, f"{name}_table", run.step)  # or each is also staged in HOME as an artifact
        run.log(charts | (summary.figures if run.sweep_id else {}))  # a sweep also reads the history
        if self._options.log_model and summary.model:
            self._log_model_file(summary.model)

    def close(self, status: str) -> None:
        if status == "pruned":
            self.experiment.summary["pruned"] = True
        wandb_run.finish(self.experiment, int(status == "failed"), self._outage, self._seconds)

    def _log_model_file(self, model: Path) -> None:
        content = torch.load(model, "cpu", weights_only=True)
        content |= {"training_images": [], "materials": []}  # digests and names taken from the data
        artifact = wandb.Artifact(f"model-{self._job.id}", "model")
        with tempfile.TemporaryDirectory() as folder:
            torch.save(content, copy := Path(folder, model.name))
            artifact.add_file(str(copy), skip_cache=True)
        self.experiment.log_artifact(artifact)


def _charts(summary: Summary) -> dict[str, Any]:
    charts = {
        name: wandb.plot.line(wandb.Table([curve.x, curve.y], curve.points), curve.x, curve.y, title=curve.title)
        for name, curve in summary.curves.items()
    }
    if summary.apcer_per_material:
        table = wandb.Table(["material", "apcer"], list(map(list, summary.apcer_per_material.items())))
        charts["apcer_per_material"] = wandb.plot.bar(table, "material", "apcer", title="APCER per material")
    if summary.curves:
        charts["confusion"] = wandb.plot.confusion_matrix(
            y_true=list(map(int, summary.is_live)),
            preds=list(map(int, summary.is_accepted)),
            class_names=["spoof", "live"],
        )
    return charts
