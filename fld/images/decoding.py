"""Finding image files and reading them as 8-bit grey pixels."""

import io
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PIL import Image

from fld.errors import InputError, missing_extra
from fld.images.header import Header, header_of

FORMATS = {
    ".png": "PNG",
    ".bmp": "BMP",
    **dict.fromkeys([".tif", ".tiff"], "TIFF"),
    **dict.fromkeys([".jpg", ".jpeg"], "JPEG"),
    **dict.fromkeys([".jp2", ".j2k", ".jpx"], "JPEG2000"),
    **dict.fromkeys([".pgm", ".ppm", ".pnm"], "PPM"),
}
_ISO = "an ISO 19794-4 record, which fld does not read: extract its images"
_NIST = "an ANSI/NIST transaction, which fld does not read: extract its images"
# These hold prints too, so they are refused by name rather than passed over.
REFUSED_SUFFIXES = {
    **dict.fromkeys([".fir", ".iso"], _ISO),
    **dict.fromkeys([".an2", ".eft", ".ebts", ".nist"], _NIST),
    **dict.fromkeys([".raw", ".gray"], "raw pixels, whose size and depth are not recorded: convert them to PNG"),
    **dict.fromkeys([".gif", ".webp", ".heic", ".avif"], "a format that fld does not read: convert it to PNG"),
}
_REFUSED_SIGNATURES = {b"FIR\0": _ISO, b"1.01:": _NIST, b"1.001:": _NIST}
_WSQ_SIGNATURE = b"\xff\xa0"
_SYSTEM_FOLDERS = {"__MACOSX", "lost+found", "System Volume Information", "$RECYCLE.BIN", "@eaDir"}
MAX_PIXELS = 4096 * 4096  # a four-finger slap at 1000 dpi has 3200 x 3000
MAX_ELONGATION = 32  # a swipe sensor's images have 7
MAX_BYTES = 2**28
_TOO_LARGE = f"larger than the limit of {MAX_PIXELS:,} pixels"
_TIFF_PHOTOMETRIC, _WHITE_IS_ZERO = 262, 0


class UnreadableImage(InputError):
    """Says why a file or an array gives no pixels."""


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name in _SYSTEM_FOLDERS


def is_image_name(name: str) -> bool:
    return name.lower().endswith((*FORMATS, ".wsq", *REFUSED_SUFFIXES)) and not is_hidden(name)


def walk(
    folder: Path, is_skipped: Callable[[Path], bool] | None = None, ancestors: frozenset[Path] = frozenset()
) -> Iterator[tuple[Path, list[str]]]:
    """Each folder that is not hidden or skipped, with its file names, sorted. Follows symlinks, but not in loops."""
    if (real := folder.resolve()) in ancestors:
        return
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        raise InputError(f"cannot list the folder {folder}, which may hold images: {error.strerror}") from None
    subfolders = {entry.name for entry in entries if _is_folder(entry)}
    yield folder, [entry.name for entry in entries if entry.name not in subfolders]
    for name in sorted(subfolders):
        if not is_hidden(name) and not (is_skipped and is_skipped(folder / name)):
            yield from walk(folder / name, is_skipped, ancestors | {real})


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a symlink to itself
        return False


def read_bytes(path: str | os.PathLike[str]) -> bytes:
    file = Path(path)
    try:
        if not file.is_file():
            raise UnreadableImage("no such file")
        if refusal := REFUSED_SUFFIXES.get(file.suffix.lower()):
            raise UnreadableImage(refusal)
        if file.stat().st_size > MAX_BYTES:
            raise UnreadableImage(f"larger than the limit of {MAX_BYTES >> 20} MB")
        return file.read_bytes()
    except OSError as error:
        raise UnreadableImage(error.strerror) from None


def decode(content: bytes) -> np.ndarray:
    with _opened(content) as image:
        return to_grey(image)


def read_header(content: bytes) -> Header:
    """What a file says about its pixels, without decoding them."""
    with _opened(content) as image:
        return header_of(image, content)


@contextmanager
def _opened(content: bytes) -> Iterator[Image.Image]:
    for signature, refusal in _REFUSED_SIGNATURES.items():
        if content.startswith(signature):
            raise UnreadableImage(refusal)
    formats = list(dict.fromkeys(FORMATS.values()))
    if content.startswith(_WSQ_SIGNATURE):
        if not find_spec("wsq"):
            raise UnreadableImage(missing_extra("reading WSQ", "wsq"))
        import_module("wsq")  # registers itself with Pillow
        formats = ["WSQ"]
    try:
        yield Image.open(io.BytesIO(content), formats=formats)
    except Image.DecompressionBombError:
        raise UnreadableImage(_TOO_LARGE) from None
    except Image.UnidentifiedImageError:
        raise UnreadableImage("not an image" if content else "empty file") from None
    except Exception as error:  # decoders raise many kinds on damaged input
        raise UnreadableImage(str(error)) from None


def to_grey(image: Image.Image) -> np.ndarray:
    if image.width * image.height > MAX_PIXELS:
        raise UnreadableImage(_TOO_LARGE)
    if max(image.size) > MAX_ELONGATION * min(image.size):
        raise UnreadableImage(f"{image.width} x {image.height} pixels is too thin a strip to hold a finger")
    if image.mode == "F":
        raise UnreadableImage("floating-point pixels have no fixed white: use 8 or 16 bits")
    if not image.mode.startswith("I"):
        return np.array(image.convert("L"))
    # Beyond 8 bits, Pillow's conversion clips to white, and it ignores TIFF's choice of black.
    pixels = to_8_bits(np.asarray(image))
    return 255 - pixels if getattr(image, "tag_v2", {}).get(_TIFF_PHOTOMETRIC) == _WHITE_IS_ZERO else pixels


def to_8_bits(deep: np.ndarray) -> np.ndarray:
    """Sensors store 10, 12 or 14 bits in 16 without saying so. The brightest pixel shows how many are in use."""
    brightest = int(deep.max())
    if deep.min() < 0 or brightest > 0xFFFF:
        raise UnreadableImage("signed or 32-bit pixels have no fixed white: use 8 or 16 bits")
    depth = next(bits for bits in (8, 10, 12, 14, 16) if brightest < 2**bits)
    return (deep >> (depth - 8)).astype(np.uint8)
