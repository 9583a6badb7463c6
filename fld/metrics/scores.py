"""Scores with their labels, and the error rates at every threshold."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd


def liveness(spoof_logits: np.ndarray) -> np.ndarray:
    """The score shown to users. In float32, confident scores would tie at 0 and 1."""
    with np.errstate(over="ignore"):
        return 1 / (1 + np.exp(np.asarray(spoof_logits, np.float64)))


def accepted_share(ascending: np.ndarray, thresholds: np.ndarray | float) -> np.ndarray:
    return (len(ascending) - np.searchsorted(ascending, thresholds)) / len(ascending)


def rejected_share(ascending: np.ndarray, thresholds: np.ndarray | float) -> np.ndarray:
    return np.searchsorted(ascending, thresholds) / len(ascending)


def equal_error_index(bpcer: np.ndarray, apcer: np.ndarray) -> np.ndarray:
    """Where two curves over rising thresholds come closest; the highest such threshold, if several."""
    gap = np.abs(bpcer - apcer).round(12)
    return gap.shape[-1] - 1 - np.argmin(gap[..., ::-1], axis=-1)


@dataclass(frozen=True)
class Scores:
    """Each class's scores in ascending order. A failed image is -inf, so that no threshold accepts it."""

    live: np.ndarray
    spoof: np.ndarray
    by_material: dict[str, np.ndarray]

    @classmethod
    def of(cls, table: pd.DataFrame) -> "Scores":
        score, is_live = table.score.to_numpy(float), table.is_bonafide.to_numpy(bool)
        score = np.where(np.isnan(score), -np.inf, score)
        spoofs, materials = score[~is_live], table.attack_type[~is_live]
        by_material = {str(name): np.sort(spoofs[rows]) for name, rows in materials.groupby(materials).indices.items()}
        return cls(np.sort(score[is_live]), np.sort(spoofs), by_material)

    @property
    def has_both_classes(self) -> bool:
        return bool(len(self.live) and len(self.spoof))

    @cached_property
    def thresholds(self) -> np.ndarray:
        """One threshold for each distinct set of decisions, from accepting all to accepting none."""
        distinct = np.unique(np.concatenate([self.live, self.spoof, [np.inf]]))
        return distinct[distinct > -np.inf]

    @cached_property
    def bpcer(self) -> np.ndarray:
        return rejected_share(self.live, self.thresholds)

    @cached_property
    def apcer_pooled(self) -> np.ndarray:
        return accepted_share(self.spoof, self.thresholds)

    def first_index_with_apcer(self, at_most: float) -> int:
        """The index of the lowest threshold at which the worst material's APCER meets a target."""
        must_reject = [
            scores[-1 - allowed]
            for scores in self.by_material.values()
            if (allowed := int(at_most * len(scores) + 1e-9)) < len(scores)
        ]
        return int(np.searchsorted(self.thresholds, max(must_reject, default=-np.inf), side="right"))
