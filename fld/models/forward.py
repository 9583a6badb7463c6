"""Running a module for its final output: evaluation mode, full float32."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from itertools import islice

import numpy as np
import torch
from torch import Tensor, nn

from fld.parallel import Item, Result, in_threads

_CPU_BATCH, _GPU_BATCH = 4, 64  # on a CPU, small batches stay in its caches
_MOST_AT_ONCE = 8
Part = Callable[[Tensor], Tensor]


def device_of(module: nn.Module) -> torch.device:
    return next(module.parameters()).device


def run_batch(module: nn.Module, batch: Tensor, part: Part | None = None) -> np.ndarray:
    """`part` is what to call in place of the whole module."""
    device = device_of(module)
    exact = torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False)
    with torch.no_grad(), exact if device.type == "cuda" else nullcontext():
        return (part or module)(batch.to(device)).contiguous().cpu().numpy()


def run_in_batches(
    module: nn.Module, inputs: Iterable[Tensor], same_size: bool = True, part: Part | None = None
) -> Iterator[np.ndarray]:
    """One output per input, in order. Batches shrink until they fit the device.

    The last batch is filled up, because kernels round differently for another batch size, and an output
    must not depend on how many other images there are.
    """
    is_on_cpu, remaining = device_of(module.eval()).type == "cpu", iter(inputs)
    size = (_CPU_BATCH if is_on_cpu else _GPU_BATCH) if same_size else 1

    def run(batch: list[Tensor]) -> np.ndarray:
        nonlocal size
        if len(batch) > size:
            first, rest = batch[:size], batch[size:]
            return np.concatenate([run(first), run(rest)])
        try:
            return run_batch(module, torch.stack(batch + batch[:1] * (size - len(batch))), part)[: len(batch)]
        except torch.OutOfMemoryError:
            if size == 1:
                raise
        size //= 2  # outside the handler, whose traceback holds the memory
        return run(batch)

    batches = iter(lambda: list(islice(remaining, size)), [])
    for outputs in across_cores(run, batches) if is_on_cpu else map(run, batches):
        yield from map(np.array, outputs)


def across_cores(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Like `map`, with torch's threads shared out among items. Within a small item they mostly wait."""
    threads = torch.get_num_threads()
    at_once = min(threads, _MOST_AT_ONCE)
    torch.set_num_threads(threads // at_once)
    try:
        yield from in_threads(function, items, at_once)
    finally:
        torch.set_num_threads(threads)
