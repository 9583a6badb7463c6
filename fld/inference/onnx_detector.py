"""A detector made from an ONNX file. It needs no torch."""

import math
from pathlib import Path

import numpy as np
import onnxruntime
from PIL import Image

from fld.errors import InputError
from fld.images.decoding import MAX_PIXELS
from fld.inference.detector import Detector
from fld.inference.facts import FAMILIAR, NO_FINGER, ModelFacts, Reading, block_side
from fld.runs.formats import check_format


def open_session(graph: Path | bytes) -> onnxruntime.InferenceSession:
    # One thread per image and several images at once is faster than several threads per image.
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    return onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


class OnnxDetector(Detector):
    """The file takes one resolution, to which images of another are brought first."""

    def __init__(self, path: Path, guard: bool, dpi: float | None) -> None:
        try:
            self._session = open_session(path)
            metadata = self._session.get_modelmeta().custom_metadata_map
            version, facts = int(metadata["format"]), ModelFacts.from_metadata(metadata)
        except Exception:  # ONNX Runtime's errors share no base class
            raise InputError(f"{path} is damaged, or was not exported by fld") from None
        check_format(version, path)
        super().__init__(facts, guard, dpi)
        self._size = tuple(self._session.get_inputs()[0].shape[1:])  # names where any size will do

    def run(self, pixels: np.ndarray, dpi: float) -> Reading:
        found, wanted = block_side(dpi), block_side(self.facts.dpi)
        if found != wanted:
            if pixels.size * (wanted / found) ** 2 > MAX_PIXELS:
                return Reading(math.nan, f"too large to be brought to this file's {self.facts.dpi:g} dpi")
            pixels = np.asarray(Image.fromarray(pixels).reduce(found)).repeat(wanted, 0).repeat(wanted, 1)
        if isinstance(self._size[0], int) and pixels.shape != self._size:
            return Reading(math.nan, f"this file takes only {self._size[0]}x{self._size[1]} images (height x width)")
        score, *rest = (output.item() for output in self._session.run(None, {"pixels": pixels[None]}))
        if not rest:  # format 1
            return Reading(score, self.facts.reasons[NO_FINGER if math.isnan(score) else FAMILIAR])
        reason, unguarded = rest
        return Reading(unguarded, self.facts.reasons[reason])
