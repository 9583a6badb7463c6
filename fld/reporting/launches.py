"""The jobs that a report covers, folded into settings and compared."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from fld.metrics.comparison import ace_shares, holm, paired_p_value
from fld.runs.folder import RunFolder
from fld.runs.results import job_table, mean_rows, setting_keys, setting_table

Row = dict[str, Any]


class Launches:
    def __init__(self, runs: Sequence[RunFolder]) -> None:
        self.runs, self.jobs = runs, job_table(runs)
        self.all_keys = setting_keys(runs)
        self.keys = [key for key in self.all_keys if key != "seed"]
        self._table = setting_table(self.jobs, self.all_keys)

    @cached_property
    def settings(self) -> list[Row]:
        """Each with its `label` and, if it was compared with the winner on its images, a `p_value`."""
        rows = self._table.to_dict("records")
        for row in rows:
            row["label"] = self.label(row, self.keys)
        for group in _by_images(rows):
            winner, *rivals = group
            if rivals and not pd.isna(winner["rank"]):
                table, best = self._shares(winner)
                p_values = holm([paired_p_value(table, best, self._shares(rival)[1]) for rival in rivals])
                for rival, p_value in zip(rivals, p_values, strict=True):
                    rival["p_value"] = p_value
        return rows

    @property
    def groups(self) -> list[list[Row]]:
        return _by_images(self.settings)

    @cached_property
    def means(self) -> list[Row]:
        return mean_rows(self._table, self.keys).to_dict("records") if self.settings else []

    def runs_of(self, setting: Row) -> list[RunFolder]:
        return [self.runs[row] for row in setting["rows"]]

    def label(self, setting: Row, keys: Sequence[str]) -> str:
        fallback = self.runs_of(setting)[0].job.label
        return ", ".join(f"{key}={setting[key]}" for key in keys if setting[key]) or fallback

    def _shares(self, setting: Row) -> tuple[pd.DataFrame, np.ndarray]:
        tables = [(reported_scores(run), run.metrics["threshold"]) for run in self.runs_of(setting)]
        return tables[0][0], np.array([ace_shares(table, threshold) for table, threshold in tables])


def reported_split(run: RunFolder) -> str:
    return "test" if run.metrics["test"] else "val"


def reported_scores(run: RunFolder) -> pd.DataFrame:
    scores = run.scores()
    return scores[scores.split == reported_split(run)]


def _by_images(settings: list[Row]) -> list[list[Row]]:
    groups: dict[str, list[Row]] = {}
    for setting in settings:
        groups.setdefault(setting["images"], []).append(setting)
    return list(groups.values())
