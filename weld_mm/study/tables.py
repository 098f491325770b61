"""One table as Markdown, HTML, CSV and LaTeX."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

from weld_mm.data.tables import write_table
from weld_mm.files import write_text

_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "×": r"$\times$"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}"} | {
    c: f"\\{c}" for c in "&%$#_{}"
}


@dataclass
class Table:
    title: str
    # heading → the format of its numbers, or "" for text. A column without values is left out.
    columns: dict[str, str]
    rows: Sequence[dict[str, Any]]
    notes: Sequence[str]

    def __post_init__(self) -> None:
        filled = {key for row in self.rows for key, value in row.items() if value is not None}
        self.columns = {key: form for key, form in self.columns.items() if key in filled or not self.rows}

    def _cells(self) -> list[list[str]]:
        def cell(value: Any, form: str) -> str:
            return "" if value is None else format(value, form)

        return [
            list(self.columns),
            *([cell(row.get(key), form) for key, form in self.columns.items()] for row in self.rows),
        ]

    def markdown(self) -> str:
        def escaped(text: str) -> str:
            return re.sub(r"([\\`*|<>\[\]]|\b_|_\b)", r"\\\1", " ".join(text.split()))

        header, *body = (f"| {' | '.join(map(escaped, cells))} |" for cells in self._cells())
        rule = "|" + "".join("--:|" if form else "---|" for form in self.columns.values())
        notes = (f"- {escaped(note)}" for note in self.notes)
        return "\n".join([f"# {escaped(self.title)}", "", header, rule, *body, "", *notes, ""])

    def html(self) -> str:
        def line(tag: str, cells: list[str]) -> str:
            kinds = (' class="number"' * bool(form) for form in self.columns.values())
            return "<tr>" + "".join(f"<{tag}{kind}>{escape(c)}</{tag}>" for kind, c in zip(kinds, cells, strict=True))

        header, *body = self._cells()
        rows = "\n".join([line("th", header), *(line("td", cells) for cells in body)])
        notes = "".join(f"<li>{escape(note)}</li>" for note in self.notes)
        return f"<h2>{escape(self.title)}</h2>\n<table>{rows}</table>\n<ul>{notes}</ul>"

    def latex(self) -> str:
        """Needs the booktabs and graphicx packages."""

        def escaped(text: str) -> str:
            return "".join(_LATEX.get(character, character) for character in " ".join(text.split()))

        header, *body = (" & ".join(map(escaped, cells)) + r" \\" for cells in self._cells())
        alignment = "".join("r" if form else "l" for form in self.columns.values())
        tabular = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule", header, r"\midrule", *body, r"\bottomrule"]
        caption = rf"\caption{{{escaped(' '.join([f'{self.title}.', *self.notes]))}}}"
        return "\n".join(
            [
                r"\begin{table*}",
                caption,
                r"\resizebox{\linewidth}{!}{%",
                *tabular,
                r"\end{tabular}}",
                r"\end{table*}",
                "",
            ]
        )

    def write(self, folder: Path, stem: str) -> None:
        write_text(folder / f"{stem}.md", self.markdown())
        write_text(folder / f"{stem}.tex", self.latex())
        write_table(
            folder / f"{stem}.csv", list(self.columns), ([row.get(key) for key in self.columns] for row in self.rows)
        )
