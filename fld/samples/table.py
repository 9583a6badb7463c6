"""Sample tables that users write, and a run's own samples.csv."""

import os
import re
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from fld.errors import InputError, listing
from fld.images.decoding import is_image_name
from fld.samples.cells import (
    blank_where_missing,
    locate,
    read_labels,
    read_materials,
    read_numbers,
    read_splits,
    read_subjects,
)
from fld.samples.columns import Columns
from fld.samples.loading import MAX_IMAGES, Sensors, as_names, sensor_spellings, with_notes
from fld.samples.names import FEWEST_SUBJECTS, FINGER_WORDS, PERSON_WORDS, UNNAMED_SENSOR, shared_start, spelling_key
from fld.samples.questions import override
from fld.samples.subjects import AUTO, find_subjects, matches
from fld.samples.words import Vocabulary
from fld.spreadsheets import read_lines, refuse_rows

_ROLES = ["path", "label", "subject", "material", "sensor", "split", "dpi"]
_LIST_LINE = re.compile(r""""?(?P<path>.+?\.\w+)"?[\s,;]+"?(?P<label>[\w-]+(?: [Ff]ide|\.0)?)"?""")
_LIST_HEADER = re.compile(r"(?i)\w*(?:path|file|filename|image) +label")
_ID_FOLDERS = [rf".*/((?:{words})[ _-]?\d+)(?:_[^/]*)?/" for words in (PERSON_WORDS, FINGER_WORDS)] + [r".*/(\d+)/"]


def read_samples(
    file: str | None,
    sensors: Sensors,
    live_label: object = None,
    subject_pattern: str | None = None,
    sensor_pattern: str | None = None,
    columns: Mapping[str, Any] | None = None,
) -> pd.DataFrame:
    if not file:
        raise InputError("say where the table is: data.file=FILE")
    source, spellings = Path(str(file)).expanduser().absolute(), sensor_spellings(sensors)
    reader = _column_reader(columns or {})
    if _is_plain_list(source):
        table, chosen = _read_list(source), {"path": "path", "label": "label"}
    else:
        table, chosen = reader.read(source, ["path", "label"])
    if len(table) > MAX_IMAGES:
        raise InputError(f"{source} has more than the limit of {MAX_IMAGES:,} rows")
    notes = reader.check_unread(source, table, chosen, spellings, grouping=True)
    cells = {role: table[chosen[role]] if role in chosen else pd.Series("", table.index, str) for role in _ROLES}

    refuse_rows(source, cells["label"], cells["path"] == "", "has no path")
    paths = cells["path"].map(partial(locate, source.parent))
    portable = paths.str.replace(os.sep, "/")
    names = blank_where_missing(cells["sensor"]) if "sensor" in chosen else matches(sensor_pattern, portable)
    dpi = read_numbers(source, cells["dpi"], "resolution")
    refuse_rows(source, cells["dpi"], (dpi < 50) | (dpi > 4000), "is not a resolution from 50 to 4000 dpi")
    samples = pd.DataFrame(
        {
            "path": paths,
            "sensor": names.map(lambda name: spellings.get(spelling_key(name), name or UNNAMED_SENSOR)),
            "subject": read_subjects(cells["subject"]) if "subject" in chosen else _subjects(portable, subject_pattern),
            "split": read_splits(source, cells["split"]),
            "is_bonafide": read_labels(source, cells["label"], live_label, partial(override, "data.live_label")),
            "attack_type": read_materials(cells["label"], cells["material"]),
        }
    )
    if "split" not in chosen and len(splits := _split_folders(portable)) > 1:
        notes.append(f"{source.name} has no split column, so its images' {listing(splits)} folders are not used")
    return with_notes(samples.assign(dpi=dpi) if "dpi" in chosen else samples, notes)


def _column_reader(columns: Mapping[str, Any]) -> Columns:
    if not isinstance(columns, Mapping) or set(columns) - {*_ROLES, "ignore"}:
        raise InputError(f"data.columns takes a column's name under each of {listing(_ROLES)}, and a list under ignore")

    def typed(role: str, names: list[str]) -> str:
        return override(f"data.columns.{role}", names if role == "ignore" else names[0])

    stated = {role: str(columns[role]) for role in _ROLES if columns.get(role) is not None}
    return Columns(_ROLES, typed, stated, as_names(columns.get("ignore")))


def _is_plain_list(file: Path) -> bool:
    """The field's usual list needs no header: each line is a path and a label."""
    first = next((line for _, line in read_lines(file)), "")
    if _LIST_HEADER.fullmatch(first):
        return True
    return bool((match := _LIST_LINE.fullmatch(first)) and is_image_name(Path(match["path"]).name))


def _read_list(file: Path) -> pd.DataFrame:
    lines = pd.Series(dict(read_lines(file)), dtype=str)
    lines = lines[~lines.str.fullmatch(_LIST_HEADER)]
    table = lines.str.extract(f"^{_LIST_LINE.pattern}$")
    refuse_rows(file, lines, table.path.isna(), "is not a path and a label; with more columns, a table needs a header")
    return table


def _subjects(paths: pd.Series, pattern: str | None) -> pd.Series:
    if pattern != AUTO:
        return matches(pattern, paths)
    for folder_pattern in _ID_FOLDERS:
        if (from_folders := matches(folder_pattern, paths)).nunique() >= FEWEST_SUBJECTS:
            return find_subjects(paths, from_folders, override("data.subject_pattern", folder_pattern))
    return find_subjects(paths, pd.Series("", paths.index, str), "")


def _split_folders(paths: pd.Series) -> list[str]:
    folders = [folder.split("/") for folder in {path.rpartition("/")[0] for path in paths.tolist()}]
    shared, vocabulary = len(shared_start(folders)), Vocabulary({})
    return sorted({vocabulary.read(name).split for parts in folders for name in parts[shared:]} - {""})
