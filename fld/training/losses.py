"""Losses, and how any `loss(logits, targets)` is applied to a batch."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torchvision.ops import sigmoid_focal_loss

Loss = Callable[[Tensor, Tensor], Tensor]


class FocalLoss(nn.Module):
    """Cross-entropy that fades for images which are already right (Lin et al., arXiv 1708.02002)."""

    def __init__(self, gamma: float) -> None:
        super().__init__()
        self.gamma = gamma

    def forward(self, logits: Tensor, targets: Tensor) -> Tensor:
        return sigmoid_focal_loss(logits, targets, alpha=-1, gamma=self.gamma, reduction="mean")


def spoof_loss(
    loss: Loss,
    logits: Tensor,
    is_spoof: Tensor,
    is_imitation: Tensor,
    smoothing: float = 0.0,
    class_weights: tuple[float, float] | None = None,
) -> Tensor:
    """Of two logits, the first parts live images from real spoofs and the second from imitations.

    `class_weights` are those of live images and of real spoofs. An imitation counts as the live image that it was.
    """
    targets = is_spoof.float() * (1 - smoothing) + smoothing / 2
    if logits.ndim == 1 and class_weights is None:
        return loss(logits, targets).mean()

    is_real_spoof, everything = is_spoof & ~is_imitation, torch.ones_like(is_spoof)
    heads = [(logits, everything)]
    if logits.ndim == 2:
        heads = [(logits[:, 0], ~is_imitation), (logits[:, 1], ~is_real_spoof)]
    classes = [(1.0, everything)]
    if class_weights:
        classes = [(class_weights[0], ~is_real_spoof), (class_weights[1], is_real_spoof)]

    total = logits.new_zeros(())
    for head, applies in heads:
        for weight, is_of_class in classes:
            if (rows := applies & is_of_class).any():
                total = total + weight * rows.float().mean() * loss(head[rows], targets[rows]).mean()
    return total
