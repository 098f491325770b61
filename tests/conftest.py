import os
from pathlib import Path

import pytest
from hypothesis import settings

# The tests' models are tiny, and two threads only wait for each other. Two test processes use the cores instead.
os.environ.setdefault("OMP_NUM_THREADS", "1")
settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("WELD_MM_REAL_DATA"):
        pytest.skip("WELD_MM_REAL_DATA does not name a folder of real radiographs")
    return Path(os.environ["WELD_MM_REAL_DATA"])


@pytest.fixture
def cli(capsys):
    """Runs `weld-mm` in this process, checks its exit status, and returns what it printed."""
    from weld_mm.cli import main

    def run(*arguments, status=0):
        capsys.readouterr()
        try:
            returned = main([str(argument) for argument in arguments])
        except SystemExit as exit:
            returned = exit.code
        printed = capsys.readouterr()
        assert returned == status, printed.err
        return printed

    return run


@pytest.fixture(scope="session")
def films(tmp_path_factory):
    """A COCO folder of small films with dark spots and bars, split into train, val and test."""
    from tests.generated import write_spotted_films

    return write_spotted_films(tmp_path_factory.mktemp("films"), {"train": 6, "val": 3, "test": 3})


@pytest.fixture(scope="session")
def tiny_config(tmp_path_factory):
    path = tmp_path_factory.mktemp("configs") / "tiny.py"
    path.write_text(
        "# 小模型\n"
        '_base_ = "weld_mm::lf_yolo_quick_320.py"\n'
        'note = r"焊缝 C:\\Users\\new"\n'
        "model = dict(backbone=dict(width=0.25), neck=dict(width=0.25))\n"
        "tiling = dict(input_size=64, overlap=16)\n"
        "train_cfg = dict(max_epochs=2, val_interval=1)\n",
        encoding="utf-8",
    )
    return path


@pytest.fixture(scope="session")
def tiles(tmp_path_factory):
    from tests.generated import write_tiles

    return write_tiles(tmp_path_factory.mktemp("tiles"), [f"film{number}" for number in range(12)], per_class=4)


@pytest.fixture(scope="session")
def tiny_classifier(tmp_path_factory):
    path = tmp_path_factory.mktemp("configs") / "tiny_vgg.py"
    path.write_text(
        '_base_ = "weld_mm::weldvgg_224.py"\n'
        'neck = dict(type="GlobalAveragePooling")\n'
        "model = dict(backbone=dict(channels=(8, 16)), neck=neck, head=dict(mid_channels=[32], dropout_rate=0.1))\n"
        "tiling = dict(input_size=48)\n"
        "train_dataloader = dict(batch_size=8)\n"
        "optim_wrapper = dict(optimizer=dict(lr=0.003))\n"
        "train_cfg = dict(max_epochs=12, val_interval=3)\n",
        encoding="utf-8",
    )
    return path


@pytest.fixture(scope="session")
def classifier(tmp_path_factory, tiny_classifier, tiles):
    """The best checkpoint of a tiny classifier that has learnt `tiles`."""
    from weld_mm.cli import main

    work_dir = tmp_path_factory.mktemp("classifier")
    assert (
        main(["train", str(tiny_classifier), "--data", str(tiles), "--work-dir", str(work_dir), "--epochs", "24"]) == 0
    )
    return work_dir / "best.pth"


@pytest.fixture(scope="session")
def exported(trained):
    from weld_mm.cli import main

    assert main(["export", str(trained), "--out", str(trained.with_name("tiny.onnx"))]) == 0
    return trained.with_name("tiny.onnx")


@pytest.fixture(scope="session")
def trained(tmp_path_factory, tiny_config, films):
    """The last checkpoint of a tiny model that has learnt `films`."""
    from weld_mm.cli import main

    work_dir = tmp_path_factory.mktemp("trained")
    assert main(["train", str(tiny_config), "--data", str(films), "--work-dir", str(work_dir), "--epochs", "90"]) == 0
    return work_dir / "last.pth"
