"""Reading the cells of sample tables and score files: labels, splits, numbers and paths."""

import os
import re
import unicodedata
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

from fld.errors import InputError
from fld.samples.columns import LIVE_FLAGS, SPOOF_FLAGS
from fld.samples.names import IS_BONAFIDE, MATERIALS, SPLITS, material_name, spelling_key
from fld.samples.questions import Question
from fld.spreadsheets import refuse_rows

TRUTH = {"true": True, "1": True, "yes": True, "false": False, "0": False, "no": False}
_NOTHING = ["n/a", "na", "nan", "none", "null", "-", "#n/a"]


def read_labels(file: Path, labels: pd.Series, live_label: object, typed: Callable[[int], str]) -> pd.Series:
    """Whether each label means live. `live_label` settles 0 and 1, which tools use both ways round."""
    keys = labels.map({label: label_key(label) for label in labels.unique()})
    flags = dict.fromkeys(map(spelling_key, LIVE_FLAGS), 1) | dict.fromkeys(map(spelling_key, SPOOF_FLAGS), 0)
    live_label = flags.get(spelling_key(str(labels.name)), live_label)
    meanings = IS_BONAFIDE | dict.fromkeys(map(spelling_key, MATERIALS.values()), False)
    if live_label is not None:
        if (live := TRUTH.get(str(live_label).lower())) is None:
            raise InputError(f"the live label is 0 or 1, not '{live_label}'")
        meanings |= {word: truth == live for word, truth in TRUTH.items()}
    elif keys.isin(TRUTH).any():
        line = keys.isin(TRUTH).idxmax()
        problem = f"{file}, line {line}: {labels[line]!r} could mean live or spoof"
        raise Question(problem, "Add, if live fingers have", {"0 or false": typed(0), "1 or true": typed(1)})
    is_bonafide = keys.map(meanings)
    words = "live, real, bona fide, genuine, fake, spoof or attack"
    refuse_rows(file, labels, is_bonafide.isna(), f"is not a label: use {words}")
    return is_bonafide.astype(bool)


def label_key(label: str) -> str:
    return label if label.startswith("-") else spelling_key(material_name(label.removesuffix(".0")))


def read_materials(labels: pd.Series, materials: pd.Series) -> pd.Series:
    """A label such as `latex` names the material too."""
    named = labels.isin([label for label in labels.unique() if material_name(label) in MATERIALS.values()])
    materials = blank_where_missing(materials)
    return materials.mask(named & (materials == ""), labels)


def read_subjects(cells: pd.Series) -> pd.Series:
    """A column with gaps is saved as decimals by many tools, but 12.0 is the subject 12."""
    whole = {cell: re.sub(r"^(\d+)\.0$", r"\1", cell) for cell in cells.unique()}
    return blank_where_missing(cells.map(whole))


def read_splits(file: Path, cells: pd.Series) -> pd.Series:
    splits = cells.map({cell: (SPLITS | {"": ""}).get(spelling_key(cell)) for cell in cells.unique()})
    refuse_rows(file, cells, splits.isna(), "is not a split: use train, val or test")
    return splits


def read_numbers(file: Path, cells: pd.Series, what: str) -> pd.Series:
    """Empty cells are NaN. A decimal comma is read as a point."""
    try:
        numbers = cells.replace("", "nan").astype(float)
    except ValueError:
        plain = blank_where_missing(cells).str.replace(",", ".").str.replace("\N{MINUS SIGN}", "-")
        refuse_rows(file, cells, pd.to_numeric(plain, errors="coerce").isna() & (plain != ""), f"is not a {what}")
        numbers = plain.replace("", "nan").astype(float)
    refuse_rows(file, cells, np.isinf(numbers), f"is not a finite {what}")
    return numbers


def blank_where_missing(cells: pd.Series) -> pd.Series:
    return cells.mask(cells.isin([cell for cell in cells.unique() if cell.lower() in _NOTHING]), "")


def locate(folder: Path, path: str) -> str:
    # macOS stores accents decomposed, so a table and its files can spell one name in two ways.
    spelt = path.replace("\\", "/")
    forms = [
        os.path.normpath(folder / form) for form in (spelt, *(unicodedata.normalize(f, spelt) for f in ("NFC", "NFD")))
    ]
    return next((form for form in forms if os.path.lexists(form)), forms[0])
