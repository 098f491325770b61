"""An inspection's COCO file, tables and page. Each is written film by film."""

import json
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from weld_mm.data.formats import coco
from weld_mm.data.tables import write_table
from weld_mm.files import write_pieces
from weld_mm.inspection.grading import Grade, Verdict
from weld_mm.inspection.indications import Film
from weld_mm.inspection.model import Model
from weld_mm.inspection.page import page_pieces
from weld_mm.inspection.rules import Rules
from weld_mm.inspection.store import Store
from weld_mm.radiograph.image import Source

_FILM_COLUMNS = ("file", "frame", "weld", "verdict", "reason", "reviewed", "decision", "error")
_INDICATION_COLUMNS = ("number", "class", "score", "position", "length", "width", "at least", "unit")
_BOX_COLUMNS = ("x1 (px)", "y1 (px)", "x2 (px)", "y2 (px)")


@dataclass
class Listed:
    """What stays in memory of each film."""

    source: Source
    key: str = ""
    sha256: str = ""
    error: str | None = None
    grade: Grade = field(default_factory=lambda: Grade(Verdict.REVIEW, [], 0))
    rank: tuple[float, ...] = ()

    def film(self, store: Store) -> Film:
        if self.error:
            return Film(
                source=str(self.source.path), frame=self.source.frame, facts=self.source.facts, error=self.error
            )
        return store.read(self.key)


@dataclass
class Outputs:
    folder: Path
    # The folder from which the films' names are given.
    root: Path
    store: Store
    listed: list[Listed]
    model: Model
    rules: Rules
    least_score: float
    notes: list[str]
    indications: int = 0

    def write(self) -> Path:
        """Returns the page."""
        classes = dict.fromkeys(self.model.record.defect_classes)
        for _, _, film in self._films():
            classes.update(dict.fromkeys(each.name for each in film.indications))
            self.indications += len(film.indications)
        self._replace("indications.coco.json", lambda path: write_pieces(path, self._coco(list(classes))))
        columns = (*_FILM_COLUMNS, "indications", "pixel size", "thickness (mm)", "polarity")
        self._replace("verdicts.csv", lambda path: write_table(path, columns, self._verdict_rows()))
        header = (*_FILM_COLUMNS, *_INDICATION_COLUMNS, *_BOX_COLUMNS)
        self._replace("indications.csv", lambda path: write_table(path, header, self._indication_rows()))
        films = ((name, listed.key, listed.sha256, listed.grade, film) for listed, name, film in self._films())
        pieces = page_pieces(self.model, self.rules, self.least_score, list(classes), self.root, self.notes, films)
        write_pieces(page := self.folder / "report.html", pieces)
        return page

    def _replace(self, name: str, write: Callable[[Path], None]) -> None:
        path = self.folder / name
        try:
            write(path)
        except PermissionError:
            # Windows cannot replace a file that Excel has open.
            write(other := path.with_name(f"{time.strftime('%Y%m%d_%H%M%S')}_{name}"))
            self.notes.append(f"{name} is open in another program and OUT OF DATE. This run's is {other.name}.")

    def _films(self) -> Iterator[tuple[Listed, str, Film]]:
        for listed in self.listed:
            path = listed.source.path.parent.resolve() / listed.source.path.name
            name = path.relative_to(self.root) if path.is_relative_to(self.root) else path
            yield listed, name.as_posix(), listed.film(self.store)

    def _film_cells(self, listed: Listed, name: str, film: Film) -> list[Any]:
        frame, grade = None if film.frame is None else film.frame + 1, listed.grade
        return [
            name,
            frame,
            film.facts.weld,
            str(grade.verdict),
            " ".join(grade.reasons),
            film.reviewed,
            film.decision,
            film.error,
        ]

    def _verdict_rows(self) -> Iterator[list[Any]]:
        for listed, name, film in self._films():
            count = None if film.error else len(film.indications)
            yield [
                *self._film_cells(listed, name, film),
                count,
                film.scale_note,
                film.facts.thickness_mm,
                film.polarity,
            ]

    def _indication_rows(self) -> Iterator[list[Any]]:
        """A film without indications has a row too."""
        for listed, name, film in self._films():
            cells = self._film_cells(listed, name, film)
            for number, each in enumerate(film.indications, 1):
                position, score = film.position(each), each.score and round(each.score, 4)
                sizes = [position and round(position, 2), each.length, each.width, each.at_least, film.unit]
                yield [*cells, number, each.name, score, *sizes, *each.box]
            if not film.indications:
                yield cells + [None] * len(_INDICATION_COLUMNS + _BOX_COLUMNS)

    def _coco(self, classes: list[str]) -> Iterator[str]:
        def readable() -> Iterator[tuple[int, tuple[Listed, str, Film]]]:
            return enumerate((each for each in self._films() if not each[0].error), 1)

        images = (
            {"id": number, "file_name": name, "width": film.size[0], "height": film.size[1], "frame": film.frame}
            | {"sha256": listed.sha256, "reviewed": film.reviewed, "weld": film.facts.weld, "unit": film.unit}
            | {"verdict": listed.grade.verdict, "reasons": listed.grade.reasons}
            for number, (listed, name, film) in readable()
        )
        annotations = (
            {"image_id": number, **coco.annotation(classes.index(each.name), each.box), "score": each.score}
            | {"segmentation": [[value for point in each.outline for value in point]], "position": film.position(each)}
            | {"length": each.length, "width": each.width, "at_least": each.at_least}
            for number, (_, _, film) in readable()
            for each in film.indications
        )
        info = {"weld_mm_version": coco.FORMAT_VERSION, "image_root": str(self.root), "threshold": self.least_score}
        info |= {"model": self.model.record.name, "model_sha256": self.model.sha256, "rules": self.rules.title}
        lists: dict[str, Iterable[Any]] = {
            "categories": ({"id": number, "name": name} for number, name in enumerate(classes, 1)),
            "images": images,
            "annotations": ({"id": number, **each} for number, each in enumerate(annotations, 1)),
            "errors": ({"file_name": n, "frame": f.frame, "error": f.error} for _, n, f in self._films() if f.error),
        }
        yield f'{{"info": {json.dumps(info)}'
        for key, items in lists.items():
            yield f',\n"{key}": ['
            yield from (f"{',' * bool(place)}\n{json.dumps(item)}" for place, item in enumerate(items))
            yield "]"
        yield "}\n"
