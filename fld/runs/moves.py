"""Finding a run's images again after they have moved."""

import os
from contextlib import suppress
from pathlib import Path

import pandas as pd

from fld.console import progress
from fld.errors import InputError
from fld.files import digest
from fld.images.decoding import UnreadableImage, is_image_name, read_bytes, walk


def moved_along(paths: pd.Series, old_launch: Path, new_launch: Path) -> pd.Series:
    """Missing images are looked for where they would be if a folder above both them and the launch had moved."""
    missing = paths[[not os.path.lexists(path) for path in paths]]
    if missing.empty:
        return paths
    for old, new in zip([old_launch, *old_launch.parents], [new_launch, *new_launch.parents], strict=False):
        if all(Path(path).is_relative_to(old) for path in missing):
            moved = missing.map(lambda path, old=old, new=new: str(new / Path(path).relative_to(old)))
            if any(map(os.path.lexists, moved)):
                return moved.combine_first(paths)
    return paths


def found_by_content(samples: pd.DataFrame, root: Path) -> pd.Series:
    """The file below `root` with each image's content, however it is named now."""
    root = root.expanduser().absolute()
    if not root.is_dir():
        raise InputError(f"{root} is not a folder")
    files = [folder / name for folder, names in walk(root) for name in names if is_image_name(name)]
    by_content = {}
    for file in progress(files, "Looking for the run's images"):
        with suppress(UnreadableImage):
            by_content[digest(read_bytes(file))] = str(file)
    paths = samples.file_digest.map(by_content)
    if len(lost := samples.path[paths.isna() & (samples.file_digest != "")]):
        raise InputError(f"{len(lost)} of the run's images are not below {root}, such as {Path(lost.iloc[0]).name}")
    return paths.fillna(samples.path)
