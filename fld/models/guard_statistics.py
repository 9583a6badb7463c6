"""Fixed statistics of an image, by which the guard knows it. A stored guard depends on their exact definitions."""

import torch
from torch import Tensor, nn

from fld.models.finger import as_images, at_500_dpi

# Per statistic: what too little and too much of it look like, and the least spread that a sensor is taken to have.
STATISTICS = [("too dark", "too bright", 0.05), ("too small", "too large", 0.1)]


class Statistics(nn.Module):
    """From 8-bit pixels (N, H, W) to one row of STATISTICS each."""

    def forward(self, pixels: Tensor, dpi: float) -> Tensor:
        images = at_500_dpi(as_images(pixels), dpi)
        return torch.stack([images.mean((1, 2, 3)), torch.ones_like(images).sum((1, 2, 3)).log()], 1)
