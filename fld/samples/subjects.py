"""Subjects from paths: by the user's pattern, or from file names and folders that must agree."""

import re

import pandas as pd

from fld.errors import InputError
from fld.samples.names import FEWEST_SUBJECTS, PERSON_ID, caseless, is_capture, is_date, spelling_key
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
    is_word = fields != ids
    is_odd = is_word | fields.isin([field for field in fields.unique() if is_date(field)])
    if is_odd.mean() <= _MOST_ODD_IDS and not _second_field_is_likelier(paths, fields):
        return fields
    row = is_odd.idxmax()
    answers: dict[str, str] = {}
    for pattern in _LATER_FIELDS:
        found = matches(pattern, paths)
        if groups_images(found) and (found != "").all() and found[row] != fields[row]:
            answers.setdefault(f"'{found[row]}'", override("data.subject_pattern", pattern))
    if not answers and (is_word.any() or not groups_images(fields)):
        return ids.mask(is_odd, "")
    answers[f"'{fields[row]}' after all"] = override("data.subject_pattern", FIRST_FIELD)
    raise Question(
        f"file names start with text such as '{fields[row]}', which does not look like a subject's id",
        f"Add, if the subject of {paths[row]} is",
        answers | {"unknown": "data.subject_pattern=null"},
    )


def _second_field_is_likelier(paths: pd.Series, first: pd.Series) -> bool:
    """As in `LabA_17_1.png`, where a few words come before the id, or in `1704112345_s17.png`."""
    second = matches(_LATER_FIELDS[0], paths)
    if not groups_images(first) or not groups_images(second) or second.nunique() <= first.nunique():
        return False
    if all(map(PERSON_ID.match, second.unique())):
        return not all(map(PERSON_ID.match, first.unique()))
    is_few_words = first.nunique() < FEWEST_SUBJECTS and all(map(str.isalpha, first.unique()))
    return is_few_words and bool((matches(_LATER_FIELDS[1], paths) != "").all())
