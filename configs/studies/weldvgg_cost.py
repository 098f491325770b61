# Tables 8 and 9 of the WeldVGG paper: size, speed, memory and training time, on one fold.
study = dict(
    title="The cost of WeldVGG and MobileNetV3",
    task="classification",
    run_folds=1,
    models=[
        dict(config="weldvgg_224", name="WeldVGG", leader=True),
        dict(config="mobilenet_v3_224", name="MobileNetV3", leader=True),
    ],
)
