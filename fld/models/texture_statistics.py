"""Describing feature maps by how their channels vary together over the finger."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from fld.models.finger import CELL, ridge_weights

_DOUBLINGS = 12  # variances below 2^-12 of their sum all count as that much


def finger_weights(images: Tensor) -> Tensor:
    """Per cell, two weights: the whole finger with its rim, and its inside, which no frame's edge reaches."""
    whole = ridge_weights(images) ** 2 + 1e-6
    inside = -F.max_pool2d(-F.pad(whole, (1, 1, 1, 1)), 3, 1)
    return torch.cat([whole, inside + 1e-4 * whole], 1)


def per_position(weights: Tensor, maps: Tensor, stride: int) -> Tensor:
    """From weights per cell to (images, weightings, positions of the maps), each summing to one."""
    for axis in (3, 2):
        weights = weights.index_select(axis, torch.arange(maps.shape[axis], device=maps.device) // (CELL // stride))
    return weights.flatten(2) / weights.sum((2, 3))[..., None]


def means(maps: Tensor, weights: Tensor) -> Tensor:
    """(images, channels, 1), under one weighting (images, 1, positions)."""
    return maps.flatten(2) @ weights.transpose(1, 2)


def log_covariance(maps: Tensor, weights: Tensor) -> Tensor:
    """The upper triangle of the logarithm of the channels' covariance."""
    deviations = (maps.flatten(2) - means(maps, weights)) * weights.sqrt()
    channels = int(maps.shape[1])
    upper = torch.from_numpy(np.flatnonzero(np.triu(np.ones((channels, channels))))).to(maps.device)
    return logarithm(deviations @ deviations.transpose(1, 2)).flatten(1).index_select(1, upper)


def logarithm(covariance: Tensor) -> Tensor:
    """Nearly the matrix logarithm to base 2, plus a constant, from products alone: ONNX has no eigendecomposition.

    Each step about doubles a small eigenvalue, and leaves one at 1. So the sum of the steps counts an eigenvalue's
    doublings after it has reached 1, and one that is twice as large has one more.
    """
    identity = torch.eye(int(covariance.shape[1]), device=covariance.device)
    trace = (covariance * identity).sum((1, 2), keepdim=True) + 1e-20
    step, total = covariance / trace, trace.log2() * identity
    for _ in range(_DOUBLINGS):
        step = step @ (2 * identity - step)
        total = total + step
    return total
