"""The most thoroughly 8-bit version of an export that still decides as the float one does."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import pandas as pd

from fld.console import progress, say
from fld.errors import InputError
from fld.images.decoding import decode, read_bytes
from fld.inference.int8_graph import Quantiser
from fld.inference.onnx_export import Session, as_table
from fld.machine import usable_cores
from fld.parallel import in_threads

_CALIBRATION_IMAGES_PER_CLASS = 24
# From bold to mild: the share of the backbone's convolutions that compute in 8 bits, and of the weights stored so.
_SHARES = [(1, 0.98), (0.75, 0.98), (0.5, 0.98), (0, 0.98), (0, 0.9), (0, 0.75), (0, 0.5)]
_MOST_MEAN_SHIFT = 0.01  # in the score. On a few dozen images, decisions alone could agree by luck


@dataclass
class Images:
    """The files that quantising learns from, and those that judge it. Test images are never among them."""

    calibration: list[str]
    validation: list[str]

    @classmethod
    def of(cls, samples: pd.DataFrame) -> "Images":
        """A calibrated run has only validation images, and a cross-validated one only training images."""
        readable = samples[samples.file_digest != ""]
        training, validation = readable[readable.split == "train"], readable[readable.split == "val"]
        shuffled = (validation if training.empty else training).sample(frac=1, random_state=0)
        calibration = shuffled.groupby("is_bonafide").head(_CALIBRATION_IMAGES_PER_CLASS)
        return cls(calibration.path.tolist(), (training if validation.empty else validation).path.tolist())

    def check_present(self) -> None:
        paths = dict.fromkeys([*self.calibration, *self.validation])
        if missing := [path for path in paths if not Path(path).is_file()]:
            raise InputError(f"--int8 needs {missing[0]}: if the run's images have moved, give --data-root")

    def example(self) -> np.ndarray:
        return next(_decoded(self.validation))

    def check_size(self, size: tuple[int, int]) -> None:
        """For a graph that takes no other."""
        for pixels in _decoded([*self.calibration, *self.validation]):
            if pixels.shape != size:
                height, width = pixels.shape
                raise InputError(f"--int8 needs the run's images to have the --size, and one is {height}x{width}")


@dataclass
class Agreement:
    """How an 8-bit graph's answers differ from the float graph's."""

    images: int
    changed_decisions: int
    changed_refusals: int  # by the finger gate or the guard
    mean_shift: float

    @classmethod
    def between(cls, first: pd.DataFrame, second: pd.DataFrame, threshold: float) -> "Agreement":
        before, after = first.unguarded_score, second.unguarded_score
        return cls(
            images=len(first),
            changed_decisions=int(((before >= threshold) != (after >= threshold)).sum()),
            changed_refusals=int((first.reason != second.reason).sum()),
            mean_shift=float((before - after).abs().mean()),
        )

    def __str__(self) -> str:
        return (
            f"{self.changed_decisions} of {self.images} validation decisions and {self.changed_refusals} refusals "
            f"change, and scores move by {self.mean_shift:.4f} on average"
        )


def quantise(
    graph: onnx.ModelProto, images: Images, threshold: float, most_changed: int
) -> tuple[onnx.ModelProto, Agreement]:
    """Leaves more and more of the network in float, until the answers agree."""
    quantiser, expected = Quantiser(graph, list(_decoded(images.calibration))), _answers(graph, images.validation)
    near_misses = []
    for recipe in dict.fromkeys(quantiser.recipe(*shares) for shares in _SHARES):
        candidate = quantiser.quantise(recipe)
        agreement = Agreement.between(expected, _answers(candidate, images.validation), threshold)
        say(f"With {quantiser.describe(recipe)}, {agreement}")
        if agreement.mean_shift <= _MOST_MEAN_SHIFT and not agreement.changed_refusals:
            if agreement.changed_decisions <= most_changed:
                return candidate, agreement
            near_misses.append(agreement.changed_decisions)
    way_on = f", or accept changed decisions with --max-changed {min(near_misses)}" if near_misses else ""
    raise InputError(f"no file written, since no 8-bit version agrees with the float one: leave out --int8{way_on}")


def _answers(graph: onnx.ModelProto, paths: Sequence[str]) -> pd.DataFrame:
    outputs = in_threads(Session(graph).run, _decoded(paths), usable_cores())
    return as_table(progress(outputs, "Comparing", len(paths)))


def _decoded(paths: Sequence[str]) -> Iterator[np.ndarray]:
    return (decode(read_bytes(path)) for path in paths)
