"""How long one image takes."""

import math
import platform
import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from fld.images.decoding import UnreadableImage, decode, read_bytes
from fld.inference.check_images import draw_check_images
from fld.inference.detector import Detector, detector_of, load_onnx
from fld.machine import usable_cores
from fld.reporting.card_page import Timing

_LEAST_CALLS, _LEAST_SECONDS = 3, 0.3
_IMAGES_TRIED = 10


def milliseconds(call: Callable[[], object]) -> float:
    """The median of several calls, after one that warms up."""
    call()
    seconds: list[float] = []
    while len(seconds) < _LEAST_CALLS or sum(seconds) < _LEAST_SECONDS:
        start = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - start)
    return 1000 * statistics.median(seconds)


def time_model(model: Path, samples: pd.DataFrame) -> Timing | None:
    """From pixels in memory to the answer, on the CPU. None if the model scores no image that is at hand."""
    is_onnx = model.suffix.lower() == ".onnx"
    detector = load_onnx(model) if is_onnx else _on_the_cpu(model)
    for pixels, dpi in _examples(samples[samples.split != "train"], detector.facts.dpi):
        if not math.isnan(detector.read(pixels, dpi).score):
            return Timing(
                milliseconds=milliseconds(partial(detector.read, pixels, dpi)),
                size=pixels.shape,
                runtime="ONNX Runtime on one thread" if is_onnx else "PyTorch",
                machine=f"{platform.machine()} CPU with {usable_cores()} cores",
            )
    return None


def _on_the_cpu(checkpoint: Path) -> Detector:
    from fld.inference.checkpoint import TrainedModel

    return detector_of(TrainedModel.load(checkpoint))


def _examples(samples: pd.DataFrame, model_dpi: float) -> Iterator[tuple[np.ndarray, float]]:
    """Only the size matters, so a synthetic print serves on a machine that does not hold the images."""
    for sample in samples.head(_IMAGES_TRIED).itertuples():
        with suppress(UnreadableImage):
            yield decode(read_bytes(sample.path)), sample.dpi
    yield draw_check_images(model_dpi, None)[0], model_dpi
