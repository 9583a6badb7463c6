"""One progress bar for a whole fit, where Lightning's would draw one for each epoch."""

from typing import Any

from lightning import Callback, Trainer

from fld.console import progress


class FitProgress(Callback):
    """Counts steps, and shows the last epoch's training loss and monitored figure."""

    def __init__(self, title: str, monitor: str) -> None:
        self.title, self.shown = title, ("train/loss", f"val/{monitor}")

    def on_train_start(self, trainer: Trainer, module: Any) -> None:
        steps = int(trainer.num_training_batches)
        self.bar = progress(
            None,
            self.title,
            total=steps * (trainer.max_epochs or 1),
            initial=steps * trainer.current_epoch,
            delay=0,
            leave=True,
            disable=not trainer.is_global_zero,
        )

    def on_train_batch_end(self, *_: Any) -> None:
        self.bar.update()

    def on_train_epoch_start(self, trainer: Trainer, module: Any) -> None:
        figures = {name: float(value) for name, value in trainer.callback_metrics.items() if name in self.shown}
        self.bar.set_postfix({"epoch": trainer.current_epoch, **figures}, refresh=False)

    def on_train_end(self, trainer: Trainer, module: Any) -> None:
        self.on_train_epoch_start(trainer, module)
        self.bar.close()
