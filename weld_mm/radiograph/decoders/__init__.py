"""One module for each family of image files, with `read_headers(path)` and `decode(path, frame)`."""

from weld_mm.errors import UserError
from weld_mm.radiograph.image import Header, PixelSize
from weld_mm.radiograph.orientation import swaps_axes

MAX_PIXELS = 400_000_000
MAX_FRAMES = 10_000

# Screens and image editors tag files with up to this many dots an inch; no film is scanned so coarsely.
_SCREEN_DPI = 200
_PRINT_DPI = 300  # the default of photo editors, whatever the image shows


class NotAnImage(UserError):
    """A sound file that holds no pixels, such as a DICOM presentation state."""


def raster_header(width: int, height: int, orientation: int, dpi: tuple[float, float] | None) -> Header:
    """The upright header of a PNG, JPEG, BMP or TIFF frame."""
    if swaps_axes(orientation):
        width, height, dpi = height, width, dpi and dpi[::-1]
    scanned = dpi and all(value > _SCREEN_DPI and round(value) != _PRINT_DPI for value in dpi)
    size = PixelSize(25.4 / dpi[0], 25.4 / dpi[1], f"{dpi[0]:.0f} dpi tag") if dpi and scanned else None
    return Header(width, height, orientation, size)
