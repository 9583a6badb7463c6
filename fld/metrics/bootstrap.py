"""95% intervals from a Bayesian bootstrap over subjects.

Each draw gives every subject a random weight. Each class also gets two imaginary subjects, one always wrong and one
always right, with a small weight: without them, zero errors would give an interval of zero width.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from fld.metrics.rates import APCER_TARGETS
from fld.metrics.scores import Scores, equal_error_index

DRAWS = 1000
PRIOR_SUBJECTS = 0.2
MAX_UNITS = 500  # more subjects are merged at random, which keeps the variance and bounds the work
_GRID_POINTS_PER_TAIL = 150


def subject_units(table: pd.DataFrame, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Each row's subject and resampling unit, as numbers. An image of no known subject is its own."""
    subjects = pd.factorize(table.subject, sort=True)[0]
    is_unknown = (table.subject == "").to_numpy()
    # Numbered by score, so that the order of the rows does not matter.
    by_score = np.lexsort((table.is_bonafide[is_unknown], table.score[is_unknown]))
    subjects[np.flatnonzero(is_unknown)[by_score]] = subjects.max() + 1 + np.arange(len(by_score))
    return subjects, random.permutation(subjects.max() + 1)[subjects] % MAX_UNITS


def intervals(table: pd.DataFrame, threshold: float, figures: dict[str, Any]) -> dict[str, list[float]]:
    """Intervals around the headline rates among `figures`, which `rates` gave for the same table."""
    random = np.random.default_rng(0)
    subjects, units = subject_units(table, random)
    weights = random.standard_exponential((DRAWS, units.max() + 1))
    grid = _grid(Scores.of(table), threshold)
    at = int(np.searchsorted(grid, threshold))
    bins = np.searchsorted(grid, table.score.fillna(-np.inf), side="right")

    def rejected(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The share of `rows` below each threshold in each draw: as observed, and with the imaginary subjects."""
        counts = sparse.coo_array((np.ones(len(rows)), (units[rows], bins[rows])), (weights.shape[1], len(grid) + 1))
        below = (weights @ counts.tocsr()).cumsum(axis=1)
        subject_size = len(rows) / np.count_nonzero(np.bincount(subjects[rows]))
        low, high = subject_size * random.gamma(PRIOR_SUBJECTS, size=(2, DRAWS, 1))
        return below[:, :-1] / below[:, -1:], (below[:, :-1] + low) / (below[:, -1:] + low + high)

    live, spoofs = np.flatnonzero(table.is_bonafide), np.flatnonzero(~table.is_bonafide)
    draws = {}
    if len(live):
        bpcer = rejected(live)[1]
        draws["bpcer"] = bpcer[:, at]
    if len(spoofs):
        apcer = 1 - rejected(spoofs)[1]
        draws["apcer_pooled"] = apcer[:, at]
        worst_observed, draws["apcer"] = np.zeros_like(apcer), np.zeros(DRAWS)
        for rows in table.iloc[spoofs].groupby("attack_type").indices.values():
            observed, widened = rejected(spoofs[rows])
            worst_observed = np.maximum(worst_observed, 1 - observed)
            draws["apcer"] = np.maximum(draws["apcer"], 1 - widened[:, at])
    if len(live) and len(spoofs):
        each = np.arange(DRAWS)
        draws["ace"] = (bpcer[:, at] + apcer[:, at]) / 2
        draws["eer"] = (bpcer + apcer)[each, equal_error_index(bpcer, apcer)] / 2
        for name, target in APCER_TARGETS.items():
            draws[name] = bpcer[each, np.argmax(worst_observed <= target, axis=1)]

    bounds = {name: np.quantile(values, [0.025, 0.975]).tolist() for name, values in draws.items()}
    return {name: [min(low, figures[name]), max(high, figures[name])] for name, (low, high) in bounds.items()}


def _grid(scores: Scores, threshold: float) -> np.ndarray:
    """Thresholds that are dense in each class's tails, where the errors are."""
    points = [np.array([threshold, np.inf])]
    for ascending in (scores.live, scores.spoof):
        if len(ascending):
            ranks = np.geomspace(1, len(ascending), _GRID_POINTS_PER_TAIL).astype(int)
            points += [ascending[ranks - 1], ascending[-ranks]]
    grid = np.unique(np.concatenate(points))
    return grid[grid > -np.inf]
