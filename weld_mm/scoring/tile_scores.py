"""A classifier's figures on a set of tiles, and the file that they are made from."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

from weld_mm.data.formats.json_files import read_json
from weld_mm.data.records import Sample
from weld_mm.data.tables import write_table
from weld_mm.data.tile_classes import tile_class
from weld_mm.data.vocabulary import SOUND, find_class
from weld_mm.files import write_json
from weld_mm.model_record import Counts, Threshold

TILE_PREDICTIONS = "predictions.json"
_MORE_LIKELY_THAN_NOT = 0.5
_MEASURES = ("precision", "recall", "f1")


class Tile(msgspec.Struct, frozen=True):
    file: str
    label: str
    # Tiles that are not independent of each other share this.
    film: str


class _File(msgspec.Struct):
    version: int
    simulated: bool
    classes: list[str]
    tiles: list[Tile]
    probabilities: list[list[float]]


@dataclass(frozen=True)
class TileScores:
    tiles: Sequence[Tile]
    model_classes: Sequence[str]
    probabilities: np.ndarray  # (tiles, model classes)
    simulated: bool = False

    @classmethod
    def of(cls, samples: Sequence[Sample], classes: Sequence[str], probabilities: np.ndarray) -> "TileScores":
        if not np.isfinite(probabilities).all():
            raise FloatingPointError("The network's output is not a number, so its weights or input are damaged.")
        tiles = [Tile(str(s.source), tile_class(s), s.film or s.source.stem) for s in samples]
        return cls(tiles, classes, probabilities, any(sample.simulated for sample in samples))

    @classmethod
    def pooled(cls, parts: Sequence["TileScores"]) -> "TileScores":
        tiles = [tile for part in parts for tile in part.tiles]
        return replace(parts[0], tiles=tiles, probabilities=np.concatenate([part.probabilities for part in parts]))

    @classmethod
    def read(cls, folder: Path) -> "TileScores":
        file = read_json(folder / TILE_PREDICTIONS, _File, "predictions")
        return cls(file.tiles, file.classes, np.array(file.probabilities), file.simulated)

    def write(self, folder: Path) -> None:
        rows = self.probabilities.tolist()
        file = _File(1, self.simulated, list(self.model_classes), list(self.tiles), rows)
        write_json(folder / TILE_PREDICTIONS, msgspec.to_builtins(file), indent=None)
        write_table(
            folder / "predictions.csv",
            ["image", "label", "predicted", *(f"p({name})" for name in self.model_classes)],
            (
                [tile.file, self.names[truth], self.names[predicted], *row]
                for tile, truth, predicted, row in zip(self.tiles, self.truth, self.predicted, rows, strict=True)
            ),
        )

    @cached_property
    def names(self) -> list[str]:
        """The model's classes, and then those of the labels that it does not know."""
        labelled = sorted({tile.label for tile in self.tiles})
        return [*self.model_classes, *(name for name in labelled if find_class(name, self.model_classes) is None)]

    @cached_property
    def truth(self) -> np.ndarray:
        index = {name: find_class(name, self.names) for name in {tile.label for tile in self.tiles}}
        return np.array([index[tile.label] for tile in self.tiles])

    @cached_property
    def predicted(self) -> np.ndarray:
        return self.probabilities.argmax(axis=1)

    @cached_property
    def confusion(self) -> np.ndarray:
        """Labels in rows, predictions in columns."""
        return confusion_matrix(self.truth, self.predicted, labels=range(len(self.names)))

    @cached_property
    def missed(self) -> np.ndarray:
        """Which tiles have a defect and were called sound."""
        sound = find_class(SOUND, self.model_classes)
        return (self.predicted == sound) & (self.truth != sound)

    def worst_first(self) -> list[int]:
        """The mistakes: missed defects first, and the most confident first."""
        order = np.lexsort((-self.probabilities.max(axis=1), ~self.missed))
        return order[(self.truth != self.predicted)[order]].tolist()

    @property
    def image_names(self) -> list[str]:
        return [f"{tile.label}/{Path(tile.file).name}" for tile in self.tiles]

    @property
    def films(self) -> list[str]:
        return [tile.film for tile in self.tiles]

    def score_by_film(self, film_of: Sequence[str | None]) -> dict[str, float]:
        """Each film's accuracy. `film_of` gives each tile's film, or None to leave it out."""
        films = defaultdict(list)
        for film, is_right in zip(film_of, self.truth == self.predicted, strict=True):
            if film:
                films[film].append(is_right)
        return {film: float(np.mean(own)) for film, own in films.items()}

    def threshold(self) -> Threshold:
        """What calling every tile that is more likely than not to have a defect gives."""
        is_defect = np.array([name != SOUND for name in self.names])
        chances = self.probabilities * is_defect[: len(self.model_classes)]
        called, has_defect = chances.sum(axis=1) >= _MORE_LIKELY_THAN_NOT, is_defect[self.truth]

        def counts(labelled: np.ndarray, named: np.ndarray) -> Counts:
            return Counts(
                int(labelled.sum()), int((labelled & called).sum()), int((named & called & ~has_defect).sum())
            )

        by_class = {
            name: counts(self.truth == label, chances.argmax(axis=1) == label)
            for label, name in enumerate(self.names)
            if is_defect[label]
        }
        return Threshold(_MORE_LIKELY_THAN_NOT, None, len(self.tiles), counts(has_defect, called), by_class)

    def figures(self) -> dict[str, Any]:
        """Plain data. Averages are over the classes that have tiles."""
        *measures, support = precision_recall_fscore_support(
            self.truth, self.predicted, labels=range(len(self.names)), zero_division=0
        )
        return {
            "simulated": self.simulated,
            "images": len(self.tiles),
            "accuracy": float((self.truth == self.predicted).mean()),
            **{
                f"{kind}_{name}": float(np.average(values, weights=weights))
                for kind, weights in (("macro", support > 0), ("weighted", support))
                for name, values in zip(_MEASURES, measures, strict=True)
            },
            "classes": {
                name: {"tiles": int(support[label])}
                | {key: float(values[label]) for key, values in zip(_MEASURES, measures, strict=True)}
                for label, name in enumerate(self.names)
            },
            "confusion": self.confusion.tolist(),
            "defects_called_sound": int(self.missed.sum()),
        }


def describe_tile_figures(figures: dict[str, Any]) -> list[str]:
    def shown(row: dict[str, Any], prefix: str = "") -> str:
        return ", ".join(f"{name.replace('f1', 'F1')} {row[prefix + name]:.3f}" for name in _MEASURES)

    width = max(map(len, figures["classes"]))
    return [
        f"Accuracy {figures['accuracy']:.3f} on {figures['images']}{' SIMULATED' * figures['simulated']} tiles; "
        f"{figures['defects_called_sound']} with a defect were called sound",
        f"Macro: {shown(figures, 'macro_')}. Weighted: {shown(figures, 'weighted_')}.",
        "Each class's tiles, by the class that they were given:",
        *(
            f"  {name:<{width}} {''.join(f'{count:>6}' for count in counts)}   {shown(row) if row['tiles'] else ''}"
            for (name, row), counts in zip(figures["classes"].items(), figures["confusion"], strict=True)
        ),
    ]
