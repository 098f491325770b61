# Nearest neighbours on 100 principal components, for studies. `settings` is Table A2 and `grid` Table A1.
classical = dict(
    estimator="KNeighborsClassifier",
    input_size=150,
    components=100,
    settings=dict(algorithm="auto", leaf_size=30, metric="minkowski", n_neighbors=3, p=2, weights="distance"),
    search=False,
    grid=dict(
        n_neighbors=[3, 5, 7, 9],
        weights=["uniform", "distance"],
        p=[1, 2],
        algorithm=["auto", "ball_tree", "kd_tree", "brute"],
        leaf_size=[30, 40, 50],
        metric=["minkowski", "euclidean", "manhattan"],
    ),
)
