"""Is one setting's ACE really different from another's on the same images?"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from fld.metrics.bootstrap import subject_units

SIGNIFICANCE = 0.05
_FLIPS = 4000


def ace_shares(table: pd.DataFrame, threshold: float) -> np.ndarray:
    """What each image adds to ACE."""
    is_wrong = (table.score >= threshold) != table.is_bonafide
    class_size = table.groupby("is_bonafide").is_bonafide.transform("size")
    return (is_wrong / class_size / 2).to_numpy()


def paired_p_value(table: pd.DataFrame, first: np.ndarray, second: np.ndarray) -> float:
    """Compare two settings, each given as `ace_shares` of `table`'s images with one row per seed.

    A difference must stand out from two kinds of noise: which subjects were drawn, by flipping the sign of each
    subject's difference; and, given several seeds of each, which seeds were, by Welch's test.
    """
    random = np.random.default_rng(0)
    by_subject = np.bincount(subject_units(table, random)[1], first.mean(axis=0) - second.mean(axis=0))
    flipped = random.choice([-1.0, 1.0], (_FLIPS, len(by_subject))) @ by_subject
    p_value = (1 + np.sum(np.abs(flipped) >= abs(by_subject.sum()) - 1e-12)) / (1 + _FLIPS)

    seeds = [shares.sum(axis=1) for shares in (first, second)]
    if min(map(len, seeds)) > 1 and max(map(np.std, seeds)) > 1e-12:
        from scipy.stats import ttest_ind_from_stats

        moments = [moment for aces in seeds for moment in (aces.mean(), aces.std(ddof=1), len(aces))]
        p_value = max(p_value, ttest_ind_from_stats(*moments, equal_var=False).pvalue)
    return float(p_value)


def holm(p_values: Sequence[float]) -> list[float]:
    """Correct for comparing many settings with one."""
    order = np.argsort(p_values)
    corrected = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1)[np.argsort(order)].tolist()
