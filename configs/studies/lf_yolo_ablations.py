# Tables V and VI of the LF-YOLO paper: EFE and RMF, part by part.
study = dict(
    title="Ablations of LF-YOLO ×0.5",
    seeds=[0],
    models=[
        dict(
            config="efe_no_stm_no_ghost",
            name="EFE: no STM, no Ghost",
            recipe="lf_yolo_quick_320",
            paper=dict(mAP50=90.3),
        ),
        dict(config="efe_no_stm", name="EFE: Ghost only", recipe="lf_yolo_quick_320", paper=dict(mAP50=89.4)),
        dict(config="efe_no_ghost", name="EFE: STM only", recipe="lf_yolo_quick_320", paper=dict(mAP50=90.8)),
        dict(
            config="rmf_no_spp_no_gdconv",
            name="RMF: no SPP, no GDConv",
            recipe="lf_yolo_quick_320",
            paper=dict(mAP50=86.3),
        ),
        dict(config="rmf_no_spp", name="RMF: GDConv only", recipe="lf_yolo_quick_320", paper=dict(mAP50=87.9)),
        dict(config="rmf_no_gdconv", name="RMF: SPP only", recipe="lf_yolo_quick_320", paper=dict(mAP50=87.8)),
        dict(
            config="efe_rmf_whole",
            name="LF-YOLO ×0.5, whole",
            recipe="lf_yolo_quick_320",
            paper=dict(mAP50=90.7),
            leader=True,
        ),
    ],
)
