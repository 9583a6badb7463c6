"""Why torch cannot use this machine's NVIDIA card, and the command that mends it."""

import os
import shutil
import subprocess
import warnings
from dataclasses import dataclass
from importlib.metadata import version

import torch

_LEAST_DRIVER = {12: 525, 13: 580}  # for each major version of CUDA
_NO_DEVICES = 6  # nvidia-smi's exit status


@dataclass(frozen=True)
class Card:
    """An NVIDIA card as its driver describes it, whatever torch makes of it."""

    name: str
    capability: float
    driver: int


@dataclass(frozen=True)
class _Build:
    tag: str
    cuda: int
    oldest_card: float
    newest_card: float


_BUILDS = [_Build("cu130", 13, 7.5, 12.9), _Build("cu126", 12, 5.0, 9.0)]  # of torch's published wheels


def why_no_gpu() -> str | None:
    """None when there is no NVIDIA card, or torch can use it. On a card that it has no code for, torch fails late."""
    try:
        cards = nvidia_cards()
    except (OSError, ValueError, subprocess.SubprocessError):
        return (
            "nvidia-smi cannot describe a card: the NVIDIA driver is not loaded, awaits a reboot, "
            f"or is older than {min(_LEAST_DRIVER.values())}"
        )
    if not cards:
        return None
    with warnings.catch_warnings(action="ignore"):
        is_seen = torch.cuda.is_available()
        if is_seen and any(map(_has_code_for, cards)):
            return None

    card, build = cards[0], f"torch {torch.__version__}"
    if torch.version.cuda is None:
        return f"{build} was built without CUDA, and cannot use the {card.name}. {_remedy(card)}"
    least_driver = _LEAST_DRIVER.get(int(torch.version.cuda.split(".")[0]), 0)
    if card.driver < least_driver:
        return f"{build} needs NVIDIA driver {least_driver} or later, and this one is {card.driver}. {_remedy(card)}"
    if is_seen:
        return f"{build} has no code for the {card.name} (compute capability {card.capability}). {_remedy(card)}"
    if "CUDA_VISIBLE_DEVICES" in os.environ:
        return f"CUDA_VISIBLE_DEVICES is set, and torch does not see the {card.name}"
    return f"{build} suits the {card.name} and its driver, but cannot start CUDA: reboot, or give the container the GPU"


def nvidia_cards() -> list[Card]:
    if not (program := shutil.which("nvidia-smi")):
        return []
    query = [program, "--query-gpu=name,compute_cap,driver_version", "--format=csv,noheader"]
    answer = subprocess.run(query, capture_output=True, text=True, timeout=15)
    if answer.returncode == _NO_DEVICES:
        return []
    answer.check_returncode()
    rows = [line.rsplit(", ", 2) for line in answer.stdout.strip().splitlines()]
    return [Card(name, float(capability), int(driver.split(".")[0])) for name, capability, driver in rows]


def _has_code_for(card: Card) -> bool:
    """Machine code (sm_86) runs on later cards of its generation, and portable code (compute_86) on all later cards."""
    for architecture in torch.cuda.get_arch_list():
        kind, _, number = architecture.partition("_")
        capability = int(number.rstrip("af")) / 10
        if capability <= card.capability and (kind == "compute" or int(capability) == int(card.capability)):
            return True
    return False


def _remedy(card: Card) -> str:
    builds = [build for build in _BUILDS if build.oldest_card <= card.capability <= build.newest_card]
    if not builds:
        return "fld knows no build of torch for this card: see https://pytorch.org/get-started/locally/"
    for build in builds:
        if card.driver >= _LEAST_DRIVER[build.cuda]:
            return f"Run: {_install_command(build)}"
    return f"Update the driver to {_LEAST_DRIVER[builds[0].cuda]} or later, and run: {_install_command(builds[0])}"


def _install_command(build: _Build) -> str:
    """With the build's tag in each version, or pip would take the installed wheel to be enough."""
    wheels = " ".join(f"{name}=={version(name).split('+')[0]}+{build.tag}" for name in ("torch", "torchvision"))
    return f"pip install {wheels} --index-url https://download.pytorch.org/whl/{build.tag}"
