"""From a job's settings to its checked, split samples."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from hydra.utils import get_method

from fld.console import say_once
from fld.errors import InputError, listing
from fld.files import digest
from fld.images.cache import ArrayCache
from fld.images.pixels import PixelStore
from fld.samples.groups import deal_folds, has_subjects, linked_groups
from fld.samples.loading import all_sensors, any_synthetic, as_names, find_sensors, ids_restart, load_samples, with_dpi
from fld.samples.splits import has_official_split, test_set

Settings = Mapping[str, Any]


class SeveralSensors(InputError):
    def __init__(self, sensors: list[str]) -> None:
        super().__init__(f"the data holds several sensors: {listing(sensors)}")
        self.sensors = sensors


class Selector:
    """Scans and reads each data set once, however many jobs of a launch use it."""

    def __init__(self, cache: ArrayCache) -> None:
        self.store = PixelStore(cache)
        self._scans: dict[str, pd.DataFrame] = {}
        self._selections: dict[str, pd.DataFrame] = {}

    def scan(self, data: Settings) -> pd.DataFrame:
        key = digest(data)
        if key not in self._scans:
            self._scans[key] = load_samples(data)
        return self._scans[key]

    def sensors(self, data: Settings) -> list[str]:
        samples, known = self.scan(data), data.get("sensors") or {}
        if wanted := as_names(data.get("sensor")):
            return find_sensors(samples, wanted, known)
        if len(found := all_sensors(samples, known)) > 1:
            raise SeveralSensors(found)
        return found

    def testable_materials(self, data: Settings) -> list[str]:
        samples = self.scan(data)
        testable = test_set(samples[samples.sensor.isin(self.sensors(data))])
        return sorted(testable.attack_type[~testable.is_bonafide].unique())

    def select(self, settings: Settings) -> pd.DataFrame:
        split = dict(settings["split"])
        if settings.get("cv") and "val_share" in split:
            split["val_share"] = 0  # the folds take its place
        arguments: list[Any] = [settings["data"], split, settings.get("test", True), settings["skip_unreadable"]]
        key = digest(arguments)
        if key not in self._selections:
            self._selections[key] = self._select(*arguments)
        samples = self._selections[key]
        if limit := settings.get("limit_images"):
            samples = _a_few(samples, limit)
        return _with_folds(samples, settings.get("cv"), split.get("seed", 0))

    def _select(self, data: Settings, split: Settings, test: bool, skip_unreadable: bool) -> pd.DataFrame:
        samples, sources = self.scan(data), self.sensors(data)
        arguments = {key: value for key, value in split.items() if key not in ("_target_", "name", "keeps_test_set")}
        if "target" in split:
            arguments["target"] = _target_sensors(samples, split["target"], sources, data.get("sensors") or {})
        samples = samples[samples.sensor.isin([*sources, *arguments.get("target", [])])]
        samples = samples.assign(is_source=samples.sensor.isin(sources), is_official=has_official_split(samples))
        if split["keeps_test_set"]:
            is_test = samples.split == "test"
            is_needed = (is_test & test) | (~is_test & samples.is_source)
            samples = samples[is_needed | ~samples.is_official]

        samples = with_dpi(self.store.inspect(samples))
        _check_unreadable(samples[samples.problem != ""], skip_unreadable)
        _check_labels(samples[samples.problem == ""])
        chosen = get_method(split["_target_"])(samples, **arguments)
        _count_left_out(samples.drop(chosen.index), chosen)
        is_test = chosen.split == "test"
        if not test and is_test.any():
            say_once(f"Left {is_test.sum()} test images out; split=all would train on them too")
        is_kept = (is_test & test) | (~is_test & (chosen.problem == ""))
        return chosen.assign(is_official=chosen.is_official & split["keeps_test_set"])[is_kept].reset_index(drop=True)


def marks(samples: pd.DataFrame, data: Settings) -> list[str]:
    """The caveats that travel with a result."""
    found = ["synthetic"] if any_synthetic(samples.path) else []
    is_test = samples.split == "test"
    if not (samples.split == "train").any():
        return found
    if not has_subjects(samples) or (samples.subject == "").any():
        return [*found, "fingers possibly shared"]
    held_out = samples[is_test] if is_test.any() else samples[samples.split == "val"]
    recurring = held_out[held_out.subject.isin(samples.subject[samples.split == "train"])]
    if recurring.empty:
        return found
    # Across an official split, only the data can say whether equal ids are one finger.
    restarts = {ids_restart(data, sensor) for sensor in recurring.sensor.unique()}
    if False in restarts or not samples.is_official[is_test].any():
        return [*found, "fingers shared"]
    return [*found, "ids recur in test"] if None in restarts else found


def _a_few(samples: pd.DataFrame, limit: int) -> pd.DataFrame:
    shuffled = samples.sample(frac=1, random_state=0)
    return shuffled.groupby(["split", "is_bonafide"]).head(limit).sort_index().reset_index(drop=True)


def _with_folds(samples: pd.DataFrame, folds: int | None, seed: int) -> pd.DataFrame:
    if not folds:
        return samples.assign(fold=np.nan)
    training = samples[samples.split == "train"]
    subjects = pd.Series(linked_groups(training, by_subject=True)).groupby(training.is_bonafide.to_numpy()).nunique()
    if subjects.min() < 2:
        raise InputError("cv needs two training subjects of each class: check data.subject_pattern, or set cv=null")
    if subjects.min() < folds:
        folds = int(subjects.min())
        say_once(f"One class has only {folds} training subjects, so cv has {folds} folds")
    return samples.assign(fold=pd.Series(deal_folds(training, folds, seed), training.index, float))


def _target_sensors(samples: pd.DataFrame, target: Any, sources: list[str], known: Settings) -> list[str]:
    if target != "others":
        return find_sensors(samples, as_names(target), known)
    if others := [name for name in all_sensors(samples, known) if name not in sources]:
        return others
    raise InputError(f"split=cross_sensor needs a second sensor, but the data holds only {listing(sources)}")


def _check_unreadable(unreadable: pd.DataFrame, skip: bool) -> None:
    if unreadable.empty:
        return
    # Never skipped: a missing spoof would count as caught.
    if missing := [path for path in unreadable.path if not os.path.lexists(path)]:
        raise InputError(
            f"{len(missing)} listed images are missing; restore or unlist them: {listing(missing, most=3)}"
        )
    files = "".join(f"\n  {row.path}: {row.problem}" for row in unreadable.itertuples())
    if not skip:
        raise InputError(f"{len(unreadable)} images cannot be read; mend them or add skip_unreadable=true:{files}")
    say_once(f"Skipping {len(unreadable)} unreadable images; those in the test set count as failed:{files}")


def _check_labels(samples: pd.DataFrame) -> None:
    under_both = samples[samples.groupby("pixel_digest").is_bonafide.transform("nunique") > 1]
    if not under_both.empty:
        pairs = "".join(f"\n  {listing(paths)}" for _, paths in under_both.groupby("pixel_digest").path)
        raise InputError(f"the same image is labelled both live and spoof:{pairs}")


def _count_left_out(left_out: pd.DataFrame, chosen: pd.DataFrame) -> None:
    if not (chosen.split == "train").any():
        return
    is_copy = left_out.pixel_digest.isin(chosen.pixel_digest[chosen.split != "train"]) & (left_out.problem == "")
    if is_copy.any():
        say_once(f"Left {is_copy.sum()} copies of test or validation images out of training")
    if (is_stray := left_out.is_official & (left_out.split == "")).any():
        say_once(f"Left out {is_stray.sum()} images that are in neither the training nor the test set")
