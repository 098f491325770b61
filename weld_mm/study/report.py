"""A study's tables and plots, as one page that needs no network and as a file each."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass, field
from html import escape
from pathlib import Path

from matplotlib.figure import Figure

from weld_mm.files import write_json, write_text
from weld_mm.scoring.plots import save_figure
from weld_mm.study.tables import Table

_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; margin: 2em auto; padding: 0 1em; max-width: 110em; color: #1c2126 }
table { border-collapse: collapse; display: block; overflow-x: auto; font-variant-numeric: tabular-nums;
  font-size: 13px }
th, td { padding: .3em .5em; border-bottom: 1px solid #d5dae0; text-align: left; vertical-align: bottom }
th { border-bottom: 2px solid #1c2126 } .number { text-align: right } img { max-width: 100% }
ul { color: #46505a; font-size: 14px } .warning { background: #fde8e4; border-left: 4px solid #c0392b; padding: .6em }
"""


@dataclass(frozen=True)
class Plot:
    title: str
    figure: Figure


@dataclass
class Report:
    title: str
    simulated: bool = False
    # What a reader must know before any figure.
    warnings: list[str] = field(default_factory=list)
    # By the stem of their files. The main table is "results".
    parts: dict[str, Table | Plot] = field(default_factory=dict)

    @property
    def tables(self) -> dict[str, Table]:
        return {stem: part for stem, part in self.parts.items() if isinstance(part, Table)}

    def markdown(self) -> str:
        return "\n".join(table.markdown() for table in self.tables.values())

    def write(self, folder: Path, failures: Mapping[str, str]) -> None:
        sections = [f"<h1>{escape(self.title)}</h1>", *(f'<p class="warning">{escape(w)}</p>' for w in self.warnings)]
        for stem, part in self.parts.items():
            if isinstance(part, Table):
                part.write(folder, stem)
                sections.append(part.html())
            else:
                save_figure(part.figure, part.title, self.simulated, path := folder / f"{stem}.png")
                picture = base64.b64encode(path.read_bytes()).decode()
                sections.append(f'<p><img alt="{escape(part.title)}" src="data:image/png;base64,{picture}"></p>')
        tables = {stem: {"rows": table.rows, "notes": table.notes} for stem, table in self.tables.items()}
        write_json(folder / "results.json", {"version": 1, "tables": tables, "failures": dict(failures)})
        head = f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{escape(self.title)}</title>'
        write_text(folder / "report.html", "\n".join([head, f"<style>{_STYLE}</style>", *sections, ""]))
