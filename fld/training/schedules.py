"""Learning-rate schedules that span a whole run. The module gives `total_steps` to any schedule that asks for it."""

import math

from torch.optim import Optimizer
from torch.optim.lr_scheduler import LambdaLR, LRScheduler, OneCycleLR

_SHORTEST_CYCLE = 10  # torch's cycle divides by the length of its rise


def one_cycle(optimizer: Optimizer, total_steps: int, warm_up: float) -> LRScheduler:
    peaks = [group["lr"] for group in optimizer.param_groups]
    return OneCycleLR(optimizer, peaks, max(total_steps, _SHORTEST_CYCLE), pct_start=warm_up)


def cosine(optimizer: Optimizer, total_steps: int, warm_up: float) -> LRScheduler:
    """A straight rise to the optimiser's rate, then half a cosine down to zero."""
    rising = math.ceil(warm_up * total_steps)

    def share(step: int) -> float:
        if step < rising:
            return (step + 1) / rising
        return (1 + math.cos(math.pi * (step - rising) / max(total_steps - rising, 1))) / 2

    return LambdaLR(optimizer, share)
