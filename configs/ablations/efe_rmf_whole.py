# The last row of Tables V and VI: LF-YOLO at width 0.5, whole.
_base_ = "../lf_yolo_x0.5_320.py"
