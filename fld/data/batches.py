"""Datasets whose items are whole batches. Each is a function of seed, epoch and position, so resuming is exact."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
from torch.utils.data import Dataset, DistributedSampler

from fld.data.examples import Batch, Examples


@dataclass
class OrderedBatches(Dataset[Batch]):
    """The given views of the given rows, in order."""

    examples: Examples
    rows: np.ndarray
    views: np.ndarray
    batch_size: int

    def __len__(self) -> int:
        return math.ceil(len(self.rows) / self.batch_size)

    def __getitem__(self, number: int) -> Batch:
        if number >= len(self):
            raise IndexError(number)
        chosen = slice(number * self.batch_size, (number + 1) * self.batch_size)
        return self.examples.fixed(self.rows[chosen], self.views[chosen])


@dataclass
class ShuffledBatches(OrderedBatches):
    """Indexed by epoch and number, or by number alone for the first epoch. Processes divide each batch among them."""

    rank: int = 0
    processes: int = 1
    _orders: dict[int, np.ndarray] = field(default_factory=dict)

    def __len__(self) -> int:
        # BatchNorm cannot train on one image, so too short a tail joins the batch before it.
        whole, tail = divmod(len(self.rows), self.batch_size)
        return whole + 1 if tail >= 2 * self.processes else max(whole, 1)

    def __getitem__(self, index: int | tuple[int, int]) -> Batch:
        epoch, number = index if isinstance(index, tuple) else (0, index)
        if number >= len(self):
            raise IndexError(number)
        if epoch not in self._orders:
            self._orders = {epoch: np.random.default_rng([self.examples.seed, epoch]).permutation(len(self.rows))}
        end = len(self.rows) if number == len(self) - 1 else (number + 1) * self.batch_size
        positions = range(number * self.batch_size + self.rank, end, self.processes)
        chosen = self._orders[epoch][positions]
        seeds = [(self.examples.seed, epoch, position + 1) for position in positions]
        return self.examples.drawn(self.rows[chosen], self.views[chosen], seeds)


class EpochSampler(DistributedSampler):
    """Carries the epoch to workers that outlive it. Being a DistributedSampler, it is left alone by Lightning."""

    def __init__(self, batches: ShuffledBatches, epoch: int) -> None:
        super().__init__(batches, num_replicas=1, rank=0)
        self.set_epoch(epoch)

    def __iter__(self) -> Iterator[tuple[int, int]]:
        return iter([(self.epoch, number) for number in range(len(self))])
