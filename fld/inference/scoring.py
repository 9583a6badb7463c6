"""From a job's samples to its scores."""

import numpy as np
import pandas as pd
from torch import nn

from fld.console import progress, say_once
from fld.data.inputs import Features, Images
from fld.errors import InputError, listing
from fld.metrics.scores import liveness
from fld.models.forward import run_in_batches


def score_samples(
    module: nn.Module, source: Images | Features, samples: pd.DataFrame, usable: pd.Index
) -> pd.DataFrame:
    """`samples` with a `score`, which is NaN for rows that are not `usable`."""
    rows = samples.index.intersection(usable)
    inputs = (source[row] for row in progress(rows, "Scoring"))
    same_size = isinstance(source, Features) or source.network.has_fixed_size
    logits = np.fromiter(run_in_batches(module, inputs, same_size), np.float32)
    if np.isnan(logits).any():
        raise InputError("the model gives NaN scores: its training diverged, so lower lr")
    return samples.assign(score=pd.Series(liveness(logits), rows))


def usable_samples(samples: pd.DataFrame, images: Images) -> pd.DataFrame:
    is_usable = images.usable()
    if len(blank := samples.path[~is_usable & (samples.file_digest != "")]):
        say_once(
            f"{len(blank)} images show no finger, so they fail or are left out of training: {listing(blank, most=5)}"
        )
    training = samples[samples.split == "train"]
    if training.is_bonafide[is_usable[training.index]].nunique() < training.is_bonafide.nunique():
        raise InputError("no training image of one class shows a finger: fld.audit lists them")
    return samples[is_usable]
