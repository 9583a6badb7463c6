"""Near copies: one capture saved again with another size, format, brightness or a slight shift."""

import cv2
import numpy as np

_SIDE, _BAND = 96, 32
_LEAST_SIMILARITY = 0.85
_ROWS_AT_ONCE = 512
_WINDOW = np.outer(*[np.hanning(_SIDE)] * 2).astype(np.float32)


def signature(pixels: np.ndarray) -> np.ndarray:
    """The fine pattern of the image's spectrum. A shift keeps it; another touch of the same finger does not."""
    small = cv2.resize(pixels.astype(np.float32), (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    spectrum = np.fft.rfft2((small - cv2.GaussianBlur(small, (0, 0), 2)) * _WINDOW)
    magnitude = np.sqrt(np.abs(np.roll(spectrum, _BAND, axis=0)[: 2 * _BAND, :_BAND])).astype(np.float32)
    pattern = (magnitude - cv2.blur(magnitude, (5, 5))).ravel()
    return pattern / (np.linalg.norm(pattern) + 1e-9)


def similar_pairs(signatures: np.ndarray) -> list[tuple[int, int]]:
    """Each image with the most similar one before it, where that is a near copy."""
    pairs = []
    for start in range(0, len(signatures), _ROWS_AT_ONCE):
        end = start + _ROWS_AT_ONCE
        similarity = np.tril(signatures[start:end] @ signatures[:end].T, start - 1)
        rows = np.flatnonzero(similarity.max(axis=1) > _LEAST_SIMILARITY)
        pairs += zip(similarity[rows].argmax(axis=1).tolist(), (start + rows).tolist(), strict=True)
    return pairs
