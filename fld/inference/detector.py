"""A loaded detector: images in, scores and decisions out. It imports torch only for a checkpoint."""

import math
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from PIL import Image

from fld.errors import InputError
from fld.images.decoding import UnreadableImage, decode, is_hidden, is_image_name, read_bytes, to_grey, walk
from fld.inference.facts import ModelFacts, Reading
from fld.machine import usable_cores
from fld.parallel import in_threads
from fld.runs.formats import check_format, find_model

if TYPE_CHECKING:
    from fld.inference.checkpoint import TrainedModel

Picture = str | os.PathLike[str] | np.ndarray | Image.Image


class Prediction(NamedTuple):
    path: str  # empty for an array
    score: float  # liveness from 0 to 1; NaN if the image failed
    decision: str  # live, spoof or failed
    problem: str = ""


@dataclass
class Detector:
    """`read` takes one 8-bit grey image and its dpi, so that a score cannot depend on any other image."""

    read: Callable[[np.ndarray, float], Reading]
    facts: ModelFacts
    guard: bool = True
    parallel_images: int = 1

    def __post_init__(self) -> None:
        if not isinstance(self.facts, ModelFacts):  # going: use detector_of
            self.facts = ModelFacts(self.facts, 500)

    @property
    def threshold(self) -> float:
        return self.facts.threshold

    def score(self, images: Picture | Iterable[Picture]) -> np.ndarray:
        """One liveness score per image, in order; NaN where it cannot be read or shows no finger."""
        return np.array([prediction.score for prediction in self.predict(images)])

    def predict(self, images: Picture | Iterable[Picture]) -> Iterator[Prediction]:
        """Stream predictions for files, folders, arrays or Pillow images, in order."""
        return in_threads(self.predict_one, each_picture(images), self.parallel_images)

    def predict_one(self, picture: Picture) -> Prediction:
        path = os.fspath(picture) if isinstance(picture, str | os.PathLike) else ""
        try:
            score, problem = self.read(_pixels(picture), self.facts.dpi)
        except UnreadableImage as error:
            return Prediction(path, math.nan, "failed", str(error))
        if math.isnan(score) or (problem and self.guard):
            return Prediction(path, math.nan, "failed", problem)
        return Prediction(path, score, "live" if score >= self.threshold else "spoof")


def each_picture(images: Picture | Iterable[Picture]) -> Iterator[Picture]:
    """Folders stand for their images, and a stack of arrays for its members."""
    if isinstance(images, str | os.PathLike) and Path(images).is_dir():
        for folder, names in walk(Path(images)):
            if not any(map(is_hidden, folder.relative_to(images).parts)):
                yield from (folder / name for name in names if is_image_name(name))
    elif isinstance(images, str | os.PathLike | Image.Image) or _is_one_array(images):
        yield images  # type: ignore[misc]
    else:
        for member in images:
            yield from each_picture(member)


def _is_one_array(images: object) -> bool:
    return isinstance(images, np.ndarray) and (images.ndim == 2 or (images.ndim == 3 and images.shape[2] in (1, 3, 4)))


def _pixels(picture: Picture) -> np.ndarray:
    if isinstance(picture, np.ndarray):
        if picture.dtype not in (np.uint8, np.uint16):
            raise InputError(f"an image array holds uint8 or uint16 pixels, not {picture.dtype}")
        if picture.size == 0:
            raise UnreadableImage("empty array")
        pixels = (picture >> 8).astype(np.uint8) if picture.dtype == np.uint16 else picture
        picture = Image.fromarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels)
    return to_grey(picture) if isinstance(picture, Image.Image) else decode(read_bytes(picture))


def load_detector(model: str | os.PathLike[str], guard: bool = True) -> Detector:
    path = find_model(model)
    if path.suffix.lower() == ".onnx":
        return load_onnx(path, guard)
    from fld.inference.checkpoint import TrainedModel

    return detector_of(TrainedModel.load(path), guard)


def detector_of(model: "TrainedModel", guard: bool = True) -> Detector:
    from fld.inference.pipeline import Pipeline

    return Detector(Pipeline(model.network, model.dpi, model.guard).read, model.facts, guard)


def load_onnx(path: Path, guard: bool = True) -> Detector:
    import onnxruntime

    # One thread per image and several images at once is faster than several threads per image.
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    try:
        session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        metadata = session.get_modelmeta().custom_metadata_map
        version, facts = int(metadata["format"]), ModelFacts.from_metadata(metadata)
    except Exception:  # ONNX Runtime's errors share no base class
        raise InputError(f"{path} is damaged, or was not exported by fld") from None
    check_format(version, path)

    def read(pixels: np.ndarray, dpi: float) -> Reading:
        score, *rest = (output.item() for output in session.run(None, {"pixels": pixels[None]}))
        reason, unguarded = rest or (int(math.isnan(score)), score)  # format 1 has only the score
        return Reading(unguarded, facts.reasons[reason])

    return Detector(read, facts, guard, usable_cores())
