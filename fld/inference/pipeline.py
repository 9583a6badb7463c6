"""The whole way from 8-bit pixels to a score, as one module. This is what an ONNX file holds."""

import numpy as np
import torch
from torch import Tensor, nn

from fld.models.finger import has_finger
from fld.models.forward import run_batch
from fld.models.network import Network


class Pipeline(nn.Module):
    def __init__(self, network: Network, dpi: float) -> None:
        super().__init__()
        self.network, self.dpi = network.eval(), dpi

    def forward(self, pixels: Tensor) -> Tensor:
        spoof_logits = self.network(self.network.prepare(pixels, self.dpi))
        liveness = 1 / (1 + spoof_logits.double().exp())
        return torch.where(has_finger(pixels, self.dpi), liveness, torch.nan)

    def on_best_device(self) -> "Pipeline":
        return self.to("cuda" if torch.cuda.is_available() else "cpu", memory_format=torch.channels_last)  # type: ignore[call-overload]

    def score(self, pixels: np.ndarray) -> float:
        return float(run_batch(self, torch.from_numpy(pixels)[None])[0])
