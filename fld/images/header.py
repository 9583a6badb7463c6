"""What an image file says about its pixels, and the one rule for an image's resolution."""

import math
import re
from typing import NamedTuple

from PIL import Image

from fld.errors import InputError

USUAL_DPI = 500
# No sensor has a resolution outside this range. Tags such as 72 and 96 are what editors write by default.
_LOWEST_DPI, _HIGHEST_DPI = 250, 4000
_SAME_SCALE = 1.25  # sensors of 500, 512 and 569 dpi are all tagged 500 by some software
_WSQ_RESOLUTION = re.compile(rb"\nPPI (\d{1,5})\s")
_JPEG2000_START, _JPEG2000_CODING_STYLE, _WAVELET_OFFSET = b"\xff\x4f\xff\x51", b"\xff\x52", 13


class Header(NamedTuple):
    """`tagged_dpi` is NaN for a meaningless tag. `compression` is jpeg, jpeg2000, wsq, or empty if lossless."""

    tagged_dpi: float = math.nan
    compression: str = ""


def header_of(image: Image.Image, content: bytes = b"") -> Header:
    """`content` is the file, where there is one: Pillow does not report all that WSQ and JPEG 2000 files record."""
    dpi = float(image.info.get("dpi", (0, 0))[0])
    if image.format == "WSQ" and (comment := _WSQ_RESOLUTION.search(content)):
        dpi = float(comment[1])
    is_meaningful = math.isfinite(dpi) and _LOWEST_DPI <= round(dpi) <= _HIGHEST_DPI
    return Header(float(round(dpi)) if is_meaningful else math.nan, _lossy_compression(image, content))


def choose_dpi(stated: float | None, listed: float | None, tagged: float | None) -> float:
    """The user's word; else the sensor's listed resolution or the file's tag; else 500. None or NaN is unknown."""
    stated, listed, tagged = (None if dpi is None or math.isnan(dpi) else dpi for dpi in (stated, listed, tagged))
    if not stated and listed and tagged and not is_same_scale(listed, tagged):
        raise InputError(
            f"the sensor is listed with {listed:g} dpi, but its files are tagged {tagged:g} dpi: "
            f"add data.dpi={listed:g} or data.dpi={tagged:g}"
        )
    return float(stated or listed or tagged or USUAL_DPI)


def is_same_scale(dpi: float, other: float) -> bool:
    return max(dpi, other) <= _SAME_SCALE * min(dpi, other)


def _lossy_compression(image: Image.Image, content: bytes) -> str:
    if image.format in ("JPEG", "MPO") or image.info.get("compression") in ("jpeg", "tiff_jpeg"):
        return "jpeg"
    if image.format == "JPEG2000":
        style = content.find(_JPEG2000_CODING_STYLE, content.find(_JPEG2000_START))
        is_irreversible = content[style + _WAVELET_OFFSET :].startswith(b"\0")
        return "jpeg2000" if is_irreversible else ""
    return "wsq" if image.format == "WSQ" else ""
