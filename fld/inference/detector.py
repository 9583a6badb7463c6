"""A loaded detector: images in, scores and decisions out. It imports torch only for a checkpoint."""

import math
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from fld.errors import InputError
from fld.images.decoding import UnreadableImage, decode, is_hidden, is_image_name, read_bytes, to_grey, walk
from fld.machine import usable_cores
from fld.parallel import in_threads
from fld.runs.formats import check_format, find_model

Picture = str | os.PathLike[str] | np.ndarray | Image.Image


class Prediction(NamedTuple):
    path: str  # empty for an array
    score: float  # liveness from 0 to 1; NaN if the image failed
    decision: str  # live, spoof or failed
    problem: str = ""


@dataclass
class Detector:
    """`score_pixels` takes one 8-bit grey image, so that a score cannot depend on any other."""

    score_pixels: Callable[[np.ndarray], float]
    threshold: float
    parallel_images: int = 1

    def score(self, images: Picture | Iterable[Picture]) -> np.ndarray:
        """One liveness score per image, in order; NaN where it cannot be read or shows no finger."""
        return np.array([prediction.score for prediction in self.predict(images)])

    def predict(self, images: Picture | Iterable[Picture]) -> Iterator[Prediction]:
        """Stream predictions for files, folders, arrays or Pillow images, in order."""
        return in_threads(self.predict_one, each_picture(images), self.parallel_images)

    def predict_one(self, picture: Picture) -> Prediction:
        path = os.fspath(picture) if isinstance(picture, str | os.PathLike) else ""
        try:
            score = self.score_pixels(_pixels(picture))
        except UnreadableImage as error:
            return Prediction(path, math.nan, "failed", str(error))
        if math.isnan(score):
            return Prediction(path, score, "failed", "no finger in the image")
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


def load_detector(model: str | os.PathLike[str]) -> Detector:
    path = find_model(model)
    return load_onnx(path) if path.suffix.lower() == ".onnx" else _from_checkpoint(path)


def load_onnx(path: Path) -> Detector:
    import onnxruntime

    # One thread per image and several images at once is faster than several threads per image.
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    try:
        session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
        metadata = session.get_modelmeta().custom_metadata_map
        version, threshold = int(metadata["format"]), float(metadata["threshold"])
    except Exception:  # ONNX Runtime's errors share no base class
        raise InputError(f"{path} is damaged, or was not exported by fld") from None
    check_format(version, path)
    return Detector(lambda pixels: float(session.run(None, {"pixels": pixels[None]})[0][0]), threshold, usable_cores())


def _from_checkpoint(path: Path) -> Detector:
    from fld.inference.checkpoint import TrainedModel
    from fld.inference.pipeline import Pipeline

    model = TrainedModel.load(path)
    return Detector(Pipeline(model.network, model.dpi).on_best_device().score, model.threshold)
