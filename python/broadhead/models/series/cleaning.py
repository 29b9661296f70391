"""A Series' methods that test, replace or convert each element."""

import math
from typing import Any

import numpy as np
import pandas as pd

from broadhead.models import ufuncs
from broadhead.models.arrays.arithmetic import converted, named_dtype, rounded
from broadhead.models.arrays.elements import (
    FLOATS,
    INTEGERS,
    OBJECTS,
    TIMES,
    can_be_missing,
    is_missing,
    negated,
    positions_of,
)
from broadhead.models.arrays.lists import as_elements, is_sequence, python_number
from broadhead.models.arrays.ordering import find_all
from broadhead.models.intrinsics import give_up, is_constant, kernel, refuse, type_of, unrolled
from broadhead.models.numbers import is_small_constant_int
from broadhead.models.numpy_scalars import is_scalar
from broadhead.models.registry import Unsupported, static
from broadhead.models.series.building import (
    elements_for,
    mapped,
    reinferred,
    require_pandas_2,
    to_objects,
)
from broadhead.models.series.extension_dtypes import nullable_integer_dtype, nullable_integers
from broadhead.models.series.index import taken_or_missing
from broadhead.models.series.operations import operate
from broadhead.models.series.replacing import flags_for, replaced
from broadhead.models.sets import in_any_order

_NOTHING = object()


@static
def _members(values: Any, dtype: str) -> Any:
    """Constants as a set in which Python's `in` finds what `isin` does."""
    values = list(values.tolist() if isinstance(values, np.ndarray) else values)
    kinds = {type(value) for value in values}
    if dtype in OBJECTS and kinds <= {str, type(None)}:
        return frozenset(values)
    are_exact = kinds <= {int, float} and all(abs(value) < 2**53 for value in values)
    if dtype in INTEGERS + FLOATS[1:] and are_exact:
        whole = frozenset(int(value) for value in values if value == int(value))
        return whole if dtype in INTEGERS else frozenset(map(float, values))
    raise Unsupported(f"looks for these values in a Series of {dtype}")


@static
def _replacements(old: Any, new: Any) -> tuple[Any, ...]:
    if isinstance(old, dict) and new is _NOTHING:
        return tuple(old.items())
    if isinstance(old, dict) or new is _NOTHING or isinstance(new, dict):
        raise Unsupported("calls `replace` with these arguments")
    olds = old if isinstance(old, list | tuple) else [old]
    news = new if isinstance(new, list | tuple) else [new] * len(olds)
    if len(olds) != len(news):
        raise Unsupported("calls `replace` with lists of unequal length")
    return tuple(zip(olds, news, strict=True))


@static
def _looked_up(mapping: Any) -> tuple[dict[Any, Any], str]:
    """The values as a Series of them would hold them, and its dtype."""
    if type(mapping) not in (dict, pd.Series) or len(mapping) == 0:
        raise Unsupported(f"maps by a {type(mapping).__name__}")
    series = pd.Series(mapping)
    if series.index.inferred_type not in ("string", "integer", "floating", "boolean"):
        raise Unsupported("maps by keys of these types")
    if series.index.hasnans or not series.index.is_unique:
        raise Unsupported("maps by missing or repeated keys")
    dtype = named_dtype(series.dtype)
    if dtype not in ("int64", "float64", "bool", "object"):
        raise Unsupported(f"maps to values of {dtype}")
    return dict(zip(series.index.tolist(), series.tolist(), strict=True)), dtype


@static
def _has_flag_keys(table: dict[Any, Any]) -> bool:
    return type(next(iter(table))) is bool


def _downcast(elements: Any) -> Any:
    """Pandas 2 looks for a better dtype after it has filled or replaced objects."""
    if elements._dtype != "object":
        return elements
    require_pandas_2("fills objects")
    return reinferred(elements)


def _map_by_table(elements: Any, mapping: Any) -> Any:
    table, dtype = _looked_up(mapping)
    source = elements._dtype
    has_flags = source == "bool" or (source == "object" and bool in elements.types())
    if source in TIMES or has_flags != _has_flag_keys(table):
        refuse("maps a Series of ", source, " by keys of another type")

    def look_up(key: Any) -> Any:
        return math.nan if is_missing(key, "object") else table.get(key, math.nan)

    if dtype == "float64" or dtype == "object":
        return elements.map(dtype, lambda raw: look_up(python_number(raw, source)))
    return mapped(elements, look_up)


class Cleaning:
    def isna(self: Any) -> Any:
        return self._with(self._elements.missing())

    def notna(self: Any) -> Any:
        return self._with(self._elements.known())

    isnull, notnull = isna, notna

    @property
    def hasnans(self: Any) -> Any:
        return kernel.any_true(self._elements.missing().store())

    def dropna(self: Any, *, inplace: Any = False) -> Any:
        if not can_be_missing(self._dtype):
            return self._result(self.copy(), inplace)
        self._elements.store()
        return self._result(self._take(positions_of(self._elements.known())), inplace)

    def abs(self: Any) -> Any:
        return abs(self)

    def round(self: Any, decimals: Any = 0) -> Any:
        return self._with(rounded(self._elements, decimals))

    __round__ = round

    def between(self: Any, left: Any, right: Any, inclusive: str = "both") -> Any:
        if inclusive not in ("both", "neither", "left", "right"):
            give_up()
        above = self >= left if inclusive in ("both", "left") else self > left
        return above & (self <= right if inclusive in ("both", "right") else self < right)

    def astype(self: Any, dtype: Any) -> Any:
        if nullable_integer_dtype(dtype) is not None:
            return nullable_integers(self, nullable_integer_dtype(dtype))
        name, elements = named_dtype(dtype), self._elements
        if elements._dtype == "category" and name != "object" and name != "str":
            elements = to_objects(elements)
        if name == "object":
            return self._with(to_objects(elements))
        if name == "str":
            require_pandas_2("converts to text")
            return self._with(to_objects(converted(elements, name)))
        return self._with(converted(elements, name))

    def _other(self: Any, other: Any) -> Any:
        if callable(other):
            other = other(self)
        return elements_for(other, self._index) if is_sequence(other) else other

    def mask(self: Any, cond: Any, other: Any = math.nan, *, inplace: Any = False) -> Any:
        flags = flags_for(cond(self) if callable(cond) else cond, self._index)
        return self._changed(replaced(self._elements, flags, self._other(other)), inplace)

    def where(self: Any, cond: Any, other: Any = math.nan, *, inplace: Any = False) -> Any:
        flags = negated(flags_for(cond(self) if callable(cond) else cond, self._index))
        return self._changed(replaced(self._elements, flags, self._other(other)), inplace)

    def fillna(self: Any, value: Any = None, *, method: Any = None, inplace: Any = False) -> Any:
        elements = self._elements
        if method is not None and value is None:
            require_pandas_2("passes a method to `fillna`")
            if method not in ("ffill", "pad", "bfill", "backfill"):
                give_up()
            fill = self.ffill if method in ("ffill", "pad") else self.bfill
            return fill(inplace=inplace)
        if value is None or method is not None:
            give_up()
        if type_of(value) is pd.Series:
            value = value._aligned(self._index)
        elif is_sequence(value) or type_of(value) is dict:
            refuse("fills with a ", type_of(value))
        if elements._dtype == "float64" and (
            type_of(value) is float or is_small_constant_int(value)
        ):
            elements = elements.map(
                "float64", lambda raw, fill: kernel.fill_nan(raw, fill), float(value)
            )
        elif can_be_missing(elements._dtype):
            elements = _downcast(replaced(elements, elements.missing(), value))
        return self._changed(elements, inplace)

    def combine_first(self: Any, other: Any) -> Any:
        self._index._require_equal(other._index)
        if self._dtype != other._dtype or self._index._labels is not None:
            refuse("calls `combine_first` on unlike Series")
        return self.mask(self.isna(), other)

    def _filled_from(self: Any, after: bool, limit: Any, inplace: Any) -> Any:
        elements = self._elements
        if limit is not None and limit < 1:
            give_up()
        if can_be_missing(elements._dtype):
            elements.store()
            nearest = self._nearest_known(after)

            def source(k: Any, own: Any) -> Any:
                is_near = k >= 0 if limit is None else (k >= 0) & (abs(k - own) <= limit)
                return kernel.select(is_near, k, own)

            positions = nearest.map("int64", source, self._positions())
            elements = _downcast(elements.take(positions.store()))
        return self._changed(elements, inplace)

    def ffill(self, *, inplace: Any = False, limit: Any = None) -> Any:
        return self._filled_from(False, limit, inplace)

    def bfill(self, *, inplace: Any = False, limit: Any = None) -> Any:
        return self._filled_from(True, limit, inplace)

    def clip(self: Any, lower: Any = None, upper: Any = None) -> Any:
        if is_sequence(lower) or is_sequence(upper):
            if self._dtype != "float64":
                refuse("clips a Series of ", self._dtype, " by another")
            result = self.copy() if lower is None else self.mask(self < lower, lower)
            return result if upper is None else result.mask(result > upper, upper)
        if self._dtype in OBJECTS:
            refuse("clips objects")
        if lower is not None and upper is not None and lower > upper:
            lower, upper = upper, lower
        result = self.copy() if lower is None else self.mask(self < lower, lower)
        return result if upper is None else result.mask(self > upper, upper)

    def isin(self: Any, values: Any) -> Any:
        elements, dtype = self._elements, self._dtype
        if type_of(values) is str:
            raise TypeError
        values = in_any_order(values)
        if type_of(values) is type({}.keys()) or type_of(values) is dict:
            values = list(values)
        if is_constant(values):
            members = _members(values, dtype)
            return self._with(elements.map("bool", lambda raw: _is_among(raw, dtype, members)))
        wanted = as_elements(values)
        if dtype == "bool" or wanted._dtype == "bool" or kernel.any_true(wanted.missing().store()):
            give_up()
        return self._with(find_all(wanted, elements, False).map("bool", lambda k: k >= 0))

    def replace(self: Any, to_replace: Any, value: Any = _NOTHING, *, inplace: Any = False) -> Any:
        original = elements = self._elements
        dtype = original._dtype
        for old, new in unrolled(_replacements(to_replace, value)):
            is_number = is_scalar(old) and type_of(old) is not bool
            if dtype == "object" and (old is None or type_of(old) is str or is_number):
                is_gap = is_missing(old, dtype)
            elif dtype in INTEGERS + FLOATS[1:] and is_number and new is not None:
                is_gap = old != old
            else:
                refuse("replaces a ", type_of(old), " in a Series of ", dtype)
            flags = original.missing() if is_gap else operate(np.equal, original, old)
            elements = replaced(elements, flags, new)
        if elements._dtype == "object" and _downcast(elements)._dtype != "object":
            # Whether pandas finds that dtype depends on what it has replaced.
            give_up()
        return self._changed(elements, inplace)

    def map(self: Any, arg: Any, na_action: Any = None) -> Any:
        elements = self._elements
        if elements._dtype == "category" or (na_action is not None and na_action != "ignore"):
            refuse("calls `map` on categories, or with an unknown `na_action`")
        if is_constant(arg) and not callable(arg):
            return self._with(_map_by_table(elements, arg))
        if type_of(arg) is pd.Series:
            positions = find_all(arg._index._as_elements(), elements, True).store()
            if arg._index._labels is not None and kernel.any_true(
                arg._index._labels.missing().store()
            ):
                give_up()
            return self._with(taken_or_missing(arg._elements, positions))
        if not callable(arg):
            refuse("maps by a ", type_of(arg), " that varies")
        if na_action is None:
            return self._with(mapped(elements, arg))
        return self._with(mapped(elements, lambda x: x if is_missing(x, "object") else arg(x)))

    def apply(self: Any, func: Any, *, args: Any = (), **keywords: Any) -> Any:
        if type_of(func) is np.ufunc:
            return func(self, *args, **keywords)
        if not callable(func) or self._dtype == "category":
            refuse("applies a ", type_of(func), " to a Series of ", self._dtype)

        def call(value: Any) -> Any:
            result = func(value, *args, **keywords)
            if type_of(result) is pd.Series:
                refuse("applies a function that returns a Series")
            return result

        return self._with(mapped(self._elements, call))


def _is_among(raw: Any, dtype: str, members: Any) -> Any:
    if dtype in OBJECTS:
        return (raw is None or type_of(raw) is str) and raw in members
    return not is_missing(raw, ufuncs.dtype_name(dtype)) and python_number(raw, dtype) in members
