"""The damage that WSQ does, without its codec: training must not depend on which extras are installed."""

import cv2
import numpy as np

# WSQ's filters (Cohen-Daubechies-Feauveau 9/7). Each pair's second filter is sampled one pixel later.
_LOW = np.array([0.0378285, -0.0238495, -0.1106244, 0.3774029, 0.8526987, 0.3774029, -0.1106244, -0.0238495, 0.0378285])
_HIGH = np.array([0.0645389, -0.0406894, -0.4180923, 0.7884856, -0.4180923, -0.0406894, 0.0645389])
_ANALYSIS = _LOW, _HIGH
_SYNTHESIS = _HIGH * [-1, 1, -1, 1, -1, 1, -1], _LOW * [1, -1, 1, -1, 1, -1, 1, -1, 1]
_BANDS = [(0, 0), (0, 1), (1, 0), (1, 1)]


def wavelet_compress(pixels: np.ndarray, coarseness: float) -> np.ndarray:
    """Float grey levels after quantising 16 wavelet bands, in steps of `coarseness` times the ridges' amplitude."""
    height, width = pixels.shape
    padded = cv2.copyMakeBorder(pixels, 0, -height % 4, 0, -width % 4, cv2.BORDER_REFLECT_101).astype(np.float32)
    *kept, finest = _split(padded)
    bands = [_split(band) for band in kept]
    step = coarseness * float(np.std(bands[0][1:3])) + 1e-3
    quantised = [_merge([_quantise(band, step) for band in four]) for four in bands]
    return _merge([*quantised, np.zeros_like(finest)])[:height, :width]  # WSQ never stores the finest diagonals


def _split(image: np.ndarray) -> list[np.ndarray]:
    return [cv2.sepFilter2D(image, -1, _ANALYSIS[x], _ANALYSIS[y])[y::2, x::2] for y, x in _BANDS]


def _merge(bands: list[np.ndarray]) -> np.ndarray:
    image = np.zeros(2 * np.array(bands[0].shape), np.float32)
    for (y, x), band in zip(_BANDS, bands, strict=True):
        spread = np.zeros_like(image)
        spread[y::2, x::2] = band
        image += cv2.sepFilter2D(spread, -1, _SYNTHESIS[x], _SYNTHESIS[y])
    return image


def _quantise(band: np.ndarray, step: float) -> np.ndarray:
    """As in WSQ, the bin around zero is a fifth wider than the others."""
    return np.trunc(band / step + np.copysign(np.float32(0.4), band)) * step
