"""What `fld doctor` can tell about a machine without training on it."""

import platform
import shutil
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryFile
from typing import Literal

import torch

import fld
from fld.images.cache import cache_folder
from fld.jobs.gpu_check import nvidia_cards, why_no_gpu
from fld.machine import usable_cores
from fld.training.loggers.wandb_login import Login, check_login

SHARED_MEMORY = Path("/dev/shm")
_GIGABYTE = 2**30


@dataclass
class Check:
    """One line of the doctor's report. With a warning, training still works."""

    status: Literal["ok", "warning", "FAILED"]
    topic: str
    finding: str

    def __str__(self) -> str:
        return f"{self.status:<8}{self.topic:<15}{self.finding}"


def check_machine() -> Iterator[Check]:
    system = f"{platform.system()} {platform.machine()}, {usable_cores()} cores, Python {platform.python_version()}"
    yield Check("ok", "system", system)
    libraries = ", ".join(f"{name} {version(name)}" for name in ("lightning", "timm", "hydra-core", "onnx", "wandb"))
    yield Check("ok", "software", f"fld {fld.__version__}, torch {torch.__version__}, {libraries}")
    yield _gpu()
    yield _shared_memory()
    yield _cache()
    yield _wandb()


def _gpu() -> Check:
    if reason := why_no_gpu():
        return Check("FAILED", "GPU", reason)
    if cards := nvidia_cards():
        return Check("ok", "GPU", f"{', '.join(card.name for card in cards)}; driver {cards[0].driver}")
    if torch.cuda.is_available():
        return Check("ok", "GPU", torch.cuda.get_device_name())
    return Check("ok", "GPU", "Apple's" if torch.backends.mps.is_available() else "none, so jobs run on the CPU")


def _shared_memory() -> Check:
    if not SHARED_MEMORY.is_dir():
        return Check("ok", "shared memory", "has no separate limit on this system")
    free = shutil.disk_usage(SHARED_MEMORY).free
    if free >= _GIGABYTE:
        return Check("ok", "shared memory", f"{free / _GIGABYTE:.1f} GB free")
    remedy = "start Docker with --shm-size=2g, or train with hardware.workers=0"
    return Check("warning", "shared memory", f"{free >> 20} MB free, which loader workers may fill: {remedy}")


def _cache() -> Check:
    try:
        with TemporaryFile(dir=(folder := cache_folder())) as file:
            file.write(b"fld")
    except OSError as error:
        return Check("warning", "cache", f"cannot be written ({error.strerror}): set FLD_CACHE to another folder")
    if (free := shutil.disk_usage(folder).free) < _GIGABYTE:
        return Check("warning", "cache", f"its disk has {free >> 20} MB free: set FLD_CACHE to another folder")
    return Check("ok", "cache", f"writable, with {free / _GIGABYTE:.0f} GB free on its disk")


def _wandb() -> Check:
    if (login := check_login()) is Login.ONLINE:
        return Check("ok", "W&B", login)
    is_fault = login in (Login.REFUSED, Login.UNREACHABLE)
    return Check("warning" if is_fault else "ok", "W&B", f"{login}, so runs stay on this machine")
