"""Pictures of a model's calls beside the labels."""

from pathlib import Path

import numpy as np

from weld_mm.data.gallery import draw_labels
from weld_mm.files import unique_stem
from weld_mm.progress import map_in_threads
from weld_mm.radiograph.drawing import Picture, class_colour, save_png, sheet
from weld_mm.radiograph.reading import read_radiograph
from weld_mm.scoring.scores import Scores
from weld_mm.scoring.thresholds import counts_at

PICTURE_SUFFIX = ".calls.png"  # so that no picture can replace the image that it shows


def write_pictures(scores: Scores, threshold: float, folder: Path, most: int | None = None) -> None:
    """One picture for each image or for the `most` worst: those with the most misses, then the most false calls."""
    counts = [counts_at(matches, threshold) for matches in scores.by_film]
    order = sorted(range(len(counts)), key=lambda i: (counts[i].found - counts[i].defects, -counts[i].false_calls))
    taken: set[str] = set()
    stems = [unique_stem(sample.source.stem, taken) for sample in scores.samples]
    pairing = scores.pairing
    label_colours = {name: class_colour(label) for name, label in pairing.of_data.items()}

    def write(index: int) -> None:
        sample, calls, count = scores.samples[index], scores.calls[index], counts[index]
        radiograph = read_radiograph(sample.source)
        labelled, called = (
            Picture(radiograph.pixels, 5000, 2500, max_zoom=2 if sample.header.width < 500 else 1) for _ in "ab"
        )
        draw_labels(labelled, sample, label_colours)
        calls = calls[calls.scores >= threshold]
        for place, (box, score, label) in enumerate(zip(calls.boxes, calls.scores, calls.labels, strict=True)):
            called.mark(tuple(box), class_colour(label), f"{score:.2f}", calls.outlines_of(place))
        note = "SIMULATED. " * sample.simulated
        polarity = f"{radiograph.polarity} ({radiograph.polarity_source})"
        panels = [
            labelled.titled(
                f"{note}Labels of {sample.source.stem}, {polarity}",
                [(name, label_colours[name]) for name in sorted({defect.name for defect in sample.defects})],
            ),
            called.titled(
                f"Calls from {threshold:.2f}: {count.found} of {count.defects} found, {count.false_calls} false",
                [(scores.model_classes[label], class_colour(label)) for label in np.unique(calls.labels)],
            ),
        ]
        is_wide = sample.header.width > 1.5 * sample.header.height
        save_png(folder / f"{stems[index]}{PICTURE_SUFFIX}", sheet(panels, 0 if is_wide else 20_000))

    list(map_in_threads(write, order[:most], "Drawing"))
