"""A Bayesian bootstrap over subjects, behind every interval and comparison.

Each draw gives every subject a random weight. For intervals, each class also gets two imaginary subjects, one always
wrong and one always right, with a small weight: without them, zero errors would give an interval of zero width.
"""

from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np
import pandas as pd
from scipy import sparse

from fld.metrics.figures import APCER_TARGETS, TDR_BPCER, Interval
from fld.metrics.rates import image_losses
from fld.metrics.scores import equal_error_index

DRAWS = 1000
PRIOR_SUBJECTS = 0.2
MAX_UNITS = 500  # more subjects are merged at random, which keeps the variance and bounds the work
_GRID_POINTS_PER_TAIL = 150


@dataclass
class _Images:
    """Some rows of the table. `total` and the imaginary subjects' weights, `low` and `high`, hold a value per draw."""

    scores: np.ndarray
    units: np.ndarray
    weights: np.ndarray  # (draws, units)
    low: np.ndarray
    high: np.ndarray

    @cached_property
    def total(self) -> np.ndarray:
        return self.sum(np.ones(len(self.units)))

    def sum(self, values: np.ndarray) -> np.ndarray:
        return self.weights @ np.bincount(self.units, values, self.weights.shape[1])

    def share(self, weight: np.ndarray) -> np.ndarray:
        """A weight, or a row of weights for each threshold, as a share with the imaginary subjects."""
        return (weight + self.low) / (self.total + self.low + self.high)

    def rejected(self, threshold: float) -> np.ndarray:
        return self.share(self.sum(self.scores < threshold))

    def below(self, grid: np.ndarray) -> np.ndarray:
        """The weight below each threshold, as (thresholds, draws)."""
        bins = np.searchsorted(grid, self.scores, side="right")
        counts = sparse.coo_array((np.ones(len(bins)), (bins, self.units)), (len(grid) + 1, self.weights.shape[1]))
        return (counts.tocsr() @ self.weights.T).cumsum(axis=0)[:-1]


class Bootstrap:
    """Draws of any rate of a score table. Tables with the same subjects get the same weights, so their draws pair."""

    def __init__(
        self, table: pd.DataFrame, threshold: float, draws: int = DRAWS, prior: float = PRIOR_SUBJECTS
    ) -> None:
        self.table, self.threshold = table, threshold
        random, subjects = np.random.default_rng(0), _numbered_subjects(table)
        units = random.permutation(subjects.max() + 1)[subjects] % MAX_UNITS
        weights = random.standard_exponential((draws, units.max() + 1))
        scores, is_live = table.score.fillna(-np.inf).to_numpy(), table.is_bonafide.to_numpy()

        def images(rows: np.ndarray) -> _Images:
            if not rows.any():
                return _Images(scores[rows], units[rows], weights, np.zeros(draws), np.zeros(draws))
            subject_size = rows.sum() / len(np.unique(subjects[rows]))
            return _Images(scores[rows], units[rows], weights, *subject_size * random.gamma(prior, size=(2, draws)))

        self._live, self._spoofs = images(is_live), images(~is_live)
        material, names = pd.factorize(table.attack_type.where(~is_live), sort=True)
        self._materials = {str(name): images(material == number) for number, name in enumerate(names)}
        self._all = images(np.ones(len(table), bool))
        self._unseen_live = random.standard_exponential(draws) if prior else np.zeros(draws)

    def draws(self, name: str) -> np.ndarray:
        """For a rate that the table can give."""
        live, spoofs, threshold = self._live, self._spoofs, self.threshold
        match name:
            case "bpcer":
                return live.rejected(threshold)
            case "recall":
                return spoofs.rejected(threshold)
            case "apcer_pooled":
                return 1 - spoofs.rejected(threshold)
            case "apcer":
                return np.max(list(self.apcer_per_material().values()), axis=0)
            case "ace":
                return (self.draws("bpcer") + self.draws("apcer_pooled")) / 2
            case "accuracy":
                return self._all.share(self._all.sum((self._all.scores >= threshold) == self.table.is_bonafide))
            case "frej":
                return self._all.share(self._all.sum(np.isinf(self._all.scores)))
            case "loss":
                losses = image_losses(self.table)
                return self._all.sum(losses.fillna(0).to_numpy()) / self._all.sum(losses.notna().to_numpy())
            case "precision" | "f1":
                caught, rejected = spoofs.sum(spoofs.scores < threshold), self._all.sum(self._all.scores < threshold)
                return caught / rejected if name == "precision" else 2 * caught / (rejected + spoofs.total)
            case "eer":
                bpcer, apcer = self._bpcer_curve, self._apcer_curve
                at, each = equal_error_index(bpcer.T, apcer.T), np.arange(bpcer.shape[1])
                return (bpcer[at, each] + apcer[at, each]) / 2
            case "auc":
                return np.trapezoid(1 - self._apcer_curve, self._bpcer_curve, axis=0)
            case "tdr1":
                # One more live image may lie below all that were seen, so a hundred cannot vouch for a BPCER of 1%.
                allowed = TDR_BPCER * (live.total + self._unseen_live) - self._unseen_live
                return 1 - self._apcer_curve.min(axis=0, where=self._live_below <= allowed, initial=1)
        at = np.argmax(self._worst_apcer_curve <= APCER_TARGETS[name], axis=0)
        return self._bpcer_curve[at, np.arange(len(at))]

    def apcer_per_material(self) -> dict[str, np.ndarray]:
        return {name: 1 - spoofs.rejected(self.threshold) for name, spoofs in self._materials.items()}

    @cached_property
    def _grid(self) -> np.ndarray:
        """Thresholds that are dense in each class's tails, where the errors are. Each curve has a row for each."""
        points = [np.array([self.threshold, np.inf])]
        for ascending in (np.sort(self._live.scores), np.sort(self._spoofs.scores)):
            ranks = np.geomspace(1, len(ascending), _GRID_POINTS_PER_TAIL).astype(int)
            points += [ascending[ranks - 1], ascending[-ranks]]
        grid = np.unique(np.concatenate(points))
        return grid[grid > -np.inf]

    @cached_property
    def _live_below(self) -> np.ndarray:
        return self._live.below(self._grid)

    @cached_property
    def _bpcer_curve(self) -> np.ndarray:
        return self._live.share(self._live_below)

    @cached_property
    def _apcer_curve(self) -> np.ndarray:
        return 1 - self._spoofs.share(self._spoofs.below(self._grid))

    @cached_property
    def _worst_apcer_curve(self) -> np.ndarray:
        """As observed, without the imaginary subjects."""
        return 1 - reduce(np.minimum, (each.below(self._grid) / each.total for each in self._materials.values()))


def interval(draws: np.ndarray, observed: float) -> Interval:
    low, high = np.quantile(draws, [0.025, 0.975]).tolist()
    return [min(low, observed), max(high, observed)]


def _numbered_subjects(table: pd.DataFrame) -> np.ndarray:
    """An image of no known subject is its own."""
    subjects = pd.factorize(table.subject, sort=True)[0]
    is_unknown = (table.subject == "").to_numpy()
    # Numbered by score, so that the order of the rows does not matter.
    by_score = np.lexsort((table.is_bonafide[is_unknown], table.score[is_unknown]))
    subjects[np.flatnonzero(is_unknown)[by_score]] = subjects.max() + 1 + np.arange(len(by_score))
    return subjects
