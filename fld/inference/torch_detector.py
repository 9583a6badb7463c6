"""A detector made from a checkpoint."""

import math
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache, partial

import numpy as np
import torch
from torch import Tensor

from fld.inference.checkpoint import TrainedModel
from fld.inference.detector import Detector
from fld.inference.facts import NO_FINGER, Reading
from fld.inference.pipeline import Judge
from fld.inference.tracing import WORTH_TRACING, Traced, traced
from fld.metrics.scores import liveness
from fld.models.forward import across_cores
from fld.parallel import Item, Result

_MOST_TRACES = 4  # a sensor's images have one size


def best_device() -> str:
    with suppress(RuntimeError):  # torch also sees a card that it has no code for
        if torch.cuda.is_available() and torch.ones(1, device="cuda"):
            return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


class TorchDetector(Detector):
    """On a CPU, a large batch goes through ONNX Runtime, which is twice as fast and agrees to about 1e-6."""

    def __init__(self, model: TrainedModel, guard: bool, dpi: float | None, device: str) -> None:
        super().__init__(model.facts, guard, dpi)
        self.network, self.device, self.parallel_images = model.network, torch.device(device), torch.get_num_threads()
        self._judge_at = cache(partial(Judge, model.network, guard=model.guard))  # one for each dpi
        layout = torch.channels_last if self.device.type == "cpu" else torch.contiguous_format
        self._judge_at(model.dpi).to(self.device, memory_format=layout)  # type: ignore[call-overload]
        self._is_tracing = False
        self._sessions: dict[tuple[torch.Size, float], Traced | None] = {}
        self._lock = threading.Lock()

    def expect(self, images: int) -> None:
        self._is_tracing |= images >= WORTH_TRACING and self.device.type == "cpu"

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        return across_cores(function, items)

    @torch.no_grad()
    def run(self, pixels: np.ndarray, dpi: float) -> Reading:
        batch = torch.from_numpy(pixels[None].copy()).to(self.device)
        inputs = batch, self.network.prepare(batch, dpi)
        session = self._session(inputs, dpi) if self._is_tracing else None
        logit, reason = [output.item() for output in session(*inputs)] if session else self._in_torch(inputs, dpi)
        return Reading(
            math.nan if reason == NO_FINGER else float(liveness(np.array(logit))), self.facts.reasons[reason]
        )

    def _in_torch(self, inputs: tuple[Tensor, Tensor], dpi: float) -> tuple[float, int]:
        judge = self._judge_at(dpi)
        if self.device.type == "cpu":
            logits, reasons = judge(*inputs)
        else:
            with self._lock, torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False):
                logits, reasons = judge(*inputs)
        return float(logits), int(reasons)

    def _session(self, inputs: tuple[Tensor, Tensor], dpi: float) -> Traced | None:
        key = inputs[0].shape, dpi
        with self._lock:
            if key not in self._sessions and len(self._sessions) < _MOST_TRACES:
                self._sessions[key] = self._trace(inputs, dpi)
        return self._sessions.get(key)

    def _trace(self, inputs: tuple[Tensor, Tensor], dpi: float) -> Traced | None:
        """The prepared image is an input of its own, because a trace has no antialiased resize."""
        other = torch.randint(256, inputs[0].shape, dtype=torch.uint8, generator=torch.Generator().manual_seed(0))
        return traced(self._judge_at(dpi), inputs, (other, self.network.prepare(other, dpi)))
