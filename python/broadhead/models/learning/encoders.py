"""`OneHotEncoder` and `OrdinalEncoder`."""

import math
from typing import Any

import numpy as np
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder

from broadhead.models.arrays.elements import FLOATS, INTEGERS
from broadhead.models.arrays.matrix import BY_ROWS, Matrix, numbers_below
from broadhead.models.intrinsics import convert, give_up, refuse, type_of, unrolled
from broadhead.models.learning.estimators import Sparse, feature_columns, refusal
from broadhead.models.registry import models, static
from broadhead.models.series.building import IS_PANDAS_2

_UNKNOWN = -1
_EXACT_INTEGERS = 2**53


def text_or_none(value: Any) -> Any:
    if value is None:
        return None if IS_PANDAS_2 else give_up()
    return value if type_of(value) is str else give_up()


@static
def _table(encoder: Any, column: int, is_text: bool) -> tuple[dict[Any, int], int]:
    """The position of each category, and that of None or, among numbers, of NaN."""
    if getattr(encoder, "_infrequent_enabled", False) or encoder.dtype is not np.float64:
        raise refusal(encoder, "with infrequent categories, or with `dtype`")
    categories = encoder.categories_[column]
    if categories.dtype.kind not in ("O" if is_text else "bif"):
        raise refusal(encoder, "on a column of another type than it was fitted to")
    places = list(enumerate(categories.tolist()))
    if is_text:
        missing = next((k for k, value in places if value is None), _UNKNOWN)
        return {str(value): k for k, value in places if isinstance(value, str)}, missing
    if any(abs(value) >= _EXACT_INTEGERS for _, value in places):
        raise refusal(encoder, "with categories past 2^53")
    missing = next((k for k, value in places if math.isnan(value)), _UNKNOWN)
    return {float(value): k for k, value in places if k != missing}, missing


def _codes(encoder: Any, k: int, column: Any, takes_unknown: bool) -> Any:
    is_text = column._dtype == "object"
    if not is_text and column._dtype not in (*FLOATS, *INTEGERS, "bool"):
        refuse("encodes a column of the dtype ", column._dtype)
    table, missing = _table(encoder, k, is_text)

    def code(value: Any) -> Any:
        if is_text:
            found = missing if text_or_none(value) is None else table.get(value, _UNKNOWN)
        else:
            number = convert(value, "float")
            if math.isinf(number):
                give_up()
            found = missing if math.isnan(number) else table.get(number, _UNKNOWN)
        return found if takes_unknown or found != _UNKNOWN else give_up()

    codes = column.map("int64", code)
    codes.store()
    return codes


@static
def _kept_categories(encoder: Any, column: int) -> tuple[int, ...]:
    dropped = None if encoder.drop_idx_ is None else encoder.drop_idx_[column]
    return tuple(k for k in range(len(encoder.categories_[column])) if k != dropped)


@static
def _is_silent_on_unknown(encoder: Any) -> bool:
    """With `drop`, it warns."""
    return encoder.handle_unknown in ("ignore", "infrequent_if_exist") and encoder.drop is None


def _indicator(code: Any, wanted: Any) -> Any:
    return convert(code == wanted, "float")


@models(OneHotEncoder, mutable=True)
class OneHot:
    def transform(self: Any, X: Any) -> Any:
        columns, indicators = feature_columns(self, X), []
        for k in unrolled(numbers_below(len(columns))):
            codes = _codes(self, k, columns[k], _is_silent_on_unknown(self))
            for category in unrolled(_kept_categories(self, k)):
                indicators.append(codes.map("float64", _indicator, category))
        if not indicators:
            refuse("encodes categories as no columns")
        matrix = Matrix(indicators, BY_ROWS)
        return Sparse(matrix) if self.sparse_output else matrix


@static
def _special_ordinals(encoder: Any, column: int) -> tuple[int, float, float]:
    """The position of NaN, what it becomes, and what an unknown category becomes."""
    unknown = math.nan if encoder.unknown_value is None else float(encoder.unknown_value)
    return encoder._missing_indices.get(column, -2), float(encoder.encoded_missing_value), unknown


def _ordinal(code: Any, nan_code: Any, for_nan: Any, for_unknown: Any) -> Any:
    return for_unknown if code == _UNKNOWN else for_nan if code == nan_code else float(code)


@models(OrdinalEncoder, mutable=True)
class Ordinal:
    def transform(self: Any, X: Any) -> Any:
        columns, ordinals = feature_columns(self, X), []
        for k in unrolled(numbers_below(len(columns))):
            codes = _codes(self, k, columns[k], self.handle_unknown != "error")
            ordinals.append(codes.map("float64", _ordinal, *_special_ordinals(self, k)))
        return Matrix(ordinals, BY_ROWS)
