"""Score files: a run's scores.csv, or any table with bob.pad's columns."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from fld.errors import InputError
from fld.samples.names import SPLITS, material_name, one_spelling, spelling_key
from fld.samples.table import blank_where_missing, read_labels
from fld.spreadsheets import read_table, refuse_rows

MAX_MATERIALS = 500


def read_scores(file: Path) -> pd.DataFrame:
    """The file's rows with `is_bonafide`, `attack_type`, `score`, `split`, `subject`, `sensor` and `path`."""
    table = read_table(file, ["is_bonafide", "score"], {"material": "attack_type", "probe_key": "path"})
    table = table.reindex(
        columns=["path", "sensor", "subject", "split", "is_bonafide", "attack_type", "score"], fill_value=""
    )
    is_bonafide = read_labels(file, table.is_bonafide, live_label=1)

    splits = table.split.map(
        {name: (SPLITS | {"": "test", "eval": "test"}).get(spelling_key(name)) for name in table.split.unique()}
    )
    refuse_rows(file, table.split, splits.isna(), "is not a split: use train, val or test")

    names = blank_where_missing(table.attack_type)
    if names.nunique() > MAX_MATERIALS:
        raise InputError(f"{file} names more than the limit of {MAX_MATERIALS} attack types")
    materials = {name: material_name(name) for name in names.unique()}
    spelling = one_spelling(materials.values())
    attack_type = names.map({name: spelling[material] for name, material in materials.items()}).where(~is_bonafide, "")
    return table.assign(
        is_bonafide=is_bonafide, attack_type=attack_type, split=splits, score=_numbers(file, table.score)
    )


def _numbers(file: Path, cells: pd.Series) -> pd.Series:
    """Empty cells are failed images. A decimal comma is read as a point."""
    try:
        numbers = cells.replace("", "nan").astype(float)
    except ValueError:
        plain = blank_where_missing(cells).str.replace(",", ".").str.replace("\N{MINUS SIGN}", "-")
        refuse_rows(file, cells, pd.to_numeric(plain, errors="coerce").isna() & (plain != ""), "is not a score")
        numbers = plain.replace("", "nan").astype(float)
    refuse_rows(file, cells, np.isinf(numbers), "is not a finite score")
    return numbers


def fuse(tables: Sequence[pd.DataFrame]) -> pd.DataFrame | None:
    """The mean score of each image, or None unless all tables hold the same images.

    Images are matched by path, or by row where there are no paths. An image that failed once has failed.
    """
    if all((table.path != "").all() for table in tables):
        tables = [table.sort_values("path", kind="stable") for table in tables]
        identity = ["path", "split", "is_bonafide"]
    else:
        identity = ["split", "is_bonafide", "attack_type"]
    first = tables[0]
    if not all(np.array_equal(table[identity], first[identity]) for table in tables[1:]):
        return None
    return first.assign(score=np.mean([table.score for table in tables], axis=0))
