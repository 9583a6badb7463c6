"""The fastest settings for this machine and this network, unless the user has chosen."""

import os
import platform
import shutil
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
from fld.console import say, say_once
from fld.errors import InputError
from fld.jobs.gpu_check import why_no_gpu
from fld.machine import Share, reuse_freed_memory, usable_cores
from fld.models.network import Network
from fld.models.pooling import AveragePool
from fld.runs.folder import RunFolder

_PACKAGES = ("torch", "lightning", "timm", "torchmetrics", "albumentations", "hydra-core", "numpy", "scikit-learn")
_ALL_THREADS = torch.get_num_threads()
_MOST_WORKERS = 8
_SHARED_MEMORY = Path("/dev/shm")
_BATCHES_PER_WORKER = 4  # two ahead for training, and two for validation
_LARGE_PRINT_BYTES = 1000 * 1000


@dataclass(frozen=True)
class Hardware:
    """Where and how a job computes."""

    device: str
    precision: str
    channels_last: bool
    fused_optimizer: bool
    workers: int
    threads: int

    def place(self, network: nn.Module) -> None:
        network.to(self.device, memory_format=torch.channels_last if self.channels_last else torch.contiguous_format)  # type: ignore[call-overload]


def set_up(run: RunFolder, share: Share, trained: Network | None = None, reads_images: bool = False) -> Hardware:
    """Choose, apply and record the settings. `trained` is the network that will learn, from images or features."""
    hardware = choose(run.config, share, trained, reads_images)
    device = torch.device(hardware.device)
    torch.set_num_threads(hardware.threads)
    reuse_freed_memory()
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else platform.machine()
    say(f"Device: {device} ({name}), {hardware.threads} threads, precision {hardware.precision}")
    run.write_config(run.config | {"environment": {**asdict(hardware), "device_name": name, **_software()}})
    return hardware


def choose(config: Mapping[str, Any], share: Share, trained: Network | None, reads_images: bool) -> Hardware:
    trainer = config["trainer"]
    device = _device(trainer, share)
    cores = usable_cores() // (share.slots * process_count(trainer))
    automatic = {
        "channels_last": device.type != "mps" and not (device.type == "cuda" and _has_padded_average(trained)),
        # Lightning cannot clip gradients that a fused optimiser unscales itself.
        "fused_optimizer": device.type != "mps" and not trainer.get("gradient_clip_val"),
        "workers": 0 if device.type == "cpu" else _workers(cores, config.get("batch_size", 1)),
        "threads": max(1, min(_ALL_THREADS, cores)),
    }
    chosen: dict[str, Any] = {
        key: automatic[key] if value == "auto" else value for key, value in config["hardware"].items()
    }
    if not reads_images:
        chosen["workers"] = 0
    precision = "32-true" if trained is None else str(trainer["precision"])
    if trained is not None and precision == "auto":
        # For a head on cached features, casting costs more than it saves.
        precision = _precision(device, trained) if reads_images else "32-true"
    return Hardware(str(device), precision, **chosen)


def process_count(trainer: Mapping[str, Any]) -> int:
    devices = trainer["devices"]
    if devices in ("auto", -1):
        return max(1, torch.cuda.device_count())
    return len(devices) if isinstance(devices, list) else int(devices)


def _device(trainer: Mapping[str, Any], share: Share) -> torch.device:
    wanted, devices = trainer["accelerator"], trainer["devices"]
    obstacle = _gpu_obstacle() if wanted in ("auto", "gpu", "cuda") else None
    if wanted in ("auto", "gpu", "cuda") and not obstacle and torch.cuda.is_available():
        return torch.device("cuda", devices[0] if isinstance(devices, list) else share.slot % torch.cuda.device_count())
    if wanted in ("auto", "gpu", "mps") and torch.backends.mps.is_available() and process_count(trainer) == 1:
        return torch.device("mps")
    if wanted not in ("auto", "cpu"):
        raise InputError(f"trainer.accelerator={wanted}, but {obstacle or 'torch sees no such device'}")
    if obstacle:
        say_once(f"Using the CPU, because {obstacle}")
    if not torch.cuda.is_available():
        # With Lightning's setting, torch would look for NVIDIA's library again at each step of an optimiser.
        os.environ["PYTORCH_NVML_BASED_CUDA_CHECK"] = "0"
    return torch.device("cpu")


_gpu_obstacle = cache(why_no_gpu)


def _workers(cores: int, batch_size: int) -> int:
    """The spare cores, as far as their batches fit into shared memory. Docker gives 64 MB by default."""
    wanted = min(_MOST_WORKERS, max(0, cores - 1))
    if not _SHARED_MEMORY.is_dir():
        return wanted
    fitting = shutil.disk_usage(_SHARED_MEMORY).free // (_BATCHES_PER_WORKER * batch_size * _LARGE_PRINT_BYTES)
    if fitting < wanted:
        say_once(f"Shared memory has room for {fitting} of {wanted} loader workers; in Docker, add --shm-size=2g")
    return min(wanted, fitting)


def _has_padded_average(network: Network | None) -> bool:
    """In channels-last on CUDA, some versions of torch give such a pool wrong gradients (pytorch issue 188344)."""
    for module in network.modules() if network else ():
        is_padded = isinstance(module, nn.AvgPool2d) and module.padding not in (0, (0, 0))
        is_stem_average = isinstance(module, AveragePool) and module.window is not None
        if is_padded or is_stem_average or "Inception" in type(module).__name__:
            return True
    return False


def _precision(device: torch.device, trained: nn.Module) -> str:
    if device.type == "cuda":
        return "bf16-mixed" if torch.cuda.is_bf16_supported(including_emulation=False) else "16-mixed"
    has_bf16 = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
    convolutions = [module for module in trained.modules() if isinstance(module, nn.Conv2d)]
    is_depthwise = any(module.groups > 1 for module in convolutions)  # slower in bf16 on a CPU
    return "bf16-mixed" if has_bf16 and convolutions and not is_depthwise else "32-true"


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
