"""Sets of synthetic prints, written to disk in the layouts of the real data sets."""

import shutil
import tempfile
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from filelock import FileLock
from PIL import Image

from fld.console import progress
from fld.errors import InputError
from fld.files import digest, write_text
from fld.images import prints
from fld.images.cache import cache_folder, is_cache_writable
from fld.samples.folders import scan
from fld.samples.loading import SYNTHETIC_MARKER, Sensors


@dataclass(frozen=True)
class Layout:
    """Where a data set keeps its live and spoof images, as format strings."""

    sensors: tuple[str, str]
    live: str
    spoof: str
    splits: tuple[str, str] = ("Training", "Testing")
    ids_restart: bool = False


def _by_material(sensors: tuple[str, str], folder: str, spoof: str, name: str, **more: Any) -> Layout:
    return Layout(sensors, f"{folder}/Live/{name}", f"{folder}/{spoof}/{{material}}/{name}", **more)


_LIVDET_2017 = Layout(
    ("GreenBit", "DigitalPersona"),
    "{split}{sensor}/{subject:03}_30_0/Live/pres_A_{n:02}/FLAT_THUMB_LEFT.bmp",
    "{split}{sensor}/{subject:03}_30_0/Fake/{material}_{n:02}/FLAT_THUMB_LEFT.bmp",
    splits=("train", "test"),
)
_LIVDET_2021 = Layout(
    ("GreenBit", "Dermalog"),
    "{sensor}/{subject}_30_0/LIVE/LEFT_INDEX ({n}).png",
    "{sensor}/{subject}_30_0/Fake/FLAT_INDEX_LEFT_{n}.png",
)
LAYOUTS = {
    "folder": _by_material(("Alpha", "Beta"), "{sensor}/{split}", "Fake", "{subject}_{n}.png"),
    "livdet2009": _by_material(("Biometrika", "Identix"), "{split}/{sensor}", "Spoof", "{subject}_7_{n}.tif"),
    "livdet2011": _by_material(
        ("Biometrika", "Italdata"), "{split}ing/{sensor}{split}", "Spoof", "{subject}_{n}.png",
        splits=("Train", "Test"), ids_restart=True,
    ),
    "livdet2013": _by_material(
        ("Biometrika", "Italdata"), "{split}ing/{sensor}{split}", "Spoof", "{subject:03}.{n}TrrLmdl.png",
        splits=("Train", "Test"),
    ),
    "livdet2015": _by_material(("GreenBit", "Digital_Persona"), "{split}/{sensor}", "Fake", "{subject:03}_6_{n}.png"),
    "livdet2017": _LIVDET_2017,
    "livdet2019": _LIVDET_2017,
    "livdet2021": _LIVDET_2021,
    "livdet2023": _LIVDET_2021,
    "atvs": Layout(
        ("fo", "fc"),
        "DS_WithCooperation/u{subject:02}/original/u{subject:02}_o_{sensor}_li_{n:02}.bmp",
        "DS_WithCooperation/u{subject:02}/fake/u{subject:02}_f_{sensor}_li_{n:02}.bmp",
    ),
}  # fmt: skip
_MAX_KEPT_SETS = 8


def write_prints(
    root: Path, layout: Layout, seed: int, train_subjects: int, test_subjects: int, size: list[int], overlap: float
) -> None:
    """Each subject gives one spoof per material and as many live touches. The last material is in the test set only."""
    if (
        not isinstance(size, list)
        or len(size) != 2
        or not all(isinstance(side, int) and 96 <= side <= 4096 for side in size)
    ):
        raise InputError(f"the size of a synthetic print is [height,width], each from 96 to 4096, not {size}")
    if not isinstance(overlap, int | float) or not 0 <= overlap <= 1:
        raise InputError(f"the overlap of synthetic prints lies from 0 to 1, not {overlap}")
    write_text(root / SYNTHETIC_MARKER, "These prints are synthetic. fld marks every result that uses them.\n")
    pairs = list(product(range(len(layout.sensors)), range(train_subjects + test_subjects)))
    for sensor, subject in progress(pairs, "Drawing synthetic prints"):
        is_test = subject >= train_subjects
        materials = list(prints.MATERIALS)[: None if is_test else -1]
        for n, material in enumerate([""] * len(materials) + materials, start=1):
            pixels = prints.draw_print(
                finger=np.random.default_rng([seed, subject]),
                touch=np.random.default_rng([seed, subject, sensor, n]),
                texture=replace(prints.MATERIALS.get(material, prints.LIVE), overlap=overlap),
                scanner=prints.SCANNERS[sensor],
                shape=(size[0], size[1]),
            )
            path = root / (layout.spoof if material else layout.live).format(
                split=layout.splits[is_test],
                sensor=layout.sensors[sensor],
                subject=1 + subject - (train_subjects if is_test and layout.ids_restart else 0),
                material=material.title(),
                n=n,
            )
            path.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(pixels).save(path, compress_level=1)


def cached_prints(
    sensors: Sensors, subject_pattern: str, sensor_pattern: str | None = None, **recipe: Any
) -> pd.DataFrame:
    """`data=synthetic`: draw the set once into the cache, then scan it like any other."""
    # A run reads its images again later, so a stand-in for the cache must outlive the launch.
    sets = cache_folder() / "synthetic" if is_cache_writable() else Path(tempfile.mkdtemp(prefix="fld-synthetic-"))
    root = sets / digest([recipe, Path(prints.__file__).read_text(), Path(__file__).read_text()])[:12]
    checksum = root / SYNTHETIC_MARKER
    with FileLock(sets / ".lock", mode=0o600):
        if not checksum.exists() or checksum.read_bytes() != _checksum(root):
            shutil.rmtree(root, ignore_errors=True)
            write_prints(root, LAYOUTS["folder"], **recipe)
            checksum.write_bytes(_checksum(root))
            for path in [sets, root, *root.rglob("*")]:
                path.chmod(0o700 if path.is_dir() else 0o600)
        root.touch()
        for unused in sorted(sets.glob("[!.]*"), key=lambda folder: folder.stat().st_mtime)[:-_MAX_KEPT_SETS]:
            shutil.rmtree(unused)
    return scan(str(root), sensors, subject_pattern, sensor_pattern)


def _checksum(root: Path) -> bytes:
    return digest([digest(path.read_bytes()) for path in sorted(root.rglob("*.png"))]).encode()
