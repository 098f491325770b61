"""Curves of a test and of a training run."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from weld_mm.files import atomic_path
from weld_mm.scoring.precision import RECALLS, precision_curve
from weld_mm.scoring.scores import Scores


def literal(text: str) -> str:
    """Matplotlib would read what lies between dollar signs as a formula."""
    return text.replace("$", r"\$")


def save_figure(figure: Figure, title: str, simulated: bool, path: Path) -> None:
    figure.suptitle(literal(title) + (" (simulated data)" if simulated else ""))
    for axes in figure.axes:
        if not axes.images:
            axes.grid(alpha=0.3)
        if axes.get_legend_handles_labels()[0]:
            axes.legend(fontsize="small")
    with atomic_path(path) as partial:
        figure.savefig(partial, format="png", dpi=110)


def plot_test_curves(scores: Scores, threshold: float | None, title: str, path: Path) -> None:
    matches = scores.matches
    figure = Figure(figsize=(11, 4.5), layout="constrained")
    precision, found = figure.subplots(1, 2)
    for label in np.flatnonzero(matches.defects).tolist():
        curve = precision_curve(matches, label)
        precision.plot(RECALLS, curve, label=f"{curve.mean():.3f} {literal(scores.pairing.names[label])}")
    precision.set(xlabel="Recall", ylabel="Precision", xlim=(0, 1), ylim=(0, 1.02), title="AP at IoU 0.5")

    hit = matches.found >= 0
    false_calls = np.append(0, np.cumsum(~hit)) / matches.films
    share = np.append(0, np.cumsum(hit)) / max(matches.defects.sum(), 1)
    found.plot(false_calls, share)
    if threshold is not None:
        at = int((matches.scores >= threshold).sum())
        found.plot(false_calls[at], share[at], "o", label=f"threshold {threshold:.3f}", clip_on=False)
    found.set_xscale("symlog", linthresh=1)
    found.xaxis.set_major_formatter("{x:g}")
    found.set(xlabel="False calls a film", ylabel="Share of defects found", ylim=(0, 1.02), title="IoU 0.1, any class")
    found.set_xlim(left=0)
    save_figure(figure, title, scores.simulated, path)


def plot_training_curves(history: Sequence[dict[str, float]], title: str, simulated: bool, path: Path) -> None:
    """`history` has a row for each epoch."""
    figure = Figure(figsize=(13, 4), layout="constrained")
    panels = {"Loss": ("loss",), "Validation": ("mAP", "found", "accuracy", "f1"), "Learning rate": ("lr",)}
    for axes, (name, marks) in zip(figure.subplots(1, 3), panels.items(), strict=True):
        for key in dict.fromkeys(key for row in history for key in row if any(mark in key for mark in marks)):
            rows = [row for row in history if key in row]
            axes.plot([row["epoch"] for row in rows], [row[key] for row in rows], marker=".", label=literal(key))
        axes.set(xlabel="Epoch", title=name)
        axes.set_ylim(bottom=0)
    save_figure(figure, title, simulated, path)
