"""Max, average and stochastic pooling, over the whole map or over windows of it."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class Pool(nn.Module):
    """`window` is (size, stride, padding); without one, the whole map is pooled to 1x1."""

    is_deterministic = True

    def __init__(self, window: tuple[int, int, int] | None = None) -> None:
        super().__init__()
        self.window = window

    def extra_repr(self) -> str:
        return f"window={self.window}"

    def mean(self, x: Tensor) -> Tensor:
        return F.avg_pool2d(x, *self.window) if self.window else x.mean((2, 3), keepdim=True)


class MaxPool(Pool):
    def forward(self, x: Tensor) -> Tensor:
        return F.max_pool2d(x, *self.window) if self.window else x.amax((2, 3), keepdim=True)


class AveragePool(Pool):
    def forward(self, x: Tensor) -> Tensor:
        return self.mean(x)


class StochasticPool(Pool):
    """Draw an activation a with probability a / sum(a), or take that draw's mean (arXiv 1301.3557)."""

    is_deterministic = False

    def forward(self, x: Tensor) -> Tensor:
        x = x.relu()
        if not self.training:
            x = x.float()
            total = self.mean(x)
            return self.mean(x * x) / torch.where(total > 0, total, 1.0)
        if not self.window:
            return _draw(x.flatten(2))[..., None, None]
        size, stride, padding = self.window
        return _draw(F.pad(x, [padding] * 4).unfold(2, size, stride).unfold(3, size, stride).flatten(-2))


def _draw(candidates: Tensor) -> Tensor:
    running_total = candidates.detach().float().cumsum(-1)
    total = running_total[..., -1:]
    index = (running_total <= torch.rand_like(total) * total).sum(-1, keepdim=True)
    return candidates.gather(-1, index.clamp(max=candidates.shape[-1] - 1)).squeeze(-1)
