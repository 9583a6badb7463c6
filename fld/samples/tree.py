"""From the paths of images to their class, split, sensor, material and subject."""

import glob
import os
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePath

import pandas as pd

from fld.console import say_once
from fld.errors import InputError, listing
from fld.samples.levels import Levels
from fld.samples.loading import COLUMNS, Sensors, sensor_spellings, with_notes
from fld.samples.names import UNNAMED_SENSOR, is_capture, is_date, spelling_key
from fld.samples.places import Place, check_labelled, check_loose_words, check_splits, check_words_agree
from fld.samples.questions import Question
from fld.samples.stated import Parts, Stated, by_name, by_path
from fld.samples.subjects import AUTO, find_subjects, ids_in_names, matches
from fld.samples.words import Vocabulary

_MOST_LOOSE_IMAGES = 5  # a logo or a diagram beside the class folders


class Tree:
    """Reads the paths of images as samples. `notes` gathers what it leaves out."""

    def __init__(
        self,
        sensors: Sensors,
        stated: Stated,
        subject_pattern: str | None = AUTO,
        sensor_pattern: str | None = None,
        edition: bool = False,
    ) -> None:
        self.stated, self.edition = stated, edition
        self.subject_pattern, self.sensor_pattern = subject_pattern, sensor_pattern
        self.notes: list[str] = []
        self._spellings = sensor_spellings(sensors)
        self._vocabulary = Vocabulary(self._spellings)

    def read(self, top: Path, images: Mapping[Parts, list[str]]) -> pd.DataFrame:
        """`images` holds the file names in each folder below `top`."""
        places = self._labelled(top, [self._place(parts, names) for parts, names in images.items()])
        owners = [place for place in places for _ in place.images]
        paths = pd.Series(["/".join([*place.parts, name]) for place in places for name in place.images])
        is_auto = self.subject_pattern == AUTO
        ids = ids_in_names(paths) if is_auto else matches(self.subject_pattern, paths)
        in_paths = self._sensors_in(paths)
        if self.sensor_pattern and not self.edition and (in_paths == "").all():
            raise InputError(f"data.sensor_pattern finds nothing in paths such as {paths[0]}")

        ids_of: dict[Place, set[str]] = {place: set() for place in places}
        for place, subject in zip(owners, ids.tolist(), strict=True):
            ids_of[place].update([subject] if subject else [])
        in_folders = self._sensors_in(pd.Series([f"{place.path}/" for place in places]))
        root_sensors = [word.sensor for word in map(self._vocabulary.read, top.parts[-2:]) if word.sensor]
        for place, sensor in zip(places, in_folders, strict=True):
            place.sensor = sensor or place.sensor or "".join(root_sensors[-1:])
        levels = Levels(places, self.stated, ids_of, has_pattern=not is_auto)
        levels.settle_sensors()
        check_splits(places, self.stated)
        levels.settle_the_rest(numbered_materials=self.edition)
        self._name_captures(places)

        rows = [
            (place.sensor or UNNAMED_SENSOR, place.subject, place.split, place.label == "live", place.material)
            for place in owners
        ]
        samples = pd.DataFrame(rows, columns=COLUMNS[1:])
        samples.insert(0, "path", [f"{top}{os.sep}{path.replace('/', os.sep)}" for path in paths.tolist()])
        samples["sensor"] = in_paths.mask(in_paths == "", samples.sensor)
        samples["subject"] = self._subjects(places, paths, samples.subject, ids)
        return with_notes(samples, self.notes)

    def _place(self, parts: Parts, images: list[str]) -> Place:
        words = [self.stated.applied(self._vocabulary.read(name), parts[: n + 1]) for n, name in enumerate(parts)]
        place = Place(parts, words, images)
        place.read_words()
        return place

    def _labelled(self, top: Path, places: list[Place]) -> list[Place]:
        self.stated.check_all_used()
        check_words_agree(places, self.stated)
        check_loose_words(places, self.stated)
        check_labelled(places, self.stated)
        loose = [(*place.parts, name) for place in places if not place.label for name in place.images]
        if not any(place.label for place in places):
            raise no_classes(top, len(loose))
        problem = f"{len(loose)} images in no live or fake folder: {listing(map('/'.join, loose), most=5)}"
        if len(loose) > _MOST_LOOSE_IMAGES:
            parents = by_path({parts[:-1] for parts in loose})
            suffixes = sorted({glob.escape(PurePath(parts[-1]).suffix) for parts in loose})
            patterns = [f"{parent.rstrip('/')}/*{suffix}" for parent in parents for suffix in suffixes]
            raise Question(
                f"there are {problem}",
                "Move them into one, or add, if they are",
                self.stated.answers(["skip"], patterns),
            )
        if loose:
            self.notes.append(f"Left out {problem}")
        return [place for place in places if place.label]

    def _sensors_in(self, paths: pd.Series) -> pd.Series:
        found = matches(self.sensor_pattern, paths)
        return found.map({name: self._spellings.get(spelling_key(name), name) for name in found.unique()})

    def _subjects(
        self, places: Sequence[Place], paths: pd.Series, from_folders: pd.Series, ids: pd.Series
    ) -> pd.Series:
        if self.subject_pattern != AUTO or any(word.subject for place in places for word in place.words):
            return from_folders.mask(from_folders == "", ids)
        folders = {place.parts[: place.subject_depth + 1] for place in places if place.subject}
        answers = self.stated.answers(["subject"], by_name(folders) if folders else [])
        return find_subjects(paths, from_folders, *answers.values())

    def _name_captures(self, places: Sequence[Place]) -> None:
        names = {word.unknown for place in places for word in place.words}
        if not self.edition and (captures := sorted(name for name in names if is_capture(name) or is_date(name))):
            say_once(f"Pooled the folders {listing(captures, most=6)}, whose names only tell captures apart")


def no_classes(top: Path, images: int) -> InputError:
    held = listing(sorted(entry.name for entry in top.iterdir())) if top.is_dir() else "none"
    return InputError(
        f"no images in folders named live or fake (or real, spoof, ...) below {top}; it holds {held}, with {images} "
        "images in all. If their classes are listed elsewhere, use data=table"
    )
