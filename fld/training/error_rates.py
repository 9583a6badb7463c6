"""An epoch's error rates, from the same code as the final figures."""

import numpy as np
import pandas as pd
import torch
from torch import Tensor
from torchmetrics import Metric
from torchmetrics.utilities import dim_zero_cat

from fld.data.examples import Batch
from fld.errors import InputError
from fld.metrics.monitor import MONITORS
from fld.metrics.rates import rates
from fld.metrics.scores import liveness
from fld.metrics.thresholds import Criterion


class EpochScores(Metric):
    """Gathers an epoch's logits from all processes. Rates per step would cost more than training a head."""

    logits: list[Tensor]
    labels: list[Tensor]

    def __init__(self) -> None:
        super().__init__()
        self.add_state("logits", [], dist_reduce_fx="cat")
        self.add_state("labels", [], dist_reduce_fx="cat")

    def update(self, logits: Tensor, batch: Batch) -> None:
        self.logits.append((logits if logits.ndim == 1 else logits.amax(1)).detach().float())
        self.labels.append(torch.stack([batch.row, batch.is_spoof.long(), batch.material], 1))

    def compute(self) -> tuple[Tensor, Tensor]:
        return dim_zero_cat(self.logits), dim_zero_cat(self.labels)

    def table(self, may_overflow: bool = False) -> pd.DataFrame:
        """Scores by row. In 16 bits a step `may_overflow`, and is then skipped by the gradient scaler."""
        logits, labels = (tensor.cpu().numpy() for tensor in self.compute())
        is_finite = np.isfinite(logits)
        if not (is_finite.any() if may_overflow else is_finite.all()):
            raise InputError("the loss is NaN: training diverged, so lower lr")
        rows, is_spoof, materials = labels[is_finite].T
        columns = {"is_bonafide": is_spoof == 0, "attack_type": materials, "score": liveness(logits[is_finite])}
        return pd.DataFrame(columns, rows)


def epoch_figures(scores: pd.DataFrame, threshold: float | str = 0.5) -> dict[str, float]:
    """Whatever can be monitored. A threshold's criterion is fitted on these same scores."""
    has_both_classes = scores.is_bonafide.nunique() == 2
    figures = rates(scores, Criterion.parse(threshold).fit(scores) if has_both_classes else 0.5)
    return {name: value for name, value in figures.items() if name in MONITORS and isinstance(value, float)}
