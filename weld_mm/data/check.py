"""What a data set holds, and what is wrong with it."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from weld_mm.data.kinship import Kinship
from weld_mm.data.records import SPLITS, Dataset, Extent, Finding, Sample, defect_counts, listed
from weld_mm.model_record import Preprocessing, Tiling
from weld_mm.radiograph.preparation import prepared_size

REPORT_VERSION = 1
_TINY = 4  # px
_SLENDER = 20
_LEAK_TITLES = {"copies": "Copies of one image", "film": "Tiles of one film", "weld": "Films of one weld"}


def check_report(dataset: Dataset, kinship: Kinship, tiling: Tiling) -> dict[str, Any]:
    """`kinship` covers the unlabelled images too."""
    everything = dataset.samples + dataset.unlabelled
    splits = [sample.split for sample in everything]
    names = [str(sample.source) for sample in everything]
    copies = kinship.by_kind["copies"].lists(at_least=2)
    return {
        "version": REPORT_VERSION,
        "folders": [str(root) for root in dataset.roots],
        "formats": dataset.formats,
        "simulated": any(sample.simulated for sample in dataset.samples),
        "images": len(everything),
        "labelled_images": len(dataset.samples),
        "classes": defect_counts(dataset.samples),
        "splits": split_counts(dataset, kinship),
        "boxes": _box_sizes(dataset.samples, tiling),
        "polarity": Counter(each.polarity for each in kinship.prints),
        "pixel_size": Counter(map(_scale, everything)),
        **{str(kind): dataset.findings[kind] for kind in Finding},
        "copies": [[names[index] for index in group] for group in copies],
        "copies_with_different_classes": [
            [names[index] for index in group]
            for group in copies
            if len({frozenset(d.name for d in everything[i].defects) for i in group if i < len(dataset.samples)}) > 1
        ],
        "leaks": [
            {"kind": leak.kind, "files": _by_split(leak.members, names, splits)} for leak in kinship.leaks(splits)
        ],
    }


def split_counts(dataset: Dataset, kinship: Kinship) -> dict[str, dict[str, Any]]:
    members = {split: [i for i, s in enumerate(dataset.samples) if s.split == split] for split in (*SPLITS, None)}
    trained_on = kinship.related_to(set(members["train"]))
    return {
        split or "unsplit": {
            "images": len(own),
            "sound": sum(not dataset.samples[index].defects for index in own),
            "independent_groups": len({kinship.families.leader(index) for index in own}),
            "related_to_training": len(trained_on.intersection(own)) if split in ("val", "test") else None,
            "classes": defect_counts(dataset.samples[index] for index in own),
        }
        for split, own in members.items()
        if own
    }


def _by_split(members: list[int], names: list[str], splits: Sequence[str | None]) -> dict[str, list[str]]:
    return {split: files for split in SPLITS if (files := [names[i] for i in members if splits[i] == split])}


def _scale(sample: Sample) -> str:
    size = sample.source.facts.scale(sample.header.pixel_size)
    return str(size) if size else "unknown"


def _box_sizes(samples: Sequence[Sample], tiling: Tiling) -> dict[str, Any] | None:
    """In the pixels that the model sees, that is after any resizing."""
    sides, resized = [], 0
    for sample in samples:
        size = sample.size
        if boxes := [defect.box for defect in sample.defects if defect.extent is Extent.BOX]:
            factor = np.divide(prepared_size(*size, None, Preprocessing(), tiling), size)
            resized += bool((factor != 1).any())
            sides.append(np.sort((np.array(boxes)[:, 2:] - np.array(boxes)[:, :2]) * factor, axis=1))
    if not sides:
        return None
    short, long = np.concatenate(sides).T
    return {
        "input_size": tiling.input_size,
        "resized_images": resized,
        "short_side": np.percentile(short, [0, 50, 100]).round(1).tolist(),
        "long_side": np.percentile(long, [0, 50, 100]).round(1).tolist(),
        "tiny": int((short < _TINY).sum()),
        "slender": int((long > _SLENDER * short).sum()),
        "longer_than_input": int((long > tiling.input_size).sum()),
    }


def _counted(counts: dict[str, int]) -> str:
    return ", ".join(f"{name}: {count}" for name, count in counts.items())


def describe_splits(counts: dict[str, dict[str, Any]]) -> list[str]:
    return [
        f"  {name}: {split['images']} images in {split['independent_groups']} independent groups, "
        f"{split['sound']} sound; {_counted(split['classes']) or 'no defects'}"
        for name, split in counts.items()
    ]


def describe_report(report: dict[str, Any], dataset: Dataset, most: int) -> list[str]:
    simulated = ", SIMULATED" if report["simulated"] else ""
    lines = [
        f"{dataset.name}: {report['images']} images, {report['labelled_images']} labelled "
        f"(format: {', '.join(report['formats'])}{simulated})"
    ]
    lines += describe_splits(report["splits"])
    lines += [f"Polarity: {_counted(report['polarity'])}", f"Pixel size: {_counted(report['pixel_size'])}"]
    if boxes := report["boxes"]:
        short, long = (" / ".join(f"{value:g}" for value in boxes[key]) for key in ("short_side", "long_side"))
        lines += [
            f"Boxes as a {boxes['input_size']} px model sees them (least / median / most): {short} by {long} px",
            f"  {boxes['tiny']} under {_TINY} px, {boxes['slender']} more slender than {_SLENDER}:1, "
            f"{boxes['longer_than_input']} longer than the input; {boxes['resized_images']} images are resized",
        ]
    lines += dataset.findings.describe(most)
    for key, title in (
        ("copies", "Groups of copies"),
        ("copies_with_different_classes", "Copies labelled differently"),
    ):
        if report[key]:
            lines += [f"{title}: {len(report[key])}", *listed([" = ".join(group) for group in report[key]], most)]
    for kind, title in _LEAK_TITLES.items():
        leaks = [leak["files"] for leak in report["leaks"] if leak["kind"] == kind]
        if leaks:
            cases = [
                "; ".join(f"{len(files)} in {split} ({files[0]})" for split, files in leak.items()) for leak in leaks
            ]
            lines += [f"LEAK. {title} on both sides of a split: {len(leaks)}", *listed(cases, most)]
    if report["leaks"]:
        lines.append("Scores on this split would be too high. `weld-mm data split` makes one that does not leak.")
    return lines
