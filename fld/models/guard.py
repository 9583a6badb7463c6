"""The guard: a network's answer means nothing on an image unlike any that it trained on."""

from typing import Any

import torch
from torch import Tensor, nn

from fld.models.guard_statistics import STATISTICS, Statistics

FAMILIAR, NO_FINGER, _FIRST_REFUSAL = 0, 1, 2
REASONS = ["", "no finger in the image"]
REASONS += [f"unlike the training images: {words}" for low, high, _ in STATISTICS for words in (low, high)]


class Guard(nn.Module):
    """Each kind of training image is an ellipsoid of statistics. An image is familiar if it lies within any of them."""

    centres: Tensor  # (kinds, statistics)
    spreads: Tensor  # the same shape: standard deviations, which say what is off
    whitening: Tensor  # (kinds, statistics, statistics), which maps a kind's limit to the unit sphere

    def __init__(self, centres: Tensor, spreads: Tensor, whitening: Tensor, compressions: list[str]) -> None:
        super().__init__()
        self.statistics = Statistics()
        self.compressions = compressions  # the lossy formats that training has seen
        for name, tensor in {"centres": centres, "spreads": spreads, "whitening": whitening}.items():
            self.register_buffer(name, tensor.float())

    def arguments(self) -> dict[str, Any]:
        """Plain values that make this guard again."""
        tensors = {name: tensor.cpu() for name, tensor in self.named_buffers(recurse=False)}
        return {**tensors, "compressions": self.compressions}

    def forward(self, pixels: Tensor, dpi: float) -> Tensor:
        """Per image, a position in REASONS."""
        return self.judge(self.statistics(pixels, dpi))

    def judge(self, statistics: Tensor) -> Tensor:
        offsets = statistics - self.centres[:, None]
        distances = (offsets @ self.whitening).square().sum(2)
        nearest = distances.argmin(0)
        deviations = (statistics - self.centres[nearest]) / self.spreads[nearest]
        worst = torch.stack([-deviations, deviations], 2).flatten(1).argmax(1)
        return torch.where(distances.amin(0) <= 1, FAMILIAR, _FIRST_REFUSAL + worst)
