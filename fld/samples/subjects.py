"""Subjects from paths: by the user's pattern, or from file names and folders that must agree."""

import re

import pandas as pd

from fld.errors import InputError
from fld.samples.names import caseless, is_capture, is_date, spelling_key
from fld.samples.questions import Question, override
from fld.samples.words import Vocabulary

AUTO = "auto"
FIRST_FIELD = r"([^/_]+)_[^/]*$"
_LATER_FIELDS = [rf"^(?:[^/_]+_){{{skipped}}}([^/_.]+)[^/]*$" for skipped in (1, 2, 3)] + [r"^[^/\d]*(\d+)[^/]*$"]
_CAMERA_WORDS = {"dsc", "scan", "fp", "finger", "print", "sample", "subject"}
_MOST_ODD_IDS = 0.2


def matches(pattern: str | None, paths: pd.Series) -> pd.Series:
    """The first group that a pattern finds in each file's name or, failing that, in its path."""
    if not pattern:
        return pd.Series("", paths.index, str)
    try:
        search = re.compile(str(pattern), re.IGNORECASE).search
    except re.error as error:
        raise InputError(f"the pattern '{pattern}' is not a regular expression: {error}") from None
    found = (search(path.rpartition("/")[2]) or search(path) for path in paths.tolist())
    return pd.Series([match[match.lastindex or 0] or "" if match else "" for match in found], paths.index, str)


def ids_in_names(paths: pd.Series) -> pd.Series:
    """The first field of each name; empty where it is a word such as img, left or latex."""
    fields, vocabulary = matches(FIRST_FIELD, paths), Vocabulary({})
    words = [
        field
        for field in fields.unique()
        if field and not field.isdigit()
        if is_capture(field) or spelling_key(field) in _CAMERA_WORDS or not vocabulary.read(field).unknown
    ]
    return fields.mask(fields.isin(words), "")


def groups_images(ids: pd.Series) -> bool:
    named = ids[ids != ""]
    return bool(named.nunique() > 1 and named.duplicated().any())


def find_subjects(paths: pd.Series, from_folders: pd.Series, folders_override: str) -> pd.Series:
    """Folders give the subject where they have one, unless the files' names group the images otherwise."""
    from_names, has_folder = ids_in_names(paths), from_folders != ""
    if not has_folder.any():
        return _from_names_alone(paths, from_names)
    if not groups_images(from_names[has_folder]):
        is_usable = groups_images(from_names[~has_folder]) and not from_names[~has_folder].map(is_date).any()
        return from_folders.where(has_folder, from_names if is_usable else "")
    pairs = pd.DataFrame({"name": from_names, "folder": from_folders})[has_folder].drop_duplicates()
    distinct = pairs.map(caseless).drop_duplicates()
    if distinct.name.is_unique and distinct.folder.is_unique:
        return from_names.mask(from_names == "", from_folders)
    row = pairs.index[pairs.name != ""][0]
    raise Question(
        "folders and file names disagree on the subjects",
        f"Add, if that of {paths[row]} is",
        {
            f"'{from_folders[row]}', by its folder": folders_override,
            f"'{from_names[row]}', by its name": override("data.subject_pattern", FIRST_FIELD),
        },
    )


def _from_names_alone(paths: pd.Series, ids: pd.Series) -> pd.Series:
    """Dates and words at the start of names would group the images, but not by finger."""
    fields = matches(FIRST_FIELD, paths)
    is_dated = fields.isin([field for field in fields.unique() if is_date(field)])
    is_odd = is_dated | (fields != ids)
    if is_odd.mean() <= _MOST_ODD_IDS:
        return fields
    row, answers = is_odd.idxmax(), {}
    for pattern in _LATER_FIELDS:
        found = matches(pattern, paths)
        if groups_images(found) and (found != "").all() and found[row] != fields[row]:
            answers.setdefault(f"'{found[row]}'", override("data.subject_pattern", pattern))
    if not answers and not (is_dated.any() and groups_images(fields)):
        return ids.mask(is_odd, "")
    answers[f"'{fields[row]}' after all"] = override("data.subject_pattern", FIRST_FIELD)
    raise Question(
        f"file names start with {'a date' if is_dated[row] else 'a word'}, not an id",
        f"Add, if the subject of {paths[row]} is",
        answers | {"unknown": "data.subject_pattern=null"},
    )
