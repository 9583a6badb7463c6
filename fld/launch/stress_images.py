"""Which images a stress test uses. Test images are used only when they are asked for."""

from pathlib import Path

import pandas as pd

from fld.console import say
from fld.errors import InputError, listing
from fld.images.cache import ArrayCache
from fld.launch.checks import check_settings
from fld.launch.request import Request
from fld.quoting import as_override
from fld.runs.folder import RunFolder
from fld.samples.loading import with_dpi
from fld.samples.selection import Selector


def images_of_run(folder: Path, root: Path | None, wants_test: bool) -> pd.DataFrame:
    """Cross-validation leaves no validation images, so its training images stand in."""
    runs = RunFolder.all_in(folder)
    if len(runs) != 1 or not (runs[0].path / "samples.csv").exists():
        raise InputError(f"{folder} is not one run: say which images to use, with --run RUN or a folder or table")
    samples = runs[0].located(root)
    split = "test" if wants_test else "train" if samples.fold.notna().any() else "val"
    if (chosen := samples[samples.split == split]).empty:
        other = "leave out --test" if wants_test else "add --test"
        raise InputError(f"the run has no {'test' if wants_test else 'validation'} images: {other}, or name a folder")
    if len(missing := [path for path in chosen.path[chosen.file_digest != ""] if not Path(path).exists()]):
        raise InputError(
            f"{len(missing)} of the run's images are missing, such as {missing[0]}: add --data-root FOLDER"
        )
    return _readable(chosen)


def given_images(words: list[str], wants_test: bool) -> pd.DataFrame:
    """From a folder or table, and settings of its reader."""
    job, *more = Request("audit", [override for word in words for override in _as_overrides(word)]).jobs()
    if more:
        raise InputError("a stress test takes one data set")
    data, selector = job.values["data"], Selector(ArrayCache(0))
    check_settings({"data": data, "cache": job.values["cache"]})
    samples = selector.scan(data)
    samples = samples[samples.sensor.isin(selector.sensors(data))]
    splits = set(samples.split)
    split = "test" if wants_test and "test" in splits else "val" if "val" in splits and not wants_test else ""
    if split not in splits:
        advice = "add --test for its test images" if "test" in splits else "name a folder or table without splits"
        raise InputError(f"this data set has no {'test' if wants_test else 'validation'} images: {advice}")
    chosen = selector.store.inspect(samples[samples.split == split])
    return _readable(with_dpi(chosen).assign(split=split or "given"))


def _as_overrides(word: str) -> list[str]:
    if Path(word).is_dir():
        return ["data=folder", f"data.root={as_override(word)}"]
    if Path(word).exists():
        return ["data=table", f"data.file={as_override(word)}"]
    if not word.lstrip("+").startswith(("data=", "data.")):
        raise InputError(f"{word} is not a folder, a table or a data.KEY=VALUE")
    return [word]


def _readable(samples: pd.DataFrame) -> pd.DataFrame:
    is_readable = samples.file_digest != ""
    if not is_readable.any():
        raise InputError(f"none of the images can be read: {listing(samples.path, most=3)}")
    if not is_readable.all():
        say(f"Left out {(~is_readable).sum()} images that cannot be read: {listing(samples.path[~is_readable], 3)}")
    return samples[is_readable]
