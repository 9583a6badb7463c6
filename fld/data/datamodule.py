"""The one LightningDataModule. Every random choice is a function of seed, epoch and position, so resuming is exact."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import torch
from lightning import LightningDataModule
from torch import Tensor
from torch.utils.data import DataLoader, Dataset, Sampler

from fld.data.inputs import Features, Images

if TYPE_CHECKING:
    from fld.data.augment import Augmentation
    from fld.data.patches import Patches


class Batch(NamedTuple):
    inputs: Tensor
    is_spoof: Tensor
    is_imitation: Tensor  # a spoof made from a live patch


class Draw(NamedTuple):
    row: int
    seed: tuple[int, ...] = ()


@dataclass
class Examples(Dataset):
    """Indexed by a whole batch of draws."""

    source: Images | Features
    is_spoof: np.ndarray
    patches: "Patches | None" = None
    augmentation: "Augmentation | None" = None

    def __getitem__(self, draws: Sequence[Draw]) -> Batch:
        inputs, is_imitation = zip(*map(self._example, draws), strict=True)
        is_spoof = self.is_spoof[[draw.row for draw in draws]] | np.array(is_imitation)
        return Batch(torch.stack(inputs), torch.from_numpy(is_spoof), torch.tensor(is_imitation))

    def _example(self, draw: Draw) -> tuple[Tensor, bool]:
        images, is_imitation = self.source, False
        if isinstance(images, Features) or not (self.patches or self.augmentation):
            return images[draw.row], False
        random = np.random.default_rng(draw.seed)
        if self.patches:
            (pixels, is_imitation), dpi = self.patches.draw(images, draw.row, self.is_spoof[draw.row], random), 500.0
        else:
            pixels, dpi = images.pixels(draw.row), images.dpis[draw.row]
        if self.augmentation:
            pixels = self.augmentation(pixels, random)
        return images.prepare(pixels, dpi), is_imitation


@dataclass
class ShuffledBatches(Sampler):
    """Under DDP the processes divide each batch among them."""

    rows: np.ndarray
    batch_size: int
    seed: int
    epoch: int
    rank: int
    processes: int

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __len__(self) -> int:
        # BatchNorm cannot train on one image, so too short a tail joins the batch before it.
        whole, tail = divmod(len(self.rows), self.batch_size)
        return max(1, whole + (tail >= 2 * self.processes))

    def __iter__(self) -> Iterator[list[Draw]]:
        order = np.random.default_rng([self.seed, self.epoch]).permutation(self.rows).tolist()
        draws = [Draw(row, (self.seed, self.epoch, position + 1)) for position, row in enumerate(order)]
        starts = [number * self.batch_size for number in range(len(self))]
        for start, end in zip(starts, [*starts[1:], len(draws)], strict=True):
            yield draws[start:end][self.rank :: self.processes]


class FingerprintData(LightningDataModule):
    def __init__(
        self,
        training: Examples,
        train_rows: np.ndarray,
        val_rows: np.ndarray,
        batch_size: int,
        seed: int,
        first_epoch: int,
        workers: int,
    ) -> None:
        super().__init__()
        self.training, self.val_rows = training, val_rows
        self.train_rows = np.repeat(train_rows, training.patches.per_image if training.patches else 1)
        self.batch_size, self.seed, self.first_epoch, self.workers = batch_size, seed, first_epoch, workers

    def batches(self, rank: int, processes: int) -> ShuffledBatches:
        return ShuffledBatches(self.train_rows, self.batch_size, self.seed, self.first_epoch, rank, processes)

    def train_dataloader(self) -> DataLoader:
        assert self.trainer is not None
        return self._loader(self.training, self.batches(self.trainer.global_rank, self.trainer.world_size))

    def val_dataloader(self) -> DataLoader | list:
        size = 1 if self.training.patches else self.batch_size  # whole images differ in size
        draws = [Draw(row) for row in self.val_rows.tolist()]
        batches = [draws[start : start + size] for start in range(0, len(draws), size)]
        return self._loader(Examples(self.training.source, self.training.is_spoof), batches) if batches else []

    def _loader(self, examples: Examples, batches: ShuffledBatches | list[list[Draw]]) -> DataLoader:
        assert self.trainer is not None
        return DataLoader(
            examples,
            sampler=batches,
            batch_size=None,
            num_workers=self.workers,
            persistent_workers=self.workers > 0,
            pin_memory=self.trainer.strategy.root_device.type == "cuda",
            generator=torch.Generator(),  # or starting the loader would consume the model's random numbers
        )
