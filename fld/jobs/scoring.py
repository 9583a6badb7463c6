"""From a job's samples to its scores, in full float32."""

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from fld.console import progress
from fld.data.inputs import Images
from fld.errors import InputError
from fld.metrics.scores import liveness
from fld.models.forward import run_in_batches
from fld.models.network import Network


def prepared(network: Network, pixels: np.ndarray, dpi: float) -> Tensor:
    return network.prepare(torch.from_numpy(pixels)[None], dpi)[0]


def score_rows(network: Network, images: Images, rows: np.ndarray, features: np.ndarray | None = None) -> pd.Series:
    """Liveness by row, from the images or from their cached features."""
    shown = progress(rows, "Scoring")
    if features is None:
        inputs = (prepared(network, images.pixels(row), images.dpis[row]) for row in shown)
        outputs = run_in_batches(network, inputs, network.has_fixed_size)
    else:
        outputs = run_in_batches(network, (torch.tensor(features[row, 0]) for row in shown), part=network.decide)
    logits = np.fromiter(outputs, np.float32)
    if np.isnan(logits).any():
        raise InputError("the model gives NaN scores: its training diverged, so lower lr")
    return pd.Series(liveness(logits), rows)
