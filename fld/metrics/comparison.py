"""Does one setting really differ from another on the same images?"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import stdtr

from fld.metrics.bootstrap import MAX_UNITS, Bootstrap
from fld.metrics.figures import APCER_TARGETS

SIGNIFICANCE = 0.05
_DRAWS = 200  # they only estimate a variance
# These rest on the few most extreme scores, beyond which no draw can go. Their variance is doubled, or one pair of
# equal settings in ten would be called different.
_TAIL_RATES = {"tdr1", *APCER_TARGETS}


@dataclass
class Estimate:
    """One rate of one setting, with what it takes to judge its noise."""

    by_seed: np.ndarray
    draws: np.ndarray  # they vary as the mean over seeds would with other subjects
    subjects: int  # of the class that has fewer
    images: int

    @classmethod
    def of(cls, rate: str, by_seed: np.ndarray, tables: Sequence[tuple[pd.DataFrame, float]]) -> "Estimate":
        """From each seed's figure, and its scores and threshold."""
        named = [(_with_subjects(table), threshold) for table, threshold in tables]
        draws = np.mean(
            [Bootstrap(table, threshold, _DRAWS, prior=0).draws(rate) for table, threshold in named], axis=0
        )
        if rate in _TAIL_RATES:
            draws *= np.sqrt(2)
        table = named[0][0]
        subjects = min(table.groupby("is_bonafide").subject.nunique().min(), MAX_UNITS)
        return cls(by_seed, draws, int(subjects), len(table))


def paired_p_value(first: Estimate, second: Estimate) -> float:
    """A difference must stand out from two kinds of noise.

    Which subjects were drawn: a paired t-test, whose variance comes from the bootstrap. And, given several seeds of
    each, which seeds were: Welch's test.
    """
    difference, subjects = first.by_seed.mean() - second.by_seed.mean(), first.subjects
    if subjects < 2:
        return 1.0
    # The Bayesian bootstrap shrinks a variance by this factor. And no figure is finer than one image.
    variance = np.var(first.draws - second.draws) * (subjects + 1) / (subjects - 1) + first.images**-2
    p_value = _t_test(difference, variance, subjects - 1)

    seeds = np.array([len(first.by_seed), len(second.by_seed)])
    if seeds.min() > 1:
        variances = np.array([first.by_seed.var(ddof=1), second.by_seed.var(ddof=1)]) / seeds
        if variances.sum() > 1e-24:
            freedom = variances.sum() ** 2 / (variances**2 / (seeds - 1)).sum()
            p_value = max(p_value, _t_test(difference, variances.sum(), freedom))
    return p_value


def holm(p_values: Sequence[float]) -> list[float]:
    """Correct for comparing many settings with one."""
    order = np.argsort(p_values)
    corrected = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(corrected, 1)[np.argsort(order)].tolist()


def _t_test(difference: float, variance: float, freedom: float) -> float:
    """Two-sided. scipy.stats would cost every launch half a second to import."""
    return float(2 * stdtr(freedom, -abs(difference) / np.sqrt(variance)))


def _with_subjects(table: pd.DataFrame) -> pd.DataFrame:
    """An image of no known subject pairs with itself."""
    return table.assign(subject=table.subject.mask(table.subject == "", table.path))
