"""Training patches for `native_patch`, cut from the finger area at 500 dpi."""

from dataclasses import dataclass, field

import numpy as np
import torch

from fld.data.inputs import Images, Memory
from fld.images.changes import as_pixels, press
from fld.images.imitations import imitate
from fld.models.finger import CELL, as_images, at_500_dpi, ridge_cells


@dataclass
class Patches:
    """Draws `per_image` patches of each image in an epoch, and turns some live ones into imitation spoofs."""

    size: int
    per_image: int
    imitated_share: float
    pressed_share: float
    _pixels: Memory = field(default_factory=Memory)
    _cells: dict[int, np.ndarray] = field(default_factory=dict)

    def draw(self, images: Images, row: int, is_spoof: bool, random: np.random.Generator) -> tuple[np.ndarray, bool]:
        """A patch, and whether it is an imitation spoof made from a live one."""
        patch = self._cut(images, row, random).astype(np.float32)
        is_imitation = not is_spoof and random.random() < self.imitated_share
        if is_imitation:
            patch = imitate(patch, random)
        elif is_spoof and random.random() < self.pressed_share:
            patch = press(patch, random.uniform(-0.5, 1))  # or a spoof is known by how hard it was pressed
        return as_pixels(patch), is_imitation

    def _cut(self, images: Images, row: int, random: np.random.Generator) -> np.ndarray:
        if (pixels := self._pixels.get(row)) is None:
            image = at_500_dpi(as_images(torch.from_numpy(images.pixels(row))[None]), images.dpis[row])
            pixels = self._pixels.keep(row, (255 * image[0, 0]).round().byte().numpy())
            if row not in self._cells:
                self._cells[row] = ridge_cells(image)[0, 0].nonzero().short().numpy()
        cells = self._cells[row]
        top, left = (
            max(0, min(CELL * cell + int(CELL * random.random()) - self.size // 2, side - self.size))
            for cell, side in zip(cells[random.integers(len(cells))].tolist(), pixels.shape, strict=True)
        )
        patch = pixels[top : top + self.size, left : left + self.size]
        if min(patch.shape) < self.size:
            return np.pad(patch, [(0, self.size - side) for side in patch.shape], "edge")
        return patch
