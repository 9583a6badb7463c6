"""Synthetic fingerprints. Live skin has pores and clean ridge edges; each material spoils them in its own way."""

from dataclasses import dataclass

import cv2
import numpy as np


@dataclass(frozen=True)
class Texture:
    pores: float = 0.0
    blur: float = 0.5
    ragged_edges: float = 0.04
    bubbles: float = 0.0
    grain: float = 0.0


LIVE = Texture(pores=1.0)
MATERIALS = {
    "gelatin": Texture(blur=1.3),
    "latex": Texture(ragged_edges=0.45),
    "ecoflex": Texture(blur=0.8, bubbles=1.0),
    "wood_glue": Texture(pores=0.3, grain=0.14),
}


@dataclass(frozen=True)
class Scanner:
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

    stretch_x, stretch_y = (
        cv2.resize(touch.normal(0, 2, (4, 4)), shape[::-1], interpolation=cv2.INTER_CUBIC) for _ in "xy"
    )
    wave = np.cos(_ridge_phase(finger, x + np.float32(stretch_x), y + np.float32(stretch_y), half_width))
    pressure, gain = touch.uniform(-0.15, 0.35), touch.uniform(0.8, 1.05)
    ink = 1 / (1 + np.exp(-6 * (wave + pressure + texture.ragged_edges * noise(1.0))))
    ink *= 1 - texture.pores * np.clip(3 * (noise(1.0) - 0.9), 0, 1) * (wave > 0.5)
    if texture.bubbles:
        ink *= 1 - texture.bubbles * np.clip(4 * (noise(2.5) - 1.6), 0, 1)
    ink = cv2.GaussianBlur(ink, (0, 0), texture.blur * zoom) + texture.grain * noise(0.5)

    # Equal mean and spread for every texture, so that brightness never gives the label away.
    contact = np.clip(8 * (1 - np.hypot(x / (0.92 * half_width), y / (0.96 * half_height))), 0, 1)
    ink = (ink - ink[contact > 0].mean()) / ink[contact > 0].std()
    darkness = scanner.contrast * gain * contact * (ink + 1.5)
    return np.clip(scanner.background - darkness + scanner.noise * noise(0.3), 0, 255).astype(np.uint8)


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
