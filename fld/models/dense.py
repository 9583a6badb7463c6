"""A linear layer for wide heads, which take most of the time of a job on cached features."""

from typing import Any

import torch
from torch import Tensor, nn

_HAS_AVX512 = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512"


class Dense(nn.Linear):
    """`nn.Linear` with the same weights. On a CPU it trains through oneDNN, twice as fast as torch's MKL on an AMD."""

    def forward(self, x: Tensor) -> Tensor:
        is_plain = x.is_cpu and x.ndim == 2 and x.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
        if self.training and _HAS_AVX512 and is_plain and not torch.compiler.is_compiling():
            return _Product.apply(x, self.weight) + self.bias
        return super().forward(x)


class _Product(torch.autograd.Function):
    """`left @ right.T`, for which oneDNN has no gradient of its own."""

    @staticmethod
    def forward(context: Any, left: Tensor, right: Tensor) -> Tensor:
        context.save_for_backward(left, right)
        return torch.ops.mkldnn._linear_pointwise(left, right, None, "none", [], "")

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, Tensor | None]:  # type: ignore[override]
        (left, right), (needs_left, needs_right) = context.saved_tensors, context.needs_input_grad
        return (
            _Product.apply(gradient, right.T) if needs_left else None,
            _Product.apply(gradient.T, left.T) if needs_right else None,
        )
