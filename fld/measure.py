"""Error rates with 95% intervals from score files. Several files over the same images are also fused."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fld.console import say
from fld.errors import InputError, short_errors
from fld.metrics.score_files import fuse, read_scores
from fld.metrics.summary import by_exposure, by_sensor, summarise
from fld.metrics.thresholds import Criterion
from fld.reporting.tables import rates_table
from fld.runs.folder import RunFolder
from fld.samples.loading import any_synthetic


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser("fld measure", description=__doc__)
    parser.add_argument(
        "files", nargs="+", type=Path, help="a run's scores.csv, or a table of is_bonafide,attack_type,score"
    )
    parser.add_argument(
        "--threshold",
        help="a number, or eer, apcer:TARGET or bpcer:TARGET fitted on the val rows; default: a run's own, or 0.5",
    )
    parser.add_argument("--json", action="store_true", help="print the keys of metrics.json's `test`")
    arguments = parser.parse_intermixed_args(argv)
    with short_errors():
        files = [file / "scores.csv" if file.is_dir() else file for file in arguments.files]
        tables = {str(file): read_scores(file) for file in files}
        runs = {str(file): _run_metrics(file) for file in files}
        if len(tables) > 1:
            if (fused := fuse(list(tables.values()))) is None:
                say("Note: the files do not hold the same images, so they are not fused")
            else:
                tables["fusion"] = fused
                runs["fusion"] = {"threshold": float(np.mean([run["threshold"] for run in runs.values()]))}

        results = {}
        for name, table in tables.items():
            threshold = _threshold(table, arguments.threshold or runs[name]["threshold"])
            rows = _measured_rows(name, table)
            results[name] = summarise(rows, threshold)
            _explain_oddities(name, rows, results[name], is_default=not arguments.threshold)
            if not arguments.json:
                print(f"{name}\n{rates_table({'all': results[name]} | _parts(rows, threshold, runs[name]))}\n")
        if arguments.json:
            print(json.dumps(results if len(results) > 1 else results[name], indent=2))


def _run_metrics(file: Path) -> dict[str, Any]:
    is_in_a_run = (
        file.name == "scores.csv" and file.with_name("metrics.json").exists() and file.with_name("images.csv").exists()
    )
    return RunFolder(file.parent).metrics if is_in_a_run else {"threshold": 0.5}


def _threshold(table: pd.DataFrame, setting: object) -> float:
    criterion, validation = Criterion.parse(setting), table[table.split == "val"]
    threshold = criterion.fit(validation)
    if caveat := criterion.caveat(validation):
        say(f"Note: {caveat}")
    return threshold


def _measured_rows(name: str, table: pd.DataFrame) -> pd.DataFrame:
    if not (table.split == "test").any():
        raise InputError(f"{name} has no test rows")
    return table[table.split == "test"]


def _parts(rows: pd.DataFrame, threshold: float, run: dict[str, Any]) -> dict[str, Any]:
    sensors = by_sensor(rows, threshold) if 1 < rows.sensor.nunique() <= 20 else {}
    exposure = by_exposure(rows, threshold, run["trained_materials"]) if "trained_materials" in run else {}
    return sensors | ({f"{name} materials": part for name, part in exposure.items()} if len(exposure) > 1 else {})


def _explain_oddities(name: str, rows: pd.DataFrame, figures: Any, is_default: bool) -> None:
    if figures["auc"] is not None and figures["auc"] < 0.5:
        say(
            f"Note: the scores in {name} look inverted (AUC {figures['auc']:.2f}): spoofs score above live images. "
            "fld expects liveness, so negate a spoof score, or check that is_bonafide is True for live images"
        )
    if is_default and not rows.score.dropna().between(0, 1).all():
        say(f"Note: {name} has scores outside 0 to 1, so the threshold 0.5 may mean nothing there: pass --threshold")
    if (rows.subject == "").all():
        say(f"Note: {name} names no subjects, so its intervals treat all images as independent and may be too narrow")
    if any_synthetic(rows.path.head(1)):
        say(f"Note: {name} holds scores of synthetic prints")


if __name__ == "__main__":
    main(sys.argv[1:])
