"""A run's own images as a data set."""

from pathlib import Path
from typing import Any

import pandas as pd

from fld.errors import InputError
from fld.runs.folder import RunFolder
from fld.samples.table import read_samples


def read_own_samples(file: str, root: str | None, **arguments: Any) -> pd.DataFrame:
    """`file` is a run's samples.csv, whose images may have moved, or else any table."""
    if Path(file).name == "samples.csv" and Path(file).with_name("images.csv").exists():
        return RunFolder(Path(file).parent).located(root)
    if root:
        raise InputError("data.root finds a run's own images, and has no effect on a table")
    return read_samples(file, **arguments)
