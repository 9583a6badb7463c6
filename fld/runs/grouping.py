"""Finished jobs, folded into seeds and settings."""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from fld.files import digest
from fld.metrics.comparison import Estimate
from fld.metrics.figures import Split
from fld.metrics.rates import image_losses
from fld.metrics.summary import summarise
from fld.runs.folder import RunFolder
from fld.runs.settings import deciding_settings

Item = TypeVar("Item")


def grouped(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    groups: dict[Hashable, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())


@dataclass
class Seed:
    """One job or, under `split=kfold`, the jobs of one seed's folds, whose images are pooled."""

    runs: list[RunFolder]

    @cached_property
    def figures(self) -> dict[Split, Mapping[str, Any]]:
        """Empty for a split without images."""
        return {"val": self._figures("val"), "test": self._figures("test")}

    def scores(self, split: Split, rate: str = "ace") -> tuple[pd.DataFrame, float]:
        """The table and threshold from which to compute `rate`."""
        tables = [table[table.split == split] for table in self._scores]
        thresholds = [run.metrics["threshold"] for run in self.runs]
        if len(set(thresholds)) == 1 or rate == "loss":
            return pd.concat(tables, ignore_index=True), thresholds[0]
        margins = [table.assign(score=table.score - own) for table, own in zip(tables, thresholds, strict=True)]
        return pd.concat(margins, ignore_index=True), 0.0

    @cached_property
    def _scores(self) -> list[pd.DataFrame]:
        return [run.scores() for run in self.runs]

    def _figures(self, split: Split) -> Mapping[str, Any]:
        if len(self.runs) == 1 or not self.runs[0].metrics[split]:
            return self.runs[0].metrics[split] or {}
        return {**(summarise(*self.scores(split)) or {}), "loss": image_losses(self.scores(split, "loss")[0]).mean()}


@dataclass
class Setting:
    """Seeds whose resolved settings and images agree, and how they stand against the best on the same images."""

    seeds: list[Seed]
    values: dict[str, str]  # what tells it from other settings
    group: int = 1  # only settings of one group are compared
    rank: int | None = None
    standing: str = ""
    p_value: float | None = None

    @property
    def runs(self) -> list[RunFolder]:
        return [run for seed in self.seeds for run in seed.runs]

    @property
    def run(self) -> RunFolder:
        """The one to use. Taking the best seed would only pick the luckiest."""
        return self.seeds[0].runs[0]

    @property
    def monitor(self) -> str:
        return self.run.config.get("monitor") or "ace"

    def mean(self, split: Split, name: str) -> float:
        return float(self.by_seed(split, name).mean())

    def by_seed(self, split: Split, name: str) -> np.ndarray:
        return np.array([seed.figures[split].get(name) for seed in self.seeds], float)

    def interval(self, split: Split, name: str, kind: str = "intervals") -> tuple[float, float]:
        """The mean of the seeds' intervals; NaN where there is none."""
        low, high = np.mean([seed.figures[split].get(kind, {}).get(name, [np.nan] * 2) for seed in self.seeds], axis=0)
        return low, high

    def apcer_per_material(self, split: Split) -> dict[str, float]:
        return pd.DataFrame([seed.figures[split].get("apcer_per_material", {}) for seed in self.seeds]).mean().to_dict()

    def guard_refused(self, split: Split) -> float:
        """NaN without a guard."""
        return float(np.array([run.metrics.get("guard_refused", {}).get(split) for run in self.runs], float).mean())

    def estimate(self) -> Estimate:
        tables = [seed.scores("val", self.monitor) for seed in self.seeds]
        return Estimate.of(self.monitor, self.by_seed("val", self.monitor), tables)


def seeds_by_setting(runs: Sequence[RunFolder]) -> list[list[Seed]]:
    """`runs` are finished, and none is a copy of another."""
    seeds = [Seed(folds) for same in grouped(runs, _without_fold) for folds in _rounds(same)]
    return grouped(seeds, lambda seed: frozenset(run.setting for run in seed.runs))


def fold_of(run: RunFolder) -> int | None:
    return run.config["split"].get("fold")


def _without_fold(run: RunFolder) -> str:
    """Equal for the folds of one seed, and for no other jobs."""
    if fold_of(run) is None:
        return run.identity
    dealing = [run.config["data"], run.config["split"] | {"fold": None}]
    return digest([run.job.command, run.job.start, deciding_settings(run.config), dealing])


def _rounds(runs: list[RunFolder]) -> list[list[RunFolder]]:
    """A fold that comes twice shows that the images changed, and folds of other images are not pooled."""
    rounds: list[list[RunFolder]] = [[]]
    for run in runs:
        if fold_of(run) in map(fold_of, rounds[-1]):
            rounds.append([])
        rounds[-1].append(run)
    return rounds
