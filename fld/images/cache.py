"""A private, bounded store of arrays on disk, keyed by content."""

import io
import os
import tempfile
import time
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path

from fld.console import say_once
from fld.files import PRIVATE, atomic

_STALE_SCRATCH_SECONDS = 3600


def cache_folder() -> Path:
    """fld's own subfolder, so that pruning never touches anything else that FLD_CACHE holds."""
    folder = _location()
    folder.parent.mkdir(0o700, parents=True, exist_ok=True)
    folder.mkdir(0o700, exist_ok=True)
    return folder


def is_cache_writable() -> bool:
    try:
        tempfile.TemporaryFile(dir=cache_folder()).close()
    except OSError as error:
        say_once(f"Cannot write to the cache {_location().parent} ({error.strerror}): set FLD_CACHE to another folder")
        return False
    return True


def _location() -> Path:
    return Path(os.environ.get("FLD_CACHE") or user_cache_path("fld")).expanduser().absolute() / "store-1"


def _checksum(key: str, content: bytes | memoryview) -> bytes:
    return zlib.crc32(content, zlib.crc32(key.encode())).to_bytes(4)


class ArrayCache:
    """Entries appear atomically and end in a checksum, so parallel jobs and crashes need no locks."""

    def __init__(self, gigabytes: float) -> None:
        self.limit = gigabytes * 2**30
        self.folder = _location()
        self._is_writable = bool(self.limit) and is_cache_writable()
        self._written_since_pruning = 0

    def get(self, key: str) -> np.ndarray | None:
        if not self.limit:
            return None
        path = self.folder / key
        try:
            content = path.read_bytes()
        except OSError:
            return None
        if content[-4:] != _checksum(key, memoryview(content)[:-4]):
            return None
        with suppress(OSError):
            os.utime(path)
        return np.lib.format.read_array(io.BytesIO(content))

    def put(self, key: str, array: np.ndarray) -> None:
        if not self._is_writable:
            return
        np.save(entry := io.BytesIO(), array, allow_pickle=False)
        entry.write(_checksum(key, entry.getvalue()))
        # A full disk only costs the speed-up.
        with suppress(OSError), atomic(self.folder / key, PRIVATE) as scratch:
            scratch.write_bytes(entry.getbuffer())
        self._written_since_pruning += array.nbytes
        if self._written_since_pruning > self.limit / 10:
            self.prune()

    def get_or_compute(self, key: str, compute: Callable[[], np.ndarray]) -> np.ndarray:
        if (array := self.get(key)) is None:
            self.put(key, array := compute())
        return array

    def prune(self) -> None:
        """Drop the least recently used entries above the limit, and what killed writers left behind."""
        self._written_since_pruning = 0
        entries = []
        for entry in os.scandir(self.folder) if self._is_writable else ():
            with suppress(FileNotFoundError):
                if entry.is_file():
                    entries.append((entry.stat().st_mtime, entry.stat().st_size, entry.path))
        kept = 0
        for used, size, path in sorted(entries, reverse=True):
            kept += size
            if time.time() - used > _STALE_SCRATCH_SECONDS if path.endswith(".tmp") else kept > self.limit:
                Path(path).unlink(missing_ok=True)
