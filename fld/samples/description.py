"""The few lines with which a launch shows how it read the data."""

import pandas as pd

from fld.errors import listing
from fld.samples.groups import has_subjects

_SPLIT_ORDER = ["train", "val", "test", ""]


def describe(samples: pd.DataFrame) -> str:
    """Sensors, then images, subjects and materials per split and class, then where a subject comes from."""
    sensors = [
        f"{sensor} at {' and '.join(f'{dpi:g}' for dpi in sorted(images.dpi.unique()))} dpi"
        for sensor, images in samples.groupby("sensor")
    ]
    lines = [f"Read {_count(len(samples), 'image')}; sensor {listing(sensors)}"]
    for split in _SPLIT_ORDER:
        if not (images := samples[samples.split == split]).empty:
            live, spoofs = images[images.is_bonafide], images[~images.is_bonafide]
            lines.append(
                f"  {split or 'all':<5}  {_class(live, 'live')}; {_class(spoofs, 'spoof')}{_materials(spoofs)}"
            )
    return "\n".join([*lines, f"  {_example(samples)}"])


def _class(images: pd.DataFrame, name: str) -> str:
    subjects = images.subject[images.subject != ""].nunique()
    return f"{len(images)} {name}" + (f" of {_count(subjects, 'subject')}" if subjects else "")


def _materials(spoofs: pd.DataFrame) -> str:
    return f" ({listing(sorted(spoofs.attack_type.unique()), most=6)})" if len(spoofs) else ""


def _example(samples: pd.DataFrame) -> str:
    named = samples[samples.subject != ""]
    if named.empty:
        return "No subjects were found, so one finger may be in several splits"
    example = f"Subject '{named.subject.iloc[0]}' is that of {named.path.iloc[0]}"
    if not has_subjects(samples):
        return f"{example}; such ids do not group the images, so one finger may be in several splits"
    if unnamed := len(samples) - len(named):
        return f"{example}; no subject was found for {_count(unnamed, 'image')}"
    return example


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}" + ("" if number == 1 else "s")
