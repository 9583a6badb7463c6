"""One fit in one folder, which continues from its last finished epoch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from lightning import Callback, Trainer, seed_everything
from lightning.pytorch.callbacks import Checkpoint
from lightning.pytorch.loggers import Logger

from fld.console import say
from fld.data.datamodule import FingerprintData
from fld.inference.checkpoint import save_atomically
from fld.jobs.hardware import Hardware, process_count
from fld.jobs.pruning import Pruning
from fld.jobs.trainer import build_trainer, quiet_lightning
from fld.runs.outcome import FITTED_FILE, Pruned
from fld.training.module import LivenessModule
from fld.training.records import History, ResumeFile, ValidationScores
from fld.training.resume_files import find_resume_file, remove_resume_files
from fld.training.selection import BestEpoch, learnt_state

Kind = TypeVar("Kind")


@dataclass
class Fitted:
    """What a fit leaves. It passes through a file, since under DDP other processes train."""

    epoch: int
    weights: dict[str, torch.Tensor]
    history: list[dict[str, float]]
    validation_scores: dict[int, tuple[torch.Tensor, torch.Tensor]]
    is_pruned: bool


@dataclass
class Fit:
    """Where and how to train. A fold of cross-validation needs no weights, only its scores."""

    config: Mapping[str, Any]
    hardware: Hardware
    folder: Path
    loggers: Sequence[Logger]
    callbacks: list[Callback] = field(default_factory=list)
    title: str = "Training"
    keeps_weights: bool = True

    def run(self, module: LivenessModule, data: FingerprintData) -> Fitted:
        """Leaves the chosen weights in the module."""
        if (content := _read(self.folder / FITTED_FILE)) is None:
            self._train(module, data)
            content = torch.load(self.folder / FITTED_FILE, "cpu", weights_only=True)
        fitted = Fitted(**content)
        if fitted.is_pruned:
            raise Pruned(f"pruned after epoch {len(fitted.history)} of {self.config['epochs']}")
        module.load_state_dict(fitted.weights, strict=False)
        return fitted

    def _train(self, module: LivenessModule, data: FingerprintData) -> None:
        last = find_resume_file(self.folder) if _find(self.callbacks, ResumeFile) else None
        if process_count(self.config["trainer"]) > 1:
            module.cpu()  # each process takes it to its own device
        own = [_EachProcess(self.config["seed"], self.hardware.threads), _Result(self.keeps_weights)]
        with quiet_lightning():
            trainer = build_trainer(
                self.config, self.hardware, self.folder, [*self.callbacks, *own], self.loggers, self.title
            )
            trainer.fit(module, datamodule=data, ckpt_path=last, weights_only=True)


@dataclass(eq=False)
class _EachProcess(Callback):
    """Seeds each epoch afresh, so that a resumed one draws the same random numbers."""

    seed: int
    threads: int

    def setup(self, trainer: Trainer, module: Any, stage: str) -> None:
        torch.set_num_threads(self.threads)  # DDP's processes start afresh

    def on_train_epoch_start(self, trainer: Trainer, module: Any) -> None:
        entropy = [self.seed, trainer.current_epoch, trainer.global_rank]
        seed_everything(int(np.random.SeedSequence(entropy).generate_state(1)[0]), verbose=False)


@dataclass(eq=False)
class _Result(Checkpoint):
    keeps_weights: bool

    def on_fit_end(self, trainer: Trainer, module: Any) -> None:
        if not trainer.is_global_zero:
            return
        callbacks = trainer.callbacks  # type: ignore[attr-defined]
        best, history = _find(callbacks, BestEpoch), _find(callbacks, History)
        scores, pruning = _find(callbacks, ValidationScores), _find(callbacks, Pruning)
        is_pruned = bool(pruning and pruning.is_pruned)
        fitted = Fitted(
            epoch=best.epoch if best and best.epoch else trainer.current_epoch,
            weights=learnt_state(module) if self.keeps_weights and not is_pruned else {},
            history=history.rows if history else [],
            validation_scores=scores.by_epoch if scores else {},
            is_pruned=is_pruned,
        )
        save_atomically(vars(fitted), Path(trainer.default_root_dir) / FITTED_FILE)
        remove_resume_files(Path(trainer.default_root_dir))


def _find(callbacks: Sequence[Callback], kind: type[Kind]) -> Kind | None:
    return next((callback for callback in callbacks if isinstance(callback, kind)), None)


def _read(file: Path) -> dict[str, Any] | None:
    if not file.exists():
        return None
    try:
        return torch.load(file, "cpu", weights_only=True, mmap=True)
    except Exception:  # torch raises many kinds on a damaged file
        say(f"{file} is damaged; starting this fit again")
        return None
