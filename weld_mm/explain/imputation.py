"""Fills removed pixels as ROAD does: each becomes the weighted mean of its eight neighbours.

That is Laplace's equation, which conjugate gradients with a multigrid step solve far sooner than a factorisation.
"""

import cv2
import numpy as np

_NEIGHBOURS = np.array([[1, 2, 1], [2, 0, 2], [1, 2, 1]]) / 12
_TOLERANCE = 1e-6  # of the first residual
_MOST_STEPS = 1000
_COARSEST = 4  # px
_DAMPING = 0.9


def _neighbour_sums(values: np.ndarray) -> np.ndarray:
    return cv2.filter2D(values, -1, _NEIGHBOURS, borderType=cv2.BORDER_CONSTANT)


class _Grid:
    """The equations of the removed pixels, and those of the same picture at half the size."""

    def __init__(self, removed: np.ndarray) -> None:
        self.removed = removed
        # A pixel at the edge has fewer neighbours.
        self.weights = _neighbour_sums(np.ones_like(removed))
        self.step = _DAMPING * removed / self.weights
        self.coarser = None
        if min(removed.shape) > _COARSEST:
            half = cv2.pyrDown(removed)
            self.coarser = _Grid((half > 0.8).astype(removed.dtype))

    def apply(self, values: np.ndarray) -> np.ndarray:
        result = self.weights * values
        result -= _neighbour_sums(values)
        result *= self.removed
        return result

    def roughly_solve(self, residual: np.ndarray) -> np.ndarray:
        guess = self.step * residual
        if self.coarser:
            coarse = self.coarser.roughly_solve(4 * cv2.pyrDown(residual - self.apply(guess)) * self.coarser.removed)
            guess += self.removed * cv2.pyrUp(coarse, dstsize=guess.shape[::-1])
        guess += self.step * (residual - self.apply(guess))
        return guess


def impute(pixels: np.ndarray, removed: np.ndarray) -> np.ndarray:
    """(H, W) pixels and a mask with at least one False → the pixels with those filled in."""
    grid = _Grid(removed.astype(np.float32))
    filled = np.where(removed, pixels[~removed].mean(), pixels).astype(np.float64)
    residual = -grid.apply(filled)
    small_enough = _TOLERANCE * max(float(np.linalg.norm(residual)), 1)
    residual = residual.astype(np.float32)
    direction, image, curvature = np.zeros_like(residual), np.zeros_like(residual), 1.0
    for _ in range(_MOST_STEPS):
        if np.linalg.norm(residual) <= small_enough:
            return filled.astype(np.float32)
        guess = grid.roughly_solve(residual)
        # The flexible form, since the multigrid step is not quite symmetric at the edges.
        direction = guess - float(np.vdot(guess, image)) / curvature * direction
        image = grid.apply(direction)
        curvature = float(np.vdot(direction, image))
        length = float(np.vdot(direction, residual)) / curvature
        filled += length * direction
        residual -= length * image
    raise FloatingPointError("The removed pixels could not be filled in.")
