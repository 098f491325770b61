"""DICONDE and DICOM."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import pydicom
from pydicom import uid
from pydicom.pixels import apply_color_lut, apply_modality_lut, pixel_array

from weld_mm.radiograph.decoders import MAX_FRAMES, NotAnImage
from weld_mm.radiograph.image import Header, PixelSize
from weld_mm.radiograph.polarity import Polarity

_SPACING_TAGS = ("PixelSpacing", "ImagerPixelSpacing", "NominalScannedPixelSpacing")


def read_headers(path: Path) -> list[Header]:
    dataset = pydicom.dcmread(path, force=True, stop_before_pixels=True)
    if "Rows" not in dataset or "Columns" not in dataset:
        kind = dataset.get("SOPClassUID") or dataset.file_meta.get("MediaStorageSOPClassUID")
        if kind and not kind.is_private and kind.name != kind and "Image Storage" not in kind.name:
            raise NotAnImage(f"{path} holds no image ({kind.name}).")
        raise ValueError("it states no image size, so it may be truncated")
    header = Header(
        int(dataset.Columns), int(dataset.Rows), pixel_size=_pixel_size(dataset), polarity=_polarity(dataset)
    )
    return [header] * min(max(int(dataset.get("NumberOfFrames") or 1), 1), MAX_FRAMES + 1)


def decode(path: Path, frame: int) -> np.ndarray:
    dataset = pydicom.dcmread(path, force=True, stop_before_pixels=True)
    bare_syntax = uid.ImplicitVRLittleEndian if dataset.original_encoding[0] else uid.ExplicitVRLittleEndian
    syntax = dataset.file_meta.get("TransferSyntaxUID", bare_syntax)
    # From a path, pydicom reads only this frame, but it cannot seek in a deflated file.
    source = pydicom.dcmread(path, force=True) if syntax == uid.DeflatedExplicitVRLittleEndian else path
    stored = pixel_array(source, index=frame, transfer_syntax_uid=syntax)
    if dataset.PhotometricInterpretation == "PALETTE COLOR":
        return apply_color_lut(stored, dataset)

    pixels = stored
    if "ModalityLUTSequence" in dataset or _rescale(dataset) != (1, 0):
        pixels = apply_modality_lut(stored, dataset).astype(np.float32)
    if _is_inverted(dataset):
        unsigned = pixels.dtype.kind == "u"
        pixels = 2**dataset.BitsStored - 1 - pixels if unsigned else -pixels.astype(np.float32)
    return _without_padding(pixels, stored, dataset)


def _rescale(dataset: pydicom.Dataset) -> tuple[float, float]:
    return dataset.get("RescaleSlope") or 1, dataset.get("RescaleIntercept") or 0


def _is_inverted(dataset: pydicom.Dataset) -> bool:
    """MONOCHROME1 and the LUT shape INVERSE say the same thing, so together they invert once."""
    return dataset.get("PhotometricInterpretation") == "MONOCHROME1" or dataset.get("PresentationLUTShape") == "INVERSE"


def _without_padding(pixels: np.ndarray, stored: np.ndarray, dataset: pydicom.Dataset) -> np.ndarray:
    """Padding is no measurement: it takes the nearest level that the image really has."""
    value = dataset.get("PixelPaddingValue")
    if not isinstance(value, int):
        return pixels
    limit = dataset.get("PixelPaddingRangeLimit")
    low, high = sorted((value, limit if isinstance(limit, int) else value))
    measured = pixels[(stored < low) | (stored > high)]
    return pixels.clip(measured.min(), measured.max()) if measured.size else pixels


def _pixel_size(dataset: pydicom.Dataset) -> PixelSize | None:
    for tag in _SPACING_TAGS:
        spacing: Any = dataset.get(tag)
        values = np.ravel(spacing if spacing else []).astype(float).tolist()
        if values and all(0 < value < math.inf for value in values):
            calibrated = tag == "PixelSpacing" and bool(dataset.get("PixelSpacingCalibrationType"))
            # DICOM gives the distance between rows first.
            return PixelSize(x=values[-1], y=values[0], source=tag, at_object=calibrated)
    return None


def _polarity(dataset: pydicom.Dataset) -> Polarity | None:
    """The sign is +1 where more radiation, as behind a void, gives a larger stored value."""
    sign = dataset.get("PixelIntensityRelationshipSign")
    if not sign:
        return None
    voids_bright = (sign * _rescale(dataset)[0] > 0) != _is_inverted(dataset)
    return Polarity.VOIDS_BRIGHT if voids_bright else Polarity.VOIDS_DARK
