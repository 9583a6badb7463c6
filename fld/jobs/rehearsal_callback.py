"""The callback of `fld doctor`'s training. It has its own file so that the doctor need not import Lightning."""

from pathlib import Path

from lightning import Callback, LightningModule, Trainer


class Rehearsal(Callback):
    """Presses Ctrl-C after the first epoch, and notes the speed of the last one."""

    def __init__(self, speed_file: str) -> None:
        self.speed_file = speed_file

    def on_train_epoch_start(self, trainer: Trainer, module: LightningModule) -> None:
        # A fit that starts again where it should resume is interrupted again, and so fails the check.
        if trainer.current_epoch == 1 and trainer.ckpt_path is None:
            raise KeyboardInterrupt

    def on_train_end(self, trainer: Trainer, module: LightningModule) -> None:
        Path(self.speed_file).write_text(f"{trainer.callback_metrics['train/images_per_second']:.0f}")
