"""Imitation spoofs: live patches with the kinds of damage that moulding and casting do, whatever the material.

Patches are float32 grey levels from 0 to 255 at 500 dpi, so lengths are in those pixels.
"""

import cv2
import numpy as np

from fld.images.changes import blur

_ABOUT_A_RIDGE = np.ones((11, 11), np.uint8)


def imitate(patch: np.ndarray, random: np.random.Generator) -> np.ndarray:
    damage = (_lose_detail, _recast, _roughen)[random.integers(3)]
    # Sensor noise again, so that its absence is not what gives an imitation away.
    return damage(patch, random) + random.uniform(0, 2) * random.standard_normal(patch.shape, np.float32)


def _lose_detail(patch: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """No pores, at the same contrast."""
    smooth = cv2.medianBlur(patch, 5) if random.random() < 0.4 else blur(patch, random.uniform(1, 1.8))
    ridges = _ridges(smooth)
    return smooth + ridges * (min(2, _ridges(patch).std() / (ridges.std() + 1e-3)) - 1)


def _recast(patch: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The ridge pattern alone, redrawn at another and uneven width in the patch's own grey levels."""
    ridges = _ridges(blur(patch, random.uniform(0.8, 1.8)))
    height = ridges / (np.sqrt(blur(ridges**2, 6)) + 2) + random.uniform(-0.7, 0.7)
    height += random.uniform(0, 0.4) * _noise(patch, 12, random)
    height += random.uniform(0, 0.5) * _noise(patch, random.uniform(1, 3), random)
    is_valley = blur((1 + np.tanh(height * random.uniform(1, 4))) / 2, random.uniform(0.5, 1))
    dark, light = blur(cv2.erode(patch, _ABOUT_A_RIDGE), 5), blur(cv2.dilate(patch, _ABOUT_A_RIDGE), 5)
    return dark + (light - dark) * is_valley


def _roughen(patch: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Ragged ridge edges."""
    amount, scale = random.uniform(0.7, 1.5), random.uniform(1.5, 3)
    rows, columns = (axis + amount * _noise(patch, scale, random) for axis in np.indices(patch.shape, np.float32))
    return cv2.remap(patch, columns, rows, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)


def _ridges(patch: np.ndarray) -> np.ndarray:
    return patch - blur(patch, 5)


def _noise(like: np.ndarray, scale: float, random: np.random.Generator) -> np.ndarray:
    field = blur(random.standard_normal(like.shape, np.float32), scale)
    return (field - field.mean()) / field.std()
