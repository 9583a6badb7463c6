"""The whole way from 8-bit pixels to a score, as one module. This is what an ONNX file holds."""

import numpy as np
import torch
from torch import Tensor, nn

from fld.inference.facts import Reading
from fld.models.finger import has_finger
from fld.models.forward import device_of
from fld.models.guard import FAMILIAR, NO_FINGER, REASONS, Guard
from fld.models.network import Network


class Pipeline(nn.Module):
    """The finger gate, the guard and the network. Its outputs are those of `fld.inference.facts.OUTPUTS`."""

    def __init__(self, network: Network, dpi: float, guard: Guard | None = None) -> None:
        super().__init__()
        self.network, self.dpi, self.guard = network.eval(), dpi, guard

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        return self.outputs(pixels, self.dpi)

    def outputs(self, pixels: Tensor, dpi: float) -> tuple[Tensor, Tensor, Tensor]:
        spoof_logits = self.network(self.network.prepare(pixels, dpi))
        shows_finger = has_finger(pixels, dpi)
        unguarded = torch.where(shows_finger, 1 / (1 + spoof_logits.double().exp()), torch.nan)
        reason = torch.where(shows_finger, self.guard(pixels, dpi) if self.guard else FAMILIAR, NO_FINGER)
        return torch.where(reason == FAMILIAR, unguarded, torch.nan), reason, unguarded

    def read(self, pixels: np.ndarray, dpi: float) -> Reading:
        with torch.no_grad():
            _, reason, unguarded = self.outputs(torch.from_numpy(pixels)[None].to(device_of(self)), dpi)
        return Reading(float(unguarded), REASONS[int(reason)])

    def score(self, pixels: np.ndarray, dpi: float | None = None) -> Reading | float:  # going: use Detector
        reading = self.read(pixels, self.dpi)
        return reading.score if dpi is None else reading
