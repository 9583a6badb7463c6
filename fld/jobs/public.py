"""What loggers are told of a job: its settings and figures, less all that is private."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from fld.jobs.privacy import Privacy
from fld.metrics.scores import Scores
from fld.runs.folder import RunFolder
from fld.runs.settings import as_text, flat_settings, flatten
from fld.training.loggers.records import Curve, Description, Summary
from fld.training.loggers.wandb_options import LONGEST_NAME, LONGEST_TAG

_CURVE_POINTS = 200
_TABLES_OF_NAMES = ("data.sensors", "data.folders", "data.columns")


class PublicJob:
    """A job as loggers and dashboards see it."""

    def __init__(self, run: RunFolder) -> None:
        self._run, self._privacy = run, Privacy(run)

    def description(self) -> Description:
        job, settings = self._run.job, self._settings()
        label = str(settings.get("classifier") or settings.get("model") or job.command)
        swept = {key: as_text(settings.get(key)) for key in map(self._privacy.key, job.swept)}
        name = " ".join(f"{key}={value}" for key, value in swept.items()) or label
        unseeded = " ".join(f"{key}={value}" for key, value in swept.items() if key != "seed") or label
        launch = self._privacy.alias("launch")
        stem = "-".join(swept) or label
        return Description(
            folder=self._run.path,
            id=job.id,
            command=job.command,
            name=name[:LONGEST_NAME],
            group=f"{stem[: LONGEST_NAME - len(launch) - 1]}-{launch}",
            tags=[mark[:LONGEST_TAG] for mark in job.marks if not self._privacy.holds_a_name(mark)],
            settings={_column(key): value for key, value in settings.items()} | {"launch": launch, "setting": unseeded},
            swept=list(map(_column, swept)),
        )

    def figures(self, metrics: Mapping[str, Any]) -> dict[str, float]:
        figures = {name: metrics.get(name) for name in ("threshold", "seconds", "parameters")}
        figures["chosen_epoch"] = metrics.get("epoch")
        for split in ("val", "test"):
            rates = metrics[split] or {}
            figures |= {f"{split}_{name}": value for name, value in rates.items()}
            figures |= {f"{split}_apcer_{name}": rate for name, rate in self._per_material(rates).items()}
        return {name: value for name, value in figures.items() if isinstance(value, int | float)}

    def summary(self, metrics: Mapping[str, Any], scores: pd.DataFrame) -> Summary:
        split = "test" if metrics["test"] else "val"
        shown, model = scores[scores.split == split], self._run.path / "model.ckpt"
        return Summary(
            figures=self.figures(metrics),
            curves=_curves(shown) if shown.is_bonafide.nunique() == 2 else {},
            apcer_per_material=self._per_material(metrics[split] or {}),
            is_live=shown.is_bonafide.tolist(),
            is_accepted=(shown.score >= metrics["threshold"]).tolist(),
            model=model if model.exists() else None,
        )

    def _per_material(self, rates: Mapping[str, Any]) -> dict[str, float]:
        return {self._privacy.material(name): rate for name, rate in rates.get("apcer_per_material", {}).items()}

    def _settings(self) -> dict[str, Any]:
        swept = self._run.job.swept
        everything = flatten(self._run.config)
        flat = {key: everything[key] for key in swept if key in everything} | flat_settings(self._run.config)
        return {
            self._privacy.key(key): self._privacy.value(key, value)
            for key, value in flat.items()
            if key in swept or not (key.startswith(_TABLES_OF_NAMES) or "_target_" in key)
        }


def _column(key: str) -> str:
    """W&B reads a dot as nesting."""
    return key.replace(".", "_")


def _curves(table: pd.DataFrame) -> dict[str, Curve]:
    scores = Scores.of(table)
    kept = np.unique(np.linspace(0, len(scores.thresholds) - 1, _CURVE_POINTS).astype(int))
    bpcer, apcer = scores.bpcer[kept], scores.apcer_pooled[kept]
    return {
        "roc": Curve("ROC", "bpcer", "spoofs_detected", np.column_stack([bpcer, 1 - apcer]).tolist()),
        "det": Curve("DET", "apcer", "bpcer", np.column_stack([apcer, bpcer]).tolist()),
    }
