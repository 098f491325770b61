import msgspec
import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV, ParameterGrid, StratifiedKFold
from sklearn.pipeline import Pipeline

from weld_mm.classification.classical import Classical, search_grid
from weld_mm.engine.config import load_config, section

SMALLER = {
    "decision_tree": {"max_depth": [None, 2, 50], "criterion": ["gini"]},
    "random_forest": {
        "n_estimators": [3, 8],
        "max_depth": [3, None, 50],
        "min_samples_leaf": [2],
        "criterion": ["gini"],
    },
    "knn": {"leaf_size": [30], "algorithm": ["auto", "brute"], "n_neighbors": [3, 7]},
    "svc": {"C": [0.1, 1]},
}


@pytest.mark.parametrize(("name", "size"), [("decision_tree", 180), ("random_forest", 240), ("knn", 576), ("svc", 54)])
def test_the_search_finds_what_grid_search_finds(name, size):
    recipe = section(load_config(name, needs="classical"), "classical", Classical)
    assert len(ParameterGrid(recipe.grid)) == size and all(v in recipe.grid[k] for k, v in recipe.settings.items())
    recipe = msgspec.structs.replace(recipe, components=6, grid=recipe.grid | SMALLER[name])
    rng, labels = np.random.default_rng(0), np.arange(90) % 3
    pixels = rng.normal(size=(90, 20)) + rng.normal(size=(3, 20))[labels] * 0.4
    folds = list(StratifiedKFold(3).split(pixels, labels))
    pipeline = Pipeline([("reduce", recipe.reduction(60, 0)), ("model", recipe.classifier({}, 0))])
    grid = {f"model__{key}": values for key, values in recipe.grid.items()}
    plain = GridSearchCV(pipeline, grid, scoring="f1_macro", cv=folds, refit=False).fit(pixels, labels)
    settings, score = search_grid(recipe, pixels, labels, folds, 0)
    assert score == pytest.approx(plain.best_score_) and np.ptp(plain.cv_results_["mean_test_score"]) > 0.01
    assert {f"model__{key}": value for key, value in settings.items()} == plain.best_params_
