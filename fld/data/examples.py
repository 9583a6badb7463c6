"""From rows of the sample table to batches."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from fld.data.attacks import Attacks
from fld.data.inputs import Images
from fld.data.patches import Patches
from fld.images.header import USUAL_DPI
from fld.samples.groups import linked_groups

Augmentation = Callable[[np.ndarray, np.random.Generator], np.ndarray]


class Batch(NamedTuple):
    """Holds either `pixels` or `features`. All else has one value for each image."""

    pixels: Tensor | list[Tensor] | None  # uint8, (images, height, width); a list where sizes or resolutions differ
    features: Tensor | None  # a frozen backbone's, from the cache
    dpi: np.ndarray
    is_spoof: Tensor
    is_imitation: Tensor  # a spoof made from a live print
    subject: Tensor  # a number, which copies of an image share too
    material: Tensor  # a number
    row: Tensor  # in the DataModule's `samples`


class Examples:
    """Makes batches. An image has `views` fixed augmented copies, numbered from 1, or else a new one for each seed.

    The copies that `attacks` makes come last.
    """

    def __init__(
        self,
        samples: pd.DataFrame,
        images: Images,
        augmentation: Augmentation | None,
        patches: Patches | None,
        views: int,
        seed: int,
        attacks: Attacks | None = None,
    ) -> None:
        self.images, self.augmentation, self.patches, self.views, self.seed = images, augmentation, patches, views, seed
        self.attacks, self._first_attack = attacks, views + 1
        if attacks and views:
            self.views += attacks.views
        self.features: np.ndarray | None = None  # (rows, 1 + views, ...)
        self._is_spoof = ~samples.is_bonafide.to_numpy(bool)
        self._subjects = linked_groups(samples, by_subject=True)
        self._materials = pd.factorize(samples.attack_type)[0]
        self._dpis = np.array(images.dpis)

    def view(self, row: int, view: int) -> np.ndarray:
        """An image as it is, or one of its fixed copies. These follow its content, so that splits share them."""
        if view == 0 or self.augmentation is None:
            return self.images.pixels(row)
        random = np.random.default_rng([self.seed, view, int(self.images.digests[row], 16)])
        pixels = self.images.pixels(row)
        if self.attacks and self.attack(row, view):
            pixels = self.attacks(pixels, self._dpis[row], self._is_spoof[row], random)
        return self.augmentation(pixels, random)

    def attack(self, row: int, view: int) -> str:
        """What a view depends on besides its image and number: the label, if it is an attack."""
        if view < self._first_attack:
            return ""
        return "dimmed" if self._is_spoof[row] else "imitated"

    def fixed(self, rows: np.ndarray, views: np.ndarray) -> Batch:
        """Whole images, or their features."""
        is_imitation = (views >= self._first_attack) & ~self._is_spoof[rows]
        if self.features is not None:
            return self._batch(rows, None, torch.from_numpy(self.features[rows, views]), self._dpis[rows], is_imitation)
        pixels = [self.view(row, view) for row, view in zip(rows.tolist(), views.tolist(), strict=True)]
        return self._batch(rows, pixels, None, self._dpis[rows], is_imitation)

    def drawn(self, rows: np.ndarray, views: np.ndarray, seeds: Sequence[Sequence[int]]) -> Batch:
        """A training batch. Each image's random changes come from its seed alone."""
        if not self.patches and (self.views or not self.augmentation):
            return self.fixed(rows, views)
        pixels, is_imitation = zip(*map(self._draw, rows.tolist(), seeds), strict=True)
        dpis = np.full(len(rows), float(USUAL_DPI)) if self.patches else self._dpis[rows]
        return self._batch(rows, pixels, None, dpis, np.array(is_imitation))

    def _draw(self, row: int, seed: Sequence[int]) -> tuple[np.ndarray, bool]:
        random = np.random.default_rng(seed)
        if self.patches:
            pixels, is_imitation = self.patches.draw(self.images, row, self._is_spoof[row], random)
        else:
            pixels, is_imitation = self.images.pixels(row), False
        return self.augmentation(pixels, random) if self.augmentation else pixels, is_imitation

    def _batch(
        self,
        rows: np.ndarray,
        pixels: Sequence[np.ndarray] | None,
        features: Tensor | None,
        dpis: np.ndarray,
        is_imitation: np.ndarray,
    ) -> Batch:
        return Batch(
            pixels=None if pixels is None else _stacked(pixels, dpis),
            features=features,
            dpi=dpis,
            is_spoof=torch.from_numpy(self._is_spoof[rows] | is_imitation),
            is_imitation=torch.from_numpy(is_imitation),
            subject=torch.from_numpy(self._subjects[rows]),
            material=torch.from_numpy(self._materials[rows]),
            row=torch.from_numpy(rows.copy()),
        )


def _stacked(pixels: Sequence[np.ndarray], dpis: np.ndarray) -> Tensor | list[Tensor]:
    if len({image.shape for image in pixels}) == len(set(dpis)) == 1:
        return torch.from_numpy(np.stack(pixels))
    return [torch.from_numpy(image.copy()) for image in pixels]
