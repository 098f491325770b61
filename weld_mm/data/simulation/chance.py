"""Random numbers, curves and textures."""

import math

import cv2
import numpy as np

Rng = np.random.Generator


def log_uniform(rng: Rng, low: float, high: float) -> float:
    return math.exp(rng.uniform(math.log(low), math.log(high)))


def either_sign(rng: Rng) -> int:
    return 1 if rng.random() < 0.5 else -1


def texture(rng: Rng, shape: tuple[int, ...], step_across: float, step_down: float | None = None) -> np.ndarray:
    """A smooth field of about unit deviation that turns every so many pixels."""
    height, width = shape
    knots = int(height / max(step_down or step_across, 1)) + 3, int(width / max(step_across, 1)) + 3
    return cv2.resize(rng.standard_normal(knots, np.float32), (width, height), interpolation=cv2.INTER_CUBIC)


def wander(rng: Rng, length: int, step: float) -> np.ndarray:
    """A smooth curve of about unit deviation that turns every `step` pixels."""
    knots = rng.standard_normal((1, int(length / max(step, 1)) + 3), np.float32)
    return cv2.resize(knots, (length, 1), interpolation=cv2.INTER_CUBIC)[0]


def soft_step(values: np.ndarray) -> np.ndarray:
    """From 0 at -1 to 1 at 1, without a corner."""
    clipped = values.clip(-1, 1)
    return 0.5 + clipped * (0.75 - 0.25 * clipped * clipped)


def turned_axes(shape: tuple[int, ...], centre: np.ndarray, angle: float) -> tuple[np.ndarray, np.ndarray]:
    """Each pixel's distance from `centre`, along that direction and across it."""
    x = np.arange(shape[1], dtype=np.float32) - np.float32(centre[0])
    y = np.arange(shape[0], dtype=np.float32)[:, None] - np.float32(centre[1])
    cos, sin = math.cos(angle), math.sin(angle)
    return x * cos + y * sin, y * cos - x * sin
