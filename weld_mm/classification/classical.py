"""The paper's classical baselines: standardised pixels, PCA, and one of scikit-learn's classifiers."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Annotated, Any, Literal

import numpy as np
from msgspec import Meta, Struct
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import f1_score
from sklearn.model_selection import ParameterGrid
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from weld_mm.progress import with_progress

Settings = dict[str, Any]
Fold = tuple[np.ndarray, np.ndarray]
_ESTIMATORS = {
    kind.__name__: kind for kind in (DecisionTreeClassifier, RandomForestClassifier, KNeighborsClassifier, SVC)
}


class Classical(Struct, frozen=True, forbid_unknown_fields=True):
    """A config's `classical` section."""

    estimator: Literal["DecisionTreeClassifier", "RandomForestClassifier", "KNeighborsClassifier", "SVC"]
    settings: Settings = {}
    input_size: Annotated[int, Meta(ge=8)] = 150
    components: Annotated[int, Meta(ge=1)] = 100
    # With `search`, the settings are chosen from `grid`, by five folds inside each fold's training tiles.
    search: bool = False
    grid: dict[str, list[Any]] = {}

    def reduction(self, tiles: int, seed: int) -> Pipeline:
        components = min(self.components, tiles, self.input_size**2)
        # PCA may overwrite its input, which is the scaler's copy.
        return make_pipeline(StandardScaler(), PCA(components, copy=False, svd_solver="randomized", random_state=seed))

    def classifier(self, settings: Settings, seed: int) -> Any:
        estimator = _ESTIMATORS[self.estimator](**self.settings | settings)
        return estimator.set_params(random_state=seed) if "random_state" in estimator.get_params() else estimator

    def fit(self, pixels: np.ndarray, labels: np.ndarray, settings: Settings, seed: int) -> Pipeline:
        """`pixels` has a row for each tile."""
        return make_pipeline(self.reduction(len(pixels), seed), self.classifier(settings, seed)).fit(pixels, labels)


def class_probabilities(model: Pipeline, pixels: np.ndarray, class_count: int) -> np.ndarray:
    """An SVC has none, and gives its class all of the weight."""
    probabilities = np.zeros((len(pixels), class_count))
    if isinstance(model[-1], SVC):
        probabilities[np.arange(len(pixels)), model.predict(pixels)] = 1
    else:
        probabilities[:, model.classes_] = model.predict_proba(pixels)
    return probabilities


def search_grid(
    recipe: Classical, pixels: np.ndarray, labels: np.ndarray, folds: Sequence[Fold], seed: int
) -> tuple[Settings, float]:
    """The settings with the best mean macro-F1, and that score, as `GridSearchCV` would find them.

    PCA is fitted once a fold, and a forest is grown, not refitted. Settings that make the same model are tried once,
    as are limits on depth that no tree reaches.
    """
    grid = list(ParameterGrid(recipe.grid))
    # Without the limit on depth and the forest's size → each limit → each size → the places in the grid.
    alike: dict[str, dict[float, dict[int, list[int]]]] = defaultdict(lambda: defaultdict(lambda: defaultdict(list)))
    for place, settings in enumerate(grid):
        essence = _essence(recipe.classifier(settings, seed))
        limit, size = essence.pop("max_depth", None) or math.inf, essence.pop("n_estimators", 0)
        alike[repr(essence)][limit][size].append(place)
    scores = np.zeros((len(grid), len(folds)))
    for number, (training, held_out) in enumerate(with_progress(folds, "Searching")):
        reduction = recipe.reduction(len(training), seed)
        known, unknown = reduction.fit_transform(pixels[training]), reduction.transform(pixels[held_out])
        for by_limit in alike.values():
            depth, by_size = math.inf, {}
            for limit, places in sorted(by_limit.items(), reverse=True):
                if limit <= depth:
                    model = recipe.classifier(grid[next(iter(places.values()))[0]], seed)
                    for size in sorted(places):
                        model.set_params(**{"n_estimators": size, "warm_start": True} if size else {})
                        predicted = model.fit(known, labels[training]).predict(unknown)
                        by_size[size] = f1_score(labels[held_out], predicted, average="macro")
                    trees = [tree for tree in getattr(model, "estimators_", [model]) if hasattr(tree, "get_depth")]
                    depth = max((tree.get_depth() for tree in trees), default=0)
                for size, own in places.items():
                    scores[own, number] = by_size[size]
    best = int(scores.mean(axis=1).argmax())
    return grid[best], float(scores[best].mean())


def _essence(estimator: Any) -> Settings:
    """The settings that decide what is predicted."""
    settings = estimator.get_params()
    if isinstance(estimator, KNeighborsClassifier):
        del settings["algorithm"], settings["leaf_size"]
        if power := {"euclidean": 2, "manhattan": 1}.get(settings["metric"]):
            settings |= {"metric": "minkowski", "p": power}
    elif isinstance(estimator, SVC):
        if settings["kernel"] == "linear":
            del settings["gamma"]
    elif all(isinstance(settings[key], int) for key in ("min_samples_split", "min_samples_leaf")):
        settings["min_samples_split"] = max(settings["min_samples_split"], 2 * settings["min_samples_leaf"])
    return settings
