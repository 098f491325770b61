"""A whole simulated radiograph: rays through the metal, then the film or panel, then the scanner and the file."""

import cv2
import numpy as np

from weld_mm.data.records import Defect
from weld_mm.data.simulation import markings
from weld_mm.data.simulation.chance import Rng, log_uniform, texture
from weld_mm.data.simulation.implanting import implant
from weld_mm.data.simulation.metal import sound_metal
from weld_mm.radiograph.grain import fine_details, shrink

SIZE = 768, 512
_SOUND_SHARE = 0.12


def simulate_film(rng: Rng, size: tuple[int, int] = SIZE) -> tuple[np.ndarray, list[Defect]]:
    """Pixels of 0.035 to 0.2 mm, voids dark, and the defects with their outlines."""
    shape, mm = size[::-1], 1 / (log_uniform(rng, 0.035, 0.06) if rng.random() < 0.45 else log_uniform(rng, 0.06, 0.2))
    metal = sound_metal(rng, shape, mm)
    seam, thickness = metal.seams[0], metal.thickness
    lead = markings.lead_marks(rng, seam, mm)
    if rng.random() < 0.35:  # letters far from the film
        lead = cv2.GaussianBlur(lead, (0, 0), min(log_uniform(rng, 0.15, 0.6) * mm, 9))
    thickness += lead * log_uniform(rng, 0.6, 12)
    if rng.random() < 0.4:
        thickness += markings.wire_gauge(rng, seam, mm) * rng.uniform(0.4, 1)
    unsharpness = float(np.clip(log_uniform(rng, 0.03, 0.12) * mm, 0.5, 2.4))
    is_weld = (np.abs(seam.across) < 0.2 * seam.half_width) & (lead < 0.01)
    film, noise_level = _exposed(rng, cv2.GaussianBlur(thickness, (0, 0), unsharpness), is_weld)
    is_clear = metal.is_there & (lead < 0.01) & (film > 0.03) & (film < 0.98)
    film += noise_level * _grain(rng, shape)
    borders = markings.borders(rng, shape)
    for area, _ in borders:
        is_clear &= area < 0.01
    is_clear = cv2.erode(is_clear.astype(np.uint8), np.ones((9, 9), np.uint8)).astype(bool)

    is_sound = rng.random() < _SOUND_SHARE
    defects = [d for each in metal.seams for d in implant(rng, film, each, mm, unsharpness, is_clear, is_sound)]
    film += noise_level * markings.blemishes(rng, seam, mm)
    for area, level in borders:
        film += area * (np.float32(level) - film)
    return _stored(rng, film, float(np.median(noise_level[::8, ::8]))), defects


def _exposed(rng: Rng, thickness: np.ndarray, is_weld: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Brightness from about 0 to 1, and the deviation of its grain."""
    attenuation = log_uniform(rng, 0.04, 0.5)  # a millimetre
    dose = np.exp(-attenuation * thickness.clip(-4, 30))
    # A film's density follows the dose; a panel's image is often its logarithm.
    brightness = -dose if rng.random() < 0.7 else -np.log(dose + np.float32(0.15))
    black, white = np.percentile(brightness[::8, ::8], [1, 100]).tolist()
    # The film is exposed for its weld, so lead and thick walls may burn out.
    if is_weld.any():
        white = min(white, float(np.percentile(brightness[is_weld], 97)) + rng.uniform(0, 0.5) * (white - black))
    # The steel that a grain is as deep as, in millimetres.
    grain = log_uniform(rng, 0.006, 0.04) * attenuation
    span = float(np.clip((white - black) / rng.uniform(0.45, 0.88), 50 * grain, None))
    film = (brightness - black) / span + np.float32(rng.uniform(0.04, 0.2))
    unevenness = (dose / np.median(dose[::8, ::8])).clip(0.2, 3) ** np.float32(rng.uniform(-0.1, 0.5))
    return film, unevenness * np.float32(max(grain / span, 0.002))


def _grain(rng: Rng, shape: tuple[int, int]) -> np.ndarray:
    """Of unit deviation in the band where small flaws lie. It has a fine part, a white part and a mottle."""
    white = rng.standard_normal(shape, np.float32)
    size = log_uniform(rng, 0.4, 1.7)
    grain = cv2.GaussianBlur(white, (0, 0), size * rng.uniform(0.9, 1.15), sigmaY=size) * np.float32(3.5 * size)
    speckle = rng.uniform(0, 0.5) * white[::-1, ::-1]
    grain += speckle + log_uniform(rng, 0.03, 0.3) * texture(rng, shape, rng.uniform(4, 14))
    return grain / fine_details(shrink(grain[:256, :256], 2)).std()


def _stored(rng: Rng, film: np.ndarray, grain: float) -> np.ndarray:
    """8 bits or more, and perhaps sharpened or compressed."""
    if rng.random() < 0.1:
        film = film + rng.uniform(0.3, 1.5) * (film - cv2.GaussianBlur(film, (0, 0), rng.uniform(1.5, 6)))
    if rng.random() < 0.65:
        pixels = np.rint(film * 255).clip(0, 255).astype(np.uint8)
        if rng.random() < 0.35:
            # Coarser than this, the file would lose the faint flaws that its labels name.
            quality = int(rng.integers(70 if grain > 0.005 else 88, 97))
            compressed = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
            pixels = np.asarray(cv2.imdecode(compressed, cv2.IMREAD_GRAYSCALE))
    else:
        pixels = np.rint((film + 0.5) * 2047).clip(0, 4095).astype(np.uint16)
    return pixels
