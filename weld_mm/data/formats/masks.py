"""Images beside masks. Each 8-connected region of a mask is one defect."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import PngImagePlugin

from weld_mm.data.folder import Folder
from weld_mm.data.formats.class_lists import class_list, is_class_list, nearest
from weld_mm.data.formats.entries import Entry, Shape, reading
from weld_mm.data.naming import own_folders
from weld_mm.data.records import Finding, Findings
from weld_mm.data.vocabulary import ANY_DEFECT
from weld_mm.errors import UserError
from weld_mm.radiograph.geometry import region_outlines
from weld_mm.radiograph.image import Source
from weld_mm.radiograph.orientation import upright_pixels
from weld_mm.radiograph.reading import read_headers, read_stored_values

_MASK_FOLDER = re.compile(
    r"(?:\w+[_-])?(?:masks?|labels?|annotations?|gt|ground[ _-]?truths?|segmentationclass)(?:[_-]\w+)?", re.IGNORECASE
)
_MASK_SUFFIX = re.compile(r"[_. -](?:mask|gt|label|seg)$", re.IGNORECASE)
_MOST_CLASSES = 24  # more grey levels than this are the soft edges of one class
_COLOUR = 1 << 24  # added to 0xRRGGBB, to tell a colour from an index


@dataclass(frozen=True)
class _Mask:
    path: Path
    frame: int | None
    size: tuple[int, int]
    outlines: dict[int, list[np.ndarray]]  # by the mask's value


def label_files(folder: Folder) -> list[Path]:
    def is_mask(path: Path) -> bool:
        if _MASK_SUFFIX.search(path.stem) and folder.has_stem(_image_stem(path)):
            return True
        return any(_MASK_FOLDER.fullmatch(name) for name in folder.folders_of(path))

    masks = [path for path in folder.images if is_mask(path)]
    image_stems = {path.stem.casefold() for path in set(folder.images).difference(masks)}
    return masks if any(_image_stem(path).casefold() in image_stems for path in masks) else []


def read(folder: Folder, files: list[Path], findings: Findings) -> Iterator[Entry]:
    masks_of: dict[tuple[Path, int | None], list[_Mask]] = defaultdict(list)
    for path in files:
        with reading(path, findings):
            images = folder.images_for(path, _image_stem(path))
            if not images:
                findings[Finding.ORPHANS].append(str(path))
            for image in images:
                for mask in _read_masks(path, image):
                    masks_of[image, mask.frame].append(mask)

    masks = [mask for group in masks_of.values() for mask in group]
    values = {value for mask in masks for value in mask.outlines}
    # Black and white masks come with either 1 or 255 for white.
    one_class = len(values) == 1 or (values <= {1, 255, 65535} and all(len(mask.outlines) < 2 for mask in masks))
    list_files = [path for path in folder.others if is_class_list(path)]
    names = nearest(list_files, folder.root, class_list) or {}
    if names and names[0].strip("_").lower() not in ("background", "bg"):
        names = {index + 1: name for index, name in names.items()}

    for (image, frame), group in masks_of.items():
        shapes = []
        for mask in group:
            # masks/crack/a.png beside images/a.png
            own = own_folders(folder.folders_of(mask.path))
            below = own[-1:] if _is_below_mask_folder(folder, mask.path) else ()
            class_folder = below[0] if below and below[0].casefold() not in folder.place(image)[1] else None
            for value, outlines in mask.outlines.items():
                name = class_folder or names.get(value) or (ANY_DEFECT if one_class else _value_name(value))
                shapes += [Shape.outlined(name, outline) for outline in outlines]
        yield Entry(group[0].path, image, shapes, frame, group[0].size)


def _image_stem(mask: Path) -> str:
    return _MASK_SUFFIX.sub("", mask.stem)


def _is_below_mask_folder(folder: Folder, path: Path) -> bool:
    *above, innermost = folder.folders_of(path) or ("",)
    return any(_MASK_FOLDER.fullmatch(name) for name in above) and own_folders([innermost]) != ()


def _value_name(value: int) -> str:
    return f"colour_{value - _COLOUR:06x}" if value >= _COLOUR else f"class_{value}"


def _read_masks(path: Path, image: Path) -> Iterator[_Mask]:
    count = len(read_headers(path))
    for frame in range(count):
        values = _values(Source(path, frame))
        size = values.shape[::-1]
        # An unreadable image is reported when its labels are fitted to it.
        if (header := _first_header_size(image)) and sorted(size) != sorted(header):
            raise UserError(f"{path} is {size[0]}×{size[1]} px, but its image is {header[0]}×{header[1]} px.")
        marked = values[values != 0]
        if marked.size > 0.9 * values.size:
            raise UserError(f"{path} marks nearly the whole image. A mask's background must be black (0).")
        present = np.unique(marked)
        if len(present) > _MOST_CLASSES or path.suffix.lower() in (".jpg", ".jpeg"):
            level = values if values.max() < _COLOUR else np.max([(values >> shift) & 255 for shift in (0, 8, 16)], 0)
            values, present = (level > level.max() / 2) * np.uint8(255), np.array([255])
        outlines = {int(value): region_outlines(values == value) for value in present}
        yield _Mask(path, frame if count > 1 else None, size, {key: found for key, found in outlines.items() if found})


def _first_header_size(image: Path) -> tuple[int, int] | None:
    try:
        header = read_headers(image)[0]
    except UserError:
        return None
    return header.width, header.height


def _values(source: Source) -> np.ndarray:
    """Palette indices, grey levels, or colours packed into one number."""
    header, values = read_stored_values(source)
    if values.ndim == 3 and source.path.read_bytes().startswith(b"\x89PNG"):
        with PngImagePlugin.PngImageFile(str(source.path)) as picture:
            if picture.mode == "P" and not values[np.asarray(picture) == 0][:, :3].any():
                values = np.asarray(picture)
    if values.ndim == 3:
        red, green, blue = (values[..., channel if values.shape[2] > 2 else 0].astype(np.int32) for channel in range(3))
        is_grey = (red == green) & (green == blue)
        values = np.where(is_grey, red, _COLOUR + (red % 256 << 16 | green % 256 << 8 | blue % 256))
    if values.dtype.kind in "fb":
        values = values.round().astype(np.int32) if values.dtype.kind == "f" else values.astype(np.uint8)
    return upright_pixels(values, header.orientation)
