"""A study's unit of work, and the marks by which it is known to be finished."""

import hashlib
import json
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from filelock import FileLock
from mmengine.config import Config

from weld_mm.engine.datasets import RunData
from weld_mm.files import read_text, write_json, write_text
from weld_mm.study.plan import Entry
from weld_mm.study.report import Report

ORDER, RESULT, TEST_FOLDER = "order.json", "result.json", "test"
RESULT_VERSION = 1


@dataclass(frozen=True)
class Run:
    entry: Entry
    label: str
    folder: Path
    # Changes with anything that would change the result, so that a finished run is reused only when it may be.
    signature: str
    config: Config
    # Called in another process with the config's file, which lies in the run's folder. Returns plain data.
    work: Callable[[Path], dict[str, Any]] = field(repr=False)
    # The run whose model this one starts from.
    after: "Run | None" = None

    def __str__(self) -> str:
        return f"{self.entry.title}, {self.label}"

    @property
    def result(self) -> dict[str, Any]:
        return json.loads(read_text(self.folder / RESULT))

    @property
    def is_finished(self) -> bool:
        return (self.folder / RESULT).exists() and self.result["signature"] == self.signature

    def write_order(self) -> Path:
        """Returns the config's file. A folder made for other settings or data is set aside, not resumed or deleted."""
        if (self.folder / ORDER).exists() and json.loads(read_text(self.folder / ORDER))["signature"] != self.signature:
            self.folder.rename(self.folder.with_name(f"{self.folder.name}_before_{time.strftime('%Y%m%d_%H%M%S')}"))
        write_json(self.folder / ORDER, {"signature": self.signature})
        write_text(path := self.folder / f"{self.entry.key}.py", self.config.pretty_text)
        return path


class Design(Protocol):
    """What a kind of study gives the grid."""

    notes: list[str]

    def runs_of(self, entry: Entry) -> list[Run]: ...

    def forecast(self, run: Run) -> float:
        """In seconds."""

    def report(self, runs: list[Run], failures: Mapping[str, str]) -> Report: ...


def carry_out(work: Callable[[Path], dict[str, Any]], config_file: Path, signature: str) -> None:
    """The result is written last, and marks the run as finished."""
    # The process of a study that was killed may still be ending.
    with FileLock(config_file.with_name(".lock")):
        started = time.perf_counter()
        result = {"version": RESULT_VERSION, "signature": signature, **work(config_file)}
        write_json(config_file.with_name(RESULT), result | {"seconds": time.perf_counter() - started})


def signature_of(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:16]


def config_signature(config: Config) -> str:
    """Without its `data` section: what that selects is in the data's own signature, wherever the files lie."""
    return signature_of(config.to_dict() | {"data": None})


def data_signature(data: RunData) -> str:
    return signature_of(
        [
            (each.digest, each.polarity, sample.split, [(defect.name, defect.box) for defect in sample.defects])
            for sample, each in zip(data.dataset.samples, data.kinship.prints, strict=True)
            if sample.split
        ]
    )


def failure_notes(failures: Mapping[str, str]) -> list[str]:
    return [f"{name} failed: {why}" for name, why in failures.items()]


def failure_remarks(entry: Entry, runs: list[Run], failures: Mapping[str, str]) -> list[str]:
    return [f"{name} failed" for name in (entry.title, *map(str, runs)) if name in failures]
