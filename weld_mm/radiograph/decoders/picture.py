"""PNG, JPEG and BMP."""

from pathlib import Path

import imagecodecs
import numpy as np
from PIL import BmpImagePlugin, ExifTags, Image, ImageFile, JpegImagePlugin, PngImagePlugin

from weld_mm.radiograph.decoders import raster_header
from weld_mm.radiograph.image import Header

_CLASS_BY_SIGNATURE: dict[bytes, type[ImageFile.ImageFile]] = {
    b"\x89P": PngImagePlugin.PngImageFile,
    b"\xff\xd8": JpegImagePlugin.JpegImageFile,
    b"BM": BmpImagePlugin.BmpImageFile,
}


def _open(path: Path) -> ImageFile.ImageFile:
    """Not `Image.open`, whose process-wide limit of 89 megapixels is below a real scan. The reader has its own."""
    with path.open("rb") as file:
        return _CLASS_BY_SIGNATURE[file.read(2)](str(path))


def read_headers(path: Path) -> list[Header]:
    with _open(path) as image:
        if image.format == "PNG" and getattr(image, "is_animated", False):
            raise ValueError("it is an animation; save its frames as a TIFF")
        exif = Image.Exif()
        exif.load(image.info.get("exif", b""))
        dpi = image.info.get("dpi")
        orientation = exif.get(ExifTags.Base.Orientation, 1)
        return [raster_header(image.width, image.height, orientation, dpi and (float(dpi[0]), float(dpi[1])))]


def decode(path: Path, frame: int) -> np.ndarray:
    content = path.read_bytes()
    if content.startswith(b"\x89PNG"):
        # Pillow would cut a 16-bit colour PNG to 8 bits.
        return imagecodecs.png_decode(content)
    with _open(path) as image:
        return np.asarray(image if image.mode in ("L", "RGB") else image.convert("RGB"))
