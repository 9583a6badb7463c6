"""The figure that picks epochs and winners."""

import math
from collections.abc import Mapping
from typing import Any

from fld.metrics.figures import CLASSIFIER_METRICS, RATES

MONITORS = [*RATES, *CLASSIFIER_METRICS, "loss"]
HIGHER_IS_BETTER = {"tdr1", *CLASSIFIER_METRICS}


def cost(figures: Mapping[str, Any], monitor: str, prefix: str = "") -> tuple[float, float]:
    """A sort key that puts the best first: the monitored figure, and then the loss. Missing figures come last."""

    def lower_is_better(name: str) -> float:
        value = figures.get(prefix + name)
        if value is None or math.isnan(value):
            return math.inf
        return round(1 - value if name in HIGHER_IS_BETTER else value, 9)

    return lower_is_better(monitor), lower_is_better("loss")


def as_one_number(figures: Mapping[str, Any], monitor: str) -> float:
    """`cost` for an optimiser. The loss adds too little to outweigh an error in any usual validation set."""
    monitored, loss = cost(figures, monitor)
    return monitored + 1e-5 * min(loss, 10)
