"""The one LightningDataModule."""

import copy
import multiprocessing
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import torch
from lightning import LightningDataModule
from torch.utils.data import DataLoader, Sampler

from fld.data.attacks import Attacks
from fld.data.batches import EpochSampler, OrderedBatches, ShuffledBatches
from fld.data.examples import Augmentation, Batch, Examples
from fld.data.inputs import Images, usable_rows
from fld.data.patches import Patches
from fld.errors import InputError
from fld.images.cache import ArrayCache


class FingerprintData(LightningDataModule):
    """Serves a split sample table as `Batch`es of 8-bit pixels. Images that show no finger are in no loader."""

    def __init__(
        self,
        samples: pd.DataFrame,
        cache: ArrayCache,
        batch_size: int,
        seed: int = 0,
        augmentation: Augmentation | None = None,
        patches: Patches | None = None,
        views: int = 0,
        workers: int = 0,
        attacks: Attacks | None = None,
    ) -> None:
        super().__init__()
        self.samples = samples.reset_index(drop=True)
        self.batch_size, self.workers = batch_size, workers
        self.images = Images(self.samples, cache)
        self.examples = Examples(self.samples, self.images, augmentation, patches, views, seed, attacks)
        self._epochs_done = 0

    @cached_property
    def is_usable(self) -> np.ndarray:
        return usable_rows(self.samples, self.images)

    def setup(self, stage: str | None = None) -> None:
        self.rows("train")

    def rows(self, split: str) -> np.ndarray:
        """The rows of `samples` that a split's loader serves, in its order."""
        return np.flatnonzero((self.samples.split == split).to_numpy() & self.is_usable)

    def with_validation(self, is_validation: pd.Series) -> "FingerprintData":
        """The same images and features, with some rows moved to validation."""
        self.setup()
        moved = copy.copy(self)
        moved.samples = self.samples.assign(split=self.samples.split.mask(is_validation, "val"))
        return moved

    def training_views(self) -> OrderedBatches:
        """Every training image and each of its fixed copies, once."""
        rows, per_image = self.rows("train"), 1 + self.examples.views
        views = np.tile(np.arange(per_image), len(rows))
        return OrderedBatches(self.examples, np.repeat(rows, per_image), views, self.batch_size)

    def train_dataloader(self) -> DataLoader:
        trainer, each = self.trainer, self.training_views()
        repeats = self.examples.patches.per_image if self.examples.patches else 1
        rank, processes = (trainer.global_rank, trainer.world_size) if trainer else (0, 1)
        rows, views = np.repeat(each.rows, repeats), np.repeat(each.views, repeats)
        if min(self.batch_size, len(rows)) < 2 * processes:
            raise InputError(f"each of {processes} devices needs two images of a batch: raise batch_size")
        batches = ShuffledBatches(self.examples, rows, views, self.batch_size, rank, processes)
        return self._loader(batches, EpochSampler(batches, self._next_epoch()))

    def val_dataloader(self) -> DataLoader | list:
        return self._in_order("val")

    def test_dataloader(self) -> DataLoader | list:
        return self._in_order("test")

    def predict_dataloader(self) -> DataLoader | list:
        return self._in_order("test")

    def transfer_batch_to_device(self, batch: Any, device: torch.device, dataloader_idx: int) -> Any:
        return batch if device.type == "cpu" else super().transfer_batch_to_device(batch, device, dataloader_idx)

    def state_dict(self) -> dict[str, int]:
        if self.trainer is None:
            return {"epochs_done": 0}
        return {"epochs_done": self.trainer.fit_loop.epoch_progress.current.processed}  # type: ignore[attr-defined]

    def load_state_dict(self, state_dict: dict[str, int]) -> None:
        self._epochs_done = state_dict["epochs_done"]

    def _next_epoch(self) -> int:
        """On resuming, Lightning starts the workers before it restores its own count (its issue 21938)."""
        if self.trainer is None:
            return 0
        return max(self.trainer.current_epoch, self._epochs_done if self.trainer.ckpt_path else 0)

    def _in_order(self, split: str) -> DataLoader | list:
        rows = self.rows(split)
        size = 1 if self.examples.patches else self.batch_size  # a whole image is many patches
        return self._loader(OrderedBatches(self.examples, rows, np.zeros_like(rows), size)) if len(rows) else []

    def _loader(self, batches: OrderedBatches, sampler: Sampler | None = None) -> DataLoader:
        workers = self.workers if self.examples.features is None else 0
        return DataLoader(
            batches,
            sampler=sampler,
            batch_size=None,
            collate_fn=_unchanged,
            num_workers=workers,
            persistent_workers=workers > 0,
            multiprocessing_context=_start_method() if workers else None,
            pin_memory=self.trainer is not None and self.trainer.strategy.root_device.type == "cuda",
            generator=torch.Generator(),  # or starting the loader would consume the model's random numbers
        )


def _unchanged(batch: Any) -> Batch:
    return batch


def _start_method() -> str:
    """Inside a joblib worker the current method is loky's own, which cannot start a loader's workers."""
    current = multiprocessing.get_start_method()
    return current if current in ("fork", "spawn", "forkserver") else multiprocessing.get_all_start_methods()[0]
