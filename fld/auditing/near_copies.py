"""Near copies: one capture saved again with another size, format, brightness or a slight shift."""

import cv2
import numpy as np

_SIDE, _BAND = 96, 32
_POSSIBLE_SIMILARITY, _CERTAIN_SIMILARITY = 0.55, 0.94
_LEAST_CORRELATION = 0.98  # a spoof pressed twice can reach 0.96
_ROWS_AT_ONCE = 512
_WINDOW = np.outer(*[np.hanning(_SIDE)] * 2).astype(np.float32)


def signature(pixels: np.ndarray) -> np.ndarray:
    """The fine pattern of the image's spectrum. A shift keeps it, and another touch of the same finger seldom does."""
    small = cv2.resize(pixels.astype(np.float32), (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    spectrum = np.fft.rfft2((small - cv2.GaussianBlur(small, (0, 0), 2)) * _WINDOW)
    magnitude = np.sqrt(np.abs(np.roll(spectrum, _BAND, axis=0)[: 2 * _BAND, :_BAND])).astype(np.float32)
    pattern = (magnitude - cv2.blur(magnitude, (5, 5))).ravel()
    return pattern / (np.linalg.norm(pattern) + 1e-9)


def similar_pairs(signatures: np.ndarray) -> list[tuple[int, int]]:
    """Each image with the most similar one before it, where that may be a near copy."""
    pairs: list[tuple[int, int]] = []
    for start in range(0, len(signatures), _ROWS_AT_ONCE):
        end = start + _ROWS_AT_ONCE
        similarity = np.tril(signatures[start:end] @ signatures[:end].T, start - 1)
        rows = np.flatnonzero(similarity.max(axis=1) > _POSSIBLE_SIMILARITY)
        pairs += zip(similarity[rows].argmax(axis=1).tolist(), (start + rows).tolist(), strict=True)
    return pairs


def is_near_copy(first: np.ndarray, second: np.ndarray) -> bool:
    return (
        signature(first) @ signature(second) > _CERTAIN_SIMILARITY
        or max(correlations(first, second)) > _LEAST_CORRELATION
    )


def correlations(first: np.ndarray, second: np.ndarray) -> list[float]:
    """How well the middle of one image matches somewhere in the other: as they are, and scaled to one size."""
    small, large = sorted((first, second), key=np.size)
    height, width = small.shape
    middle = _ridges(small)[height // 8 : -height // 8, width // 8 : -width // 8]
    versions = [cv2.resize(large, (width, height), interpolation=cv2.INTER_AREA)]
    if large.shape != small.shape and large.shape[0] >= middle.shape[0] and large.shape[1] >= middle.shape[1]:
        versions.append(large)
    return [float(cv2.matchTemplate(_ridges(version), middle, cv2.TM_CCOEFF_NORMED).max()) for version in versions]


def _ridges(pixels: np.ndarray) -> np.ndarray:
    grey = pixels.astype(np.float32)
    return cv2.GaussianBlur(grey, (0, 0), 0.8) - cv2.GaussianBlur(grey, (0, 0), 4)
