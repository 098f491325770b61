"""Recognises which label format a folder holds."""

from fnmatch import fnmatch
from pathlib import Path
from types import ModuleType

from weld_mm.data.folder import Folder
from weld_mm.data.formats import class_folders, class_table, coco, gdxray, labelme, masks, voc, w0003, yolo
from weld_mm.data.options import DataOptions
from weld_mm.errors import UserError

FORMATS: dict[str, ModuleType] = {
    "coco": coco,
    "yolo": yolo,
    "voc": voc,
    "labelme": labelme,
    "masks": masks,
    "gdxray": gdxray,
    "w0003": w0003,
    "csv": class_table,
    "folders": class_folders,
}


def recognise(folder: Folder, options: DataOptions) -> tuple[str, list[Path]]:
    """The format's name and its label files. Masks are taken out of the folder's images, whichever format wins."""
    mask_files = masks.label_files(folder)
    if mask_files:
        folder.set_aside(mask_files)

    def files_of(name: str) -> list[Path]:
        files = mask_files if name == "masks" else FORMATS[name].label_files(folder)
        return [path for path in files if _is_wanted(path.relative_to(folder.root), options.labels)]

    if options.format == "none":
        return "none", []
    if options.format:
        if files := files_of(options.format):
            return options.format, files
        raise UserError(f"{folder.root} holds no labels in the format {options.format!r} (--format).")
    found = {name: files for name in FORMATS if name != "folders" and (files := files_of(name))}
    if len(found) > 1:
        kinds = " and ".join(f"{name} ({files[0].relative_to(folder.root)})" for name, files in found.items())
        raise UserError(f"{folder.root} holds labels in more than one format: {kinds}. Choose one with --format.")
    if found:
        return found.popitem()
    if options.labels:
        raise UserError(f"No label file in {folder.root} matches --labels {' '.join(options.labels)}.")
    # Any tree of images looks like class folders, so they come last.
    files = files_of("folders")
    return "folders" if files else "none", files


def _is_wanted(relative: Path, patterns: list[str]) -> bool:
    names = relative.as_posix(), relative.name
    return not patterns or any(fnmatch(name, pattern.replace("\\", "/")) for pattern in patterns for name in names)
