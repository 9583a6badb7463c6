"""A job's images by row, as 8-bit pixels."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch.utils.data import get_worker_info

from fld.console import progress, say_once
from fld.errors import InputError, listing
from fld.files import digest, source_digest
from fld.images.cache import ArrayCache
from fld.images.pixels import PixelStore
from fld.models.finger import has_finger
from fld.models.forward import across_cores

_MEMORY_BYTES = 2**29
_measured: dict[str, np.ndarray] = {}  # the later jobs of a sweep may take other subsets of the same images


class Memory(dict[int, np.ndarray]):
    """Keeps the first arrays that fit a budget. Epochs cycle through their rows, so evicting would gain nothing."""

    used = 0

    def keep(self, row: int, array: np.ndarray) -> np.ndarray:
        worker = get_worker_info()
        if self.used + array.nbytes <= _MEMORY_BYTES // (worker.num_workers if worker else 1):
            self[row] = array
            self.used += array.nbytes
        return array

    def __reduce__(self) -> Any:
        return Memory, ()  # a spawned worker fills its own


class Images:
    """Rows are positions in `samples`."""

    def __init__(self, samples: pd.DataFrame, cache: ArrayCache) -> None:
        self.cache = cache
        self.paths: list[str] = samples.path.tolist()
        self.digests: list[str] = samples.file_digest.tolist()
        self.dpis: list[float] = samples.dpi.tolist()
        self._store = PixelStore(cache)
        self._memory = Memory()

    def pixels(self, row: int) -> np.ndarray:
        if (pixels := self._memory.get(row)) is None:
            return self._memory.keep(row, self._store.read(self.paths[row], self.digests[row]))
        return pixels

    def key(self, row: int, recipe: object) -> str:
        """A cache key for something that the models' code derives from one image."""
        return digest([self.digests[row], self.dpis[row], source_digest("models/*.py"), recipe])

    def measure(
        self, rows: Iterable[int], recipe: object, compute: Callable[[list[int]], Iterable[np.ndarray]]
    ) -> np.ndarray:
        """A few numbers for each row. They share one cache entry, since a file each would cost as much as they do."""
        keys = {row: self.key(row, recipe) for row in rows}
        if unseen := [row for row, key in keys.items() if key not in _measured]:
            unseen_keys = [keys[row] for row in unseen]
            found = self.cache.get_or_compute(digest(unseen_keys), lambda: np.array(list(compute(unseen))))
            _measured.update(zip(unseen_keys, found, strict=True))
        return np.array([_measured[key] for key in keys.values()])

    def usable(self) -> np.ndarray:
        """For each row, whether its image can be read and shows a finger."""

        def look(rows: list[int]) -> Iterable[np.ndarray]:
            return across_cores(self._sees_finger, progress(rows, "Looking for fingers"))

        return self.measure(range(len(self.paths)), "finger", look)

    def _sees_finger(self, row: int) -> np.ndarray:
        if not self.digests[row]:
            return np.array(False)
        return has_finger(torch.from_numpy(self.pixels(row))[None], self.dpis[row])[0].numpy()


def usable_rows(samples: pd.DataFrame, images: Images) -> np.ndarray:
    """For each row, whether a network can be given its image."""
    is_usable = images.usable()
    if len(blank := samples.path[~is_usable & (samples.file_digest != "")]):
        say_once(
            f"{len(blank)} images show no finger, so they fail or are left out of training: {listing(blank, most=5)}"
        )
    training = samples[samples.split == "train"]
    if training.is_bonafide[is_usable[training.index]].nunique() < training.is_bonafide.nunique():
        raise InputError("no training image of one class shows a finger: fld.audit lists them")
    return is_usable
