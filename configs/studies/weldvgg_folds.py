# Tables 6, 7, 10 and 11 of the WeldVGG paper: ten folds and a fixed test set. --road adds Table 14.
study = dict(
    title="WeldVGG and its baselines",
    task="classification",
    folds=10,
    models=[
        dict(config="weldvgg_224", name="WeldVGG", leader=True, paper=dict(macro_f1=99.87)),
        dict(config="mobilenet_v3_224", name="MobileNetV3", leader=True, paper=dict(macro_f1=99.89)),
        dict(config="random_forest", name="Random forest", paper=dict(macro_f1=98.93)),
        dict(config="knn", name="KNN", paper=dict(macro_f1=98.01)),
        dict(config="svc", name="SVC", paper=dict(macro_f1=96.38)),
        dict(config="decision_tree", name="Decision tree", paper=dict(macro_f1=80.30)),
    ],
)
