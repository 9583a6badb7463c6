"""The fastest settings for this machine and this network, unless the user has chosen."""

import platform
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch
from torch import nn

import fld
from fld.console import say
from fld.errors import InputError
from fld.machine import Share, reuse_freed_memory, usable_cores
from fld.runs.folder import RunFolder

_PACKAGES = ("torch", "lightning", "timm", "torchmetrics", "albumentations", "hydra-core", "numpy", "scikit-learn")
_ALL_THREADS = torch.get_num_threads()


@dataclass(frozen=True)
class Hardware:
    device: str
    precision: str
    channels_last: bool
    fused_optimizer: bool
    workers: int
    threads: int

    def place(self, network: nn.Module) -> None:
        network.to(self.device, memory_format=torch.channels_last if self.channels_last else torch.contiguous_format)  # type: ignore[call-overload]


def set_up(run: RunFolder, share: Share, trained: nn.Module | None = None, reads_images: bool = False) -> Hardware:
    """Choose, apply and record the settings. `trained` is the module that will learn, if any."""
    config, trainer = run.config, run.config["trainer"]
    device = _device(trainer, share)
    cores = usable_cores()
    processes = share.slots * process_count(trainer)
    spare_cores = max(0, cores // processes - 1)
    automatic = {
        "channels_last": device.type != "mps",
        # Lightning cannot clip gradients that a fused optimiser unscales itself.
        "fused_optimizer": device.type != "mps" and not trainer["gradient_clip_val"],
        "workers": min(8, spare_cores) if reads_images and device.type != "cpu" else 0,
        "threads": max(1, min(_ALL_THREADS, cores // processes)),
    }
    chosen: dict[str, Any] = {
        key: automatic[key] if value == "auto" else value for key, value in config["hardware"].items()
    }
    chosen["workers"] *= reads_images
    precision = "32-true" if trained is None else str(trainer["precision"])
    if trained is not None and precision == "auto":
        precision = _precision(device, trained)
    hardware = Hardware(str(device), precision, **chosen)

    torch.set_num_threads(hardware.threads)
    reuse_freed_memory()
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else platform.machine()
    say(f"Device: {device} ({name}), {hardware.threads} threads, precision {precision}")
    run.write_config(config | {"environment": {**asdict(hardware), "device_name": name, **_software()}})
    return hardware


def process_count(trainer: Mapping[str, Any]) -> int:
    devices = trainer["devices"]
    if devices in ("auto", -1):
        return max(1, torch.cuda.device_count())
    return len(devices) if isinstance(devices, list) else int(devices)


def _device(trainer: Mapping[str, Any], share: Share) -> torch.device:
    wanted, devices = trainer["accelerator"], trainer["devices"]
    if wanted in ("auto", "gpu", "cuda") and torch.cuda.is_available():
        return torch.device("cuda", devices[0] if isinstance(devices, list) else share.slot % torch.cuda.device_count())
    if wanted in ("gpu", "mps") and torch.backends.mps.is_available():
        return torch.device("mps")
    if wanted not in ("auto", "cpu"):
        raise InputError(f"trainer.accelerator={wanted}, but torch sees no such device")
    return torch.device("cpu")


def _precision(device: torch.device, trained: nn.Module) -> str:
    convolutions = [module for module in trained.modules() if isinstance(module, nn.Conv2d)]
    if not convolutions:  # a head on cached features: casting costs more than it saves
        return "32-true"
    if device.type == "cuda":
        return "bf16-mixed" if torch.cuda.is_bf16_supported(including_emulation=False) else "16-mixed"
    has_bf16 = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    is_depthwise = any(module.groups > 1 for module in convolutions)  # slower in bf16 on a CPU
    return "bf16-mixed" if has_bf16 and not is_depthwise else "32-true"


@cache
def _software() -> dict[str, Any]:
    versions = {"fld": fld.__version__, "python": platform.python_version()} | {
        name: version(name) for name in _PACKAGES
    }
    checkout, commit = Path(fld.__file__).parents[1], None
    if (checkout / ".git").exists():
        described = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
        with suppress(OSError):
            commit = subprocess.run(described, cwd=checkout, capture_output=True, text=True).stdout.strip()
    return {"platform": platform.platform(), "versions": versions, "git_commit": commit}
