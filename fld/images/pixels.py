"""Each image is decoded once; later reads come from the cache."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from fld.console import progress
from fld.errors import InputError
from fld.files import digest
from fld.images.cache import ArrayCache
from fld.images.decoding import UnreadableImage, decode, read_bytes, read_header
from fld.parallel import in_threads

_READERS = 4
_DECODING = 2  # raised whenever a file may decode to other pixels than the cached ones


class Facts(NamedTuple):
    """What reading an image shows. `problem` says why it cannot be read, and is empty if it can."""

    file_digest: str = ""
    pixel_digest: str = ""
    height: int = 0
    width: int = 0
    tagged_dpi: float = math.nan
    compression: str = ""
    problem: str = ""


class PixelStore:
    """Reads images through the cache, and remembers what it learnt about each file."""

    def __init__(self, cache: ArrayCache) -> None:
        self.cache = cache
        self._facts: dict[str, Facts] = {}

    def inspect(self, samples: pd.DataFrame) -> pd.DataFrame:
        """Add each field of `Facts` to the samples as a column."""
        paths = samples.path.tolist()
        unseen = [path for path in dict.fromkeys(paths) if path not in self._facts]
        facts = in_threads(self._inspect_file, progress(unseen, "Reading images"), _READERS)
        self._facts.update(zip(unseen, facts, strict=True))
        return samples.join(pd.DataFrame([self._facts[path] for path in paths], samples.index, Facts._fields))

    def read(self, path: str, file_digest: str) -> np.ndarray:
        """The pixels that the file had when it was inspected."""
        if (pixels := self.cache.get(_key(file_digest))) is not None:
            return pixels
        content = read_bytes(path)
        if digest(content) != file_digest:
            raise InputError(f"{path} changed after the launch began")
        return self._decode(content, file_digest)

    def _decode(self, content: bytes, file_digest: str) -> np.ndarray:
        pixels = decode(content)
        self.cache.put(_key(file_digest), pixels)
        return pixels

    def _inspect_file(self, path: str) -> Facts:
        try:
            content = read_bytes(path)
            file_digest, header = digest(content), read_header(content)
            if (pixels := self.cache.get(_key(file_digest))) is None:
                pixels = self._decode(content, file_digest)
        except UnreadableImage as error:
            return Facts(problem=str(error) or "damaged")
        height, width = pixels.shape
        return Facts(file_digest, digest(pixels.tobytes() + str(width).encode()), height, width, *header)


def _key(file_digest: str) -> str:
    return f"{file_digest}-{_DECODING}"
