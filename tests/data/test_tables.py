from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.generated import load, save, write
from weld_mm.data.film_table import FilmTable
from weld_mm.data.records import Finding
from weld_mm.data.tables import number_rows, read_table, write_table
from weld_mm.errors import UserError
from weld_mm.radiograph.image import FilmFacts, PixelSize
from weld_mm.radiograph.polarity import Polarity

FACTS = FilmFacts(PixelSize(0.05, 0.05, "films.csv"), Polarity.VOIDS_BRIGHT, "W 7", 120.0, 12.5, 2.0)


@pytest.mark.parametrize(
    "text",
    [
        "file,weld,offset,thickness,pixel_size,magnification,polarity\na.png,W 7,120,12.5,0.05,2,voids-bright\n",
        "\ufeffsep=;\r\nJob 12;;\r\n\r\nFILE;Weld ID;Offset (cm);"
        "Thickness [mm];Pixel size (µm);Magnification;Polarity\r\n"
        ";;;\r\nA.PNG ;W 7;12;12,5;50;2x;Voids Bright\r\n",
        "polarity\tfilm\tweld\toffset_mm\tthickness\tpixel size\tmagnification\r"
        'bright\t"a"\tW 7\t120\t12.5 mm\t5E-02\t2',
    ],
)
def test_a_film_table_as_people_save_it(tmp_path, text):
    facts = FilmTable(write(tmp_path / "films.csv", text)).facts_for(Path("x/a.png"), None, FilmFacts())
    assert facts == FACTS


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("file;offset\na;1.200", "thousands"),
        ("file,thickness\na,12,5", "more cells"),
        ("file,pixel size\na,50", "microns"),
        ("file,thickness\na,thick", "not a number"),
        ("file,polarity\na,negative", "voids-dark"),
        ("file,weld\na,1\na,2", "contradicts"),
        ("a,1\nb,2", "no header"),
    ],
)
def test_an_ambiguous_film_table_names_the_cause(tmp_path, text, cause):
    with pytest.raises(UserError, match=cause):
        FilmTable(write(tmp_path / "films.csv", text))


def test_text_in_another_encoding_is_named(tmp_path):
    (tmp_path / "films.csv").write_bytes("file,weld\na,Süd".encode("cp1252"))
    with pytest.raises(UserError, match="UTF-8"):
        FilmTable(tmp_path / "films.csv")


def test_a_row_wins_over_the_options_and_unused_rows_are_named(tmp_path):
    save(tmp_path / "data" / "a.png")
    save(tmp_path / "data" / "b.png")
    table = write(tmp_path / "table.csv", "file,pixel size\na,0.05\nmissing,0.05\n")
    dataset = load(tmp_path / "data", films=str(table), pixel_size=0.2)
    assert [sample.source.facts.pixel_size.x for sample in dataset.unlabelled] == [0.05, 0.2]
    assert dataset.findings[Finding.ORPHANS] == [f"{table}, line 3: missing"]


@given(st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1).filter(lambda text: text[0] not in "#'"))
def test_text_survives_a_table_and_is_no_formula(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "table.csv"
    write_table(path, ["file", "weld"], [["=a", text]])
    assert path.read_text("utf-8-sig").splitlines()[1].startswith("'=a")
    assert read_table(path, {"file": ["file"], "weld": ["weld"]}).rows[0].cells == {"file": "=a", "weld": text}


@given(
    st.lists(st.lists(st.floats(0, 1), min_size=2, max_size=6), min_size=1, max_size=4),
    st.sampled_from([(" ", "."), ("\t", "."), (",", "."), (", ", "."), (";", ","), ("   ", ",")]),
    st.sampled_from(["\n", "\r\n", "\r", " \n\n"]),
    st.sampled_from(["", "\ufeff", "# note\n", "class x y\n"]),
)
def test_rows_of_numbers_in_any_spelling(tmp_path_factory, rows, marks, line_end, start):
    separator, decimal = marks
    text = start + line_end.join(separator.join(repr(value).replace(".", decimal) for value in row) for row in rows)
    assert [values for _, values in number_rows(write(tmp_path_factory.getbasetemp() / "rows.txt", text))] == rows


@given(st.text('file,;weld"thickness\n\r\t01.-e\0(', max_size=60))
def test_any_text_is_read_or_refused_plainly(tmp_path_factory, text):
    path = write(tmp_path_factory.getbasetemp() / "any.csv", f"file,thickness\n{text}")
    with suppress(UserError):
        thickness = FilmTable(path).facts_for(Path("e.png"), None, FilmFacts()).thickness_mm
        assert thickness is None or thickness > 0
