"""Augmentation by albumentations. This is the only module that touches it."""

from collections.abc import Sequence

import albumentations as A
import numpy as np

from fld.errors import InputError


class Albumentations:
    """Any of albumentations' transforms or compositions, as an augmentation."""

    def __init__(self, *transforms: A.BasicTransform | A.BaseCompose) -> None:
        self.pipeline = A.Compose(list(transforms), strict=True)

    def __call__(self, pixels: np.ndarray, random: np.random.Generator) -> np.ndarray:
        # Seeded per image: otherwise all loader workers draw the same values, in every epoch.
        self.pipeline.set_random_seed(int(random.integers(2**31)))
        changed = self.pipeline(image=pixels)["image"]
        if changed.dtype != np.uint8 or changed.ndim != 2:
            raise InputError("an augmentation must return 8-bit grey pixels: leave out Normalize, ToRGB and ToTensorV2")
        return np.ascontiguousarray(changed)


class TurnAndShade(Albumentations):
    """Flips, quarter turns and grey-level changes, none of which blurs the skin's texture."""

    def __init__(self, gamma: Sequence[int], contrast: float, brightness: float) -> None:
        super().__init__(
            A.D4(p=1),
            A.RandomGamma(gamma_limit=tuple(gamma), p=1),
            A.RandomBrightnessContrast(brightness_limit=brightness, contrast_limit=contrast, p=1),
        )
