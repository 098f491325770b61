import json

from tests.generated import coco, film, save, write

SMALL = ["--cfg-options", "model.backbone.width=0.25", "model.neck.width=0.25", "train_dataloader.batch_size=2"]


def test_coco_in_its_own_layout_gives_a_test_dev_file(cli, tmp_path):
    for labels, images in (
        ("instances_train2017", "train2017"),
        ("instances_val2017", "val2017"),
        ("image_info_test-dev2017", "test2017"),
    ):
        is_labelled = images != "test2017"
        content = coco(
            {f"{n}.jpg": [("person", [10, 10, 60, 50])] * is_labelled for n in range(2)},
            ("person",),
            area=3000,
            iscrowd=0,
        )
        for number, (image, annotation) in enumerate(
            zip(content["images"], content["annotations"] or [{}, {}], strict=True)
        ):
            image |= {"width": 120, "height": 80}
            annotation["id"] = number + 1
            save(tmp_path / "coco" / images / image["file_name"], film(number))
        write(tmp_path / "coco" / "annotations" / f"{labels}.json", content | {"info": {}})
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
