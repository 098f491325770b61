# A random forest on 100 principal components, for studies. `settings` is Table A2 and `grid` Table A1.
classical = dict(
    estimator="RandomForestClassifier",
    input_size=150,
    components=100,
    settings=dict(criterion="entropy", max_depth=None, min_samples_leaf=1, min_samples_split=2, n_estimators=200),
    search=False,
    grid=dict(
        n_estimators=[10, 50, 100, 200],
        max_depth=[None, 5, 10, 20, 50],
        min_samples_split=[2, 5],
        min_samples_leaf=[1, 2, 4],
        criterion=["gini", "entropy"],
    ),
)
