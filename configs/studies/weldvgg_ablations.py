# Table 16 of the WeldVGG paper: one change at a time, on one fold.
study = dict(
    title="Ablations of WeldVGG",
    task="classification",
    run_folds=1,
    models=[
        dict(config="weldvgg_shallow", name="Shallow-CNN", paper=dict(macro_f1=99.52)),
        dict(config="weldvgg_no_dropout", name="No-Dropout", paper=dict(macro_f1=99.42)),
        dict(config="weldvgg_narrow_fc", name="Narrow-FC", paper=dict(macro_f1=99.87)),
        dict(config="weldvgg_192", name="Low-res 192", paper=dict(macro_f1=99.87)),
        dict(config="weldvgg_grayscale", name="Grayscale-224", paper=dict(macro_f1=99.96)),
        dict(config="weldvgg_no_norm", name="No-Norm", paper=dict(macro_f1=99.91)),
        dict(config="weldvgg_224", name="WeldVGG", leader=True, paper=dict(macro_f1=99.96)),
    ],
)
