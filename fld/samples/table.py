"""Sample tables that users write, and a run's own samples.csv."""

import os
import unicodedata
from pathlib import Path

import pandas as pd

from fld.errors import InputError
from fld.samples.folders import compile_pattern, first_group
from fld.samples.loading import MAX_IMAGES, Sensors, sensor_spellings
from fld.samples.names import IS_BONAFIDE, SPLITS, UNNAMED_SENSOR, spelling_key
from fld.spreadsheets import read_table, refuse_rows

ALIASES = {
    "attack_type": "material",
    "class": "label",
    "file": "path",
    "filename": "path",
    "file_path": "path",
    "image_path": "path",
    "is_bonafide": "label",
    "subject_id": "subject",
}
_TRUTH = {"true": True, "1": True, "yes": True, "false": False, "0": False, "no": False}
_NOTHING = ["n/a", "na", "nan", "none", "null", "-", "#n/a"]


def read_samples(
    file: str | None, sensors: Sensors, live_label: object = None, subject_pattern: str | None = None
) -> pd.DataFrame:
    if not file:
        raise InputError("say where the table is: data.file=FILE")
    source = Path(str(file)).expanduser().absolute()
    table = read_table(source, ["path", "label"], ALIASES)
    if len(table) > MAX_IMAGES:
        raise InputError(f"{source} has more than the limit of {MAX_IMAGES:,} rows")

    def optional(name: str) -> pd.Series:
        return table[name] if name in table else pd.Series("", index=table.index)

    refuse_rows(source, table.label, table.path == "", "has no path")
    paths = table.path.map(lambda path: _locate(source.parent, path))
    splits = optional("split").map(spelling_key).map(SPLITS | {"": ""})
    refuse_rows(source, optional("split"), splits.isna(), "is not a split: use train, val or test")
    spellings, pattern = sensor_spellings(sensors), compile_pattern(subject_pattern)
    subjects = table.subject if "subject" in table else paths.map(lambda path: first_group(pattern, path))
    return pd.DataFrame(
        {
            "path": paths,
            "sensor": optional("sensor").map(lambda name: spellings.get(spelling_key(name), name or UNNAMED_SENSOR)),
            "subject": blank_where_missing(subjects),
            "split": splits,
            "is_bonafide": read_labels(
                source, table.label, 1 if "is_bonafide" in table.attrs["header"] else live_label
            ),
            "attack_type": blank_where_missing(optional("material")),
        }
    )


def read_labels(file: Path, labels: pd.Series, live_label: object) -> pd.Series:
    """Whether each label means live. `live_label` settles 0 and 1, which tools use both ways round."""
    keys = labels.map(
        {label: spelling_key(label.removesuffix(".0")) if label[:1] != "-" else label for label in labels.unique()}
    )
    meanings = dict(IS_BONAFIDE)
    if live_label is None:
        refuse_rows(
            file, labels, keys.isin(_TRUTH), "could mean live or spoof: add data.live_label=0 or data.live_label=1"
        )
    elif (live := _TRUTH.get(str(live_label).lower())) is None:
        raise InputError(f"data.live_label is 0 or 1, not '{live_label}'")
    else:
        meanings |= {word: truth == live for word, truth in _TRUTH.items()}
    is_bonafide = keys.map(meanings)
    refuse_rows(
        file, labels, is_bonafide.isna(), "is not a label: use live, real, bona fide, genuine, fake, spoof or attack"
    )
    return is_bonafide.astype(bool)


def blank_where_missing(cells: pd.Series) -> pd.Series:
    return cells.mask(cells.isin([cell for cell in cells.unique() if cell.lower() in _NOTHING]), "")


def _locate(folder: Path, path: str) -> str:
    # macOS stores accents decomposed, so a table and its files can spell one name in two ways.
    spelt = path.replace("\\", "/")
    forms = [
        os.path.normpath(folder / form) for form in (spelt, *(unicodedata.normalize(f, spelt) for f in ("NFC", "NFD")))
    ]
    return next((form for form in forms if os.path.lexists(form)), forms[0])
