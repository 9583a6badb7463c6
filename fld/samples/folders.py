"""The one scanner: reads class, split, sensor, material and subject from the folder names below a root."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from fld.console import say_once
from fld.errors import InputError, listing
from fld.images.decoding import is_hidden, is_image_name, walk
from fld.samples.loading import COLUMNS, MAX_IMAGES, SYNTHETIC_MARKER, Sensors, sensor_spellings
from fld.samples.names import IS_BONAFIDE, SPLITS, UNNAMED_SENSOR, spelling_key

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W_A-Z]+")
_FILLERS = {"", "set", "data", "dataset", "images", "imgs"}
_CAPTURE_FOLDER = re.compile(r"\d+([_-].*)?|pres[_ ].*", re.IGNORECASE)
_NUMBERED = re.compile(r"_\d\d$")


@dataclass
class Place:
    """What a folder's path says about the images in it."""

    is_bonafide: bool | None = None
    split: str = ""
    sensor: str = ""
    likely_sensor: str = ""
    material: str = ""


def scan(
    root: str | None,
    sensors: Sensors,
    subject_pattern: str | None,
    sensor_pattern: str | None = None,
    edition: bool = False,
) -> pd.DataFrame:
    """The sample table of a folder tree.

    An `edition` is known to keep its sensors in folders above the class, and to number its material folders.
    """
    if not root:
        raise InputError("say where the images are: data.root=FOLDER")
    top = Path(os.path.abspath(Path(str(root)).expanduser()))  # noqa: PTH100 - resolve() would rename symlinks
    if not top.is_dir():
        raise InputError(f"data.root {top} is not a folder")
    spellings = sensor_spellings(sensors)
    root_sensor = read_place(top.parts[-2:], spellings, edition).sensor
    subject_regex, sensor_regex = compile_pattern(subject_pattern), compile_pattern(sensor_pattern)

    rows, unlabelled, other_files = [], Counter[str](), 0
    for folder, names in walk(top):
        parts = folder.relative_to(top).parts
        place = read_place(parts, spellings, edition)
        images = [] if any(map(is_hidden, parts)) else [name for name in names if is_image_name(name)]
        other_files += len(names) - len(images) - (SYNTHETIC_MARKER in names)
        if place.is_bonafide is None:
            unlabelled.update(["/".join(parts) or "."] * len(images))
            continue
        for name in images:
            relative = "/".join([*parts, name])
            in_name = first_group(sensor_regex, relative)
            in_folders = place.sensor or root_sensor or place.likely_sensor
            sensor = spellings.get(spelling_key(in_name), in_name) or in_folders or UNNAMED_SENSOR
            subject = first_group(subject_regex, relative)
            rows.append((f"{folder}{os.sep}{name}", sensor, subject, place.split, place.is_bonafide, place.material))
        if len(rows) + unlabelled.total() > MAX_IMAGES:
            raise InputError(f"{top} holds more than the limit of {MAX_IMAGES:,} images")

    if not rows:
        raise InputError(
            f"no images in folders named live or fake (or real, spoof, ...) below {top}; it holds "
            f"{listing(sorted(entry.name for entry in top.iterdir()))}, with {unlabelled.total()} images in all"
        )
    if unlabelled:
        say_once(f"Left out {unlabelled.total()} images in no live or fake folder: {listing(unlabelled)}")
    if other_files:
        say_once(f"Left out {other_files} files that are hidden or not images")
    return pd.DataFrame(rows, columns=COLUMNS)


def read_place(folders: Sequence[str], spellings: Mapping[str, str], edition: bool) -> Place:
    """Read whole folder names from the top down; a deeper name overrules a higher one."""
    place, unexplained = Place(), ""
    for folder in folders:
        split, rest = _without_split_word(folder, {*spellings, *IS_BONAFIDE, *_FILLERS})
        key = spelling_key(rest)
        if split:
            place.split = split
            place.likely_sensor = unexplained or place.likely_sensor
        if key in IS_BONAFIDE:
            place.is_bonafide, place.material = IS_BONAFIDE[key], ""
        elif key in spellings:
            place.sensor = spellings[key]
        elif key in _FILLERS:
            continue
        elif place.is_bonafide is not None:
            if not place.material and not _CAPTURE_FOLDER.fullmatch(rest):
                place.material = _NUMBERED.sub("", rest) if edition else rest
        elif split or (edition and not _CAPTURE_FOLDER.fullmatch(rest)):
            place.likely_sensor = place.likely_sensor or rest
        else:
            unexplained = rest
    return place


def _without_split_word(folder: str, known: set[str]) -> tuple[str, str]:
    """Part `BiometrikaTrain`, `testGreenBit` or `train_live` into the split and the rest."""
    key, words = spelling_key(folder), _WORD.findall(folder)
    if key in known:
        return "", folder
    for word, split in SPLITS.items():
        for rest in _without_affix(key, word):
            if rest in known:
                return split, rest
    for index in (0, -1) if words else ():
        if words[index].lower() in SPLITS:
            return SPLITS[words.pop(index).lower()], "".join(words)
    return "", folder


def _without_affix(text: str, affix: str) -> Iterator[str]:
    yield from (rest for rest in (text.removeprefix(affix), text.removesuffix(affix)) if rest != text)


def compile_pattern(pattern: str | None) -> re.Pattern[str] | None:
    try:
        return re.compile(pattern, re.IGNORECASE) if pattern else None
    except re.error as error:
        raise InputError(f"the pattern '{pattern}' is not a regular expression: {error}") from None


def first_group(pattern: re.Pattern[str] | None, path: str) -> str:
    """What a pattern finds in the file's name or, failing that, in its path."""
    match = pattern and (pattern.search(path.rpartition("/")[2]) or pattern.search(path))
    return (match.group(match.lastindex or 0) or "") if match else ""
