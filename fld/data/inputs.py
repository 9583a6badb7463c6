"""What a network takes for each sample: its prepared image, or a frozen backbone's features of it."""

import inspect
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import timm
import torch
from torch import Tensor, nn
from torch.utils.data import get_worker_info

from fld.console import progress
from fld.files import digest, source_digest
from fld.images.cache import ArrayCache
from fld.images.pixels import PixelStore
from fld.models.finger import has_finger
from fld.models.forward import across_cores, device_of, run_in_batches
from fld.models.network import Network

_MEMORY_BYTES = 2**29


class Memory(dict[int, np.ndarray]):
    """Keeps the first arrays that fit a budget. Epochs cycle through their rows, so evicting would gain nothing."""

    used = 0

    def keep(self, row: int, array: np.ndarray) -> np.ndarray:
        if get_worker_info() is None and self.used + array.nbytes <= _MEMORY_BYTES:
            self[row] = array
            self.used += array.nbytes
        return array


class Images:
    """Rows are positions in `samples`."""

    def __init__(self, samples: pd.DataFrame, cache: ArrayCache, network: Network, default_dpi: float) -> None:
        self.cache, self.network = cache, network
        self.paths: list[str] = samples.path.tolist()
        self.digests: list[str] = samples.file_digest.tolist()
        self.dpis: list[float] = samples.dpi.fillna(default_dpi).tolist()
        self._store = PixelStore(cache)
        self._prepared = Memory()

    def pixels(self, row: int) -> np.ndarray:
        return self._store.read(self.paths[row], self.digests[row])

    def prepare(self, pixels: np.ndarray, dpi: float) -> Tensor:
        return self.network.prepare(torch.from_numpy(pixels)[None], dpi)[0]

    def __getitem__(self, row: int) -> Tensor:
        if (image := self._prepared.get(row)) is None:
            image = self._prepared.keep(row, self.prepare(self.pixels(row), self.dpis[row]).numpy())
        return torch.from_numpy(image)

    def key(self, row: int, recipe: object) -> str:
        """A cache key for something that the models' code derives from one image."""
        return digest([self.digests[row], self.dpis[row], source_digest("models/*.py"), recipe])

    def usable(self) -> np.ndarray:
        """For each row, whether its image can be read and shows a finger."""
        rows = progress(range(len(self.paths)), "Looking for fingers")
        return np.fromiter(across_cores(self._sees_finger, rows), bool)

    def _sees_finger(self, row: int) -> bool:
        def look() -> np.ndarray:
            return has_finger(torch.from_numpy(self.pixels(row))[None], self.dpis[row]).numpy()

        return bool(self.digests[row] and self.cache.get_or_compute(self.key(row, "finger"), look)[0])


class Features:
    """A fixed module's float32 output for each image, shared through the cache by every job with the same module."""

    def __init__(self, images: Images, extractor: nn.Module, rows: Sequence[int]) -> None:
        self.images, self.extractor = images, extractor
        self._recipe = _recipe(images.network, extractor)
        self._memory = Memory()
        self._compute([row for row in rows if self._stored(row) is None])

    def __getitem__(self, row: int) -> Tensor:
        features = self._stored(row)
        return torch.from_numpy(self._compute([row]) if features is None else features)

    def _stored(self, row: int) -> np.ndarray | None:
        if row in self._memory:
            return self._memory[row]
        features = self.images.cache.get(self.images.key(row, self._recipe))
        return None if features is None else self._memory.keep(row, features)

    def _compute(self, rows: Sequence[int]) -> np.ndarray:
        """Store the features of `rows`, and return the last."""
        images, features = self.images, np.empty(0)
        inputs = (images.prepare(images.pixels(row), images.dpis[row]) for row in rows)
        shown = progress(rows, "Computing features")
        for row, features in zip(shown, run_in_batches(self.extractor, inputs), strict=True):
            images.cache.put(images.key(row, self._recipe), self._memory.keep(row, features))
        return features


def _recipe(network: Network, extractor: nn.Module) -> str:
    """Everything besides the image that the features depend on."""
    weights = [digest(tensor.cpu().contiguous().numpy().tobytes()) for tensor in extractor.state_dict().values()]
    network_source = digest(Path(inspect.getfile(type(network))).read_bytes())
    versions = [str(torch.__version__), timm.__version__, network_source]
    size = getattr(network.backbone, "image_size", None)
    return digest([repr(extractor), weights, size, device_of(extractor).type, "float32", versions])
