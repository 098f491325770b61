"""EXIF and TIFF orientation, for pixels and for points on them."""

import numpy as np

# code → (transpose, then mirror left-right, then mirror top-bottom)
_STEPS = {
    2: (False, True, False),
    3: (False, True, True),
    4: (False, False, True),
    5: (True, False, False),
    6: (True, True, False),
    7: (True, True, True),
    8: (True, False, True),
}
_UNCHANGED = (False, False, False)


def swaps_axes(orientation: int) -> bool:
    return _STEPS.get(orientation, _UNCHANGED)[0]


def upright_pixels(pixels: np.ndarray, orientation: int) -> np.ndarray:
    transpose, mirror_x, mirror_y = _STEPS.get(orientation, _UNCHANGED)
    pixels = pixels.T if transpose else pixels
    return np.ascontiguousarray(pixels[:: -1 if mirror_y else 1, :: -1 if mirror_x else 1])


def upright_points(points: np.ndarray, orientation: int, upright_size: tuple[int, int]) -> np.ndarray:
    transpose, *mirror = _STEPS.get(orientation, _UNCHANGED)
    points = points[:, ::-1] if transpose else points
    return np.where(mirror, np.subtract(upright_size, points), points)
