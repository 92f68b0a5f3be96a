"""Clustering, neighbours, classifiers, prediction and deviations: scikit-learn's, on tables.

Numbers are standardised, with the median for a missing one, and text is one-hot encoded. Every
random choice is seeded, so the same request gets the same answer.
"""

from collections.abc import Sequence
from importlib import import_module
from typing import Any

import numpy as np

from adsum_miners.files import read_records
from adsum_miners.jit import Array
from adsum_miners.memory import budget

MOST_CATEGORIES = 50
FOLDS = 5

_Methods = dict[str, tuple[str, dict[str, Any]]]

_CLUSTERERS: _Methods = {
    "k-means": ("cluster.KMeans", {"n_init": 4}),
    "hierarchical": ("cluster.AgglomerativeClustering", {}),
    "gaussian-mixture": ("mixture.GaussianMixture", {}),
    "density": ("cluster.HDBSCAN", {"copy": True}),
}
_CLASSIFIERS: _Methods = {
    "logistic": ("linear_model.LogisticRegression", {"max_iter": 1000}),
    "naive-bayes": ("naive_bayes.GaussianNB", {}),
    "discriminant": ("discriminant_analysis.LinearDiscriminantAnalysis", {}),
    "neighbours": ("neighbors.KNeighborsClassifier", {}),
    "neural": ("neural_network.MLPClassifier", {"max_iter": 500}),
}
_REGRESSORS: _Methods = {
    "linear": ("linear_model.LinearRegression", {}),
    "neighbours": ("neighbors.KNeighborsRegressor", {}),
    "forest": ("ensemble.RandomForestRegressor", {"n_estimators": 50, "min_samples_leaf": 3}),
    "neural": ("neural_network.MLPRegressor", {"max_iter": 500}),
}
_DETECTORS: _Methods = {
    "isolation-forest": ("ensemble.IsolationForest", {}),
    "local-outlier": ("neighbors.LocalOutlierFactor", {}),
}


def _sklearn(path: str) -> Any:
    module, _, name = path.rpartition(".")
    return getattr(import_module(f"sklearn.{module}"), name)


def _estimator(choice: tuple[str, dict[str, Any]], **settings: Any) -> Any:
    """The estimator, with those of the settings that it has."""
    estimator = _sklearn(choice[0])(**choice[1])
    known = estimator.get_params()
    return estimator.set_params(
        **{k: v for k, v in {"random_state": 0, **settings}.items() if k in known}
    )


class _Features:
    """The columns to learn from, and how to read others like them."""

    def __init__(
        self, data: Any, ignore: Sequence[str], target: str | None = None, classes: bool = False
    ) -> None:
        self._records = records = read_records(data)
        self.target = None if target is None else records.find(target or records.names[-1])
        columns = records.columns(text=[self.target] if classes and self.target else [])
        self.truth = columns.pop(self.target) if self.target else []
        left_out = set(map(records.find, ignore))
        self._names = [name for name in columns if name not in left_out]
        if not self._names:
            raise ValueError("no column is left to learn from")
        self._text = [name for name in self._names if isinstance(columns[name][0], str)]
        self.matrix = self._matrix(columns)
        width = sum(min(len(set(columns[name])), MOST_CATEGORIES) for name in self._text)
        _check_memory(len(self.matrix) * (width + len(self._names)) * 8 * 4, "ignore some columns")

    def encoder(self) -> Any:
        numeric = _sklearn("pipeline.make_pipeline")(
            _sklearn("impute.SimpleImputer")(strategy="median", keep_empty_features=True),
            _sklearn("preprocessing.StandardScaler")(),
        )
        one_hot = _sklearn("preprocessing.OneHotEncoder")(
            handle_unknown="ignore", max_categories=MOST_CATEGORIES, sparse_output=False
        )
        text = [self._names.index(name) for name in self._text]
        return _sklearn("compose.make_column_transformer")((one_hot, text), remainder=numeric)

    def encoded(self) -> Any:
        return self.encoder().fit_transform(self.matrix)

    def alike(self, data: Any) -> tuple[Array, list[Any]]:
        """The matrix of other records, and their targets if they have any."""
        records = read_records(data, like=self._records.names)
        is_text = bool(self.truth) and isinstance(self.truth[0], str)
        columns = records.columns(text=[*self._text, *([str(self.target)] if is_text else [])])
        for name in self._names:
            if isinstance(columns[records.find(name)][0], str) and name not in self._text:
                raise ValueError(f"column {name!r} should hold numbers")
        return self._matrix(columns), columns.get(self.target or "", [])

    def _matrix(self, columns: dict[str, list[Any]]) -> Array:
        matrix = np.empty((len(columns[self._names[0]]), len(self._names)), object)
        for position, name in enumerate(self._names):
            cells = columns[name]
            matrix[:, position] = cells if name in self._text else np.array(cells, float)
        return matrix if self._text else matrix.astype(float)


def _check_memory(size: int, advice: str) -> None:
    if size > budget():
        raise ValueError(f"this would take about {size >> 20:,} MB, which is too much: {advice}")


def cluster(data: Any, method: str, clusters: int, ignore: Sequence[str]) -> dict[str, Any]:
    """Each record's cluster, numbered by size from 0, or -1 for one that `density` leaves out."""
    points = _Features(data, ignore).encoded()
    if method == "hierarchical":
        _check_memory(len(points) ** 2 * 8, "use k-means")
    model = _estimator(_CLUSTERERS[method], n_clusters=clusters, n_components=clusters)
    found = model.fit_predict(points)
    sizes = np.bincount(found[found >= 0])
    order = np.argsort(-sizes, kind="stable")
    labels = np.append(np.argsort(order), -1)[found]
    return {
        "clusters": [{"number": n, "size": int(sizes[old])} for n, old in enumerate(order)],
        "labels": labels.tolist(),
    }


def neighbours(data: Any, of: Any, count: int, ignore: Sequence[str]) -> dict[str, Any]:
    """The records nearest to each record of `of`."""
    features = _Features(data, ignore)
    encoder = features.encoder()
    index = _sklearn("neighbors.NearestNeighbors")().fit(encoder.fit_transform(features.matrix))
    queries = encoder.transform(features.alike(of)[0])
    count = min(count, len(features.matrix))
    _check_memory(len(queries) * count * 1000, "ask for fewer neighbours")
    distances, rows = (part.tolist() for part in index.kneighbors(queries, count))
    return {
        "neighbours": [
            {"query": query, "row": row, "distance": distance}
            for query in range(len(rows))
            for row, distance in zip(rows[query], distances[query], strict=True)
        ]
    }


def deviations(data: Any, method: str, top: int, ignore: Sequence[str]) -> dict[str, Any]:
    """The records least like the others, the strangest first."""
    points = _Features(data, ignore).encoded()
    model = _estimator(_DETECTORS[method], n_neighbors=max(1, min(20, len(points) - 1))).fit(points)
    local = method == "local-outlier"
    scores = -(model.negative_outlier_factor_ if local else model.score_samples(points))
    rows = np.argsort(-scores, kind="stable")[:top].tolist()
    return {"deviations": [{"row": row, "score": float(scores[row])} for row in rows]}


def classify(data: Any, method: str, **options: Any) -> dict[str, Any]:
    score, predictions = _supervised(data, _estimator(_CLASSIFIERS[method]), True, **options)
    return {"accuracy": score, "predictions": predictions}


def predict(data: Any, method: str, **options: Any) -> dict[str, Any]:
    scaled = _sklearn("compose.TransformedTargetRegressor")(
        _estimator(_REGRESSORS[method]), transformer=_sklearn("preprocessing.StandardScaler")()
    )
    score, predictions = _supervised(data, scaled, False, **options)
    return {"r_squared": score, "predictions": predictions}


def _supervised(
    data: Any,
    estimator: Any,
    classes: bool,
    ignore: Sequence[str],
    target: str = "",
    test: Any = None,
    predict: Any = None,
) -> tuple[float | None, list[Any]]:
    """The score on `test`, and predictions for `predict`; with neither, a cross-validated score."""
    features = _Features(data, ignore, target, classes)
    if not classes and isinstance(features.truth[0], str):
        raise ValueError(f"the target {features.target!r} holds text, so classify it instead")
    model = _sklearn("pipeline.make_pipeline")(features.encoder(), estimator)
    matrix, truth = _labelled(features.matrix, features.truth, features.target)
    if test is None and predict is None:
        folds = _sklearn("model_selection.KFold")(FOLDS, shuffle=True, random_state=0)
        guesses = _sklearn("model_selection.cross_val_predict")(model, matrix, truth, cv=folds)
        return _score(truth, guesses, classes), []
    model.fit(matrix, truth)
    score = None
    if test is not None:
        matrix, truth = _labelled(*features.alike(test), features.target)
        score = _score(truth, model.predict(matrix), classes)
    return score, [] if predict is None else model.predict(features.alike(predict)[0]).tolist()


def _labelled(matrix: Array, truth: list[Any], target: str | None) -> tuple[Array, Array]:
    rows = [row for row, value in enumerate(truth) if value not in (None, "", "?")]
    if not rows:
        raise ValueError(f"no record has a value in the target column {target!r}")
    return matrix[rows], np.array([truth[row] for row in rows])


def _score(truth: Array, guesses: Array, classes: bool) -> float:
    if not classes:
        return float(_sklearn("metrics.r2_score")(truth, guesses))
    # As for trees, letter case and a final full stop make no other class.
    wanted, got = (np.char.rstrip(np.char.lower(labels), ".") for labels in (truth, guesses))
    return float(np.mean(wanted == got))
