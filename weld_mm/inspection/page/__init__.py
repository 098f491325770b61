"""The report: one page, with its script and data inside it and the films' pictures beside it."""

import base64
import hashlib
import json
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from weld_mm import __version__
from weld_mm.data.formats.coco import FORMAT_VERSION
from weld_mm.files import read_text
from weld_mm.inspection.grading import Grade
from weld_mm.inspection.indications import Film
from weld_mm.inspection.model import Model
from weld_mm.inspection.rules import Rules
from weld_mm.inspection.store import LEVEL_STEP, PICTURE_SIDE, STORE_FOLDER, key_of

_HERE = Path(__file__).parent
_SCRIPTS = ("edits", "viewer", "saving", "printing", "main")


def page_pieces(
    model: Model,
    rules: Rules,
    least_score: float,
    classes: list[str],
    root: Path,
    notes: list[str],
    films: Iterable[tuple[str, str, str, Grade, Film]],
) -> Iterator[str]:
    """`films` holds each one's name, key, digest, grade and result, worst first."""
    script = "\n".join(read_text(_HERE / f"{name}.js") for name in _SCRIPTS)
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    yield read_text(_HERE / "page.html").replace("STYLE", read_text(_HERE / "page.css")).replace("HASH", script_hash)
    about = {
        "Model": f"{model.record.name} ({model.file_name})",
        "SHA-256": model.sha256,
        "Threshold": f"{least_score:.3f}",
        "Validation": _validation(model),
        "Rules": rules.title,
        "Folder": str(root),
        "Inspected": f"{time.strftime('%Y-%m-%d %H:%M')}, weld_mm {__version__}",
    }
    run = {"about": about, "classes": classes, "root": str(root), "notes": notes, "rules": rules.text}
    pictures = {"folder": STORE_FOLDER, "side": PICTURE_SIDE, "step": LEVEL_STEP}
    yield _data("run", run | {"pictures": pictures, "cocoVersion": FORMAT_VERSION})
    for name, key, digest, grade, film in films:
        # Edits belong to these pixels and these boxes, and so outlive a change of rules, thickness or folder.
        boxes = [(each.name, each.box) for each in film.indications]
        edits = key_of(digest or name, film.frame, film.reviewed, boxes, versioned=False)
        heading = {"name": name, "key": key, "sha256": digest, "editKey": edits, "count": len(film.indications)}
        heading |= {"verdict": grade.verdict, "reasons": grade.reasons}
        content = msgspec.to_builtins(film)
        # Apart, so that only the films that are looked at are parsed.
        indications = content.pop("indications")
        yield _data("film", heading | content) + _data("indications", indications)
    yield f"<script>{script}</script>\n</html>\n"


def _data(kind: str, content: Any) -> str:
    """Without a "<", no name can end the element."""
    text = json.dumps(content, separators=(",", ":")).replace("<", "\\u003c")
    return f'<script type="application/json" class="{kind}">{text}</script>\n'


def _validation(model: Model) -> str:
    record = model.record
    if not (record.threshold and record.validated_on):
        return "The model was never validated, so how much it misses is not known."
    threshold, total, simulated = record.threshold, record.threshold.total, record.validated_on.simulated_images
    kind = (
        "SIMULATED images"
        if simulated == threshold.films
        else f"images, {simulated} of them SIMULATED,"
        if simulated
        else "images"
    )
    by_class = "; ".join(
        f"{name}: {counts.defects - counts.found} of {counts.defects} missed"
        for name, counts in threshold.by_class.items()
    )
    return (
        f"At {threshold.score:.3f}, on {threshold.films} {kind} it missed {total.defects - total.found} of "
        f"{total.defects} defects and made {total.false_calls} false calls ({by_class}). Those images also tuned it, "
        "so expect worse."
        + " They LEAK: they are related to its training images."
        * bool(record.leaking_validation_images)
    )
