# A support vector classifier on 100 principal components, for studies. `settings` is Table A2 and `grid` Table A1.
classical = dict(
    estimator="SVC",
    input_size=150,
    components=100,
    settings=dict(C=500, gamma="scale", kernel="rbf"),
    search=False,
    grid=dict(C=[0.1, 1, 10, 100, 200, 500], gamma=["scale", "auto", 0.1], kernel=["rbf", "linear", "poly"]),
)
