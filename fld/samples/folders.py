"""The one scanner: lists the images below a root, and has their paths read."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from fld.console import say_once
from fld.errors import InputError, listing
from fld.images.decoding import REFUSED_SUFFIXES, is_image_name, walk
from fld.samples.loading import MAX_IMAGES, SYNTHETIC_MARKER, Sensors
from fld.samples.stated import Parts, Stated
from fld.samples.tree import Tree, no_classes


def scan(
    root: str | None,
    sensors: Sensors,
    subject_pattern: str | None,
    sensor_pattern: str | None = None,
    folders: Mapping[str, Any] | None = None,
    edition: bool = False,
) -> pd.DataFrame:
    """The sample table of a folder tree. An `edition` numbers its material folders."""
    if not root:
        raise InputError("say where the images are: data.root=FOLDER")
    top = Path(os.path.abspath(Path(str(root)).expanduser()))  # noqa: PTH100 - resolve() would rename symlinks
    if not top.is_dir():
        raise InputError(f"data.root {top} is not a folder")
    tree = Tree(sensors, Stated(folders), subject_pattern, sensor_pattern, edition)
    images = _list_images(top, tree)
    if not images:
        raise no_classes(top, 0)
    return tree.read(top, images)


def _list_images(top: Path, tree: Tree) -> dict[Parts, list[str]]:
    images: dict[Parts, list[str]] = {}
    skipped: list[str] = []
    count, other_files = 0, []

    def is_skipped(parts: Parts) -> bool:
        if is_listed := tree.stated.skips(parts):
            skipped.append("/".join(parts))
        return is_listed

    for folder, names in walk(top, lambda folder: is_skipped(folder.relative_to(top).parts)):
        parts, found = folder.relative_to(top).parts, _images_among(names)
        other_files += sorted(set(names) - {*found, SYNTHETIC_MARKER})
        if kept := [name for name in found if not is_skipped((*parts, name))]:
            images[parts] = kept
        if (count := count + len(kept)) > MAX_IMAGES:
            raise InputError(f"{top} holds more than the limit of {MAX_IMAGES:,} images")
    if skipped:
        tree.notes.append(f"Left out what data.folders.skip lists: {listing(skipped, most=5)}")
    if other_files:
        say_once(f"Left out {len(other_files)} files that are hidden or not images: {listing(other_files, most=3)}")
    return images


def _images_among(names: list[str]) -> list[str]:
    """A scanner's raw dump is no image of its own where a readable one has the same stem."""
    found = [name for name in names if is_image_name(name)]
    refused = {name for name in found if name.lower().endswith(tuple(REFUSED_SUFFIXES))}
    readable = {name.rpartition(".")[0] for name in found if name not in refused}
    return [name for name in found if name not in refused or name.rpartition(".")[0] not in readable]
