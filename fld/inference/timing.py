"""How long one image takes."""

import platform
import statistics
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np

from fld.images.decoding import UnreadableImage, decode, read_bytes
from fld.inference.check_images import draw_check_images
from fld.inference.detector import load_detector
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


def time_model(model: Path, images: Iterable[str]) -> Timing:
    """From pixels in memory to the answer, on the CPU."""
    detector = load_detector(model)
    pixels = _example(images, detector.facts.dpi)
    return Timing(
        milliseconds=milliseconds(lambda: detector.read(pixels, detector.facts.dpi)),
        size=pixels.shape,
        runtime="ONNX Runtime on one thread" if model.suffix.lower() == ".onnx" else "PyTorch",
        machine=f"{platform.machine()} CPU with {usable_cores()} cores",
    )


def _example(images: Iterable[str], dpi: float) -> np.ndarray:
    """Only the size matters, so a synthetic print serves on a machine that does not hold the images."""
    for path in islice(images, _IMAGES_TRIED):
        with suppress(UnreadableImage):
            return decode(read_bytes(path))
    return draw_check_images(dpi, None)[0]
