import json

import numpy as np
import pytest
import torch

from tests.generated import write_spotted_films
from weld_mm.data.simulation.films import simulate_film
from weld_mm.detection import FilmDetector
from weld_mm.detection.datasets import TileDataset
from weld_mm.detection.films import PreparedFilm
from weld_mm.engine.muon import KernelMuon
from weld_mm.export.parity import Parity
from weld_mm.inspection import Model
from weld_mm.networks.checkpoints import Checkpoint
from weld_mm.radiograph.geometry import corners
from weld_mm.radiograph.reading import radiograph_from_array
from weld_mm.zoo import STARTER_DIR

SMALL = ["tiling.input_size=64", "tiling.window=128", "tiling.overlap=32", "rehearsal.films=10"]


@pytest.mark.parametrize("number", range(20))
def test_the_painted_target_follows_the_pixels(tmp_path, number):
    pixels, boxes = np.zeros((150, 200, 3), np.uint8), np.array([[20.0, 30, 50, 44], [70, 100, 190, 108]])
    for x1, y1, x2, y2 in boxes.astype(int):
        pixels[y1:y2, x1:x2] = 255
    np.save(tmp_path / "a.npy", pixels)
    film = PreparedFilm(tmp_path / "a.npy", (200, 150), boxes, np.array([0, 1]), [(corners(box),) for box in boxes])
    cut = {
        "type": "mmdet.RandomTile",
        "scale": (0.7, 1.5),
        "stretch": 1.4,
        "shift": 0.2,
        "mosaic": 0.5,
        "flip": (0.5, 0.5),
    }
    tile = TileDataset([film], "ab", 128, 0, 0, [cut, {"type": "mmdet.PackDefectPixels"}])[number]
    shown = torch.nn.functional.avg_pool2d(tile["inputs"][:1] / 255, 2)
    assert ((tile["data_samples"].gt_sem_seg.share - shown).abs() > 0.6).float().mean() < 0.002


def test_muon_resumes_to_the_same_weights():
    def run(resume_at):
        torch.manual_seed(0)
        conv = torch.nn.Conv2d(3, 16, 3).to(memory_format=torch.channels_last)
        images, optimiser, losses = torch.randn(2, 3, 8, 8), KernelMuon(conv.parameters(), 0.01, 0.05), []
        for step in range(20):
            if step == resume_at:
                state, optimiser = optimiser.state_dict(), KernelMuon(conv.parameters(), 0.01, 0.05)
                optimiser.load_state_dict(state)
            optimiser.zero_grad()
            losses.append(conv(images).square().mean())
            losses[-1].backward()
            optimiser.step()
        assert losses[-1] < losses[0] / 2
        return conv.weight

    assert torch.equal(run(None), run(7))


def test_the_starter_saw_no_real_film_and_is_small():
    record = Checkpoint.read("starter").record
    assert record.trained_on.images == record.trained_on.simulated_images
    assert not (record.pretrained or record.inherited_digests or record.data["dirs"] or record.validated_classes)
    assert sum(path.stat().st_size for path in STARTER_DIR.iterdir()) < 8e6


def test_the_starters_two_files_are_one_model():
    stored, exported, parity = Checkpoint.read("starter"), Model.load(exact=True), Parity()
    record = stored.record
    eager = FilmDetector(stored.build(), record.classes, record.preprocessing, record.tiling)
    for seed in range(3):
        radiograph = radiograph_from_array(simulate_film(np.random.default_rng([7, seed]))[0])
        parity.add(eager(radiograph), exported.calls(radiograph), record.threshold_score, str(seed))
    assert parity.calls > 10 and not parity.faults and exported.record.threshold == record.threshold


def test_the_starter_is_tested_explained_and_inspects_by_default(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cli("data", "simulate", "set", "--count", 20, "--seed", 5)
    scores = json.loads(cli("test", "weld_detector", "starter", "--data", "set", "--split", "all", "--json").out)
    assert (
        scores["found_at_false_calls_per_film"]["10"] > 0.7 and (tmp_path / "work_dirs" / "starter" / "test").is_dir()
    )
    summary = json.loads(cli("inspect", "set", "--out", "report", "--json").out)
    assert summary["verdicts"]["review"] == 20 and summary["indications"] > 50
    cli("explain", "weld_detector", "starter", "set/images/val", "--out", "maps")
    assert list((tmp_path / "maps").rglob("*.png"))


def test_the_starter_fine_tunes_from_boxes_alone_and_exports(cli, tmp_path):
    films = write_spotted_films(tmp_path / "films", {"train": 12, "val": 3, "test": 12}, classes=("spot", "bar"))
    options = ["--init", "starter", "--cfg-options", *SMALL, "tiling.input_size=128"]
    cli("train", "weld_detector", "--data", films, "--work-dir", tmp_path, *options)
    assert json.loads(cli("test", "weld_detector", tmp_path / "last.pth", "--json").out)["mAP50"] > 0.8
    calls = json.loads((tmp_path / "test" / "predictions.coco.json").read_bytes())["annotations"]
    assert all(call["segmentation"] for call in calls)
    cli("export", tmp_path / "last.pth", "--out", tmp_path / "a.onnx")


def test_the_starter_on_whole_real_scans(real_data):
    from weld_mm.radiograph.reading import read_radiographs

    model = Model.load()
    sound, cracked = (
        model.examine(next(read_radiographs(real_data / "gdxray_w0003" / f"W0003_00{n}.png"))) for n in (15, 12)
    )
    assert len(sound.indications) <= 3
    assert any(each.name == "crack" and each.length > 1500 for each in cracked.indications)


def test_fine_tuning_leaves_the_backbone_and_resumes_to_the_same_weights(cli, films, tmp_path, monkeypatch):
    def train(name, *options, status=0):
        arguments = [
            "--data",
            films,
            "--work-dir",
            tmp_path / name,
            "--cfg-options",
            *SMALL,
            "fine_tuning.least_steps=0",
        ]
        cli("train", "weld_detector", *options, *arguments, status=status)
        return Checkpoint.read(tmp_path / name / "last.pth").weights

    def interrupt(hook, runner):
        if runner.epoch == 2:
            raise KeyboardInterrupt

    whole, start = train("whole", "--init", "starter"), Checkpoint.read("starter").weights
    with monkeypatch.context() as patch:
        patch.setattr("mmengine.hooks.ParamSchedulerHook.before_train_epoch", interrupt)
        train("broken", "--init", "starter", status=130)
    resumed = train("broken", "--resume")
    assert all(torch.equal(whole[key], resumed[key]) for key in whole)
    moved = {
        key.split(".")[0] for key in whole if key.endswith("conv.weight") and not torch.allclose(whole[key], start[key])
    }
    assert moved == {"neck"}
