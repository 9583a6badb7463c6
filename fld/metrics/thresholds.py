"""Thresholds by named criterion: a number, `eer`, `apcer:TARGET` or `bpcer:TARGET`."""

import math
import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fld.errors import InputError
from fld.metrics.scores import Scores, equal_error_index

_TARGET = re.compile(r"(apcer|bpcer)[:@=](\d*\.?\d+(?:e-\d+)?)(%?)")


@dataclass(frozen=True)
class Criterion:
    kind: str
    value: float = 0.0

    @classmethod
    def parse(cls, setting: object) -> "Criterion":
        text = str(setting).strip().lower()
        if text == "eer":
            return cls("eer")
        if target := _TARGET.fullmatch(text):
            rate = float(target[2]) / (100 if target[3] else 1)
            if 0 < rate < 1:
                return cls(target[1], rate)
        elif math.isfinite(pd.to_numeric(text, errors="coerce")):
            return cls("fixed", float(text))  # pandas can be off in the last digit
        raise InputError(f"the threshold is a number, eer, or a target such as apcer:0.01 or bpcer:5%, not '{setting}'")

    def check(self, validation: pd.DataFrame) -> None:
        """Refuse a validation set that lacks a class that the criterion needs."""
        needed = {"fixed": [], "eer": [True, False], "apcer": [False], "bpcer": [True]}[self.kind]
        for is_bonafide in needed:
            if not (validation.is_bonafide == is_bonafide).any():
                kind = "live" if is_bonafide else "spoof"
                raise InputError(f"a threshold by {self.kind} needs {kind} validation images, and there are none")

    def fit(self, validation: pd.DataFrame) -> float:
        if self.kind == "fixed":
            return self.value
        self.check(validation)
        scores = Scores.of(validation)
        if self.kind == "eer":
            index = int(equal_error_index(scores.bpcer, scores.apcer_pooled))
        elif self.kind == "apcer":
            index = scores.first_index_with_apcer(self.value)
        else:
            index = max(int(np.searchsorted(scores.bpcer, self.value + 1e-12)) - 1, 0)
        return _middle_of_gap(scores.thresholds, index)

    def caveat(self, validation: pd.DataFrame) -> str | None:
        """By the rule of three, no error in n images only shows a rate below 3/n."""
        if self.kind not in ("apcer", "bpcer"):
            return None
        scores = Scores.of(validation)
        if self.kind == "bpcer":
            found, images = len(scores.live), "live images"
        else:
            found, images = min(map(len, scores.by_material.values())), "spoofs of each material"
        if found >= (needed := math.ceil(3 / self.value)):
            return None
        return f"too few validation images for {self.kind} {self.value:.2%}: it takes {needed} {images}, not {found}"


def _middle_of_gap(thresholds: np.ndarray, index: int) -> float:
    """The same decisions on validation as `thresholds[index]`, with a margin on both sides for new images."""
    if len(thresholds) == 1:
        raise InputError("every validation image failed, so no threshold can be fitted")
    if index == 0:
        return float(thresholds[0])
    below, above = thresholds[index - 1], thresholds[index]
    if np.isinf(above):
        above = max(below, 1.0)
    return float(max((below + above) / 2, np.nextafter(below, np.inf)))
