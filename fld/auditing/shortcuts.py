"""Shortcuts: something other than the finger that gives the label away."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import binom
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.tree import DecisionTreeClassifier

from fld.samples.groups import deal_folds

_CORNER = 12
_LEAST_ACCURACY = 0.7
_CHANCE = 1e-4


def background(pixels: np.ndarray) -> tuple[float, float]:
    """Grey level and noise in the corners, where a finger seldom reaches."""
    corners = [
        pixels[rows, columns]
        for rows in (slice(_CORNER), slice(-_CORNER, None))
        for columns in (slice(_CORNER), slice(-_CORNER, None))
    ]
    return float(np.median([corner.mean() for corner in corners])), float(
        np.median([corner.std() for corner in corners])
    )


def shortcuts(samples: pd.DataFrame) -> Iterator[tuple[str, float]]:
    """Each cue from which a small tree predicts the label of unseen subjects, with its balanced accuracy."""
    smaller_class = min(samples.is_bonafide.sum(), (~samples.is_bonafide).sum())
    folds = PredefinedSplit(deal_folds(samples, folds=5, seed=0))
    if smaller_class < 5 or folds.get_n_splits() < 2:
        return
    cues = {
        "image size": samples[["height", "width"]],
        "file format": pd.get_dummies(samples.path.map(lambda path: Path(path).suffix.lower()) + samples.colour_mode),
        "background": samples[["background_level", "background_noise"]],
    }
    beyond_chance = binom.isf(_CHANCE, 2 * smaller_class, 0.5) / (2 * smaller_class)
    for name, values in cues.items():
        tree = DecisionTreeClassifier(max_depth=3, class_weight="balanced", random_state=0)
        is_right = samples.is_bonafide == cross_val_predict(tree, values, samples.is_bonafide, cv=folds)
        accuracy = is_right.groupby(samples.is_bonafide).mean().mean()
        if accuracy >= max(_LEAST_ACCURACY, beyond_chance):
            yield name, accuracy
