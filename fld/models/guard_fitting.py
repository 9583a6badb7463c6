"""From the statistics of one sensor's training images to the ellipsoids that hold them."""

from typing import NamedTuple

import numpy as np

from fld.models.guard_statistics import STATISTICS

FOLDS = 5
# The limit is a multiple of this quantile of the held-out distances. A higher one would hang on one odd subject.
_QUANTILE = 0.95
_LEAST_LIMIT = 7.0  # what 1 in 3,000 Gaussian points exceeds in as many dimensions
_LEAST_IMAGES_OF_A_CLASS = 50  # with fewer, live and spoof images share an ellipsoid
_SHRINKAGE = 0.02
_USUAL_SPREAD, _WEIGHT_OF_USUAL = 0.2, 1  # what stands in for the spread of a handful of images, counted in images
# A sensor's images all have one size, yet a slightly different frame does no harm.
_LEAST_SPREADS = np.array([0.1 if name == "area" else 0.01 for name in STATISTICS])


class Ellipsoid(NamedTuple):
    """The arrays of a Guard, for one kind of image."""

    centre: np.ndarray
    spread: np.ndarray
    whitening: np.ndarray

    @classmethod
    def around(cls, statistics: np.ndarray) -> "Ellipsoid":
        centre = statistics.mean(0)
        offsets, count = statistics - centre, len(statistics) + _WEIGHT_OF_USUAL
        covariance = offsets.T @ offsets / count
        extra = _SHRINKAGE * covariance.diagonal() + _WEIGHT_OF_USUAL * _USUAL_SPREAD**2 / count + _LEAST_SPREADS**2
        covariance += np.diag(extra)
        return cls(centre, np.sqrt(covariance.diagonal()), np.linalg.cholesky(np.linalg.inv(covariance)))

    def distances(self, statistics: np.ndarray) -> np.ndarray:
        return np.linalg.norm((statistics - self.centre) @ self.whitening, axis=1)


def fit_ellipsoids(statistics: np.ndarray, is_live: np.ndarray, groups: np.ndarray, margin: float) -> list[Ellipsoid]:
    """Their common limit is set on held-out `groups`, which are numbered from 0, and is scaled to 1."""
    statistics = statistics.astype(np.float64)
    is_split = min(is_live.sum(), (~is_live).sum()) >= _LEAST_IMAGES_OF_A_CLASS
    kinds, folds = is_live if is_split else np.zeros_like(is_live), groups % FOLDS

    def ellipsoids(rows: np.ndarray) -> list[Ellipsoid]:
        return [Ellipsoid.around(statistics[rows & (kinds == kind)]) for kind in np.unique(kinds[rows])]

    limit = _LEAST_LIMIT
    if len(np.unique(folds)) > 1:
        held_out = [
            np.min([each.distances(statistics[folds == fold]) for each in ellipsoids(folds != fold)], 0)
            for fold in np.unique(folds)
        ]
        limit = max(limit, margin * float(np.quantile(np.concatenate(held_out), _QUANTILE)))
    return [each._replace(whitening=each.whitening / limit) for each in ellipsoids(np.ones_like(is_live))]
