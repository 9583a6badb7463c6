"""A detector's error rates under each capture change."""

import math
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd

from fld.console import progress, say
from fld.errors import missing_extra
from fld.images.cache import ArrayCache
from fld.images.changes import HARSH, JPEG, ORDINARY, WSQ, Change
from fld.images.pixels import PixelStore
from fld.inference.detector import Detector
from fld.metrics.rates import rates

_KINDS = dict.fromkeys(ORDINARY, "ordinary") | dict.fromkeys(HARSH, "harsh")
_SAVED_AS = {JPEG: "jpeg", WSQ: "wsq"}  # a guard also asks how a file was compressed


def stress(detector: Detector, samples: pd.DataFrame) -> pd.DataFrame:
    """One row for the images as they are, and one for each change. `apcer` is pooled over materials."""
    changes: dict[str, Change] = {"unchanged": lambda pixels, _: pixels, **ORDINARY, **HARSH}
    if not find_spec("wsq"):
        say(f"The row '{WSQ}' is left out: {missing_extra('it', 'wsq')}")
        del changes[WSQ]
    store = PixelStore(ArrayCache(0))

    def scores_of(image: Any) -> list[float]:
        pixels, scores = store.read(image.path, image.file_digest), []
        for name, change in changes.items():
            random = np.random.default_rng(int(image.file_digest, 16))
            reading = detector.read(change(pixels, random), image.dpi, _SAVED_AS.get(name, image.compression))
            scores.append(math.nan if reading.problem and detector.guard else reading.score)
        return scores

    detector.expect(len(samples) * len(changes))
    found = progress(detector.map(scores_of, samples.itertuples()), "Stressing", len(samples))
    scores = pd.DataFrame(list(found), samples.index, list(changes))
    return pd.DataFrame([_row(name, samples.assign(score=scores[name]), detector.threshold) for name in changes])


def _row(change: str, scored: pd.DataFrame, threshold: float) -> dict[str, Any]:
    figures = rates(scored, threshold)
    return {
        "change": change,
        "kind": _KINDS.get(change, "none"),
        "images": len(scored),
        "bpcer": figures["bpcer"],
        "apcer": figures["apcer_pooled"],
        "ace": figures["ace"],
        "refused": figures["frej"],
    }
