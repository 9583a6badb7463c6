"""Fixed statistics of an image, by which the guard knows it. A stored guard depends on their exact definitions."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from fld.models.finger import as_images, at_500_dpi

# What too little and too much of each statistic look like. All are logarithms or shares, so their scales are alike.
STATISTICS = {
    "area": ("too small an image", "too large an image"),
    "finger_share": ("the finger fills too little of it", "the finger fills too much of it"),
    "white": ("too dark", "too bright"),
    "span": ("too pale", "too harsh a contrast"),
    "darkest_cell": ("a part is too dark", "no part is dark enough"),
    "finger_level": ("the finger is too dark", "the finger is too light"),
    "polarity": ("the finger is too light for its surroundings", "the finger is too dark for its surroundings"),
    "background_spread": ("the background is too even", "the background is too uneven"),
    "valley_spread": ("the valleys are too even", "the valleys are too uneven"),
    "ridge_spread": ("the ridges are too evenly dark", "the ridges are too unevenly dark"),
    "contrast": ("the ridges are too faint", "the ridges are too strong"),
    "contrast_spread": ("the ridges' contrast is too even", "the ridges' contrast is too uneven"),
    "coarse_detail": ("the ridges are too narrow", "the ridges are too wide"),
    "fine_detail": ("too little fine detail", "too much fine detail"),
    "finest_detail": ("too blurred", "too sharp or noisy"),
    "disorder": ("the ridges are too regular", "the ridges are too broken"),
    "disorder_spread": ("the ridges are too evenly regular", "the ridges are too unevenly regular"),
    "noise": ("the background is too clean", "the background is too noisy"),
    "mottle": ("the background is too smooth", "the background is too mottled"),
}
_CELL = 16
# The waves that are looked for in each cell: their period in pixels at 500 dpi, and in how many directions.
_BANDS = [(20, 4), (10, 8), (6, 6), (3.8, 6), (2.2, 4)]
_RIDGES = _BANDS[1]
_GREY_LEVEL = 0.01  # keeps logarithms and ratios finite where an image is flat


class Cells(NamedTuple):
    """Measures of each cell, as (N, cells)."""

    mean: Tensor
    brightest: Tensor
    darkest: Tensor
    coarse: Tensor  # from here on: the energy of each band
    ridges: Tensor
    mottle: Tensor
    fine: Tensor
    finest: Tensor
    upright: Tensor  # the two parts of the ridge band's main direction
    slanted: Tensor


class Statistics(nn.Module):
    """From 8-bit pixels (N, H, W) to one row of STATISTICS each. None changes much with a flip or a turn."""

    waves: Tensor
    bands: Tensor

    def __init__(self) -> None:
        super().__init__()
        for name, tensor in zip(["waves", "bands"], _filter_bank(), strict=True):
            self.register_buffer(name, tensor, persistent=False)

    def forward(self, pixels: Tensor, dpi: float) -> Tensor:
        squares = _squares(at_500_dpi(as_images(pixels), dpi)[:, 0])
        grid, squares = squares.shape[1:3], squares.flatten(1, 2)
        levels = [squares.mean(2), squares.amax(2), squares.amin(2)]
        energies = (squares @ self.waves).square() @ self.bands + 0.001
        cells = Cells(*levels, *energies.unbind(2))

        # Weights for the cells on the finger, well inside it, and off it.
        on = cells.ridges / (cells.ridges + 0.05 * _mean(cells.ridges, cells.ridges))
        around = F.avg_pool2d(on.unflatten(1, grid)[:, None], 3, 1, 1).flatten(1)
        inside, off = (around / _most(around)) ** 16, (1 - on) ** 4 + 1e-4

        white, black = _most_in_two(cells.brightest), -_most_in_two(-cells.darkest)
        span = (white - black).abs() + _GREY_LEVEL
        level = (cells.mean - black) / span
        depth = _mean(cells.brightest - cells.darkest, inside) + _GREY_LEVEL
        step_at_outline = _mean(cells.mean, off * around**2) - _mean(cells.mean, on * (1 - around) + 1e-4)
        amplitude = cells.ridges.log() / 2
        coherence = (cells.upright**2 + cells.slanted**2).sqrt() / cells.ridges
        found = {
            "area": torch.ones_like(on).sum(1, keepdim=True).log(),
            "finger_share": on.mean(1, keepdim=True),
            "white": (white + _GREY_LEVEL).log(),
            "span": (span / (white + _GREY_LEVEL)).log(),
            "darkest_cell": -_most(-level),
            "finger_level": _mean(level, inside),
            "polarity": (4 * step_at_outline / depth).tanh(),
            "background_spread": _log_spread(level, off),
            "valley_spread": _log_spread(cells.brightest / depth, inside),
            "ridge_spread": _log_spread(cells.darkest / depth, inside),
            "contrast": _mean(amplitude, inside) - (255 * span).log(),
            "contrast_spread": _log_spread(amplitude, inside),
            "coarse_detail": _mean(cells.coarse.log() / 2 - amplitude, inside),
            "fine_detail": _mean(cells.fine.log() / 2 - amplitude, inside),
            "finest_detail": _mean(cells.finest.log() / 2 - amplitude, inside),
            "disorder": (1 + _GREY_LEVEL - _mean(coherence.clamp(max=1), inside)).log(),
            "disorder_spread": _log_spread(coherence, inside),
            "noise": _mean((cells.finest + 0.005).log() / 2, off),
            "mottle": _mean((cells.mottle + 0.005).log() / 2, off),
        }
        return torch.cat([found[name] for name in STATISTICS], 1)


def _squares(images: Tensor) -> Tensor:
    """(N, rows, columns, pixels): as many whole cells as fit about the middle, and at least two each way."""
    # Only a side of two cells or less is padded. Unlike `max`, this arithmetic passes both of torch's exporters.
    below, beside = (2 * _CELL * (2 * _CELL // length) for length in images.shape[1:])
    images = F.pad(images, (0, beside, 0, below))
    for axis in (1, 2):
        length = images.shape[axis]
        images = images.narrow(axis, length % _CELL // 2, length // _CELL * _CELL)
    return images.unflatten(2, (-1, _CELL)).unflatten(1, (-1, _CELL)).transpose(2, 3).flatten(3)


def _filter_bank() -> tuple[Tensor, Tensor]:
    """Windowed waves without a mean, and the matrix that sums their squared responses into the energies of Cells."""
    steps = torch.arange(_CELL) - (_CELL - 1) / 2
    y, x = torch.cartesian_prod(steps, steps).T
    window = (y * math.pi / (_CELL + 1)).cos() * (x * math.pi / (_CELL + 1)).cos()
    window /= window.sum()
    waves, bands = [], []
    for band in _BANDS:
        period, directions = band
        for angle in [math.pi * (step + 0.5) / directions for step in range(directions)]:
            phase = 2 * math.pi / period * (x * math.cos(angle) + y * math.sin(angle))
            waves += [window * (wave - window @ wave) for wave in (phase.cos(), phase.sin())]
            direction = [math.cos(2 * angle), math.sin(2 * angle)] if band == _RIDGES else [0, 0]
            bands += 2 * [torch.tensor([float(band == each) for each in _BANDS] + direction) / directions]
    return 255 * torch.stack(waves, 1), torch.stack(bands)


def _most(values: Tensor) -> Tensor:
    return values.amax(1, keepdim=True)


def _most_in_two(values: Tensor) -> Tensor:
    """The most that two neighbouring cells both reach, which one bad pixel cannot move."""
    return _most(torch.minimum(values[:, 1:], values[:, :-1]))


def _mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum(1, keepdim=True) / weights.sum(1, keepdim=True)


def _log_spread(values: Tensor, weights: Tensor) -> Tensor:
    return (_mean((values - _mean(values, weights)) ** 2, weights).sqrt() + 0.01).log()
