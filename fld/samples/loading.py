"""The sample table: one row per image, which every later stage narrows or extends.

path, sensor   text
subject        text; empty where unknown
split          train, val or test; empty where the data does not say
is_bonafide    True for a live finger
attack_type    the spoof's material; empty for a live finger
"""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from hydra.utils import get_method

from fld.console import say_once
from fld.errors import InputError, listing
from fld.images.header import USUAL_DPI, choose_dpi, is_same_scale
from fld.samples.names import caseless, material_name, one_spelling, spelling_key

COLUMNS = ["path", "sensor", "subject", "split", "is_bonafide", "attack_type"]
MAX_IMAGES = 1_000_000
SYNTHETIC_MARKER = "SYNTHETIC.txt"
Sensors = Mapping[str, Mapping[str, Any]]

# These keys describe the images to later stages; the rest of a data config is the reader's arguments.
_NOT_FOR_THE_READER = {"_target_", "name", "dpi", "ids_restart", "sensor"}


def load_samples(data: Mapping[str, Any]) -> pd.DataFrame:
    """Every image of a data config, of all its sensors, with its `dpi` and `stated_dpi` (NaN where unknown)."""
    arguments = {key: value for key, value in data.items() if key not in _NOT_FOR_THE_READER}
    sensors = dict(data.get("sensors") or {})
    # A sensor that the user names is recognised as a folder even if the config does not list it.
    spellings = sensor_spellings(sensors)
    sensors |= {name: {} for name in as_names(data.get("sensor")) if spelling_key(name) not in spellings}
    sensors.pop("all", None)
    sensors.pop("each", None)
    samples = get_method(data["_target_"])(**arguments | {"sensors": sensors}).reset_index(drop=True)

    materials = samples.attack_type.map({name: material_name(name) for name in samples.attack_type.unique()})
    samples["attack_type"] = materials.map(one_spelling(materials.unique())).where(~samples.is_bonafide, "")
    # Punctuation can tell subjects apart (1_11 and 11_1), but letter case must not let one onto both sides.
    samples["subject"] = samples.subject.map(one_spelling(samples.subject.unique(), key=caseless))
    samples["sensor"] = samples.sensor.map(one_spelling(samples.sensor.unique()))
    listed_dpi = samples.sensor.map({name: sensor.get("dpi") for name, sensor in sensors.items()}).astype(float)
    stated_dpi = pd.Series(data.get("dpi") or samples.get("dpi"), samples.index, float)
    return samples[COLUMNS].assign(dpi=stated_dpi.fillna(listed_dpi), stated_dpi=stated_dpi)


def with_notes(samples: pd.DataFrame, notes: Sequence[str]) -> pd.DataFrame:
    """Say what a reader left out or did not read, and keep it for the audit."""
    for note in notes:
        say_once(note)
    samples.attrs = {"notes": list(notes)}
    return samples


def ids_restart(data: Mapping[str, Any], sensor: str) -> bool | None:
    """Whether equal ids in a sensor's official splits are different fingers; None if nobody has said."""
    if data.get("ids_restart") is not None:
        return data["ids_restart"]
    return (data.get("sensors") or {}).get(sensor, {}).get("ids_restart")


def with_dpi(inspected: pd.DataFrame) -> pd.DataFrame:
    """Settle every image's `dpi`, now that the files' tags are known."""
    dpis = list(map(choose_dpi, inspected.stated_dpi, inspected.dpi, inspected.tagged_dpi))
    settled = inspected.assign(dpi=pd.Series(dpis, inspected.index, float))
    # A tag that only some of a sensor's files carry would scale those alone, and they may be one class.
    for sensor, images in settled[inspected.dpi.isna() & (inspected.problem == "")].groupby("sensor"):
        unusual = [dpi for dpi in images.dpi.unique() if not is_same_scale(dpi, USUAL_DPI)]
        if unusual and (untagged := images.path[images.tagged_dpi.isna()].tolist()):
            raise InputError(
                f"some files of the sensor '{sensor}' are tagged {unusual[0]:g} dpi, but {len(untagged)} have no tag, "
                f"such as {untagged[0]}: add data.dpi={unusual[0]:g} or data.dpi={USUAL_DPI}"
            )
    return settled


def as_names(setting: Any) -> list[str]:
    """A setting that takes nothing, one name or a list of them."""
    if setting is None:
        return []
    return [str(name) for name in (setting if isinstance(setting, list) else [setting])]


def sensor_spellings(sensors: Sensors) -> dict[str, str]:
    return {spelling_key(alias): name for name, sensor in sensors.items() for alias in [name, *sensor.get("also", [])]}


def all_sensors(samples: pd.DataFrame, sensors: Sensors) -> list[str]:
    found = sorted(samples.sensor.unique())
    return [name for name in found if not sensors.get(name, {}).get("only_by_name")] or found


def find_sensors(samples: pd.DataFrame, wanted: Sequence[str], sensors: Sensors) -> list[str]:
    """The sensors that the user means by `wanted`, however they are spelt."""
    if list(wanted) == ["all"]:
        return all_sensors(samples, sensors)
    found = sorted(samples.sensor.unique())
    spellings = sensor_spellings(sensors) | {spelling_key(name): name for name in found}
    for name in wanted:
        if spellings.get(spelling_key(name)) not in found:
            raise InputError(f"no sensor '{name}' in the data; found {listing(found)}")
    return [spellings[spelling_key(name)] for name in wanted]


def any_synthetic(paths: pd.Series) -> bool:
    """Whether any image lies in a tree that the generator wrote, however that tree was reached."""
    folders = {Path(folder) for folder in {path.rpartition("/")[0] for path in paths.tolist()}}
    ancestors = folders.union(*(folder.parents for folder in folders))
    return any((folder / SYNTHETIC_MARKER).exists() for folder in ancestors)
