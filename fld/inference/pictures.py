"""What a detector takes: files, folders, arrays and Pillow images."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from fld.errors import InputError
from fld.images.decoding import (
    UnreadableImage,
    decode,
    is_hidden,
    is_image_name,
    read_bytes,
    read_header,
    to_8_bits,
    to_grey,
    walk,
)
from fld.images.header import Header, header_of

Picture = str | os.PathLike[str] | np.ndarray | Image.Image


def each_picture(images: Picture | Iterable[Picture], skipped: list[Path] | None = None) -> Iterator[Picture]:
    """Folders stand for their images, and a stack of arrays for its members. `skipped` collects their other files."""
    if isinstance(images, str | os.PathLike) and Path(images).is_dir():
        for folder, names in walk(Path(images)):
            yield from (folder / name for name in names if is_image_name(name))
            if skipped is not None:
                skipped += [folder / name for name in names if not is_image_name(name) and not is_hidden(name)]
    elif isinstance(images, str | os.PathLike | Image.Image) or _is_one_array(images):
        yield images  # type: ignore[misc]
    else:
        for member in images:
            yield from each_picture(member, skipped)


def open_picture(picture: Picture) -> tuple[np.ndarray, Header]:
    """Its 8-bit grey pixels, and what its file says about them."""
    if isinstance(picture, Image.Image):
        return to_grey(picture), header_of(picture)
    if not isinstance(picture, np.ndarray):
        content = read_bytes(picture)
        return decode(content), read_header(content)
    if picture.dtype not in (np.uint8, np.uint16):
        raise InputError(f"an image array holds uint8 or uint16 pixels, not {picture.dtype}")
    if picture.size == 0:
        raise UnreadableImage("empty array")
    pixels = to_8_bits(picture) if picture.dtype == np.uint16 else picture
    return to_grey(Image.fromarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels)), Header()


def _is_one_array(images: object) -> bool:
    return isinstance(images, np.ndarray) and (images.ndim == 2 or (images.ndim == 3 and images.shape[2] in (1, 3, 4)))
