"""The tables of a launch: one row per job, and one row per setting with its seeds and folds together."""

from collections.abc import Iterable, Sequence
from typing import Any

import pandas as pd

from fld.metrics.figures import RATES, SPLITS
from fld.metrics.monitor import MONITORS
from fld.runs.folder import RunFolder
from fld.runs.grouping import Seed, Setting
from fld.runs.ranking import Ranking

Row = dict[str, Any]

METRICS = [f"{split}_{name}" for split in SPLITS for name in MONITORS]
_BOUNDS = [f"{split}_{name}_{end}" for split in SPLITS for name in [*RATES, "accuracy"] for end in ("low", "high")]
_BY_EXPOSURE = [f"test_{exposure}_apcer_pooled" for exposure in ("known", "unknown")]
_REFUSED = [f"{split}_guard_refused" for split in SPLITS]
NUMBERS = ["threshold_used", *METRICS, *_BOUNDS, *_BY_EXPOSURE, *_REFUSED, "seconds"]
_STANDING = ["group", "rank", "standing", "p_value", "ranked_by"]
_REPEATS = {"data.sensor": "sensors", "split.fold": "folds"}


def job_table(ranking: Ranking) -> pd.DataFrame:
    """results.csv. Its rows are in the order of the runs, and a job has the rank and standing of its setting."""
    columns = ["job", *ranking.values, "status", *_STANDING, "marks", "sensor", "images", *NUMBERS, "error", "note"]
    if any(run.job.trial is not None for run in ranking.runs):
        columns.insert(1, "trial")
    table = pd.DataFrame(job_rows(ranking), columns=columns).astype(dict.fromkeys(NUMBERS, float))
    return table.astype({name: "Int64" for name in ("group", "rank", "trial") if name in table})


def job_rows(ranking: Ranking) -> list[Row]:
    setting_at = {run.path: setting for setting in ranking.settings for run in setting.runs}
    rows = []
    for run in ranking.runs:
        row = ranking.values_of(run) | _about(run)
        if run.status == "finished":
            row |= _numbers(Setting([Seed([run])], {}))
            for exposure, figures in run.metrics["test_by_exposure"].items():
                row[f"test_{exposure}_apcer_pooled"] = figures["apcer_pooled"]
        if run.path in setting_at:
            row |= _standing(setting_at[run.path])
        if (original := ranking.original_of(run)) is not run:
            row["note"] = f"the same job as {original.path.name}"
        rows.append(row)
    return rows


def setting_row(setting: Setting) -> Row:
    """Figures are means over seeds, and `NAME_sd` is their standard deviation."""
    row = setting.values | _about(setting.run) | _numbers(setting) | _standing(setting)
    if len(setting.seeds) > 1:
        row |= {f"{split}_{name}_sd": setting.by_seed(split, name).std(ddof=1) for split in SPLITS for name in MONITORS}
    return row | {"seeds": len(setting.seeds), "marks": "; ".join(marks_of(setting.runs))}


def mean_rows(rows: Sequence[Row], keys: Sequence[str]) -> list[Row]:
    """For rows that differ only in their sensor, or only in their fold: the mean. The first is LivDet's headline."""
    table = pd.DataFrame([row for row in rows if row["status"] == "finished" and not row["note"]])
    means = []
    for over in (key for key in _REPEATS if key in keys and key in table):
        rest = [key for key in keys if key != over]
        for _, same in table.groupby(rest, sort=False) if rest else [((), table)]:
            if len(same) == same[over].nunique() > 1:
                marks = "; ".join(dict.fromkeys(mark for marks in same.marks for mark in marks.split("; ") if mark))
                label = {over: f"mean of {len(same)} {_REPEATS[over]}", "marks": marks}
                means.append({**same.iloc[0][[*rest, "choices"]], **same[METRICS].mean(), **label})
    return means


def marks_of(runs: Iterable[RunFolder]) -> list[str]:
    marks: list[str] = []
    for run in runs:
        marks += [*run.job.marks, *(run.metrics.get("marks", []) if run.status == "finished" else [])]
    return list(dict.fromkeys(marks))


def _about(run: RunFolder) -> Row:
    job, status = run.job, run.status
    return {
        "job": run.path.name,
        "trial": job.trial,
        "choices": job.choices,
        "status": status,
        "marks": "; ".join(marks_of([run])),
        "sensor": job.sensor,
        "images": job.images,
        "error": run.error.partition("\n")[0] if status == "failed" else "",
        "note": run.pruning_note.strip() if status == "pruned" else "",
    }


def _numbers(setting: Setting) -> Row:
    row = {
        "threshold_used": setting.run.metrics["threshold"],
        "seconds": sum(run.metrics["seconds"] for run in setting.runs),
    }
    for split in SPLITS:
        row[f"{split}_guard_refused"] = setting.guard_refused(split)
        for name in MONITORS:
            row[f"{split}_{name}"] = setting.mean(split, name)
            row[f"{split}_{name}_low"], row[f"{split}_{name}_high"] = setting.interval(split, name)
    return row


def _standing(setting: Setting) -> Row:
    ranked_by = f"val_{setting.monitor}" if setting.rank else ""
    return dict(
        zip(_STANDING, [setting.group, setting.rank, setting.standing, setting.p_value, ranked_by], strict=True)
    )
