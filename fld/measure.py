"""Error rates with 95% intervals from score files. Files that list the same images are also fused."""

import argparse
import json
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fld.console import say
from fld.errors import InputError, short_errors
from fld.metrics.score_files import ROLES, Reading, fuse, read_scores
from fld.metrics.summary import by_exposure, by_sensor, summarise
from fld.metrics.thresholds import Criterion
from fld.reporting.tables import rates_table
from fld.runs.folder import RunFolder
from fld.samples.loading import any_synthetic


def main(argv: list[str]) -> None:
    arguments = _parser().parse_intermixed_args(argv)
    with short_errors():
        reading = Reading(dict(arguments.column), arguments.ignore_column, arguments.live_label, arguments.labels)
        files = list(map(_score_file, arguments.files))
        tables = {str(file): read_scores(file, reading) for file in files}
        runs = {str(file): _run_metrics(file, tables[str(file)]) for file in files}
        development = _development_rows(_score_file(arguments.fit), reading, tables) if arguments.fit else None
        setting = arguments.threshold or ("eer" if arguments.fit else None)
        if len(tables) > 1:
            _add_fusion(tables, runs)

        results = {}
        for name, table in tables.items():
            validation = table[table.split == "val"] if development is None else development
            threshold = _threshold(validation, setting or runs[name]["threshold"])
            rows = _measured_rows(name, table)
            results[name] = summarise(rows, threshold)
            _explain_oddities(name, rows, results[name], is_default=not setting)
            if not arguments.json:
                print(f"{name}\n{rates_table({'all': results[name]} | _parts(rows, threshold, runs[name]))}\n")
        if arguments.json:
            print(json.dumps(results if len(results) > 1 else results[name], indent=2))


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("fld measure", description=__doc__)
    add = parser.add_argument
    add(
        "files", nargs="+", type=Path, help="a run, `fld predict`'s output, or a table of is_bonafide,attack_type,score"
    )
    add(
        "--threshold",
        help="a number, or eer, apcer:TARGET or bpcer:TARGET fitted on the val rows; default: the model's own, or 0.5",
    )
    add("--fit", type=Path, metavar="FILE", help="fit the threshold on this file of development scores; default: eer")
    add("--labels", type=Path, metavar="TABLE", help="take labels, subjects, materials and splits from a sample table")
    add("--column", type=_role_and_name, action="append", default=[], metavar="ROLE=NAME", help=", ".join(ROLES))
    add("--ignore-column", action="append", default=[], metavar="NAME")
    add("--live-label", type=int, choices=[0, 1], help="the numeric label of live fingers")
    add("--json", action="store_true", help="print the keys of metrics.json's `test`")
    return parser


def _role_and_name(text: str) -> tuple[str, str]:
    role, _, name = text.partition("=")
    if role not in ROLES or not name:
        raise argparse.ArgumentTypeError(f"write ROLE=NAME, with one of the roles {', '.join(ROLES)}")
    return role, name


def _score_file(path: Path) -> Path:
    return path / "scores.csv" if path.is_dir() else path


def _development_rows(file: Path, reading: Reading, measured: dict[str, pd.DataFrame]) -> pd.DataFrame:
    table = read_scores(file, reading, unsplit="val")
    if (rows := table[table.split == "val"]).empty:
        raise InputError(f"{file} has no val rows, and a threshold is never fitted on test or training rows")
    for name, other in measured.items():
        is_same_file = file.samefile(name) and len(rows) == len(table)
        if is_same_file or other.path[(other.split == "test") & (other.path != "")].isin(rows.path).any():
            raise InputError(f"{file} holds test images of {name}, and a threshold is never fitted on those")
    return rows


def _add_fusion(tables: dict[str, pd.DataFrame], runs: dict[str, Mapping[str, Any]]) -> None:
    if (fused := fuse(list(tables.values()))) is None:
        say(
            "Note: no path column shows that the files hold the same images, so they are not fused. "
            "To fit the threshold on one and report on another, pass the first as --fit FILE"
        )
        return
    tables["fusion"] = fused
    runs["fusion"] = {"threshold": float(np.mean([run["threshold"] for run in runs.values()]))}


def _run_metrics(file: Path, table: pd.DataFrame) -> Mapping[str, Any]:
    is_in_a_run = (
        file.name == "scores.csv" and file.with_name("metrics.json").exists() and file.with_name("images.csv").exists()
    )
    return RunFolder(file.parent).metrics if is_in_a_run else {"threshold": _threshold_of_decisions(table)}


def _threshold_of_decisions(table: pd.DataFrame) -> float:
    """0.5, unless the decisions of `fld predict` show that its model had another threshold."""
    accepted, rejected = (table.score[table.decision == decision] for decision in ("live", "spoof"))
    if not (accepted < 0.5).any() and not (rejected >= 0.5).any():
        return 0.5
    return float(accepted.min() if len(accepted) else np.nextafter(rejected.max(), np.inf))


def _threshold(validation: pd.DataFrame, setting: object) -> float:
    criterion = Criterion.parse(setting)
    threshold = criterion.fit(validation)
    if caveat := criterion.caveat(validation):
        say(f"Note: {caveat}")
    return threshold


def _measured_rows(name: str, table: pd.DataFrame) -> pd.DataFrame:
    if not (table.split == "test").any():
        raise InputError(f"{name} has no test rows")
    if training := (table.split == "train").sum():
        say(f"Note: left out the {training} training rows of {name}")
    return table[table.split == "test"]


def _parts(rows: pd.DataFrame, threshold: float, run: Mapping[str, Any]) -> dict[str, Any]:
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
    if failed := (rows.score.isna() & ~rows.is_bonafide).sum():
        say(f"Note: {failed} spoofs in {name} have no score and count as rejected, which lowers APCER")
    if (rows.subject == "").all():
        say(f"Note: {name} names no subjects, so its intervals treat all images as independent and may be too narrow")
    if any_synthetic(rows.path.head(1)):
        say(f"Note: {name} holds scores of synthetic prints")


if __name__ == "__main__":
    main(sys.argv[1:])
