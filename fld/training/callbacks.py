"""What happens around each epoch: the progress bar, the resume file, the history."""

from pathlib import Path
from typing import Any

import pandas as pd
from lightning import Callback, Trainer
from lightning.pytorch.callbacks import Checkpoint
from lightning.pytorch.plugins import TorchCheckpointIO

from fld.console import progress
from fld.files import write_csv
from fld.inference.checkpoint import save_atomically


class AtomicCheckpointIO(TorchCheckpointIO):
    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None) -> None:
        save_atomically(checkpoint, Path(path))


class EpochRecorder(Checkpoint):
    """A `Checkpoint`, so that Lightning calls it after the module has closed the epoch."""

    def __init__(self, folder: Path, tracker: Any) -> None:
        self.folder, self.tracker = folder, tracker

    def on_train_epoch_end(self, trainer: Trainer, module: Any) -> None:
        trainer.save_checkpoint(self.folder / "last.ckpt", weights_only=False)
        if trainer.is_global_zero:
            write_csv(self.folder / "history.csv", pd.DataFrame(module.history))
            self.tracker.log_epoch(module.history[-1])


class JobProgress(Callback):
    """One bar for the whole job."""

    def on_train_start(self, trainer: Trainer, module: Any) -> None:
        steps = trainer.num_training_batches
        self.bar = progress(
            None,
            "Training",
            total=steps * module.recipe["epochs"],
            initial=steps * len(module.history),
            delay=0,
            leave=True,
            disable=not trainer.is_global_zero,
        )

    def on_train_batch_end(self, *_: Any) -> None:
        self.bar.update()

    def on_train_epoch_start(self, trainer: Trainer, module: Any) -> None:
        for last in module.history[-1:]:
            shown = {name: last[name] for name in ("epoch", "train_loss", "val_ace") if name in last}
            self.bar.set_postfix(shown, refresh=False)

    def on_train_end(self, trainer: Trainer, module: Any) -> None:
        self.on_train_epoch_start(trainer, module)
        self.bar.close()
