"""Each page's files, commands and Python, as the page prints them, on tiny data and with training cut short."""

import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest
import torch

from tests.generated import film, save, write, write_coco_2017, write_spotted_films

ROOT = Path(__file__).parents[1]
PAGES = {path.stem: path for path in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))}
STORED = ROOT / "tests" / "stored" / "0.1.0"
TINY = ["tiling.input_size=64", "tiling.overlap=16"]
ONE_CLASS = [f"{split}_dataloader.dataset.metainfo.classes=(person,)" for split in ("train", "val", "test")]


def shortened(verb, arguments):
    """The options that are added to a printed command."""
    if "lf_yolo_640" in arguments:
        return ["--epochs", 1] * (verb == "train") + ["--cfg-options", *ONE_CLASS, "model.test_cfg.score_thr=0.0001"]
    if verb == "train":
        few_films = ["rehearsal.films=5"] * arguments[0].startswith("weld_detector")
        return ["--epochs", 1, "--cfg-options", *TINY, *few_films]
    if verb == "study":
        # tests/study carries whole studies out.
        only = (
            []
            if "--only" in arguments or "weldvgg" in arguments[0]
            else ["--only", "efe*" if "ablations" in arguments[0] else "*x0.5*"]
        )
        return ["--dry-run", *only, "--cfg-options", *TINY]
    return ["--count", 5] * (arguments[:1] == ["simulate"])


@pytest.fixture
def users_folder(films, tiles, trained, classifier, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    for name in ("films", "new_films", "gdxray"):
        shutil.copytree(films, name)
    for name in ("tiles", "my_tiles", "RIAWELC", "riawelc_sample", "w0003_tiles", "defect_crops"):
        shutil.copytree(tiles, name)
    write_spotted_films(Path("my_films"), {"all": 8})
    write_coco_2017(Path("data/coco"))
    save(Path("sound_films/a.png"), film(width=600, height=300))
    for name in ("film.png", "film.dcm", "tile.png"):
        shutil.copy(STORED / "film.png", name)
    shutil.copy(STORED / "film.png", "films")
    shutil.copy(trained, "last.pth")
    shutil.copy(classifier, "best.pth")
    write(Path("reviewed.coco.json"), (STORED / "reviewed.coco.json").read_text("utf-8"))


@pytest.mark.parametrize("page", PAGES)
def test_a_page(cli, users_folder, tiny_classifier, page):
    text = PAGES[page].read_text("utf-8")
    for language, code in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
        if language == "sh":
            for program, verb, *arguments in (
                shlex.split(line, comments=True) for line in code.replace("\\\n", "").splitlines()
            ):
                # The demo, installs and launchers have tests of their own.
                if program == "weld-mm" and verb != "demo":
                    arguments = [str(tiny_classifier), *arguments[1:]] if "best.pth" in arguments else arguments
                    status = 2 * ("--amp" in arguments and not torch.cuda.is_available())
                    cli(verb, *arguments, *shortened(verb, arguments), status=status)
        elif code.startswith("# "):
            write(Path(code.split()[1]), code)
        elif language == "python" and "import " in code:
            exec(code)
    for target, _, anchor in (link.partition("#") for link in re.findall(r"\]\(([^):]+)\)", text)):
        path = PAGES[page].parent / target if target else PAGES[page]
        headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE) if anchor else []
        assert path.exists() and (
            not anchor or anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
        )
