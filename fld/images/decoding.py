"""Finding image files and reading them as 8-bit grey pixels."""

import io
import os
import warnings
from collections.abc import Iterator
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PIL import Image

from fld.errors import InputError, missing_extra

FORMATS = {
    ".png": "PNG",
    ".bmp": "BMP",
    ".tif": "TIFF",
    ".tiff": "TIFF",
    ".jpg": "JPEG",
    ".jpeg": "JPEG",
    ".pgm": "PPM",
}
MAX_PIXELS = 4096 * 4096  # a four-finger slap at 1000 dpi has 3200 x 3000
MAX_BYTES = 2**28
_TOO_LARGE = f"larger than the limit of {MAX_PIXELS:,} pixels"
_WSQ_SIGNATURE = b"\xff\xa0"

warnings.filterwarnings("ignore", module=r"PIL\.")  # whatever matters in them surfaces as an UnreadableImage


class UnreadableImage(InputError):
    pass


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def is_image_name(name: str) -> bool:
    return name.lower().endswith((*FORMATS, ".wsq")) and not is_hidden(name)


def walk(folder: Path, ancestors: frozenset[Path] = frozenset()) -> Iterator[tuple[Path, list[str]]]:
    """Each folder with its file names, in sorted order, following symlinks but not their loops."""
    if (real := folder.resolve()) in ancestors:
        return
    entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    yield folder, [entry.name for entry in entries if not entry.is_dir()]
    for entry in entries:
        if entry.is_dir():
            yield from walk(folder / entry.name, ancestors | {real})


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    file = Path(path)
    try:
        if not file.is_file():
            raise UnreadableImage("no such file")
        if file.stat().st_size > MAX_BYTES:
            raise UnreadableImage(f"larger than the limit of {MAX_BYTES >> 20} MB")
        return file.read_bytes()
    except OSError as error:
        raise UnreadableImage(error.strerror) from None


def decode(content: bytes) -> np.ndarray:
    formats = list(FORMATS.values())
    if content.startswith(_WSQ_SIGNATURE):
        if not find_spec("wsq"):
            raise UnreadableImage(missing_extra("reading WSQ", "wsq"))
        import_module("wsq")  # registers itself with Pillow
        formats = ["WSQ"]
    try:
        return to_grey(Image.open(io.BytesIO(content), formats=formats))
    except Image.DecompressionBombError:
        raise UnreadableImage(_TOO_LARGE) from None
    except Image.UnidentifiedImageError:
        raise UnreadableImage("not an image" if content else "empty file") from None
    except Exception as error:  # decoders raise many kinds on damaged input
        raise UnreadableImage(str(error)) from None


def to_grey(image: Image.Image) -> np.ndarray:
    if image.width * image.height > MAX_PIXELS:
        raise UnreadableImage(_TOO_LARGE)
    if image.mode == "F":
        raise UnreadableImage("floating-point pixels have no fixed white: use 8 or 16 bits")
    if image.mode.startswith("I"):  # Pillow's own conversion clips 16 bits to white
        return (np.asarray(image).clip(0, 0xFFFF) >> 8).astype(np.uint8)
    return np.array(image.convert("L"))
