"""Callbacks that keep a record of training in the Trainer's root folder."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from lightning import Callback, Trainer
from lightning.pytorch.callbacks import Checkpoint
from lightning.pytorch.plugins import TorchCheckpointIO
from torch.utils.serialization import config as serialization

from fld.files import write_csv
from fld.inference.checkpoint import save_atomically
from fld.training.resume_files import LAST, write_resume_file
from fld.training.selection import learnt_state

_NOT_OF_AN_EPOCH = ("train/step_loss", "train/images_per_second")


class AtomicCheckpointIO(TorchCheckpointIO):
    """A checkpoint appears whole or not at all. `folder` is the Trainer's root."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None) -> None:
        # torch's own checksum takes half of the time, and it never reads it.
        with serialization.patch("save.compute_crc32", False):  # type: ignore[attr-defined]
            if Path(path).resolve() == (self.folder / LAST).resolve():
                write_resume_file(checkpoint, self.folder)
            else:
                save_atomically(checkpoint, Path(path))


class History(Checkpoint):
    """Writes history.csv: what each epoch logged under `train/` and `val/`.

    It is a `Checkpoint`, so that Lightning calls it after the module has closed the epoch.
    """

    def __init__(self) -> None:
        self.rows: list[dict[str, float]] = []
        self._stages: tuple[str, ...] = ()

    def on_train_epoch_start(self, trainer: Trainer, module: Any) -> None:
        self._stages = ("train/",)

    def on_validation_end(self, trainer: Trainer, module: Any) -> None:
        self._stages = ("train/", "val/")

    def on_train_epoch_end(self, trainer: Trainer, module: Any) -> None:
        row: dict[str, float] = {"epoch": trainer.current_epoch + 1, "step": trainer.global_step - 1}
        for name, value in sorted(trainer.callback_metrics.items()):
            if name.startswith(self._stages) and name not in _NOT_OF_AN_EPOCH:
                row[name.replace("/", "_")] = float(f"{float(value):.7g}")  # Lightning holds it as float32
        self.rows.append(row)
        if trainer.is_global_zero:
            with suppress(PermissionError):  # on Windows, a spreadsheet has it open; the next epoch writes it whole
                write_csv(Path(trainer.default_root_dir) / "history.csv", pd.DataFrame(self.rows))

    def state_dict(self) -> dict[str, Any]:
        return {"rows": self.rows}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.rows = state["rows"]


class ResumeFile(Checkpoint):
    """Writes last.ckpt after each epoch that another will follow.

    Lightning steps ReduceLROnPlateau only after an epoch's checkpoints, so a resumed fit makes up that step.
    """

    def __init__(self) -> None:
        self._is_saving = False
        self._owed_steps: dict[int, torch.Tensor] = {}  # the watched figure, by the scheduler's position

    def setup(self, trainer: Trainer, module: Any, stage: str) -> None:
        if module.network.is_frozen:
            module.strict_loading = False

    def on_train_start(self, trainer: Trainer, module: Any) -> None:
        for position, figure in self._owed_steps.items():
            module.lr_scheduler_step(trainer.lr_scheduler_configs[position].scheduler, figure)

    def on_train_epoch_end(self, trainer: Trainer, module: Any) -> None:
        is_stopping = trainer.should_stop and not (trainer.min_epochs or trainer.min_steps)
        if is_stopping or trainer.current_epoch + 1 == trainer.max_epochs or trainer.global_step == trainer.max_steps:
            return
        self._is_saving = True
        try:
            trainer.save_checkpoint(Path(trainer.default_root_dir) / LAST, weights_only=False)
        finally:
            self._is_saving = False

    def on_save_checkpoint(self, trainer: Trainer, module: Any, checkpoint: dict[str, Any]) -> None:
        if not self._is_saving:
            return
        if "averaging_state" not in checkpoint:  # weight averaging needs every key
            checkpoint["state_dict"] = learnt_state(module, checkpoint["state_dict"])
        checkpoint["owed_steps"] = {
            position: trainer.callback_metrics[config.monitor]
            for position, config in enumerate(trainer.lr_scheduler_configs)
            if config.reduce_on_plateau and config.interval == "epoch" and config.monitor in trainer.callback_metrics
        }

    def on_load_checkpoint(self, trainer: Trainer, module: Any, checkpoint: dict[str, Any]) -> None:
        self._owed_steps = checkpoint.get("owed_steps", {})


class ValidationScores(Callback):
    """Keeps each epoch's validation scores, from which folds are pooled."""

    def __init__(self) -> None:
        self.by_epoch: dict[int, tuple[torch.Tensor, torch.Tensor]] = {}  # rows and their scores

    def on_validation_end(self, trainer: Trainer, module: Any) -> None:
        if not trainer.sanity_checking:
            scores = module.validation()[0].score
            self.by_epoch[trainer.current_epoch + 1] = (
                torch.tensor(scores.index.tolist()),
                torch.tensor(scores.to_numpy()),
            )

    def state_dict(self) -> dict[str, Any]:
        return {"by_epoch": self.by_epoch}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.by_epoch = state["by_epoch"]
