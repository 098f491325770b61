"""Writes the label files of a COCO or a YOLO folder whose images are already in place."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from weld_mm.data.formats import coco, yolo
from weld_mm.data.records import SPLITS, Extent, Sample
from weld_mm.errors import UserError
from weld_mm.files import write_json, write_text


def write_coco_labels(folder: Path, samples: Sequence[Sample], classes: Sequence[str]) -> None:
    for split in dict.fromkeys(sample.split for sample in samples):
        own = [sample for sample in samples if sample.split == split]
        names = [sample.source.path.relative_to(folder).as_posix() for sample in own]
        content = coco.document(own, names, classes, [coco.label_annotations(sample, classes) for sample in own], {})
        write_json(folder / "annotations" / f"instances_{split or 'all'}.json", content, indent=None)


def write_yolo_labels(folder: Path, samples: Sequence[Sample], classes: Sequence[str]) -> None:
    defects = [defect for sample in samples for defect in sample.defects]
    as_polygons = any(defect.outlines for defect in defects)
    for sample in samples:
        path = folder / "labels" / sample.source.path.relative_to(folder / "images").with_suffix(".txt")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(yolo.label_text(sample, classes, as_polygons), encoding="utf-8")

    present = {sample.split for sample in samples}
    settings: dict[str, Any] = {split: f"images/{split}" for split in SPLITS if split in present}
    settings["names"] = dict(enumerate(classes))
    if any(sample.simulated for sample in samples):
        settings["simulated"] = True
    extents = {defect.extent for defect in defects}
    if Extent.BOX in extents and len(extents) > 1:
        raise UserError("YOLO cannot hold boxes together with labels of whole images. Convert to COCO.")
    if extents - {Extent.BOX}:
        settings["extent"] = str(Extent.SPAN if Extent.SPAN in extents else Extent.IMAGE)
    write_text(folder / "data.yaml", yaml.safe_dump(settings, allow_unicode=True, sort_keys=False))
