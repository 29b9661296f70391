"""`SimpleImputer`."""

import math
import warnings
from typing import Any

import numpy as np
from sklearn.impute import SimpleImputer

from broadhead.models.arrays.elements import INTEGERS
from broadhead.models.arrays.matrix import EITHER_WAY, Matrix, numbers_below
from broadhead.models.arrays.stacking import side_by_side
from broadhead.models.intrinsics import give_up, refuse, unrolled
from broadhead.models.learning.encoders import text_or_none
from broadhead.models.learning.estimators import feature_columns, refusal
from broadhead.models.registry import models, static


@static
def _fills(imputer: Any, dtype: str) -> tuple[Any, ...]:
    """What it makes of a missing value in each column: of None, if they are text."""
    missing = imputer.missing_values
    looks_for_nan = isinstance(missing, float) and math.isnan(missing)
    if (
        imputer.add_indicator
        or not imputer.copy
        or not (looks_for_nan or (missing is None and dtype == "object"))
    ):
        raise refusal(imputer, "with these options")
    if (imputer._fit_dtype.kind == "O") != (dtype == "object"):
        raise refusal(imputer, "on columns of other types than it was fitted to")
    gaps = np.full((1, imputer.n_features_in_), None if dtype == "object" else np.nan)
    with warnings.catch_warnings(action="ignore"):
        filled = imputer.transform(gaps)
    if filled.shape != gaps.shape or filled.dtype != gaps.dtype:
        raise refusal(imputer, "that drops an empty column, or changes the dtype")
    return tuple(filled[0].tolist())


@static
def _gives_floats(imputer: Any) -> bool:
    return imputer.strategy in ("mean", "median") or callable(imputer.strategy)


def _filled_number(value: Any, fill: Any) -> Any:
    if math.isinf(value):
        give_up()
    return fill if math.isnan(value) else value


def _filled_text(value: Any, fill: Any) -> Any:
    return fill if text_or_none(value) is None else value


@models(SimpleImputer, mutable=True)
class Imputer:
    def transform(self, X: Any) -> Any:
        columns = feature_columns(self, X)
        if all(column._dtype == "object" for column in unrolled(columns)):
            dtype, fill = "object", _filled_text
        else:
            numbers = side_by_side(columns, EITHER_WAY)
            if numbers._dtype != "float64" and not (
                numbers._dtype in INTEGERS and _gives_floats(self)
            ):
                refuse("imputes columns of the dtype ", numbers._dtype)
            dtype, fill, columns = "float64", _filled_number, numbers.astype("float64")._columns
        fills, places = _fills(self, dtype), unrolled(numbers_below(len(columns)))
        filled = Matrix([columns[k].map(dtype, fill, fills[k]) for k in places], EITHER_WAY)
        for column in unrolled(filled._columns):
            column.store()
        return filled
