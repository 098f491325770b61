import cv2
import numpy as np
import pytest
from mmdet.utils import register_all_modules

from weld_mm.detection import FilmDetector
from weld_mm.radiograph.reading import read_radiographs
from weld_mm.zoo import find_config


def inferencer(*arguments):
    from mmdet.apis import DetInferencer

    register_all_modules()
    return DetInferencer(*map(str, arguments), device="cpu", show_progress=False)


def test_det_inferencer_gives_the_same_calls(trained, tiny_config, films, tmp_path):
    path = films / "test" / "test0.png"
    expected = FilmDetector.load(trained)(next(read_radiographs(path)))
    infer = inferencer(tiny_config, trained)
    (from_file,) = infer(str(path), out_dir=str(tmp_path))["predictions"]
    (from_array,) = infer(cv2.imread(str(path), cv2.IMREAD_UNCHANGED), no_save_vis=True)["predictions"]
    for found in (from_file, from_array):
        np.testing.assert_allclose(found["bboxes"], expected.boxes, atol=1e-3)
        assert found["labels"] == expected.labels.tolist() != []
    assert (tmp_path / "vis" / "test0.png").is_file()


def test_det_inferencer_runs_a_coco_config_on_its_own_pipeline(films):
    with pytest.warns(UserWarning, match="randomly initialized"):
        infer = inferencer(find_config("lf_yolo_x0.75_640"))
    (found,) = infer(str(films / "test" / "test0.png"))["predictions"]
    assert set(found) == {"labels", "scores", "bboxes"} and len(infer.model.dataset_meta["classes"]) == 80
