"""A classifier's confusion matrix, and its worst mistakes."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from weld_mm.data.records import Sample
from weld_mm.radiograph.drawing import Picture, save_png, sheet
from weld_mm.radiograph.reading import read_radiograph
from weld_mm.scoring.plots import literal, save_figure
from weld_mm.scoring.tile_scores import TileScores

_MOST_MISTAKES = 40


def draw_confusion(axes: Axes, scores: TileScores) -> None:
    """Shaded by the share of each row, with the counts written in."""
    counts, names = scores.confusion, [literal(name) for name in scores.names]
    shares = counts / counts.sum(axis=1, keepdims=True).clip(min=1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for row, column in zip(*counts.nonzero(), strict=True):
        share = shares[row, column]
        text, colour = f"{share:.0%}\n{counts[row, column]}", "white" if share > 0.6 else "black"
        axes.text(column, row, text, ha="center", va="center", color=colour, fontsize="small")
    axes.set_xticks(range(len(names)), names, rotation=25, ha="right")
    axes.set_yticks(range(len(names)), names)
    axes.set(xlabel="Predicted", ylabel="Label")


def plot_confusion(scores: TileScores, title: str, path: Path) -> None:
    figure = Figure(figsize=(6, 5.5), layout="constrained")
    draw_confusion(figure.subplots(), scores)
    save_figure(figure, title, scores.simulated, path)


def draw_mistakes(scores: TileScores, samples: Sequence[Sample], path: Path) -> None:
    """One sheet, or none if there is no mistake."""
    panels = []
    for index in scores.worst_first()[:_MOST_MISTAKES]:
        picture = Picture(read_radiograph(samples[index].source).pixels, 300, 300, max_zoom=3)
        called = f"as {scores.names[scores.predicted[index]]} {scores.probabilities[index].max():.2f}"
        colour = (80, 80, 255) if scores.missed[index] else (80, 200, 255)
        picture.caption(samples[index].source.stem + "  SIMULATED" * scores.simulated)
        panels.append(picture.titled(scores.names[scores.truth[index]], [(called, colour)], width=300))
    path.unlink(missing_ok=True)
    if panels:
        save_png(path, sheet(panels, 1900))
