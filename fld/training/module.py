"""The one LightningModule."""

import inspect
import math
import time
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any, Self

import pandas as pd
import torch
from lightning import LightningModule
from lightning.pytorch.utilities import move_data_to_device
from torch import Tensor, nn
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LRScheduler, ReduceLROnPlateau

from fld.data.examples import Batch
from fld.errors import InputError
from fld.inference.checkpoint import TrainedModel, load_network
from fld.metrics.scores import liveness
from fld.metrics.thresholds import Criterion
from fld.models.network import Network, Output
from fld.training.error_rates import EpochScores, epoch_figures
from fld.training.losses import Loss, spoof_loss

_TRAINING_FIGURES = ("loss", "ace", "bpcer", "apcer_pooled", "accuracy", "precision", "recall", "f1", "auc")


class LivenessModule(LightningModule):
    """Trains a network to give the logit of being a spoof, and logs `train/loss`, `val/ace` and their siblings.

    To add a term to the loss, override `compute_loss`.

    Args:
        loss: called as `loss(logits, targets)`, where a spoof's target is 1. The default is cross-entropy.
        optimizer: makes one from the weights. The default is Adam.
        schedule: makes a scheduler from the optimiser. One with a `total_steps` argument is given that number.
        schedule_interval: "step" or "epoch". The default is "step" for a schedule with `total_steps`.
        class_weights: of live images and of spoofs in the loss.
        full_batch: take one step per epoch.
        threshold: a number or a criterion, at which the validation rates are taken.
    """

    def __init__(
        self,
        network: Network,
        loss: Loss | None = None,
        optimizer: Callable[[list[nn.Parameter]], Optimizer] = torch.optim.Adam,
        schedule: Callable[..., LRScheduler] | None = None,
        schedule_interval: str | None = None,
        label_smoothing: float = 0.0,
        class_weights: tuple[float, float] | None = None,
        full_batch: bool = False,
        threshold: float | str = 0.5,
    ) -> None:
        super().__init__()
        self.network, self.loss = network, nn.BCEWithLogitsLoss() if loss is None else loss
        self.make_optimizer, self.make_schedule, self.schedule_interval = optimizer, schedule, schedule_interval
        self.label_smoothing, self.class_weights = label_smoothing, class_weights
        self.full_batch, self.threshold = full_batch, threshold
        self.train_scores, self.held_out_scores = EpochScores(), EpochScores()
        self.architecture: dict[str, Any] | None = None  # lets a checkpoint rebuild the network
        self.validates_in_float32 = False
        self._validation: tuple[pd.DataFrame, dict[str, float]] | None = None

    @classmethod
    def load_from_checkpoint(cls, checkpoint_path: Any, map_location: Any = None, **arguments: Any) -> Self:  # type: ignore[override]
        """Open a run's model.ckpt, or a Lightning checkpoint of this module. No code in the file is run."""
        arguments.pop("weights_only", None)
        path = Path(checkpoint_path)
        content = torch.load(path, "cpu", weights_only=True)
        if "pytorch-lightning_version" not in content:
            model = TrainedModel.load(path)
            module = cls(model.network, threshold=arguments.pop("threshold", model.threshold), **arguments)
        else:
            network = arguments.pop("network", None) or load_network(content["architecture"], path)
            module = cls(network, **arguments)
            module.load_state_dict(content["state_dict"])
        module.architecture = content["architecture"]
        return module.to(map_location or "cpu").eval()

    def forward(self, pixels: Tensor, dpi: float = 500) -> Tensor:
        """From 8-bit grey pixels (images, height, width) to spoof logits."""
        if pixels.dtype != torch.uint8 or pixels.ndim != 3:
            raise InputError(
                "the module takes uint8 pixels, (images, height, width); its `network` takes prepared ones"
            )
        return self.network(self.network.prepare(pixels, dpi))

    def outputs(self, batch: Batch) -> Output:
        network = self.network
        if batch.features is None:
            parts = [network.with_embedding(network, images) for images in self._prepared(batch)]
            return Output(*map(torch.cat, zip(*parts, strict=True)))
        return network.with_embedding(network.decide, batch.features)

    def compute_loss(self, output: Output, batch: Batch) -> Tensor:
        logits = output.logits.float()
        return spoof_loss(
            self.loss, logits, batch.is_spoof, batch.is_imitation, self.label_smoothing, self.class_weights
        )

    def training_step(self, batch: Batch, batch_idx: int = 0) -> Tensor:
        output = self.outputs(batch)
        loss = self.compute_loss(output, batch)
        self.train_scores.update(output.logits, batch)
        if (self.global_step + 1) % max(self.trainer.log_every_n_steps, 1) == 0:  # type: ignore[attr-defined]
            step = {"train/step_loss": loss, "lr": self.trainer.optimizers[0].param_groups[0]["lr"]}
            self.log_dict(step, batch_size=len(batch.row))
        if self.full_batch:  # Lightning averages over batches, but the last one has another size
            return loss * len(batch.row) * self._per_image_share
        return loss

    def validation_step(self, batch: Batch, batch_idx: int = 0) -> None:
        with torch.autocast(self.device.type, enabled=False) if self.validates_in_float32 else nullcontext():
            self.held_out_scores.update(self.outputs(batch).logits, batch)

    def test_step(self, batch: Batch, batch_idx: int = 0) -> None:
        self.held_out_scores.update(self.outputs(batch).logits, batch)

    def predict_step(self, batch: Batch, batch_idx: int = 0) -> Tensor:
        """Liveness scores from 0 to 1."""
        return torch.from_numpy(liveness(self.outputs(batch).logits.float().cpu().numpy()))

    def validation(self) -> tuple[pd.DataFrame, dict[str, float]]:
        """The latest validation's scores by row, and its figures. Callbacks may ask once its batches are done."""
        if self._validation is None:
            scores = self._held_out()
            self._validation = scores, epoch_figures(scores, self.threshold)
        return self._validation

    def setup(self, stage: str) -> None:
        if stage == "fit" and self.full_batch:
            batches = self.trainer.datamodule.train_dataloader().dataset  # type: ignore[attr-defined]
            self.trainer.accumulate_grad_batches = len(batches)
            self._per_image_share = self.trainer.world_size * len(batches) / len(batches.rows)

    def on_fit_start(self) -> None:
        if hasattr(self.network, "start_from") and self.trainer.ckpt_path is None:
            self._start_network()

    def on_train_epoch_start(self) -> None:
        self.train_scores.reset()
        self._epoch_started = self._last_step_ended = time.perf_counter()

    def on_train_batch_start(self, batch: Batch, batch_idx: int) -> None:
        if batch_idx == 0 and batch.features is not None and not self.network.is_frozen:
            raise InputError("cached features cannot train a backbone that was unfrozen: add cache.features=false")

    def on_train_batch_end(self, *_: Any) -> None:
        self._last_step_ended = time.perf_counter()

    def on_train_epoch_end(self) -> None:
        scores = self.train_scores.table(may_overflow=str(self.trainer.precision).startswith("16"))
        figures = {name: value for name, value in epoch_figures(scores).items() if name in _TRAINING_FIGURES}
        self._log_figures("train", figures)
        self._log_figures("train", {"images_per_second": len(scores) / (self._last_step_ended - self._epoch_started)})

    def on_validation_epoch_start(self) -> None:
        self.held_out_scores.reset()
        self._validation = None

    def on_validation_epoch_end(self) -> None:
        self._log_figures("val", self.validation()[1])

    def on_test_epoch_start(self) -> None:
        self.held_out_scores.reset()

    def on_test_epoch_end(self) -> None:
        criterion = Criterion.parse(self.threshold)
        if criterion.kind != "fixed" and self._validation is None:
            raise InputError(f"threshold={self.threshold} is fitted on validation: call trainer.validate first")
        threshold = criterion.fit(self._validation[0]) if self._validation else criterion.value
        self._log_figures("test", epoch_figures(self._held_out(), threshold))

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["architecture"] = self.architecture

    def configure_optimizers(self) -> Any:
        optimizer = self.make_optimizer([weight for weight in self.parameters() if weight.requires_grad])
        if self.make_schedule is None:
            return optimizer
        make, interval = self.make_schedule, self.schedule_interval
        if "total_steps" in inspect.signature(make).parameters:
            make, interval = partial(make, total_steps=math.ceil(self.trainer.estimated_stepping_batches)), "step"
        scheduler = {"scheduler": make(optimizer), "interval": interval or "epoch"}
        if isinstance(scheduler["scheduler"], ReduceLROnPlateau):
            scheduler["monitor"] = "val/loss"
        return {"optimizer": optimizer, "lr_scheduler": scheduler}

    def _prepared(self, batch: Batch) -> list[Tensor]:
        """The network's inputs: one tensor, unless it keeps sizes that differ."""
        if isinstance(batch.pixels, Tensor):
            return [self.network.prepare(batch.pixels, float(batch.dpi[0]))]
        pairs = zip(batch.pixels or [], batch.dpi.tolist(), strict=True)
        images = [self.network.prepare(pixels[None], dpi) for pixels, dpi in pairs]
        return [torch.cat(images)] if self.network.has_fixed_size else images

    @torch.no_grad()
    def _start_network(self) -> None:
        """Let a network fit what it can in closed form, from all training features."""
        columns = []
        for batch in self.trainer.datamodule.training_views():  # type: ignore[attr-defined]
            batch = move_data_to_device(batch, self.device)
            features = batch.features
            if features is None:
                features = torch.cat([self.network.extract(images) for images in self._prepared(batch)])
            columns.append((features, batch.is_spoof, batch.is_imitation, batch.subject))
        self.network.start_from(*map(torch.cat, zip(*columns, strict=True)))  # type: ignore[operator]

    def _held_out(self) -> pd.DataFrame:
        scores = self.held_out_scores.table()
        return scores[~scores.index.duplicated()]  # DDP fills up its last batches with repeats

    def _log_figures(self, stage: str, figures: dict[str, float]) -> None:
        self.log_dict({f"{stage}/{name}": value for name, value in figures.items()})
