import cv2
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from shapely import Polygon, box

from weld_mm.radiograph.geometry import clip_outline, extent, region_outlines

seeds = st.integers(0, 10**6)


@given(seeds)
def test_clipping_equals_shapelys(seed):
    rng = np.random.default_rng(seed)
    angles = np.linspace(0, 2 * np.pi, 9, endpoint=False)
    star = 50 + rng.uniform(5, 50, (9, 1)) * np.column_stack([np.cos(angles), np.sin(angles)])
    x, y = rng.uniform(0, 90, 2)
    window = (x, y, x + rng.uniform(5, 60), y + rng.uniform(5, 60))
    clipped = clip_outline(star, window)
    area = cv2.contourArea(clipped.astype(np.float32)) if len(clipped) else 0
    assert abs(area - Polygon(star).intersection(box(*window)).area) < 0.01


@given(seeds)
def test_an_outlines_extent_is_its_regions_box(seed):
    mask = np.random.default_rng(seed).random((20, 30)) < 0.3
    stats = cv2.connectedComponentsWithStats(mask.astype(np.uint8), connectivity=8)[2][1:]
    assert [extent(outline) for outline in region_outlines(mask)] == [(x, y, x + w, y + h) for x, y, w, h, _ in stats]
