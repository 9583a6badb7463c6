"""A job's images by row, as 8-bit pixels."""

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
_SHOWS_FINGER: dict[str, bool] = {}  # spares the later jobs of a sweep a file for each image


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

    def usable(self) -> np.ndarray:
        """For each row, whether its image can be read and shows a finger."""
        keys = [self.key(row, "finger") for row in range(len(self.paths))]
        unseen = [row for row, key in enumerate(keys) if key not in _SHOWS_FINGER]
        seen = across_cores(self._sees_finger, progress(unseen, "Looking for fingers"))
        _SHOWS_FINGER.update(zip([keys[row] for row in unseen], seen, strict=True))
        return np.array([_SHOWS_FINGER[key] for key in keys], bool)

    def _sees_finger(self, row: int) -> bool:
        def look() -> np.ndarray:
            return has_finger(torch.from_numpy(self.pixels(row))[None], self.dpis[row]).numpy()

        return bool(self.digests[row] and self.cache.get_or_compute(self.key(row, "finger"), look)[0])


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
