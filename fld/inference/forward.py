"""Running a module for its final output: evaluation mode, full float32."""

from collections.abc import Iterable, Iterator
from itertools import groupby, islice

import numpy as np
import torch
from torch import Tensor, nn

_PIXELS_PER_BATCH = {"cpu": 8 * 224 * 224, "cuda": 128 * 224 * 224}  # on a CPU, small batches stay in its caches


def device_of(module: nn.Module) -> torch.device:
    return next(module.parameters()).device


def run_in_batches(module: nn.Module, inputs: Iterable[Tensor]) -> Iterator[np.ndarray]:
    """One output per input, in order. Neighbours of one shape share a batch."""
    device = device_of(module.eval())
    budget = _PIXELS_PER_BATCH.get(device.type, _PIXELS_PER_BATCH["cpu"])
    for shape, same_shape in groupby(inputs, key=lambda tensor: tensor.shape):
        while batch := list(islice(same_shape, max(1, budget // shape.numel()))):
            with torch.no_grad(), torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False):
                outputs = module(torch.stack(batch).to(device))
            yield from map(np.array, outputs.contiguous().cpu().numpy())
