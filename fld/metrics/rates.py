"""Every final figure. An image is accepted when its score is at least the threshold; spoof is the positive class."""

from typing import Any, cast

import numpy as np
import pandas as pd

from fld.metrics.figures import APCER_TARGETS, CLASSIFIER_METRICS, RATES, TDR_BPCER, Rates
from fld.metrics.scores import Scores, accepted_share, equal_error_index, rejected_share


def rates(table: pd.DataFrame, threshold: float) -> Rates:
    """The figures of a table with `is_bonafide`, `attack_type` and `score`. Those that it cannot give are None."""
    scores = Scores.of(table)
    live, spoofs = len(scores.live), len(scores.spoof)
    rejected_live = int((scores.live < threshold).sum())
    rejected_spoofs = int((scores.spoof < threshold).sum())
    by_material = {name: float(accepted_share(group, threshold)) for name, group in scores.by_material.items()}
    figures: dict[str, Any] = dict.fromkeys([*CLASSIFIER_METRICS, *RATES]) | {
        "accuracy": _ratio(live - rejected_live + rejected_spoofs, live + spoofs),
        "recall": _ratio(rejected_spoofs, spoofs),
        "apcer": max(by_material.values(), default=None),
        "apcer_pooled": _ratio(spoofs - rejected_spoofs, spoofs),
        "bpcer": _ratio(rejected_live, live),
        "frej": _ratio(int(table.score.isna().sum()), live + spoofs),
        "loss": _cross_entropy(table),
        "apcer_per_material": by_material,
        "live_images": live,
        "spoof_images": spoofs,
    }
    if scores.has_both_classes:
        figures |= _threshold_free(scores) | {
            "precision": _ratio(rejected_spoofs, rejected_spoofs + rejected_live),
            "f1": _ratio(2 * rejected_spoofs, rejected_spoofs + rejected_live + spoofs),
            "ace": (figures["bpcer"] + figures["apcer_pooled"]) / 2,
        }
    return cast(Rates, figures)


def image_losses(table: pd.DataFrame) -> pd.Series:
    """Each image's cross-entropy; NaN if it failed."""
    score = table.score.to_numpy(float)
    likelihood = np.where(table.is_bonafide.to_numpy(bool), score, 1 - score)
    return pd.Series(-np.log(likelihood.clip(min=1e-15)), table.index)


def _threshold_free(scores: Scores) -> dict[str, float]:
    at_eer = equal_error_index(scores.bpcer, scores.apcer_pooled)
    below = rejected_share(scores.spoof, scores.live)
    below_or_tied = np.searchsorted(scores.spoof, scores.live, side="right") / len(scores.spoof)
    return {
        "auc": float((below + below_or_tied).mean() / 2),
        "eer": float(scores.bpcer[at_eer] + scores.apcer_pooled[at_eer]) / 2,
        "tdr1": float(1 - scores.apcer_pooled[scores.bpcer <= TDR_BPCER].min(initial=1)),
    } | {name: float(scores.bpcer[scores.first_index_with_apcer(apcer)]) for name, apcer in APCER_TARGETS.items()}


def _cross_entropy(table: pd.DataFrame) -> float | None:
    scores = table.score.to_numpy(float)
    if np.isnan(scores).all() or (scores < 0).any() or (scores > 1).any():
        return None
    return float(image_losses(table).mean())


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None
