"""One table as Markdown, CSV and LaTeX."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from weld_mm.data.tables import write_table
from weld_mm.files import write_text

_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "×": r"$\times$"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}"} | {
    c: f"\\{c}" for c in "&%$#_{}"
}


@dataclass(frozen=True)
class Table:
    title: str
    # heading → the format of its numbers, or "" for text
    columns: dict[str, str]
    rows: Sequence[dict[str, Any]]
    notes: Sequence[str]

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
