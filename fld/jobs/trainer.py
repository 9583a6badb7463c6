"""Lightning's Trainer and its callbacks, from a job's config."""

import inspect
import logging
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from hydra.utils import instantiate
from lightning import Callback, Trainer
from lightning.pytorch.callbacks import ModelCheckpoint, ProgressBar
from lightning.pytorch.loggers import Logger
from lightning.pytorch.plugins import TorchSyncBatchNorm
from lightning.pytorch.plugins.environments import LightningEnvironment
from lightning.pytorch.profilers import AdvancedProfiler, PyTorchProfiler, SimpleProfiler
from lightning.pytorch.strategies import DDPStrategy
from lightning.pytorch.utilities.warnings import PossibleUserWarning
from timm.layers import convert_sync_batchnorm

from fld.console import say
from fld.errors import InputError, listing
from fld.jobs.hardware import Hardware, process_count
from fld.training.progress import FitProgress
from fld.training.records import AtomicCheckpointIO, ResumeFile
from fld.training.selection import BestEpoch

_PROFILERS = {"simple": SimpleProfiler, "advanced": AdvancedProfiler, "pytorch": PyTorchProfiler}
_ARGUMENTS = set(inspect.signature(Trainer).parameters)


class SyncBatchNorm(TorchSyncBatchNorm):
    """torch's own conversion would drop the activation that timm keeps inside a BatchNorm."""

    def apply(self, model: torch.nn.Module) -> torch.nn.Module:
        modes = {name: module.training for name, module in model.named_modules()}
        for name, module in (converted := convert_sync_batchnorm(model)).named_modules():
            module.training = modes.get(name, module.training)
        return converted

    def revert(self, model: torch.nn.Module) -> torch.nn.Module:
        return model  # it lives in a spawned process, and its weights have the same names


def configured_callbacks(config: Mapping[str, Any]) -> list[Callback]:
    return [instantiate(callback, _convert_="all") for callback in config["callbacks"].values() if callback]


def build_trainer(
    config: Mapping[str, Any],
    hardware: Hardware,
    folder: Path,
    callbacks: Sequence[Callback],
    loggers: Sequence[Logger],
    title: str,
) -> Trainer:
    arguments = instantiate(config["trainer"], _convert_="all")
    if unknown := set(arguments) - _ARGUMENTS:
        raise InputError(f"Lightning's Trainer has no argument {listing(sorted(unknown))}")
    device, plugins = torch.device(hardware.device), arguments.pop("plugins", None) or []
    plugins = [AtomicCheckpointIO(folder), LightningEnvironment(), *plugins]  # under Slurm too, a job is one task

    if process_count(arguments) > 1:
        # Spawned, not relaunched from the command line, so that it also works inside a sweep.
        arguments["strategy"] = DDPStrategy(start_method="spawn", find_unused_parameters=True)
        if arguments.pop("sync_batchnorm", True) and device.type == "cuda":
            plugins.append(SyncBatchNorm())
    else:
        arguments |= {"strategy": "auto", "devices": [device.index] if device.type == "cuda" else 1}

    if arguments.get("profiler") in list(_PROFILERS):
        arguments["profiler"] = _PROFILERS[arguments["profiler"]](dirpath=folder, filename="profile")
        say(f"The profile goes to {folder / 'fit-profile.txt'}")

    callbacks = sorted(callbacks, key=_turn)
    for callback in callbacks:
        if isinstance(callback, ModelCheckpoint) and callback.dirpath is None:
            callback.dirpath = str(folder / "checkpoints")
    has_own_bar = any(isinstance(callback, ProgressBar) for callback in callbacks)
    if arguments["enable_progress_bar"] and not has_own_bar:
        callbacks.append(FitProgress(title, config["monitor"]))

    chosen = {
        "accelerator": device.type,
        "precision": hardware.precision,
        "max_epochs": config["epochs"],
        "callbacks": callbacks,
        "logger": list(loggers) or False,
        "plugins": plugins,
        "default_root_dir": folder,
        "enable_progress_bar": has_own_bar,
    }
    return Trainer(**{"benchmark": not arguments["deterministic"]} | arguments | chosen)


@contextmanager
def quiet_lightning() -> Iterator[None]:
    """Lightning's banner and hints are about choices that `Hardware` has made and printed."""
    loggers = [logging.getLogger(f"lightning.{part}.utilities.rank_zero") for part in ("pytorch", "fabric")]
    levels = [logger.level for logger in loggers]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", category=PossibleUserWarning)
        warnings.filterwarnings("ignore", category=FutureWarning, module=r"lightning\.")
        warnings.filterwarnings("ignore", "Found keys that are in the model state dict|Total length of `list`")
        for logger in loggers:
            logger.setLevel(logging.WARNING)
        try:
            yield
        finally:
            for logger, level in zip(loggers, levels, strict=True):
                logger.setLevel(level)


def _turn(callback: Callback) -> int:
    """The best weights are taken before any callback swaps them, and the resume file holds every callback's state."""
    if isinstance(callback, BestEpoch):
        return 0
    return 2 if isinstance(callback, ResumeFile) else 1
