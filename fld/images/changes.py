"""What capture, storage or an attacker may do to a print. Training and `fld stress` share these.

A change takes 8-bit pixels and a random generator, and returns 8-bit pixels. Lengths are in the image's own pixels.
"""

import io
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import import_module

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image

from fld.images.wavelets import wavelet_compress

cv2.setNumThreads(0)  # its pool would compete with torch's

Change = Callable[[np.ndarray, Generator], np.ndarray]
JPEG = "JPEG 75"
WSQ = "WSQ 15:1"  # the one change that needs an extra
_WSQ_CODEC = threading.Lock()  # it keeps its tables in global variables
_LEVELS = np.linspace(0, 1, 256)
_CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))

ORDINARY: dict[str, Change] = {
    "flipped": lambda pixels, random: cv2.flip(pixels, int(random.integers(2))),
    "turned": lambda pixels, random: warp(pixels, degrees=random.uniform(0, 360)),
    "zoomed in 14%": lambda pixels, _: warp(pixels, zoom=1.14),
    "zoomed out 14%": lambda pixels, _: warp(pixels, zoom=0.86),
    "gamma 0.75": lambda pixels, _: shade(pixels, gamma=0.75),
    "gamma 1.3": lambda pixels, _: shade(pixels, gamma=1.3),
    "blur 0.7": lambda pixels, _: blur(pixels, 0.7),
    "noise 3": lambda pixels, random: add_noise(pixels, 3, random),
    JPEG: lambda pixels, _: jpeg(pixels, 75),
    WSQ: lambda pixels, _: wsq(pixels),
    "thicker ridges": lambda pixels, _: press(pixels, 1),
}
HARSH: dict[str, Change] = {
    "darkened": lambda pixels, _: shade(pixels, gain=0.4),
    "darkened with noise": lambda pixels, random: add_noise(shade(pixels, gain=0.4), 3, random),
    "half the ink": lambda pixels, _: shade(pixels, ink=0.5),
    "inverted": lambda pixels, _: 255 - pixels,
    "binarised": lambda pixels, _: cv2.threshold(pixels, 0, 255, cv2.THRESH_OTSU)[1],
    "doubled": lambda pixels, _: cv2.resize(pixels, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC),
    "cropped to 96": lambda pixels, _: crop(pixels, 96),
    "wide border": lambda pixels, _: np.pad(pixels, max(pixels.shape) // 2, constant_values=255),
}


@dataclass
class CaptureChanges:
    """A random mix for training: always a flip or quarter turn, and each other change with probability `share`."""

    compressions = ("JPEG", "WSQ")  # which the guard then lets through

    share: float
    zoom: Sequence[float]
    pressure: Sequence[float]
    blur: Sequence[float]
    gamma: Sequence[float]
    gain: Sequence[float]
    ink: Sequence[float]
    noise: Sequence[float]
    jpeg_quality: Sequence[float]
    wavelet_bits: Sequence[float]

    def __call__(self, pixels: np.ndarray, random: Generator) -> np.ndarray:
        def happens() -> bool:
            return random.random() < self.share

        def draw(limits: Sequence[float]) -> float:
            return random.uniform(limits[0], limits[1])

        pixels = np.ascontiguousarray(np.rot90(pixels.T if random.integers(2) else pixels, int(random.integers(4))))
        degrees, zoom = random.uniform(-45, 45) if happens() else 0, draw(self.zoom) if happens() else 1
        if (degrees, zoom) != (0, 1):
            pixels = warp(pixels, degrees, zoom)
        if happens():
            pixels = press(pixels, draw(self.pressure))
        if happens():
            pixels = blur(pixels, draw(self.blur))
        gamma, gain, ink = (draw(limits) if happens() else 1 for limits in (self.gamma, self.gain, self.ink))
        pixels = shade(pixels, gamma, gain, ink)
        if happens():
            pixels = add_noise(pixels, draw(self.noise), random)
        if happens():
            return as_pixels(wavelet_compress(pixels, draw(self.wavelet_bits)))
        return jpeg(pixels, round(draw(self.jpeg_quality))) if happens() else pixels


@dataclass
class RotateAndScale:
    """The dual-attention paper's augmentation."""

    degrees: float
    scale: Sequence[float]

    def __call__(self, pixels: np.ndarray, random: Generator) -> np.ndarray:
        degrees, zoom = random.uniform(-self.degrees, self.degrees), random.uniform(self.scale[0], self.scale[1])
        return warp(pixels, degrees, zoom, cv2.INTER_LINEAR)


def as_pixels(levels: np.ndarray) -> np.ndarray:
    return levels.round().clip(0, 255).astype(np.uint8)


def background(pixels: np.ndarray) -> float:
    return float(np.median(np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])))


def warp(pixels: np.ndarray, degrees: float = 0, zoom: float = 1, interpolation: int = cv2.INTER_CUBIC) -> np.ndarray:
    """About the middle, in the same frame. Uncovered corners take the sensor's background."""
    height, width = pixels.shape
    matrix = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), degrees, zoom)
    return cv2.warpAffine(pixels, matrix, (width, height), flags=interpolation, borderValue=background(pixels))


def shade(pixels: np.ndarray, gamma: float = 1, gain: float = 1, ink: float = 1) -> np.ndarray:
    """`gain` scales the distance from black, and `ink` the distance from white."""
    levels = gain * (1 - ink * (1 - _LEVELS**gamma))
    return cv2.LUT(pixels, as_pixels(255 * levels))


def press(image: np.ndarray, amount: float) -> np.ndarray:
    """Dark ridges grow by a pixel at 1, and shrink by one at -1."""
    pressed = cv2.erode(image, _CROSS) if amount > 0 else cv2.dilate(image, _CROSS)
    return cv2.addWeighted(image, 1 - abs(amount), pressed, abs(amount), 0)


def blur(image: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(image, (0, 0), sigma)


def add_noise(pixels: np.ndarray, sigma: float, random: Generator) -> np.ndarray:
    return as_pixels(pixels + sigma * random.standard_normal(pixels.shape, np.float32))


def crop(pixels: np.ndarray, side: int) -> np.ndarray:
    """A square about the centre of the ridges, wherever the finger lies."""
    detail = cv2.absdiff(blur(pixels, 1), blur(pixels, 4)) ** np.float32(2) + 1e-6
    centre = [np.average(np.arange(len(profile)), weights=profile) for profile in (detail.sum(1), detail.sum(0))]
    top, left = (np.array(centre, int) - side // 2).clip(0, np.maximum(np.array(pixels.shape) - side, 0))
    return pixels[top : top + side, left : left + side].copy()


def jpeg(pixels: np.ndarray, quality: int) -> np.ndarray:
    _, file = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, quality])
    return np.asarray(cv2.imdecode(file, cv2.IMREAD_GRAYSCALE))


def wsq(pixels: np.ndarray) -> np.ndarray:
    """The real codec, which fails on tiny images unless they are padded."""
    import_module("wsq")  # registers itself with Pillow
    height, width = pixels.shape
    padded = np.pad(pixels, [(0, max(0, 96 - side)) for side in pixels.shape], "symmetric")
    file = io.BytesIO()
    with _WSQ_CODEC:
        Image.fromarray(padded).save(file, "WSQ")
        return np.array(Image.open(file, formats=["WSQ"]))[:height, :width]
