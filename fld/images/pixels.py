"""Each image is decoded once; later reads come from the cache."""

import numpy as np
import pandas as pd

from fld.console import progress
from fld.errors import InputError
from fld.files import digest
from fld.images.cache import ArrayCache
from fld.images.decoding import UnreadableImage, decode, read_bytes
from fld.parallel import in_threads

FACTS = ["file_digest", "pixel_digest", "height", "width", "problem"]
_READERS = 4
Facts = tuple[str, str, int, int, str]


class PixelStore:
    def __init__(self, cache: ArrayCache) -> None:
        self.cache = cache
        self._facts: dict[str, Facts] = {}

    def inspect(self, samples: pd.DataFrame) -> pd.DataFrame:
        """Add FACTS to the samples. `problem` says why an image cannot be read, and is empty if it can."""
        paths = samples.path.tolist()
        unseen = [path for path in dict.fromkeys(paths) if path not in self._facts]
        facts = in_threads(self._inspect_file, progress(unseen, "Reading images"), _READERS)
        self._facts.update(zip(unseen, facts, strict=True))
        return samples.join(pd.DataFrame([self._facts[path] for path in paths], samples.index, FACTS))

    def read(self, path: str, file_digest: str) -> np.ndarray:
        """The pixels that the file had when it was inspected."""
        if (pixels := self.cache.get(file_digest)) is not None:
            return pixels
        content = read_bytes(path)
        if digest(content) != file_digest:
            raise InputError(f"{path} changed after the launch began")
        return self._decode(content, file_digest)

    def _decode(self, content: bytes, file_digest: str) -> np.ndarray:
        pixels = decode(content)
        self.cache.put(file_digest, pixels)
        return pixels

    def _inspect_file(self, path: str) -> Facts:
        try:
            content = read_bytes(path)
            file_digest = digest(content)
            if (pixels := self.cache.get(file_digest)) is None:
                pixels = self._decode(content, file_digest)
        except UnreadableImage as error:
            return "", "", 0, 0, str(error) or "damaged"
        height, width = pixels.shape
        return file_digest, digest(pixels.tobytes() + str(width).encode()), height, width, ""
