"""The guide's files and commands, as the guide prints them."""

import re
import shutil
import sys
from pathlib import Path

from tests.generated import write

GUIDE = (Path(__file__).parents[1] / "docs" / "extending.md").read_text("utf-8")
QUICK = ["--epochs", 1, "--cfg-options", "tiling.input_size=64", "tiling.overlap=16"]


def test_the_guide(cli, films, tiles, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    shutil.copytree(films, "films")
    shutil.copytree(tiles, "tiles")
    for language, code in re.findall(r"```(\w+)\n(.*?)```", GUIDE, re.DOTALL):
        if language == "sh":
            for _, verb, *arguments in map(str.split, code.splitlines()):
                cli(verb, *arguments, *(QUICK if verb in ("train", "study") else []))
        elif code.startswith("# "):
            write(tmp_path / code.split()[1], code)
        else:
            exec(code)
    assert len(list(Path("work_dirs").glob("*/last.pth"))) == 5 and Path("calls/vis/test0.png").is_file()
