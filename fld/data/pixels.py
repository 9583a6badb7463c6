"""Each image is decoded once; later reads come from the cache."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain

import numpy as np
import pandas as pd

from fld.console import progress
from fld.data.cache import ArrayCache
from fld.data.images import UnreadableImage, decode, read_bytes
from fld.errors import InputError
from fld.files import digest

FACTS = ["file_digest", "pixel_digest", "height", "width", "problem"]
_READERS = 4
_FILES_PER_TASK = 16
Facts = tuple[str, str, int, int, str]


class PixelStore:
    def __init__(self, cache: ArrayCache) -> None:
        self.cache = cache
        self._facts: dict[str, Facts] = {}

    def inspect(self, samples: pd.DataFrame) -> pd.DataFrame:
        """Add FACTS to the samples. `problem` says why an image cannot be read, and is empty if it can."""
        paths = samples.path.tolist()
        unseen = [path for path in dict.fromkeys(paths) if path not in self._facts]
        tasks = [unseen[start : start + _FILES_PER_TASK] for start in range(0, len(unseen), _FILES_PER_TASK)]
        with ThreadPoolExecutor(_READERS) as pool:
            facts = chain.from_iterable(pool.map(self._inspect_files, tasks))
            shown = progress(facts, "Reading images", len(unseen))
            self._facts.update(zip(unseen, shown, strict=True))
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

    def _inspect_files(self, paths: Sequence[str]) -> list[Facts]:
        return [self._inspect_file(path) for path in paths]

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
