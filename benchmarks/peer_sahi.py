"""The speed peer: an Ultralytics model, exported to OpenVINO, through SAHI. Run it in an environment of its own.

Usage: python peer_sahi.py export NAME FOLDER, or: python peer_sahi.py predict FOLDER/NAME_openvino_model FILMS
"""

import os
import sys
from pathlib import Path

os.environ |= {"YOLO_OFFLINE": "true", "YOLO_VERBOSE": "false", "YOLO_AUTOINSTALL": "false"}
# OpenVINO then uses a stub in place of its telemetry.
sys.modules["openvino_telemetry"] = None

if sys.argv[1] == "export":
    from ultralytics import YOLO
    from ultralytics.nn.tasks import DetectionModel

    os.chdir(sys.argv[3])
    # Timing needs no trained weights. These call nothing, which if anything favours the peer.
    model = YOLO(f"{sys.argv[2]}.yaml")
    untrained = DetectionModel(f"{sys.argv[2]}.yaml", nc=1, verbose=False)
    untrained.args, untrained.task = model.model.args, "detect"
    model.model = untrained
    model.export(format="openvino", imgsz=320)
else:
    from sahi import AutoDetectionModel
    from sahi.predict import get_sliced_prediction

    model = AutoDetectionModel.from_pretrained(
        "ultralytics", model_path=sys.argv[2], confidence_threshold=0.25, device="cpu", image_size=320
    )
    for film in sorted(Path(sys.argv[3]).iterdir()):
        overlap = {"overlap_height_ratio": 0.2, "overlap_width_ratio": 0.2}
        get_sliced_prediction(str(film), model, 320, 320, **overlap, perform_standard_pred=False, verbose=0)
