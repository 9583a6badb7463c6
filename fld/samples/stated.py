"""`data.folders`: what the user says that folders mean, and the overrides with which to say more."""

import glob
from collections.abc import Collection, Iterable, Mapping
from pathlib import PurePosixPath
from typing import Any

from fld.errors import InputError, listing
from fld.samples.loading import as_names
from fld.samples.names import is_capture, shared_start
from fld.samples.questions import override
from fld.samples.words import Word

Parts = tuple[str, ...]
READINGS = {
    "live": "live fingers",
    "spoof": "spoofs",
    "material": "spoofs of that material",
    "train": "training images",
    "val": "validation images",
    "test": "test images",
    "sensor": "sensors",
    "subject": "subjects",
    "ignore": "nothing that matters",
    "skip": "images to leave out",
}
_MOST_LISTED = 8


class Stated:
    """Patterns by meaning. Each matches the end of a path below the root, or all of it if it starts with a slash."""

    def __init__(self, folders: Mapping[str, Any] | None) -> None:
        if not isinstance(folders, Mapping | None) or set(folders or {}) - set(READINGS):
            raise InputError(f"data.folders takes a list of folders under each of {listing(READINGS)}")
        self._patterns = {meaning: as_names(patterns) for meaning, patterns in (folders or {}).items()}
        self._unused = {(meaning, pattern) for meaning, listed in self._patterns.items() for pattern in listed}
        if any(not pattern.strip("./") for _, pattern in self._unused):
            raise InputError("data.folders takes the names of folders below the root, such as data.folders.skip=[old]")

    def skips(self, parts: Parts) -> bool:
        return bool(self._matching("skip", parts))

    def applied(self, word: Word, parts: Parts) -> Word:
        """The word of the last folder in `parts`. A pattern that ends in * leaves known words as they are."""
        is_known = not word.unknown or is_capture(word.unknown)
        for meaning in self._patterns:
            if any(not (is_known and pattern.endswith("*")) for pattern in self._matching(meaning, parts)):
                word = word.meaning(meaning, parts[-1])
        return word

    def check_all_used(self) -> None:
        if self._unused:
            meaning, pattern = min(self._unused)
            raise InputError(f"data.folders.{meaning} lists '{pattern}', but no such folder holds images")

    def answers(self, meanings: Iterable[str], patterns: list[str]) -> dict[str, str]:
        """Each override repeats what its key already lists, since it replaces that."""
        return {
            READINGS[meaning]: override(f"data.folders.{meaning}", [*self._patterns.get(meaning, []), *patterns])
            for meaning in meanings
        }

    def _matching(self, meaning: str, parts: Parts) -> list[str]:
        found = [each for each in self._patterns.get(meaning, []) if PurePosixPath("/", *parts).match(each)]
        self._unused -= {(meaning, pattern) for pattern in found}
        return found


def by_name(folders: Collection[Parts]) -> list[str]:
    """Patterns for folders that mean the same wherever they lie."""
    names = sorted({parts[-1] for parts in folders})
    if len(names) <= _MOST_LISTED:
        return [glob.escape(name) for name in names]
    start = "".join(shared_start(names)).rstrip("0123456789")
    digit = "[0-9]" if all(name[len(start) :][:1].isdigit() for name in names) else ""
    return [f"{glob.escape(start)}{digit}*"] if start else by_path(folders)


def by_path(folders: Collection[Parts]) -> list[str]:
    """Patterns for these folders alone. Where there are many, * stands for the level with the most names."""
    patterns = []
    for length in sorted(set(map(len, folders))):
        paths = {tuple(map(glob.escape, parts)) for parts in folders if len(parts) == length}
        while len(paths) > _MOST_LISTED:
            counts = [len(set(names)) for names in zip(*paths, strict=True)]
            depth = counts.index(max(counts))
            paths = {(*parts[:depth], "*", *parts[depth + 1 :]) for parts in paths}
        patterns += sorted("/" + "/".join(parts) for parts in paths)
    return patterns
