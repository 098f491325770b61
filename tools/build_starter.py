"""Trains the starter weights on simulated films, and puts them into the package. Run it again to resume."""

import shutil
import sys
from pathlib import Path

from weld_mm.cli import main
from weld_mm.zoo import STARTER, find_weights

if __name__ == "__main__":
    work_dir = Path("work_dirs", "weld_detector_starter")
    status = main(["train", work_dir.name, "--work-dir", str(work_dir), "--resume", *sys.argv[1:]])
    status = status or main(["export", str(work_dir / "best.pth"), "--out", str(find_weights(STARTER, ".onnx"))])
    if not status:
        shutil.copyfile(work_dir / "best.pth", find_weights(STARTER, ".pth"))
    sys.exit(status)
