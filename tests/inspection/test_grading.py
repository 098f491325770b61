import msgspec
import pytest

from tests.generated import write
from weld_mm.errors import UserError
from weld_mm.inspection import Film, Indication, Rules, grade_weld
from weld_mm.model_record import Counts, DataSummary, ModelRecord, Preprocessing, Threshold, Tiling
from weld_mm.radiograph.image import FilmFacts

RULES = """
[[rule]]
name = "No cracks"
classes = ["CR"]
never = true
[[rule]]
name = "Size"
classes = ["pore"]
max_length = { per_thickness = 0.25, at_most = 3 }
[[rule]]
name = "Together"
classes = ["pore"]
within = 20
max_count = 3
max_summed_length = 5
"""
CLASSES = ["crack", "porosity", "slag"]
RECORD = ModelRecord(
    name="m",
    model={},
    classes=CLASSES,
    preprocessing=Preprocessing(),
    tiling=Tiling(),
    data={},
    trained_on=DataSummary(9, 0, {}, []),
    validated_on=DataSummary(3, 0, {}, []),
    threshold=Threshold(0.3, None, 3, Counts(9, 9, 0), dict.fromkeys(CLASSES, Counts(3, 3, 0))),
)


def found(name="porosity", length=1.0, at=10.0, at_least=False):
    span = None if at is None else (at, at + length)
    return Indication(name, 0.9, (0, 0, 1, 1), [], length, length, at_least, span)


def film(*indications, thickness=10, offset=None, scale=(0.1, 0.1), **more):
    facts = FilmFacts(thickness_mm=thickness, offset_mm=offset)
    return Film(source="a.png", facts=facts, scale=scale, indications=list(indications), **more)


@pytest.fixture
def grade(tmp_path):
    def graded(*films, rules=RULES, **changes):
        read = Rules.read(write(tmp_path / "rules.toml", rules)) if rules else Rules()
        result = grade_weld(films, read, msgspec.structs.replace(RECORD, **changes))
        return f"{result.verdict}: {' '.join(result.reasons)}"

    return graded


def pores(*places, length=1.0):
    return [found(at=place, length=length) for place in places]


@pytest.mark.parametrize(
    ("films", "expected"),
    [
        ([film()], "no indications found"),
        ([film(scale=None, thickness=None)], "no indications found"),
        ([film(found(length=2.5))], "within limits: Within: Size; Together"),
        ([film(found(length=2.6))], "reject: Size: porosity is 2.60 mm long; the limit is 2.5"),
        ([film(found(length=3.1), thickness=40)], "reject: Size: porosity is 3.10 mm long; the limit is 3"),
        ([film(found("crack"), found(), scale=None)], "reject: No cracks"),
        ([film(*pores(0, 5, 10, 21.5))], "within limits"),
        ([film(*pores(0, 5, 10, 20.5))], "reject: Together: 4 within 20 mm"),
        ([film(*pores(0, 5, 10, length=2))], "reject: Together: 6.00 mm in all"),
        ([film(*pores(90, 95), offset=0), film(*pores(1, 5), offset=100)], "reject: Together: 4 within"),
        ([film(*pores(1, 5), offset=0), film(*pores(1, 5), offset=100)], "within limits"),
        ([film(*pores(101, 105), offset=0), film(*pores(1.2, 5.2), offset=100)], "within limits"),
        ([film(*pores(101, 105), offset=0), film(*pores(1, 1.3, 5, 9), offset=100)], "reject: Together: 4 within"),
        ([film(*pores(1, 5)), film(*pores(1, 5), offset=100)], "review: Together: a film's offset"),
        ([film(), film(error="b.png cannot be read")], "review: a.png: b.png cannot be read"),
        ([film(), film(found("crack"))], "reject"),
        ([film(found(), scale=None)], "review: Size: the scale is not known"),
        ([film(found(), thickness=None)], "review: Size: the thickness is not known"),
        ([film(found(at=None))], "review: Together: an indication has no place"),
        ([film(found(at_least=True))], "review: Size: the film's edge cuts"),
        ([film(found(length=4, at_least=True))], "reject: Size: porosity is at least 4.00"),
        ([film(found("slag"))], "review: No rule covers slag"),
        ([film(doubts=["Blank."])], "review: Blank."),
        ([film(found("crack"), doubts=["Coloured."])], "review: Coloured. If the indications are right, No cracks"),
    ],
)
def test_verdicts(grade, films, expected):
    assert grade(*films).startswith(expected)


def test_a_rule_on_a_class_that_the_model_was_not_validated_on(grade):
    threshold = msgspec.structs.replace(
        RECORD.threshold, by_class={"crack": Counts(0, 0, 0), "porosity": Counts(3, 3, 0)}
    )
    assert grade(film(), threshold=threshold) == "review: No cracks: the model was not validated on CR."
    assert grade(film(found("crack")), threshold=threshold).startswith("review")
    assert grade(film(found(length=9)), threshold=threshold).startswith("reject")
    assert grade(film(reviewed=True), threshold=threshold).startswith("no indications")


def test_a_rule_for_some_thicknesses_only(grade):
    rules = '[[rule]]\nclasses = ["any"]\nthickness_above = 10\nmax_width = 2'
    verdicts = [grade(film(found(), thickness=each), rules=rules) for each in (10, 11, None)]
    assert [text.partition(":")[0] for text in verdicts] == ["review", "within limits", "review"]
    assert grade(film(found()), rules=None) == "review: No rule covers porosity."


def test_films_for_review_are_ranked_by_what_was_found(tmp_path):
    rules = Rules.read(write(tmp_path / "rules.toml", RULES))
    films = [film(*each, doubts=["Simulated."]) for each in ([found("crack")], pores(1, 40), pores(1), [])]
    assert sorted(films[::-1], key=lambda each: grade_weld([each], rules, RECORD).rank(each)) == films


def test_a_rule_file_as_windows_saves_it(grade):
    saved = "\ufeff" + RULES.replace("\n", "\r\n").replace("[[rule]]", "[[Rule]]").replace("max_", "MAX_")
    assert grade(film(found(length=2.6)), rules=saved) == grade(film(found(length=2.6)))


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("", "rule"),
        ("version = 2", "version 2"),
        ('[[rule]]\nclasses = ["a"]', "either"),
        ('[[rule]]\nclasses = ["a"]\nmax_lenght = 3', "max_lenght"),
        ('[[rule]]\nclasses = ["a"]\nmax_length = nan', "max_length"),
        ('[[rule]]\nclasses = ["a"]\nmax_length = 2,5', "line 3"),
        ('[[rule]]\nclasses = ["a"]\nmax_count = 3', "within"),
        ('[[rule]]\nclasses = ["a"]\nmax_length = "__import__(1)"', "max_length"),
    ],
)
def test_a_faulty_rule_file_names_its_fault(tmp_path, text, named):
    with pytest.raises(UserError, match=named):
        Rules.read(write(tmp_path / "rules.toml", text))
