"""A few synthetic images that go with an export, so that the file and any port of it can be checked."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from fld.images import prints
from fld.inference.facts import OUTPUTS
from fld.outputs import Output

Size = tuple[int, int]  # height, width
_SIZES_AT_500_DPI = [(372, 312), (324, 252), (480, 640), (160, 128)]
_NAMES = [*(f"print-{number}.pgm" for number in range(1, len(_SIZES_AT_500_DPI) + 1)), "blank.pgm"]


def draw_check_images(dpi: float, size: Size | None) -> list[np.ndarray]:
    """Prints of several textures and, unless one size is given, of several sizes. The last image is blank."""
    zoom, random = max(1, round(dpi / 500)), np.random.default_rng(0)
    images = [
        prints.draw_print(random, random, texture, prints.SCANNERS[0], size or (height * zoom, width * zoom), dpi)
        for (height, width), texture in zip(_SIZES_AT_500_DPI, [prints.LIVE, *prints.MATERIALS.values()], strict=False)
    ]
    return [*images, np.full_like(images[-1], 255)]


class CheckFolder:
    """NAME-check, beside NAME.onnx. Its images are PGM, which a few lines of C can read."""

    def __init__(self, model: Path) -> None:
        self.path = model.with_name(f"{model.stem}-check")
        self._images = [Output(self.path / name) for name in _NAMES]
        self._expected = Output(self.path / "expected.csv")

    def write(self, images: Sequence[np.ndarray], outputs: pd.DataFrame) -> None:
        for output, pixels in zip(self._images, images, strict=True):
            with output.open() as file:
                Image.fromarray(pixels).save(file, "PPM")
        table = outputs[OUTPUTS].set_axis(pd.Index(_NAMES, name="image"))
        self._expected.write_text(table.to_csv(na_rep="nan", lineterminator="\n"))
