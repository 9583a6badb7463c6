"""Fixed copies of the training images that a network must reject."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from fld.images.changes import as_pixels, shade
from fld.images.imitations import imitate
from fld.models.finger import as_images, at_500_dpi


@dataclass
class Attacks:
    """Each image gets `views` more copies: imitations of a live print, or a spoof darkened or paled by `dimming`."""

    views: int
    dimming: Sequence[float]

    def __call__(self, pixels: np.ndarray, dpi: float, is_spoof: bool, random: np.random.Generator) -> np.ndarray:
        if is_spoof:
            amount = random.uniform(self.dimming[0], self.dimming[1])
            return shade(pixels, gain=amount) if random.integers(2) else shade(pixels, ink=amount)
        levels = 255 * at_500_dpi(as_images(torch.from_numpy(pixels)[None]), dpi)[0, 0].numpy()
        block = round(len(pixels) / len(levels))  # which the network averages again
        return as_pixels(imitate(levels, random)).repeat(block, 0).repeat(block, 1)
