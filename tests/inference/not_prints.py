"""Pictures that pass the finger gate and show no finger."""

import cv2
import numpy as np

KINDS = ["grating", "rings", "text", "drawing"]


def not_a_print(kind, seed, shape=(372, 312)):
    """Half of them have a sensor's grey levels, blur and noise, and some have a finger's outline too."""
    random = np.random.default_rng(seed)
    y, x = np.indices(shape) - np.array(shape)[:, None, None] / 2
    ink, period, angle = np.zeros(shape, np.uint8), random.uniform(7, 12), random.uniform(0, np.pi)
    if kind in ("grating", "rings"):
        distance = np.hypot(x, 0.8 * y) if kind == "rings" else x * np.cos(angle) + y * np.sin(angle)
        ink = (1 + np.tanh(random.choice([1, 8]) * np.sin(2 * np.pi * distance / period))) / 2
    elif kind == "text":
        size = random.uniform(0.3, 0.9)
        for row in range(10, shape[0], round(28 * size)):
            line = "".join(random.choice(list("abcdefghijklmnopqrstuvwxyz   "), 70))
            cv2.putText(ink, line, (2, row), cv2.FONT_HERSHEY_SIMPLEX, size, 1, int(random.integers(1, 3)))
    else:
        thickness = int(random.integers(1, 4))
        for radius in range(6, max(shape) // 2, round(period)):
            centre = (np.array(shape[::-1]) / 2 + random.normal(0, 1.5, 2)).astype(int).tolist()
            start = random.uniform(0, 360)
            cv2.ellipse(
                ink, centre, (radius * 4 // 5, radius), 0, start, start + random.uniform(250, 360), 1, thickness
            )
    if seed % 2:
        return (255 * (1 - ink)).astype(np.uint8)
    if seed % 4:
        ink = ink * (np.hypot(x / shape[1], y / shape[0]) < 0.42)
    levels = random.uniform(160, 200) - random.uniform(90, 150) * cv2.GaussianBlur(np.float32(ink), (0, 0), 0.8)
    return (levels + random.normal(0, random.uniform(0.5, 3), shape)).clip(0, 255).astype(np.uint8)
