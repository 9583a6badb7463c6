"""The guard: a network's answer means nothing on an image unlike any that it trained on."""

from typing import Any

import torch
from torch import Tensor, nn

from fld.models.guard_statistics import STATISTICS, Statistics

FAULTS = [words for too_little_and_too_much in STATISTICS.values() for words in too_little_and_too_much]


class Guard(nn.Module):
    """Each kind of training image is an ellipsoid of statistics. An image is familiar if it lies within any of them."""

    centres: Tensor  # (kinds, statistics)
    spreads: Tensor  # the same shape: standard deviations, by which the worst statistic is named
    whitening: Tensor  # (kinds, statistics, statistics), which maps a kind's limit to the unit sphere

    def __init__(
        self,
        centres: Tensor,
        spreads: Tensor,
        whitening: Tensor,
        compressions: list[str],
        capture_changes: dict[str, Any] | None = None,
    ) -> None:
        super().__init__()
        self.statistics = Statistics()
        self.compressions = compressions  # the lossy formats that training has seen
        self.capture_changes = capture_changes  # those of training, which a new sensor's guard allows again
        for name, tensor in {"centres": centres, "spreads": spreads, "whitening": whitening}.items():
            self.register_buffer(name, tensor.float())

    def arguments(self) -> dict[str, Any]:
        """Plain values that make this guard again."""
        tensors = {name: tensor.cpu() for name, tensor in self.named_buffers(recurse=False)}
        return {**tensors, "compressions": self.compressions, "capture_changes": self.capture_changes}

    def forward(self, pixels: Tensor, dpi: float) -> tuple[Tensor, Tensor]:
        return self.judge(self.statistics(pixels, dpi))

    def judge(self, statistics: Tensor) -> tuple[Tensor, Tensor]:
        """Per image: whether it is familiar, and the position in FAULTS of what is most unusual about it."""
        distances = ((statistics - self.centres[:, None]) @ self.whitening).square().sum(2)
        nearest = distances.argmin(0)
        deviations = (statistics - self.centres[nearest]) / self.spreads[nearest]
        return distances.amin(0) <= 1, torch.stack([-deviations, deviations], 2).flatten(1).argmax(1)
