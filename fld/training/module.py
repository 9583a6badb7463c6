"""The one LightningModule."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from hydra.utils import get_class
from lightning import LightningModule
from torch import Tensor, nn
from torch.nn import functional as F
from torchmetrics import MeanMetric, Metric, MetricCollection
from torchmetrics import classification as C

from fld.data.datamodule import Batch
from fld.errors import InputError


class EpochMetrics(nn.Module):
    """Collects an epoch's logits and updates torchmetrics once: per step, it would cost more than training a head."""

    def __init__(self) -> None:
        super().__init__()
        metrics: dict[str, Metric | MetricCollection] = {
            "accuracy": C.BinaryAccuracy(),
            "precision": C.BinaryPrecision(),
            "recall": C.BinaryRecall(),
            "f1": C.BinaryF1Score(),
            "specificity": C.BinarySpecificity(),
            "auc": C.BinaryAUROC(),
        }
        self.metrics, self.loss = MetricCollection(metrics, compute_groups=False), MeanMetric()
        self.steps: list[tuple[Tensor, Tensor]] = []

    def add(self, logits: Tensor, is_spoof: Tensor) -> None:
        self.steps.append((logits.detach().float(), is_spoof))

    def pop(self, prefix: str) -> dict[str, float]:
        if not self.steps:
            return {}
        logits, is_spoof = map(torch.cat, zip(*self.steps, strict=True))
        if not logits.isfinite().all():
            raise InputError("the loss is NaN: training diverged, so lower lr")
        self.metrics.update(logits.sigmoid(), is_spoof.long())
        self.loss.update(F.binary_cross_entropy_with_logits(logits, is_spoof.float(), reduction="none"))
        values = {name: float(value) for name, value in self.metrics.compute().items()}
        bpcer, apcer = 1 - values.pop("specificity"), 1 - values["recall"]
        values |= {"bpcer": bpcer, "apcer_pooled": apcer, "ace": (bpcer + apcer) / 2}
        values = {name: round(value, 6) for name, value in values.items()} | {"loss": float(self.loss.compute())}
        self.steps.clear()
        self.metrics.reset()
        self.loss.reset()
        return {f"{prefix}_{name}": value for name, value in values.items()}


class LivenessModule(LightningModule):
    """Trains `network`, which maps a batch to spoof logits, and keeps the weights of the best epoch."""

    def __init__(self, network: nn.Module, recipe: Mapping[str, Any], hardware: Any, examples: int) -> None:
        super().__init__()
        self.network, self.recipe, self.hardware, self.examples = network, recipe, hardware, examples
        self.on_training, self.on_validation = EpochMetrics(), EpochMetrics()
        self.history: list[dict[str, float]] = []
        self.best_weights: dict[str, Tensor] = {}

    def on_fit_start(self) -> None:
        torch.set_num_threads(self.hardware.threads)  # DDP's processes start afresh

    def on_train_epoch_start(self) -> None:
        entropy = [self.recipe["seed"], self.current_epoch, self.global_rank]
        torch.manual_seed(int(np.random.SeedSequence(entropy).generate_state(1)[0]))

    def training_step(self, batch: Batch) -> Tensor:
        logits = self.network(batch.inputs)
        self.on_training.add(logits if logits.ndim == 1 else logits.amax(1), batch.is_spoof)
        loss = spoof_loss(logits.float(), batch, self.recipe["label_smoothing"])
        if self.recipe["optimizer"].get("full_batch"):  # Lightning averages over batches; the last one is smaller
            return loss * len(logits) * self.trainer.world_size * self.trainer.accumulate_grad_batches / self.examples
        return loss

    def validation_step(self, batch: Batch) -> None:
        self.on_validation.add(self.network(batch.inputs), batch.is_spoof)

    def on_train_epoch_end(self) -> None:
        metrics = self.on_training.pop("train") | self.on_validation.pop("val")
        self.log_dict(metrics, logger=False)
        self.history.append({"epoch": len(self.history) + 1, **metrics})
        if best_epoch(self.history) == len(self.history):
            self.best_weights = {
                name: tensor.to("cpu", copy=True) for name, tensor in self.network.state_dict().items()
            }
        if is_complete(self.history, self.recipe):
            self.trainer.should_stop = True

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        is_latest = best_epoch(self.history) == len(self.history)
        latest = {name.removeprefix("network."): tensor for name, tensor in checkpoint["state_dict"].items()}
        checkpoint |= {"history": self.history, "best_weights": latest if is_latest else self.best_weights}

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        self.history, self.best_weights = checkpoint["history"], checkpoint["best_weights"]

    def configure_optimizers(self) -> Any:
        arguments = {
            key: value for key, value in self.recipe["optimizer"].items() if key not in ("_target_", "full_batch")
        }
        kind = get_class(self.recipe["optimizer"]["_target_"])
        if self.hardware.fused_optimizer and kind in (torch.optim.Adam, torch.optim.AdamW, torch.optim.SGD):
            arguments["fused"] = True
        optimizer = kind(
            [weight for weight in self.parameters() if weight.requires_grad], self.recipe["lr"], **arguments
        )
        if self.recipe["schedule"] == "constant":
            return optimizer
        steps = max(math.ceil(self.trainer.estimated_stepping_batches), 10)
        cycle = torch.optim.lr_scheduler.OneCycleLR(optimizer, self.recipe["lr"], steps, pct_start=0.15)
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": cycle, "interval": "step"}}


def spoof_loss(logits: Tensor, batch: Batch, smoothing: float) -> Tensor:
    """Of two logits, the first parts live images from real spoofs and the second from imitations."""
    targets = batch.is_spoof * (1 - smoothing) + smoothing / 2
    if logits.ndim == 1:
        return F.binary_cross_entropy_with_logits(logits, targets)
    applies = torch.stack([~batch.is_imitation, batch.is_imitation | ~batch.is_spoof], 1)
    return 2 * F.binary_cross_entropy_with_logits(logits, targets[:, None].expand_as(logits), applies.float())


def best_epoch(history: list[dict[str, float]]) -> int:
    """By validation ACE, then loss; the last epoch where there is no validation."""
    if "val_ace" not in history[0]:
        return len(history)
    return int(min(history, key=lambda row: (row["val_ace"], row["val_loss"]))["epoch"])


def is_complete(history: list[dict[str, float]], recipe: Mapping[str, Any]) -> bool:
    if not history:
        return False
    return len(history) >= recipe["epochs"] or len(history) - best_epoch(history) >= (recipe["patience"] or math.inf)
