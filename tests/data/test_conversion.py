import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.generated import coco, dicom, film, labels_of, load, save, save_dicom, write
from weld_mm.data.conversion import convert
from weld_mm.data.records import Extent
from weld_mm.radiograph.reading import read_radiograph

names = st.sampled_from(["pore", "Lack of fusion", "裂纹", "no", "1"])
boxes = st.tuples(st.integers(0, 60), st.integers(0, 40), st.integers(1, 60), st.integers(1, 40)).map(list)


@settings(max_examples=20)
@given(st.lists(st.lists(st.tuples(names, boxes), max_size=4), min_size=1, max_size=3), st.booleans())
def test_conversions_round_trip(tmp_path_factory, images, with_outlines):
    folder = tmp_path_factory.mktemp("round_trip")
    for index in range(len(images)):
        save(folder / "source" / f"{index}.png")
    content = coco(
        {f"{i}.png": defects for i, defects in enumerate(images)}, ("pore", "Lack of fusion", "裂纹", "no", "1")
    )
    for annotation in content["annotations"][::2] if with_outlines else []:
        x, y, width, height = annotation["bbox"]
        annotation["segmentation"] = [[x, y, x + width, y, x + width / 2, y + height]]
    write(folder / "source" / "val.json", content)
    original = dataset = load(folder / "source")
    for kind in ("yolo", "coco"):
        convert(dataset, folder / kind, kind)
        dataset = load(folder / kind)
        assert dataset.formats == [kind] and not any(dataset.findings.values())
        assert labels_of(dataset) == labels_of(original)
    for before, after in zip(original.samples, dataset.samples, strict=True):
        assert after.split == "val"
        for old, new in zip(before.defects, after.defects, strict=True):
            if old.outlines:
                np.testing.assert_allclose(new.outlines, old.outlines, atol=1e-3)


@pytest.mark.parametrize("kind", ["coco", "yolo"])
def test_dicom_frames_keep_their_depth_scale_polarity_and_class(tmp_path, cli, kind):
    frames = np.stack([film(seed, bits=12) for seed in range(2)])
    (tmp_path / "source" / "crack").mkdir(parents=True)
    tags = {"ImagerPixelSpacing": [0.2, 0.2], "PixelIntensityRelationshipSign": 1}
    save_dicom(tmp_path / "source" / "crack" / "a.dcm", dicom(frames, **tags))
    cli("data", "convert", tmp_path / "source", tmp_path / "out", "--to", kind)
    samples = load(tmp_path / "out").samples
    radiographs = [read_radiograph(sample.source) for sample in samples]
    assert np.array_equal([each.pixels for each in radiographs], frames)
    assert {(each.pixel_size.x, each.polarity) for each in radiographs} == {(0.2, "voids-bright")}
    assert {(s.film or s.source.facts.weld, s.defects[0].extent) for s in samples} == {("a", Extent.IMAGE)}


def test_namesakes_are_both_kept(tmp_path, cli):
    save(tmp_path / "source" / "crack" / "1.png")
    save(tmp_path / "source" / "pore" / "1.png")
    cli("data", "convert", tmp_path / "source", tmp_path / "out")
    assert load(tmp_path / "out").classes == ["crack", "pore"]


@pytest.mark.parametrize("destination", ["source", "source/inside", "full"])
def test_convert_overwrites_nothing(tmp_path, cli, destination):
    save(tmp_path / "source" / "crack" / "1.png")
    write(tmp_path / "full" / "mine.txt", "mine")
    before = sorted(tmp_path.rglob("*"))
    cli("data", "convert", tmp_path / "source", tmp_path / destination, status=2)
    assert sorted(tmp_path.rglob("*")) == before
