"""The machine under a job: its cores, its memory allocator, and the job's part of it."""

import atexit
import ctypes
import gc
import os
import platform
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from malloc.h


@dataclass(frozen=True)
class Share:
    """This job is number `slot` of the `slots` that divide a machine."""

    slot: int = 0
    slots: int = 1


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def reuse_freed_memory() -> None:
    """By default glibc hands each step's activations back to the kernel, and then faults them in again."""
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_MMAP_THRESHOLD, 2**25)
        mallopt(_M_TRIM_THRESHOLD, 2**31 - 1)


@contextmanager
def lasting_objects() -> Iterator[None]:
    """The libraries' million objects live for ever, so the garbage collector is spared from walking them."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
        # Freeing them at exit takes two seconds, but after 3.8 Triton's bindings would print them as leaks.
        triton = getattr(sys.modules.get("triton"), "__version__", "0.0")
        if [int(part) for part in triton.split(".")[:2]] > [3, 8]:
            atexit.register(gc.unfreeze)
