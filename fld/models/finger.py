"""Where an image shows ridges. Written in torch so that the gate is part of every export."""

import torch
from torch import Tensor
from torch.nn import functional as F

CELL = 16  # pixels at 500 dpi: about two ridges
_FAINTEST_RIDGE = 1.5 / 255
_HALF_WEIGHT_RIDGE = 6 / 255
_LEAST_COHERENCE = 0.35
_LEAST_CELLS_OF_NINE = 8


def as_images(pixels: Tensor) -> Tensor:
    """From 8-bit pixels (N, H, W) to grey levels from 0 to 1 (N, 1, H, W)."""
    return pixels[:, None].float() / 255


def at_500_dpi(images: Tensor, dpi: float) -> Tensor:
    """Average whole blocks of pixels: 2x2 at 1000 dpi. Sensors below 750 dpi stay as they are."""
    factor = round(dpi / 500)
    return F.avg_pool2d(images, factor, ceil_mode=True) if factor > 1 else images


def ridge_weights(images: Tensor) -> Tensor:
    """Per cell, from 0 to 1: how steep the grey levels are across their main direction."""
    energy = _oriented(_gradient_covariance(images))
    return energy / (energy + _HALF_WEIGHT_RIDGE**2)


def ridge_cells(images: Tensor) -> Tensor:
    covariance = _gradient_covariance(images)
    oriented, total = _oriented(covariance), covariance[:, :2].sum(1, keepdim=True)
    return (oriented > _FAINTEST_RIDGE**2) & (oriented > _LEAST_COHERENCE * total)


def has_finger(pixels: Tensor, dpi: float) -> Tensor:
    """Whether ridges fill 3x3 cells somewhere. A scratch or a frame's edge is only a line of cells."""
    cells = ridge_cells(at_500_dpi(as_images(pixels), dpi))
    filled = F.avg_pool2d(F.pad(cells.float(), (1, 1, 1, 1)), 3, 1)
    return filled.amax((1, 2, 3)) > (_LEAST_CELLS_OF_NINE - 0.5) / 9


def _gradient_covariance(images: Tensor) -> Tensor:
    """Its three entries per cell. Smooth shading has none, and noise has no main direction."""
    sobel = images.new_tensor([[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]]) / 4
    with torch.autocast(images.device.type, enabled=False):
        gradient = F.conv2d(
            F.pad(images, (1, 1, 1, 1), mode="replicate"), torch.stack([sobel, sobel.T])[:, None], stride=2
        )
    dx, dy = gradient.split(1, 1)
    products = F.pad(torch.cat([dx, dy, dx * dx, dy * dy, dx * dy], 1), (0, CELL // 2 - 1) * 2)
    x, y, xx, yy, xy = F.avg_pool2d(products, CELL // 2).split(1, 1)
    return torch.cat([xx - x * x, yy - y * y, xy - x * y], 1)


def _oriented(covariance: Tensor) -> Tensor:
    xx, yy, xy = covariance.split(1, 1)
    return ((xx - yy) ** 2 + 4 * xy**2).sqrt()
