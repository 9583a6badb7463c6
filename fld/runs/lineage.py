"""From a model back to the runs that made it."""

from pathlib import Path

import pandas as pd

from fld.files import digest
from fld.runs.folder import RunFolder
from fld.runs.moves import moved_along


def run_of(model: Path) -> RunFolder | None:
    """None for a checkpoint or an export that is not in its own run's folder."""
    run = RunFolder(model.parent)
    if run.status != "finished":
        return None
    is_its_own = _run_id(model) == run.job.id if model.suffix.lower() == ".onnx" else model.name == "model.ckpt"
    return run if is_its_own else None


def starting_model(run: RunFolder) -> Path | None:
    """The file that a run evaluated, calibrated or went on training, if it can be found and is unchanged."""
    if not (name := run.config.get("run") or run.config.get("init")):
        return None
    file = Path(moved_along(pd.Series([name]), Path(run.config["out"]), run.path.absolute().parent)[0])
    return file if file.is_file() and digest(file.read_bytes()) == run.job.start else None


def lineage(run: RunFolder) -> list[RunFolder]:
    """The run, the one that it started from, and so on, as far as they can be found."""
    parent = run_of(model) if (model := starting_model(run)) else None
    return [run, *lineage(parent)] if parent else [run]


def _run_id(export: Path) -> str | None:
    import onnx

    return next((entry.value for entry in onnx.load(export).metadata_props if entry.key == "run_id"), None)
