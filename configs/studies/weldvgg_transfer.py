# Table 13 of the WeldVGG paper: each fold's model on the tiles in --transfer DIR. --road adds Table 15.
study = dict(
    title="WeldVGG and MobileNetV3, and their transfer",
    task="classification",
    folds=10,
    transfer=dict(required=True, shots=[0, 5, 10], epochs=20, rate_factor=1),
    models=[
        dict(config="weldvgg_224", name="WeldVGG", leader=True),
        dict(config="mobilenet_v3_224", name="MobileNetV3", leader=True),
    ],
)
