"""Synthetic fingerprints.

Live skin has pores and clean ridge edges, and each material spoils them in its own way. So do wet and dry skin, and a
good cast spoils them little, which makes the classes overlap.
"""

from dataclasses import astuple, dataclass

import cv2
import numpy as np

_BEST_CAST = 0.7  # how much of the way from its material to live skin a spoof can go
_ALWAYS_TOUCHING = 40  # pixels at 500 dpi around the centre, so that every print shows a finger
_SMALLEST_FINGER = 56  # half its width: a smaller image shows only the middle


@dataclass(frozen=True)
class Texture:
    """How a surface marks its ridges. `overlap`, from 0 to 1, is how far single touches stray from that."""

    pores: float = 0.0
    blur: float = 0.5
    ragged_edges: float = 0.04
    bubbles: float = 0.0
    grain: float = 0.0
    overlap: float = 0.0


LIVE = Texture(pores=1.0)
MATERIALS = {
    "gelatin": Texture(blur=1.3),
    "latex": Texture(ragged_edges=0.45),
    "ecoflex": Texture(blur=0.8, bubbles=1.0),
    "wood_glue": Texture(pores=0.3, grain=0.14),
}


@dataclass(frozen=True)
class Scanner:
    """A sensor's grey levels."""

    background: float
    contrast: float
    noise: float


SCANNERS = (Scanner(background=235, contrast=62, noise=2.0), Scanner(background=185, contrast=45, noise=3.5))


def draw_print(
    finger: np.random.Generator,
    touch: np.random.Generator,
    texture: Texture,
    scanner: Scanner,
    shape: tuple[int, int],
    dpi: float = 500,
) -> np.ndarray:
    """One touch of one finger: `finger` fixes the ridge pattern, and `touch` everything else."""
    zoom = dpi / 500
    rows, columns = np.indices(shape, dtype=np.float32)
    shift, angle = touch.normal(0, 0.03 * min(shape), 2), touch.normal(0, 0.12)
    down, across = (rows - shape[0] / 2 - shift[0]) / zoom, (columns - shape[1] / 2 - shift[1]) / zoom
    x = (across * np.cos(angle) - down * np.sin(angle)).astype(np.float32)
    y = (across * np.sin(angle) + down * np.cos(angle)).astype(np.float32)
    half_height, half_width = min(shape[0] / zoom, 420) / 2, min(shape[1] / zoom, 340) / 2

    def noise(scale: float) -> np.ndarray:
        field = cv2.GaussianBlur(touch.standard_normal(shape, dtype=np.float32), (0, 0), scale * zoom)
        return field / field.std()

    def smooth_noise(knots: int) -> np.ndarray:
        field = touch.standard_normal((knots, knots), dtype=np.float32)
        return cv2.resize(field, shape[::-1], interpolation=cv2.INTER_CUBIC)

    wave = np.cos(
        _ridge_phase(finger, x + 2 * smooth_noise(4), y + 2 * smooth_noise(4), max(half_width, _SMALLEST_FINGER))
    )
    pressure, moisture, gain = touch.uniform(0, 1), touch.triangular(-1, 0, 1), touch.uniform(0.8, 1.05)
    texture = _as_touched(texture, texture.overlap * touch.uniform(0, _BEST_CAST), texture.overlap * moisture)
    # Pressure and moisture widen the ridges, unevenly.
    width = 0.4 * pressure + 0.25 * moisture - 0.1 + 0.12 * smooth_noise(5)
    ink = 1 / (1 + np.exp(-6 * (wave + width + texture.ragged_edges * noise(1.0))))
    ink *= 1 - texture.pores * np.clip(3 * (noise(1.0) - 0.9), 0, 1) * (wave > 0.5)
    ink *= 1 - texture.bubbles * np.clip(4 * (noise(2.5) - 1.6), 0, 1)
    ink = cv2.GaussianBlur(ink, (0, 0), texture.blur * zoom) + texture.grain * noise(0.5)

    # Equal mean and spread for every texture, so that brightness never gives the label away.
    contact = _contact(touch, x, y, half_width, half_height, pressure)
    ink = (ink - ink[contact > 0].mean()) / ink[contact > 0].std()
    darkness = scanner.contrast * gain * contact * (ink + 1.5)
    return np.clip(scanner.background - darkness + scanner.noise * noise(0.3), 0, 255).astype(np.uint8)


def _as_touched(texture: Texture, likeness: float, moisture: float) -> Texture:
    """Part of the way from the material to live skin. Wet skin then smears, dry skin breaks up, and both hide pores."""
    cast = Texture(*(own + likeness * (skin - own) for skin, own in zip(astuple(LIVE), astuple(texture), strict=True)))
    wet, dry = max(moisture, 0), max(-moisture, 0)
    return Texture(
        pores=cast.pores * (1 - 0.7 * abs(moisture)),
        blur=cast.blur + 0.5 * wet,
        ragged_edges=cast.ragged_edges + 0.3 * dry,
        bubbles=cast.bubbles,
        grain=cast.grain + 0.07 * dry,
    )


def _contact(
    touch: np.random.Generator, x: np.ndarray, y: np.ndarray, half_width: float, half_height: float, pressure: float
) -> np.ndarray:
    """From 0 to 1. A light touch covers less of the sensor, and a tilted finger lifts off it along one side."""
    spread = 0.85 + 0.15 * pressure
    reach_x, reach_y = (max(spread * 0.95 * half, _ALWAYS_TOUCHING) for half in (half_width, half_height))
    side, lift_off = touch.uniform(0, 2 * np.pi), max(touch.uniform(0.3, 1.3) * half_width, _ALWAYS_TOUCHING)
    pad = 8 * (1 - np.hypot(x / reach_x, y / reach_y))
    tilt = 1 + (lift_off - x * np.cos(side) - y * np.sin(side)) / 12
    return np.clip(np.minimum(pad, tilt), 0, 1)


def _ridge_phase(finger: np.random.Generator, x: np.ndarray, y: np.ndarray, extent: float) -> np.ndarray:
    """Ridges are level lines of the distance from a core; a spiral in the phase ends or forks one."""
    core_x, core_y = (finger.normal(0, 0.15 * extent, 2)).tolist()
    slant, squash, bend = finger.normal(0, 0.3), finger.uniform(0.7, 1.0), finger.normal(0, 0.2)
    v = y - core_y
    u = x - core_x + slant * v + bend * v**2 / extent * (v > 0)
    whorl, loop, arch = (
        np.hypot(u, squash * v),
        np.hypot(u, np.minimum(v, 0)),
        v + 0.7 * extent / (1 + (u / extent * 1.6) ** 2),
    )
    phase = [whorl, loop, arch][finger.choice(3, p=[0.35, 0.5, 0.15])] * (2 * np.pi / finger.uniform(8, 10.5))
    for minutia_x, minutia_y in finger.uniform(-extent, extent, (12, 2)).tolist():
        phase += int(finger.choice([-1, 1])) * np.arctan2(y - minutia_y, x - minutia_x)
    return phase
