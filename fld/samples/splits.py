"""Protocols: each takes inspected samples and returns those that it uses, with `split` set to train, val or test."""

from typing import Any

import pandas as pd

from fld.errors import InputError, listing
from fld.samples.groups import deal_folds, hold_out
from fld.samples.loading import as_names
from fld.samples.names import material_name, spelling_key


def official(samples: pd.DataFrame, seed: int, val_share: float, test_share: float) -> pd.DataFrame:
    return _with_validation(_with_test_set(samples, test_share, seed), val_share, seed)


def by_subject(samples: pd.DataFrame, seed: int, val_share: float, test_share: float) -> pd.DataFrame:
    return official(samples.assign(split="", is_official=False), seed, val_share, test_share)


def everything(samples: pd.DataFrame, seed: int, val_share: float) -> pd.DataFrame:
    return _with_validation(samples.assign(split="train"), val_share, seed)


def random(samples: pd.DataFrame, seed: int, val_share: float, test_share: float) -> pd.DataFrame:
    """Both shares are of all images, as in the TL-Efficient-SE paper."""
    samples = samples.assign(split="train")
    samples.loc[hold_out(samples, test_share, seed, by_subject=False), "split"] = "test"
    rest = samples[samples.split == "train"]
    samples.loc[hold_out(rest, val_share / (1 - test_share), seed, by_subject=False), "split"] = "val"
    return samples


def kfold(samples: pd.DataFrame, seed: int, val_share: float, folds: int, fold: int) -> pd.DataFrame:
    if not isinstance(folds, int) or folds < 2 or fold not in range(folds):
        raise InputError(f"split.folds is at least 2 and split.fold counts from 0, so fold {fold} of {folds} is none")
    samples = samples.assign(split="train")
    samples.loc[deal_folds(samples, folds, seed) == fold, "split"] = "test"
    return _with_validation(samples, val_share, seed)


def cross_material(
    samples: pd.DataFrame, seed: int, val_share: float, test_share: float, material: Any
) -> pd.DataFrame:
    """Train without the named materials, and test on them alone."""
    found = {spelling_key(name): name for name in samples.attack_type.unique() if name}
    keys = [spelling_key(material_name(name)) for name in as_names(material)]
    if not keys or not set(keys) <= set(found):
        raise InputError(f"set split.material to one of {listing(sorted(found.values()))}, or to 'each' with -m")
    samples = _with_test_set(samples, test_share, seed)
    is_held_out = samples.attack_type.isin([found[key] for key in keys])
    return _with_validation(samples[samples.is_bonafide | (is_held_out == (samples.split == "test"))], val_share, seed)


def cross_sensor(samples: pd.DataFrame, seed: int, val_share: float, test_share: float, target: Any) -> pd.DataFrame:
    """Train on the source sensors, and test on the `target` ones."""
    samples = _with_test_set(samples, test_share, seed)
    is_used = samples.sensor.isin(target).where(samples.split == "test", samples.is_source)
    return _with_validation(samples[is_used], val_share, seed)


def test_set(samples: pd.DataFrame) -> pd.DataFrame:
    """For a trained model: the data's test set, or all of it where it has none."""
    has_test_set = (samples.split == "test").groupby(samples.sensor).transform("any")
    return samples[(samples.split == "test") | ~has_test_set].assign(split="test")


def calibration(samples: pd.DataFrame) -> pd.DataFrame:
    """For a trained model: every image outside the test set is validation."""
    return samples.assign(split=samples.split.where(samples.split == "test", "val"))


def has_official_split(samples: pd.DataFrame) -> pd.Series:
    """For each row, whether its sensor comes with a test set and something to train on."""
    is_test = (samples.split == "test").groupby(samples.sensor)
    return is_test.transform("any") & ~is_test.transform("all")


def _with_test_set(samples: pd.DataFrame, test_share: float, seed: int) -> pd.DataFrame:
    """Keep official splits; cut a test set by subject from the sensors that have none."""
    has_training_folder = (samples.split == "train").groupby(samples.sensor).transform("any")
    is_stray = samples.is_official & has_training_folder & (samples.split == "")
    samples = samples.assign(split=samples.split.where(samples.is_official & (samples.split != ""), "train"))
    if not samples.is_official.all():
        samples.loc[hold_out(samples[~samples.is_official], test_share, seed), "split"] = "test"
    samples = _without_copies(samples[~is_stray], of="test")
    return _without_copies(samples, of="val")


def _with_validation(samples: pd.DataFrame, val_share: float, seed: int) -> pd.DataFrame:
    if val_share == 0:
        return samples.assign(split=samples.split.replace("val", "train"))
    samples = samples.copy()
    if not (samples.split == "val").any():
        samples.loc[hold_out(samples[samples.split == "train"], val_share, seed), "split"] = "val"
    return samples


def _without_copies(samples: pd.DataFrame, of: str) -> pd.DataFrame:
    is_protected = samples.split.isin([of, "test"])
    is_copy = samples.pixel_digest.isin(samples.pixel_digest[is_protected]) & (samples.pixel_digest != "")
    return samples[is_protected | ~is_copy]
