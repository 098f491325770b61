import json

from tests.generated import write_coco_2017

SMALL = ["--cfg-options", "model.backbone.width=0.25", "model.neck.width=0.25", "train_dataloader.batch_size=2"]


def test_coco_in_its_own_layout_gives_a_test_dev_file(cli, tmp_path):
    write_coco_2017(tmp_path / "coco")
    one_class = [f"{split}_dataloader.dataset.metainfo.classes=(person,)" for split in ("train", "val", "test")]
    options = [*SMALL, *one_class, "model.test_cfg.score_thr=0.0001"]
    printed = cli(
        "train", "lf_yolo_640", "--data", tmp_path / "coco", "--work-dir", tmp_path, "--epochs", 1, *options
    ).out
    assert "coco/bbox_mAP_50" in printed and "LEAK" not in printed

    test = ["test", "lf_yolo_640", tmp_path / "last.pth", "--json", *options]
    assert json.loads(cli(*test, "--out", tmp_path / "submission.json").out)["split"] == "test"
    detections = json.loads((tmp_path / "submission.json").read_text("utf-8"))
    assert len(detections) == 200 and set(detections[0]) == {"image_id", "category_id", "bbox", "score"}
    assert all(item["bbox"][0] + item["bbox"][2] < 120.5 for item in detections)
    assert "coco/bbox_mAP" in json.loads(cli(*test, "--split", "val").out)["metrics"]
