"""films.csv: what the user knows about each film that its file does not say."""

from collections.abc import Iterable
from dataclasses import fields, replace
from pathlib import Path, PureWindowsPath

from weld_mm.data.options import DataOptions
from weld_mm.data.records import Sample
from weld_mm.data.tables import FILE_COLUMN, Row, read_table, write_table
from weld_mm.data.vocabulary import spelling
from weld_mm.errors import UserError
from weld_mm.radiograph.image import FilmFacts, PixelSize, Source
from weld_mm.radiograph.polarity import Polarity

FILM_TABLE_NAME = "films.csv"
_COLUMNS = {
    "file": (*FILE_COLUMN, "film", "filmname", "filmid", "radiograph"),
    "weld": ("weld", "weldid", "weldno", "weldnumber", "joint"),
    "offset": ("offset", "offsetalongweld", "offsetalongtheweld", "position"),
    "thickness": ("thickness", "wallthickness"),
    "pixel size": ("pixelsize", "pixelspacing", "pixelpitch"),
    "magnification": ("magnification",),
    "polarity": ("polarity",),
}
_POLARITIES = {
    **dict.fromkeys(("voidsdark", "dark", "film"), Polarity.VOIDS_DARK),
    **dict.fromkeys(("voidsbright", "bright", "panel", "flatpanel"), Polarity.VOIDS_BRIGHT),
    "auto": None,
}
_NO_VALUE = {"-", "n/a", "na", "none", "null", "nan", "?"}


def given_facts(options: DataOptions) -> FilmFacts:
    """What the options say of every film."""
    size = PixelSize(options.pixel_size, options.pixel_size, "given") if options.pixel_size else None
    return FilmFacts(
        size, None if options.polarity == "auto" else Polarity(options.polarity), thickness_mm=options.thickness
    )


class FilmTable:
    def __init__(self, path: Path) -> None:
        if not path.is_file():
            raise UserError(f"The film table {path} does not exist.")
        table = read_table(path, _COLUMNS)
        if table is None:
            others = ", ".join(list(_COLUMNS)[1:])
            raise UserError(f"{path} has no header line with the column 'file' and one of: {others}.")
        self.notes = [f"{path}: the column {heading!r} is not known" for heading in table.unknown_columns]
        self._rows: dict[tuple[str, ...], tuple[str, FilmFacts]] = {}
        self._used: set[tuple[str, ...]] = set()
        for row in table.rows:
            if "file" not in row.cells:
                raise UserError(f"{row.where} names no file.")
            name = PureWindowsPath(row.cells["file"].casefold())
            facts = _facts(row, path.name)
            key = name.parts[1:] if name.anchor else name.parts
            if self._rows.setdefault(key, (row.where, facts))[1] != facts:
                raise UserError(f"{row.where} contradicts an earlier row for {row.cells['file']}.")

    def facts_for(self, path: Path, film: str | None, defaults: FilmFacts) -> FilmFacts:
        """From the row that names the longest end of `path`, with or without its extension, or else the film."""
        *folders, name = (part.casefold() for part in path.absolute().parts[1:])
        keys = [(*folders[start:], end) for start in range(len(folders) + 1) for end in (name, path.stem.casefold())]
        for key in [*keys, ((film or "").casefold(),)]:
            if key in self._rows:
                self._used.add(key)
                given = {field.name: getattr(self._rows[key][1], field.name) for field in fields(FilmFacts)}
                return replace(defaults, **{name: value for name, value in given.items() if value is not None})
        return defaults

    def unused_films(self) -> list[Source]:
        return [Source(Path(*key), facts=facts) for key, (_, facts) in self._rows.items() if key not in self._used]

    def unused_rows(self) -> list[str]:
        return [f"{where}: {'/'.join(key)}" for key, (where, _) in self._rows.items() if key not in self._used]


def _facts(row: Row, table_name: str) -> FilmFacts:
    row = replace(row, cells={column: cell for column, cell in row.cells.items() if cell.lower() not in _NO_VALUE})
    polarity = row.cells.get("polarity", "auto")
    if spelling(polarity) not in _POLARITIES:
        raise UserError(f"{row.where}: polarity is {polarity!r}; write voids-dark or voids-bright.")
    size, thickness = row.number("pixel size", is_length=True), row.number("thickness", is_length=True)
    magnification = row.number("magnification")
    if size is not None and not 0 < size <= 10:
        raise UserError(f"{row.where}: a pixel size of {size:g} mm is not possible. For microns, write 'um' after it.")
    if thickness is not None and thickness <= 0:
        raise UserError(f"{row.where}: the thickness must be more than 0.")
    if magnification is not None and magnification < 1:
        raise UserError(f"{row.where}: the magnification must be at least 1.")
    return FilmFacts(
        pixel_size=PixelSize(size, size, table_name) if size else None,
        polarity=_POLARITIES[spelling(polarity)],
        weld=row.cells.get("weld"),
        offset_mm=row.number("offset", is_length=True),
        thickness_mm=thickness,
        magnification=magnification,
    )


def write_film_table(folder: Path, samples: Iterable[Sample]) -> None:
    """Writes the facts of samples that lie in `folder`, if there are any."""
    rows = []
    for sample in samples:
        facts = sample.source.facts
        if facts != FilmFacts():
            name = sample.source.path.relative_to(folder).as_posix()
            size = facts.pixel_size.x if facts.pixel_size else None
            rows.append(
                (name, facts.weld, facts.offset_mm, facts.thickness_mm, size, facts.magnification, facts.polarity)
            )
    if rows:
        header = ("file", "weld", "offset (mm)", "thickness (mm)", "pixel size (mm)", "magnification", "polarity")
        write_table(folder / FILM_TABLE_NAME, header, rows)
