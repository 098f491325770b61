"""TIFF, with each page a radiograph."""

from functools import lru_cache
from itertools import islice
from pathlib import Path

import numpy as np
from tifffile import PHOTOMETRIC, RESUNIT, TiffFile, TiffPage

from weld_mm.radiograph.decoders import MAX_FRAMES, raster_header
from weld_mm.radiograph.image import Header

_MOST_CHANNELS = 4
_PER_INCH: dict[int, float] = {RESUNIT.INCH: 1.0, RESUNIT.CENTIMETER: 2.54, RESUNIT.MILLIMETER: 25.4}


def _frames(path: Path) -> list[tuple[Header, int, int]]:
    """For each radiograph: its header, where its page starts in the file, and its plane in that page."""
    status = path.stat()
    return _listed_frames(path, status.st_mtime_ns, status.st_size)


# Frames are read one by one, and listing them anew for each would take the square of their number.
@lru_cache(maxsize=8)
def _listed_frames(path: Path, modified: int, size: int) -> list[tuple[Header, int, int]]:
    with TiffFile(path) as tiff:
        pages = [page.aspage() for page in islice(tiff.pages, MAX_FRAMES + 1)]
        if len(pages) <= MAX_FRAMES and _has_unread_frames(tiff, len(pages)):
            raise ValueError("it is truncated, or is a stack without a page for each frame")
        # Thumbnails and masks are no radiographs.
        pages = [page for page in pages if not (page.is_reduced or page.is_mask)]
        if not pages:
            raise ValueError("it has no full-size page")
        return [(_header(page), page.offset, plane) for page in pages for plane in _planes(page)]


def _has_unread_frames(tiff: TiffFile, pages: int) -> bool:
    """tifffile only logs a broken chain of pages, and ImageJ and tifffile may give a whole stack one page."""
    tiff.filehandle.seek(tiff.pages.next_page_offset or 0)
    if any(tiff.filehandle.read(tiff.tiff.offsetsize)):
        return True
    return pages == 1 and (tiff.is_imagej or tiff.is_shaped) and tiff.series[0].size > tiff.pages.first.size


def _planes(page: TiffPage) -> range:
    """A stack of grey frames may be stored as the separate planes of one page."""
    is_stack = page.axes == "SYX" and page.photometric in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.MINISWHITE)
    has_alpha = any(page.extrasamples)
    return range(page.samplesperpixel if is_stack and not has_alpha else 1)


def read_headers(path: Path) -> list[Header]:
    return [header for header, _, _ in _frames(path)]


def _header(page: TiffPage) -> Header:
    if page.imagedepth > 1 or (page.samplesperpixel > _MOST_CHANNELS and len(_planes(page)) == 1):
        raise ValueError(f"it is a volume, or has more than {_MOST_CHANNELS} channels")
    factor = _PER_INCH.get(page.resolutionunit)
    dpi = (page.resolution[0] * factor, page.resolution[1] * factor) if factor else None
    return raster_header(int(page.imagewidth), int(page.imagelength), int(page.tags.valueof("Orientation", 1)), dpi)


def decode(path: Path, frame: int) -> np.ndarray:
    _, offset, plane = _frames(path)[frame]
    with TiffFile(path) as tiff:
        tiff.filehandle.seek(offset)
        page = TiffPage(tiff, index=frame)
        # The JPEG codec would fill a missing end with grey.
        if max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))) > tiff.filehandle.size:
            raise ValueError("the file is truncated")
        pixels = page.asarray()
        if page.axes == "SYX":
            pixels = pixels[plane] if len(_planes(page)) > 1 else np.moveaxis(pixels, 0, -1)
        if page.photometric == PHOTOMETRIC.PALETTE and page.colormap is not None:
            return page.colormap.T[pixels]
        if page.photometric == PHOTOMETRIC.MINISWHITE:
            return 2**page.bitspersample - 1 - pixels if pixels.dtype.kind == "u" else -1.0 * pixels
        return pixels
