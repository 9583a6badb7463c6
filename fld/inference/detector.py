"""A loaded detector: images in, scores and decisions out. It imports torch only for a checkpoint."""

import math
import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from fld.console import say
from fld.errors import InputError
from fld.images.decoding import UnreadableImage
from fld.images.header import USUAL_DPI, choose_dpi
from fld.inference.facts import ModelFacts, Reading, block_side
from fld.inference.pictures import Picture, each_picture, open_picture
from fld.machine import usable_cores
from fld.parallel import Item, Result, in_threads
from fld.runs.formats import find_model

if TYPE_CHECKING:
    from fld.inference.checkpoint import TrainedModel

_LARGE = 2**20  # pixels. Larger images are scored one at a time, to bound the memory.
_LARGEST_SIDE = 1600  # at 500 dpi: a four-finger slap


class Prediction(NamedTuple):
    """What became of one image."""

    path: str  # empty for an array
    score: float  # liveness from 0 to 1; NaN if the image failed
    decision: str  # live, spoof or failed
    problem: str = ""


class Detector(ABC):
    """Scores one image at a time, so that a score cannot depend on any other. `dpi` overrides the files' own tags."""

    def __init__(self, facts: ModelFacts, guard: bool, dpi: float | None) -> None:
        if dpi is not None and not 100 <= dpi <= 5000:
            raise InputError(f"dpi is a resolution such as 500 or 1000, not {dpi:g}")
        self.facts, self.guard, self.dpi, self.threshold = facts, guard, dpi, facts.threshold
        self.parallel_images = usable_cores()
        self._one_at_a_time = threading.Lock()

    def score(self, images: Picture | Iterable[Picture]) -> np.ndarray:
        """One liveness score per image, in order; NaN where it failed."""
        return np.array([prediction.score for prediction in self.predict(images)])

    def predict(self, images: Picture | Iterable[Picture]) -> Iterator[Prediction]:
        """Stream predictions for files, folders, arrays or Pillow images, in order."""
        pictures: Iterable[Picture] = each_picture(images)
        if isinstance(images, str | os.PathLike | list | tuple | np.ndarray):  # anything else may be a live stream
            self.expect(len(pictures := list(pictures)))
        return self.map(self.predict_one, pictures)

    def predict_one(self, picture: Picture) -> Prediction:
        path = os.fspath(picture) if isinstance(picture, str | os.PathLike) else ""
        try:
            pixels, header = open_picture(picture)
            score, problem = self.read(pixels, self.dpi_of(header.tagged_dpi), header.compression)
        except UnreadableImage as error:
            return Prediction(path, math.nan, "failed", str(error))
        if math.isnan(score) or (problem and self.guard):
            return Prediction(path, math.nan, "failed", problem or "the network gives no score")
        return Prediction(path, score, "live" if score >= self.threshold else "spoof")

    def read(self, pixels: np.ndarray, dpi: float, compression: str = "") -> Reading:
        """The network's score of 8-bit grey pixels, and the guard's objection, whether or not it is switched on."""
        if pixels.size > (_LARGEST_SIDE * block_side(dpi)) ** 2:
            return Reading(math.nan, f"larger than any finger at {dpi:g} dpi: crop it, or give its true dpi")
        with self._one_at_a_time if pixels.size > _LARGE else nullcontext():
            reading = self.run(pixels, dpi)
        if reading.problem or self.facts.knows(compression):
            return reading
        return reading._replace(problem=f"unlike the training images: none had {compression.upper()} compression")

    @abstractmethod
    def run(self, pixels: np.ndarray, dpi: float) -> Reading:
        """One pass of the model."""

    def expect(self, images: int) -> None:  # noqa: B027 - only a checkpoint has anything to prepare
        """Say how many images are about to be read."""

    def map(self, function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Like `map`, side by side on the cores, for a function that reads an image."""
        return in_threads(function, items, self.parallel_images)

    def dpi_of(self, tagged: float) -> float:
        if self.dpi is None and math.isnan(tagged) and block_side(self.facts.dpi) > 1:
            raise UnreadableImage(
                f"it has no dpi tag, and the model trained at {self.facts.dpi:g} dpi: "
                f"say which it is, with --dpi {self.facts.dpi:g} or --dpi {USUAL_DPI} (dpi= in Python)"
            )
        return choose_dpi(self.dpi, None, tagged)


def load_detector(model: str | os.PathLike[str], guard: bool = True, dpi: float | None = None) -> Detector:
    path = find_model(model)
    if path.suffix.lower() == ".onnx":
        detector = load_onnx(path, guard, dpi)
    else:
        from fld.inference.checkpoint import TrainedModel
        from fld.inference.torch_detector import best_device

        detector = detector_of(TrainedModel.load(path), guard, dpi, best_device())
    if guard and not detector.facts.has_guard:
        say(f"Note: {path} has no guard, so it also scores images that are unlike its training set")
    return detector


def detector_of(model: "TrainedModel", guard: bool = True, dpi: float | None = None, device: str = "cpu") -> Detector:
    from fld.inference.torch_detector import TorchDetector

    return TorchDetector(model, guard, dpi, device)


def load_onnx(path: Path, guard: bool = True, dpi: float | None = None) -> Detector:
    from fld.inference.onnx_detector import OnnxDetector

    return OnnxDetector(path, guard, dpi)
