"""The table of a launch: one row per job, and one row per setting with its seeds folded."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from fld.metrics.rates import CLASSIFIER_METRICS, RATES
from fld.runs.folder import RunFolder
from fld.runs.settings import as_text, flat_settings

METRICS = [f"{split}_{name}" for split in ("val", "test") for name in [*RATES, *CLASSIFIER_METRICS, "loss"]]
_BOUNDS = ["test_ace_low", "test_ace_high"]
_BY_EXPOSURE = [f"test_{exposure}_apcer_pooled" for exposure in ("known", "unknown")]
NUMBERS = [*METRICS, *_BOUNDS, *_BY_EXPOSURE, "seconds"]
_REPEATS = {"data.sensor": "sensors", "split.fold": "folds"}


def setting_keys(runs: Sequence[RunFolder]) -> list[str]:
    """What was swept, and whatever else was typed that tells the jobs apart."""
    flats = [flat_settings(run.config) for run in runs]
    swept = {key for run in runs for key in run.job.swept}
    typed = dict.fromkeys(key for run in runs for key in run.job.typed)
    return [key for key in typed if key in swept or len({as_text(flat.get(key)) for flat in flats}) > 1]


def job_table(runs: Sequence[RunFolder]) -> pd.DataFrame:
    """results.csv. Its rows are in the order of `runs`."""
    keys = setting_keys(runs)
    columns = ["job", *keys, "status", "rank", "marks", "sensor", "images", "threshold_used", *NUMBERS, "error"]
    table = pd.DataFrame([_row(run, keys) for run in runs], columns=columns).astype(dict.fromkeys(NUMBERS, float))
    return table.assign(rank=_rank(table))


def setting_table(jobs: pd.DataFrame, keys: Sequence[str]) -> pd.DataFrame:
    """Finished jobs that differ only in seed become one row, whose `rows` index `jobs`. The best come first."""
    keys = [key for key in keys if key != "seed"]
    rows = []
    for _, seeds in jobs[jobs.status == "finished"].groupby(["images", *keys], sort=False):
        spread = seeds[["val_ace", "test_ace", "test_accuracy"]].std().add_suffix("_sd")
        shared = seeds.iloc[0][[*keys, "images", "marks", "sensor"]]
        rows.append({**shared, **seeds[NUMBERS].mean(), **spread, "rows": list(seeds.index), "seeds": len(seeds)})
    table = pd.DataFrame(rows)
    if table.empty:
        return table
    table = table.assign(rank=_rank(table), group=pd.factorize(table.images)[0])
    return table.sort_values(["group", "rank"], kind="stable").reset_index(drop=True)


def mean_rows(table: pd.DataFrame, keys: Sequence[str]) -> pd.DataFrame:
    """For rows that differ only in their sensor, or only in their fold: the mean. The first is LivDet's headline."""
    rows = []
    for over in (key for key in _REPEATS if key in keys):
        rest = [key for key in keys if key != over and key in table]
        finished = table[table.test_accuracy.notna() | table.val_accuracy.notna()]
        for _, same in finished.groupby(rest, sort=False) if rest else [((), finished)]:
            if len(same) == same[over].nunique() > 1:
                marks = "; ".join(dict.fromkeys(mark for marks in same.marks for mark in marks.split("; ") if mark))
                label = {over: f"mean of {len(same)} {_REPEATS[over]}", "marks": marks, "rows": list(same.index)}
                rows.append({**same.iloc[0][rest], **same[METRICS].mean(), **label})
    return pd.DataFrame(rows)


def _row(run: RunFolder, keys: Sequence[str]) -> dict[str, Any]:
    flat, job = flat_settings(run.config), run.job
    row = {key: as_text(flat.get(key)) for key in keys} | {"job": run.path.name, "status": run.status}
    row |= {"images": job.images, "sensor": job.sensor, "marks": "; ".join(job.marks)}
    if run.status != "finished":
        return row | {"error": run.error.partition("\n")[0]}
    metrics = run.metrics
    figures = {f"{split}_{name}": value for split in ("val", "test") for name, value in (metrics[split] or {}).items()}
    figures |= dict(zip(_BOUNDS, figures.get("test_intervals", {}).get("ace", []), strict=False))
    figures |= {f"test_{name}_apcer_pooled": part["apcer_pooled"] for name, part in metrics["test_by_exposure"].items()}
    marks = "; ".join(dict.fromkeys([*job.marks, *metrics.get("marks", [])]))
    return (
        row
        | figures
        | {"threshold_used": metrics["threshold"], "seconds": metrics["seconds"], "marks": marks, "error": ""}
    )


def _rank(table: pd.DataFrame) -> pd.Series:
    """By validation ACE and then loss, among rows with the same images. No validation, no rank."""
    ranked = table[table.val_ace.notna()].round({"val_ace": 9}).sort_values(["val_ace", "val_loss"], kind="stable")
    return (ranked.groupby("images").cumcount() + 1).reindex(table.index).astype("Int64")
