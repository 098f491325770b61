# A decision tree on 100 principal components, for studies. `settings` is Table A2 and `grid` Table A1.
classical = dict(
    estimator="DecisionTreeClassifier",
    input_size=150,
    components=100,
    settings=dict(criterion="entropy", max_depth=10, min_samples_leaf=4, min_samples_split=10, splitter="best"),
    search=False,
    grid=dict(
        criterion=["gini", "entropy"],
        max_depth=[None, 10, 20, 30, 50],
        min_samples_split=[2, 5, 10],
        min_samples_leaf=[1, 2, 4],
        splitter=["best", "random"],
    ),
)
