"""Memory and GPU use. W&B's own monitor stays off: it describes the host, and other loggers would go without."""

import math
import time
from contextlib import suppress

import psutil
import torch

_SECONDS_BETWEEN_READINGS = 5
_GIGABYTE = 2**30


class MachineUse:
    """Gives a reading every few seconds, and nothing in between."""

    def __init__(self) -> None:
        self._last_read = -math.inf

    def read(self) -> dict[str, float]:
        if time.monotonic() - self._last_read < _SECONDS_BETWEEN_READINGS:
            return {}
        self._last_read = time.monotonic()
        use = {"machine/memory_gb": psutil.Process().memory_info().rss / _GIGABYTE}
        if torch.cuda.is_initialized():
            use["machine/gpu_memory_gb"] = torch.cuda.memory_reserved() / _GIGABYTE
            with suppress(Exception):  # NVML has no such figure for MIG slices, or under WSL
                use["machine/gpu_percent"] = torch.cuda.utilization()
        return use
