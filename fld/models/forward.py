"""Running a module for its final output: evaluation mode, full float32."""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
import torch
from torch import Tensor, nn

_CPU_BATCH, _GPU_BATCH = 8, 64  # on a CPU, small batches stay in its caches


def device_of(module: nn.Module) -> torch.device:
    return next(module.parameters()).device


def run_in_batches(module: nn.Module, inputs: Iterable[Tensor], same_size: bool = True) -> Iterator[np.ndarray]:
    """One output per input, in order.

    The last batch is filled up, because kernels round differently for another batch size, and an output
    must not depend on how many other images there are.
    """
    device, remaining = device_of(module.eval()), iter(inputs)
    size = (_CPU_BATCH if device.type == "cpu" else _GPU_BATCH) if same_size else 1
    while batch := list(islice(remaining, size)):
        with torch.no_grad(), torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False):
            outputs = module(torch.stack(batch + batch[:1] * (size - len(batch))).to(device))
        yield from map(np.array, outputs[: len(batch)].contiguous().cpu().numpy())
