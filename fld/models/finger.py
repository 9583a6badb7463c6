"""Where an image shows ridges. Written in torch so that the gate is part of every export."""

import torch
from torch import Tensor
from torch.nn import functional as F

CELL = 16  # pixels at 500 dpi: about two ridges
_FAINTEST_RIDGE = 1.5 / 255
_LEAST_COHERENCE = 0.4
_LEAST_CELLS_OF_NINE = 8


def as_images(pixels: Tensor) -> Tensor:
    """From 8-bit pixels (N, H, W) to grey levels from 0 to 1 (N, 1, H, W)."""
    return pixels[:, None].float() / 255


def at_500_dpi(images: Tensor, dpi: float) -> Tensor:
    """Average whole blocks of pixels: 2x2 at 1000 dpi. Sensors below 750 dpi stay as they are."""
    factor = round(dpi / 500)
    return F.avg_pool2d(images, factor, ceil_mode=True) if factor > 1 else images


def ridge_strength(images: Tensor) -> tuple[Tensor, Tensor]:
    """Per cell, how steep the grey levels are across their main direction, and how much that direction dominates.

    Both come from the covariance of the gradient, so smooth shading has no strength and noise has no coherence.
    """
    half = F.avg_pool2d(F.pad(images, (0, 3, 0, 3), mode="replicate"), 2)
    dx = (half[..., :-1, 1:] - half[..., :-1, :-1] + half[..., 1:, 1:] - half[..., 1:, :-1]) / 2
    dy = (half[..., 1:, :-1] - half[..., :-1, :-1] + half[..., 1:, 1:] - half[..., :-1, 1:]) / 2
    products = F.pad(torch.cat([dx, dy, dx * dx, dy * dy, dx * dy], 1), (0, CELL // 2 - 1) * 2)
    x, y, xx, yy, xy = F.avg_pool2d(products, CELL // 2).split(1, 1)
    xx, yy, xy = xx - x * x, yy - y * y, xy - x * y
    oriented = ((xx - yy) ** 2 + 4 * xy**2).sqrt()
    return oriented.sqrt(), oriented / (xx + yy + 1e-9)


def ridge_cells(images: Tensor) -> Tensor:
    strength, coherence = ridge_strength(images)
    return (strength > _FAINTEST_RIDGE) & (coherence > _LEAST_COHERENCE)


def has_finger(pixels: Tensor, dpi: float) -> Tensor:
    """Whether ridges fill a square of 48 pixels somewhere. A scratch or a frame's edge is only a line of cells."""
    cells = ridge_cells(at_500_dpi(as_images(pixels), dpi))
    filled = F.avg_pool2d(F.pad(cells.float(), (1, 1, 1, 1)), 3, 1)
    return filled.amax((1, 2, 3)) > (_LEAST_CELLS_OF_NINE - 0.5) / 9
