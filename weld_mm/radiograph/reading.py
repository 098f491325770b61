"""The one reader of radiographs, for training, testing and the data commands."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from types import ModuleType

import cv2
import numpy as np

from weld_mm.errors import UserError
from weld_mm.radiograph.decoders import MAX_FRAMES, MAX_PIXELS, NotAnImage
from weld_mm.radiograph.image import FilmFacts, Header, Radiograph, Source
from weld_mm.radiograph.levels import sample_grid
from weld_mm.radiograph.orientation import upright_pixels

IMAGE_SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".dcm", ".dicom", ".diconde", ".dcn"})

_MOST_COLOUR = 0.6  # between a pixel's channels, each in its own standard deviations
_DECODER_BY_SIGNATURE = {
    b"\x89PNG": "picture",
    b"\xff\xd8\xff": "picture",
    b"II*\0": "tiff",
    b"MM\0*": "tiff",
    b"II+\0": "tiff",
    b"MM\0+": "tiff",
    # A DICOM file without a preamble starts with a tag of group 2 or 8.
    b"\x02\0\0\0": "dicom",
    b"\x02\0\x01\0": "dicom",
    b"\x08\0": "dicom",
}


def looks_like_image(path: Path) -> bool:
    """By its extension or, since DICOM files often have none, by its first bytes."""
    return path.suffix.lower() in IMAGE_SUFFIXES or _decoder_name(path) == "dicom"


def read_headers(path: Path) -> list[Header]:
    """One header for each frame, without decoding any. Raises NotAnImage for a DICOM object without pixels."""
    with _naming(path):
        headers: list[Header] = _decoder(path).read_headers(path)
    if len(headers) > MAX_FRAMES:
        raise UserError(f"{path} has more than {MAX_FRAMES:,} frames, which is the limit.")
    for header in headers:
        if not 0 < header.width * header.height <= MAX_PIXELS:
            raise UserError(
                f"{path} is {header.width}×{header.height} px; the limit is {MAX_PIXELS // 10**6} megapixels."
            )
    return headers


def read_stored_values(source: Source) -> tuple[Header, np.ndarray]:
    """One frame as stored, not yet upright: (H, W) or (H, W, C), with a larger value shown brighter."""
    header = read_headers(source.path)[source.frame or 0]
    with _naming(source.path):
        return header, _decoder(source.path).decode(source.path, source.frame or 0)


def read_radiograph(source: Source) -> Radiograph:
    return _radiograph(source, *read_stored_values(source))


def radiograph_from_array(pixels: np.ndarray, facts: FilmFacts | None = None) -> Radiograph:
    """(H, W) grey or (H, W, C) RGB pixels, at any depth."""
    return _radiograph(Source(Path("array"), facts=facts or FilmFacts()), Header(pixels.shape[1], len(pixels)), pixels)


def _radiograph(source: Source, header: Header, pixels: np.ndarray) -> Radiograph:
    with _naming(source.path):
        is_coloured = _is_coloured(pixels)
        pixels = upright_pixels(_grey(pixels), header.orientation)
    if pixels.dtype.kind == "f" and not (finite := np.isfinite(pixels)).all():
        # Flat-field correction leaves NaN at dead pixels.
        pixels = np.where(finite, pixels, np.median(pixels[finite]) if finite.any() else 0)
    if pixels.min() == pixels.max():
        raise UserError(f"{source} is blank: every pixel has the value {pixels.flat[0]}.")
    return Radiograph(source, header, pixels, is_coloured)


def read_radiographs(path: Path | str, facts: FilmFacts | None = None) -> Iterator[Radiograph]:
    """Each frame or page of a file."""
    count = len(read_headers(Path(path)))
    for frame in range(count):
        yield read_radiograph(Source(Path(path), frame if count > 1 else None, facts or FilmFacts()))


def _is_coloured(pixels: np.ndarray) -> bool:
    """Beyond a scanner's or a blue film base's even tint."""
    if pixels.ndim == 2 or pixels.shape[2] < 3:
        return False
    colours = np.nan_to_num(sample_grid(pixels, 20_000)[..., :3].reshape(-1, 3).astype(np.float64))
    colours = (colours - colours.mean(axis=0)) / (colours.std(axis=0) + 1e-9)
    return bool(np.percentile(np.ptp(colours, axis=1), 98) > _MOST_COLOUR)


def _grey(pixels: np.ndarray) -> np.ndarray:
    if pixels.dtype == bool:
        return pixels.astype(np.uint8)
    if pixels.ndim == 2:
        return pixels
    if pixels.shape[2] < 3:
        return pixels[..., 0]
    colour = pixels[..., :3]
    return cv2.cvtColor(colour if colour.dtype in (np.uint8, np.uint16) else np.float32(colour), cv2.COLOR_RGB2GRAY)


def _decoder_name(path: Path) -> str | None:
    with path.open("rb") as file:
        start = file.read(132)
    if start[128:] == b"DICM":
        return "dicom"
    if start[:2] == b"BM" and path.suffix.lower() in IMAGE_SUFFIXES:
        return "picture"
    return next((name for signature, name in _DECODER_BY_SIGNATURE.items() if start.startswith(signature)), None)


def _decoder(path: Path) -> ModuleType:
    name = _decoder_name(path)
    if name is None:
        raise UserError(f"{path} cannot be read: it is not a PNG, JPEG, BMP, TIFF or DICOM file.")
    # Imported on demand: pydicom alone takes longer to import than a film takes to read.
    return import_module(f"weld_mm.radiograph.decoders.{name}")


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    """The codecs raise a different exception for each kind of damage."""
    try:
        yield
    except (UserError, NotAnImage):
        raise
    except Exception as error:
        raise UserError(f"{path} cannot be read: {' '.join(str(error).split()) or type(error).__name__}") from error
