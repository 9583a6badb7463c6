"""The damage that WSQ does, without its codec: training must not depend on which extras are installed."""

import cv2
import numpy as np

# WSQ's filters (Cohen-Daubechies-Feauveau 9/7). Each pair's second filter is sampled one pixel later.
_LOW = np.array([0.0378285, -0.0238495, -0.1106244, 0.3774029, 0.8526987, 0.3774029, -0.1106244, -0.0238495, 0.0378285])
_HIGH = np.array([0.0645389, -0.0406894, -0.4180923, 0.7884856, -0.4180923, -0.0406894, 0.0645389])
_ANALYSIS = _LOW, _HIGH
_SYNTHESIS = _HIGH * [-1, 1, -1, 1, -1, 1, -1], _LOW * [1, -1, 1, -1, 1, -1, 1, -1, 1]
_BANDS = [(0, 0), (0, 1), (1, 0), (1, 1)]
_DEEP = [0, 3, 6]  # of the twelve bands after two splits, the three lowest are split twice more
_LOADING = 2.5  # a band's bins cover this many deviations on each side


def wavelet_compress(pixels: np.ndarray, bits: float) -> np.ndarray:
    """Float grey levels after WSQ's quantisation at that many bits a pixel. Files of 15:1 have 0.53."""
    height, width = pixels.shape
    padded = cv2.copyMakeBorder(pixels, 0, -height % 16, 0, -width % 16, cv2.BORDER_REFLECT_101)
    mean = np.float32(pixels.mean())
    scale = max(np.abs(pixels - mean).max(), np.float32(1)) / 128
    halves = _split(((padded - mean) / scale)[..., None])
    large = _split(halves[..., :3])
    small = _split(_split(large[..., _DEEP]))
    large[..., _DEEP] = 0

    variances = np.concatenate([small.var((0, 1)), large.var((0, 1))])
    steps = _steps(variances, bits)
    large = _quantise(large, steps[48:])
    large[..., _DEEP] = _merge(_merge(_quantise(small, steps[:48])))
    halves[..., :3], halves[..., 3] = _merge(large), 0  # WSQ never stores the finest diagonals
    return _merge(halves)[:height, :width, 0] * scale + mean


def _steps(variances: np.ndarray, bits: float) -> np.ndarray:
    """The bin width of each of 48 small and 12 large bands. One that earns no bit gets a single, huge bin."""
    areas = np.repeat([1 / 256, 1 / 16], [48, 12])
    deviations = np.sqrt(variances + 1e-6)
    relative = np.repeat([10, 8.3], [48, 12]) / np.log(variances.clip(1.01))
    relative[0] = 1
    steps, is_coded = relative, variances > 1.01
    while is_coded.any():
        log_range = np.average(np.log2(2 * _LOADING * deviations / relative), weights=areas * is_coded)
        steps = relative * 2 ** (log_range - bits / areas[is_coded].sum())
        is_empty = is_coded & (steps >= 2 * _LOADING * deviations)
        if not is_empty.any():
            break
        is_coded &= ~is_empty
    return np.where(variances > 1.01, steps, 1e9).astype(np.float32)


def _quantise(bands: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """The bin around zero is a fifth wider than the others, which are restored a little beyond their middle."""
    bins = np.trunc(bands / steps + np.copysign(np.float32(0.4), bands))
    return (bins + 0.16 * np.sign(bins)) * steps


def _split(bands: np.ndarray) -> np.ndarray:
    """From (height, width, bands) to four times the bands at half the size."""
    parts = [_filter(bands, _ANALYSIS[y], _ANALYSIS[x])[y::2, x::2] for y, x in _BANDS]
    return np.concatenate(parts, 2)


def _merge(bands: np.ndarray) -> np.ndarray:
    height, width, count = bands.shape
    merged = np.zeros((2 * height, 2 * width, count // 4), np.float32)
    for part, (y, x) in enumerate(_BANDS):
        spread = np.zeros_like(merged)
        spread[y::2, x::2] = bands.reshape(height, width, 4, -1)[:, :, part]
        merged += _filter(spread, _SYNTHESIS[y], _SYNTHESIS[x])
    return merged


def _filter(bands: np.ndarray, down: np.ndarray, across: np.ndarray) -> np.ndarray:
    return cv2.sepFilter2D(np.ascontiguousarray(bands), -1, across, down).reshape(bands.shape)
