# Tables III and IV of the LF-YOLO paper: LF-YOLO against 13 baselines.
# `paper` holds the paper's own figures, and the input size that --protocol paper uses.
study = dict(
    title="LF-YOLO and its baselines",
    seeds=[0],
    models=[
        dict(
            config="cascade_rcnn_r50", name="Cascade R-CNN, ResNet-50", paper=dict(mAP50=90.0, fps=10.2, input_size=800)
        ),
        dict(
            config="cascade_rcnn_r101",
            name="Cascade R-CNN, ResNet-101",
            paper=dict(mAP50=90.7, fps=8.0, input_size=800),
        ),
        dict(
            config="faster_rcnn_r50", name="Faster R-CNN, ResNet-50", paper=dict(mAP50=90.1, fps=13.7, input_size=800)
        ),
        dict(
            config="faster_rcnn_r101", name="Faster R-CNN, ResNet-101", paper=dict(mAP50=92.2, fps=10.3, input_size=800)
        ),
        dict(
            config="dynamic_rcnn_r50", name="Dynamic R-CNN, ResNet-50", paper=dict(mAP50=90.3, fps=13.4, input_size=800)
        ),
        dict(config="retinanet_r50", name="RetinaNet, ResNet-50", paper=dict(mAP50=80.0, fps=15.0, input_size=800)),
        dict(config="vfnet_r50", name="VFNet, ResNet-50", paper=dict(mAP50=87.0, fps=13.5, input_size=800)),
        dict(config="vfnet_r101", name="VFNet, ResNet-101", paper=dict(mAP50=87.2, fps=10.2, input_size=800)),
        dict(config="reppoints_r50", name="RepPoints, ResNet-50", paper=dict(mAP50=82.7, fps=13.9, input_size=800)),
        dict(config="ssd300_vgg16", name="SSD300, VGG-16", paper=dict(mAP50=88.1, fps=43.8, input_size=300)),
        dict(config="yolov3_darknet53", name="YOLOv3, Darknet-53", paper=dict(mAP50=91.0, fps=38.6, input_size=416)),
        dict(config="ssd300_mobilenetv2", name="SSD300, MobileNetV2", paper=dict(mAP50=82.3, fps=57.3, input_size=320)),
        dict(config="yolov3_mobilenetv2", name="YOLOv3, MobileNetV2", paper=dict(mAP50=90.2, fps=71.0, input_size=320)),
        # Without the quick recipe's box voting, which the baselines do not have either.
        dict(
            config="lf_yolo_x0.5_320",
            name="LF-YOLO ×0.5",
            recipe="lf_yolo_quick_320",
            options={"model.test_cfg.vote_iou": None},
            paper=dict(mAP50=90.7, fps=72.8),
            leader=True,
        ),
        dict(
            config="lf_yolo_320",
            name="LF-YOLO",
            recipe="lf_yolo_quick_320",
            options={"model.test_cfg.vote_iou": None},
            paper=dict(mAP50=92.9, fps=61.5),
            leader=True,
        ),
    ],
)
