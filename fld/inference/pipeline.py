"""The whole way from 8-bit pixels to a score, as one module. This is what an ONNX file holds."""

import torch
from torch import Tensor, nn

from fld.inference.facts import FAMILIAR, NO_FINGER
from fld.models.finger import has_finger
from fld.models.guard import Guard
from fld.models.network import Network


class Judge(nn.Module):
    """The network's logits, and the reason for which the finger gate or the guard refuses each image."""

    def __init__(self, network: Network, dpi: float, guard: Guard | None) -> None:
        super().__init__()
        self.network, self.dpi, self.guard = network, dpi, guard
        self.eval()

    def forward(self, pixels: Tensor, prepared: Tensor) -> tuple[Tensor, Tensor]:
        shows_finger = has_finger(pixels, self.dpi)
        reason = torch.where(shows_finger, FAMILIAR, NO_FINGER)
        if self.guard is not None:
            is_familiar, fault = self.guard(pixels, self.dpi)
            reason = torch.where(shows_finger & ~is_familiar, NO_FINGER + 1 + fault, reason)
        return self.network(prepared), reason


class Pipeline(nn.Module):
    """Its outputs are those of `fld.inference.facts.OUTPUTS`."""

    def __init__(self, network: Network, dpi: float, guard: Guard | None = None) -> None:
        super().__init__()
        self.judge = Judge(network, dpi, guard)

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        spoof_logits, reason = self.judge(pixels, self.judge.network.prepare(pixels, self.judge.dpi))
        liveness = 1 / (1 + spoof_logits.double().exp())
        unguarded = torch.where(reason == NO_FINGER, torch.nan, liveness)
        return torch.where(reason == FAMILIAR, liveness, torch.nan), reason, unguarded
