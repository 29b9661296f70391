"""What all estimators do with their input, and classifiers with their scores."""

from typing import Any

import numpy as np
from scipy import sparse, special

from broadhead.models import ufuncs
from broadhead.models.arrays.lists import as_elements
from broadhead.models.arrays.matrix import BY_ROWS, EITHER_WAY, Matrix, is_matrix
from broadhead.models.arrays.ndarray import Array
from broadhead.models.arrays.stacking import from_rows, is_nested, side_by_side
from broadhead.models.intrinsics import as_tuple, give_up, model_of, refuse, type_of, unrolled
from broadhead.models.operators import method_of
from broadhead.models.registry import Unsupported, static


def refusal(estimator: Any, what: str) -> Unsupported:
    return Unsupported(f"uses a `{type(estimator).__name__}` {what}")


@static
def check_usual(estimator: Any) -> None:
    if getattr(estimator, "_sklearn_output_config", {}).get("transform", "default") != "default":
        raise refusal(estimator, "with `set_output`")
    if any(callable(getattr(type(estimator), name, None)) for name in vars(estimator)):
        raise refusal(estimator, "one of whose methods has been replaced")


@static
def feature_count(estimator: Any) -> int:
    check_usual(estimator)
    if not hasattr(estimator, "n_features_in_"):
        raise refusal(estimator, "that is not fitted")
    return int(estimator.n_features_in_)


@static
def _fitted_names(estimator: Any) -> tuple[str, ...]:
    return tuple(getattr(estimator, "feature_names_in_", ()))


@static
def _text_names(names: tuple[Any, ...]) -> tuple[str, ...]:
    if len({type(name) is str for name in names}) > 1:
        raise Unsupported("gives an estimator columns of which only some have names")
    return tuple(name for name in names if type(name) is str)


def names_of(X: Any) -> Any:
    """Those of a frame's columns, if they are text."""
    return () if method_of(X, "_select") is None else _text_names(X._names)


def as_matrix(X: Any, width: Any = None, names: Any = ()) -> Any:
    """Gives up on a shape, or on names of columns, that scikit-learn rejects."""
    if method_of(X, "_select") is not None:
        if names and names_of(X) and names != names_of(X):
            give_up()
        columns = [X[name]._elements for name in unrolled(X._names)]
        matrix = side_by_side(columns, EITHER_WAY)
    elif is_nested(X):
        matrix = from_rows(X)
    else:
        refuse("gives an estimator a ", type_of(X), " that is not a table of numbers")
    if width is not None:
        matrix = matrix._with_width(width)
    if not is_matrix(matrix):
        refuse("fits an estimator to an array whose number of columns varies")
    ufuncs.dtype_name(matrix._dtype)
    return give_up() if len(matrix) == 0 else matrix


class Sparse:
    """A sparse matrix of SciPy, on its way from one estimator to the next."""

    _stands_for = sparse.csr_matrix

    def __init__(self, dense: Any) -> None:
        self._dense = dense

    def toarray(self) -> Any:
        return self._dense.copy()


@static
def _check_takes_sparse(estimator: Any) -> None:
    is_predictor = hasattr(estimator, "predict") and "Hist" not in type(estimator).__name__
    if not is_predictor:
        raise refusal(estimator, "on a sparse matrix")


def feature_columns(estimator: Any, X: Any) -> Any:
    """The `Elements` of each column, which may be text."""
    width, names = feature_count(estimator), _fitted_names(estimator)
    if method_of(X, "_select") is not None:
        if len(X._names) != width or (names and names_of(X) and names != names_of(X)):
            give_up()
        return (
            give_up()
            if len(X) == 0
            else as_tuple([X[name]._elements for name in unrolled(X._names)])
        )
    if is_matrix(X) and X._dtype == "object":
        return X._with_width(width)._columns
    return as_matrix(X, width)._columns


def features(estimator: Any, X: Any) -> Any:
    if model_of(X) is Sparse:
        _check_takes_sparse(estimator)
        X = X._dense if np.isfinite(X._dense).all() else give_up()
    return as_matrix(X, feature_count(estimator), _fitted_names(estimator))


def labels(estimator: Any, positions: Any) -> Any:
    return Array(as_elements(estimator.classes_).take(positions._elements.cast("int64").store()))


def binary_probabilities(scores: Any) -> Any:
    positive = special.expit(scores)
    return Matrix(((1 - positive)._elements, positive._elements), BY_ROWS)


def softmax(scores: Any) -> Any:
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


def score_or_scores(scores: Any) -> Any:
    """A single column is given as an array of one dimension."""
    return scores.flatten() if scores._width == 1 else scores
