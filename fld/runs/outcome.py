"""The seam of every job: per-image scores go in, scores.csv and metrics.json come out."""

import json
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from fld.console import say
from fld.files import write_csv, write_text
from fld.metrics.summary import by_exposure, by_sensor, summarise
from fld.metrics.thresholds import Criterion
from fld.runs.folder import RunFolder
from fld.runs.formats import FORMAT
from fld.samples.loading import COLUMNS

FITTED_FILE = "fitted.pt"


class Pruned(Exception):
    """A job was stopped early for falling behind. It has no outcome."""


@dataclass
class Outcome:
    """What a job found: its scores and threshold, and the facts that metrics.json adds."""

    scores: pd.DataFrame
    threshold: float
    trained_materials: Collection[str]
    facts: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def fitted(cls, scores: pd.DataFrame, criterion: object, trained_materials: Collection[str]) -> "Outcome":
        """With its threshold from the validation rows."""
        rule, validation = Criterion.parse(criterion), scores[scores.split == "val"]
        outcome = cls(scores, rule.fit(validation), trained_materials)
        if caveat := rule.caveat(validation):
            say(f"Note: {caveat}")
            outcome.facts["threshold_caveat"] = caveat
        return outcome

    def add_refusals(self, refused: pd.Series) -> None:
        """What the guard would refuse in use, by row. The rates stay the network's own."""
        self.scores = self.scores.assign(refused=refused.reindex(self.scores.index, fill_value=False))
        shares = self.scores.groupby("split").refused.mean().to_dict()
        self.facts["guard_refused"] = {split: shares.get(split) for split in ("val", "test")}

    def metrics(self) -> dict[str, Any]:
        test = self.scores[self.scores.split == "test"]
        # A failed spoof counts as caught, which flatters the rates.
        failures = ["failed images"] if self.scores.score.isna().any() else []
        return {
            "format": FORMAT,
            "threshold": self.threshold,
            "val": summarise(self.scores[self.scores.split == "val"], self.threshold),
            "test": summarise(test, self.threshold),
            "test_by_sensor": by_sensor(test, self.threshold),
            "test_by_exposure": by_exposure(test, self.threshold, self.trained_materials),
            "trained_materials": sorted(self.trained_materials),
            **self.facts,
            "marks": [*self.facts.get("marks", []), *failures],
        }


def finish(run: RunFolder, outcome: Outcome, seconds: float) -> dict[str, Any]:
    metrics = outcome.metrics() | {"seconds": round(seconds, 2)}
    write_csv(run.path / "scores.csv", outcome.scores.filter([*COLUMNS, "score", "refused"]))
    write_text(run.path / "metrics.json", json.dumps(metrics, indent=2, allow_nan=False))
    _remove_fits(run)
    return metrics


def finish_pruned(run: RunFolder, note: str) -> None:
    if (first_fold := run.path / "folds/fold1/history.csv").exists():
        write_text(run.path / "history.csv", first_fold.read_text())
    write_text(run.path / "pruned.txt", note)
    _remove_fits(run)


def scored_samples(samples: pd.DataFrame, scores: pd.Series) -> pd.DataFrame:
    """The rows of scores.csv. An image in a fold is validation, and one without a score has failed."""
    rows = samples.assign(split=samples.split.mask(samples.fold.notna(), "val"), score=scores)
    return rows[rows.split != "train"]


def _remove_fits(run: RunFolder) -> None:
    for file in list(run.path.rglob(FITTED_FILE)):
        file.unlink()


def materials_in_training(samples: pd.DataFrame) -> list[str]:
    return sorted(samples.attack_type[(samples.split == "train") & ~samples.is_bonafide].unique())
