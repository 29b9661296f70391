"""Spark's columns as Series and back, exactly as the workers convert them."""

import datetime
import decimal
import math
from types import NoneType
from typing import Any

import numpy as np
import pandas as pd

from broadhead.models import arguments, results, ufuncs
from broadhead.models.arrays.elements import (
    DATETIME,
    FLOATS,
    NAT,
    TIMEDELTA,
    TIMES,
    Elements,
    Reader,
    is_missing,
    plain_objects,
    stored,
)
from broadhead.models.arrays.lists import as_elements, as_list, is_sequence, reading
from broadhead.models.arrays.memory import Memory
from broadhead.models.arrays.ndarray import is_array, view_of
from broadhead.models.intrinsics import (
    convert,
    each,
    element,
    give_up,
    kernel,
    model_of,
    narrow,
    new_segment,
    new_struct,
    refuse,
    relabel,
    set_segment_item,
    type_of,
    unrolled,
)
from broadhead.models.operators import method_of
from broadhead.models.registry import static
from broadhead.models.series.building import python_value
from broadhead.models.series.extension_dtypes import NullableIntegers
from broadhead.models.series.index import Index
from broadhead.models.series.nanoseconds import DAY, dtype_of_time, known_or_zero, nanoseconds_of
from broadhead.models.series.series import Series
from broadhead.models.spark_types import NUMBERS, SparkType

_DTYPES = dict(zip(("boolean", *NUMBERS), ufuncs.DTYPES, strict=True))
_PLAIN_OBJECTS = {"string": str, "binary": bytes, "boolean": bool}
_BOXED_OBJECTS = {"date": datetime.date, "decimal": decimal.Decimal}
_TIME_DTYPES = {"timestamp": DATETIME, "timestamp_ntz": DATETIME, "day_time_interval": TIMEDELTA}


def _nan_for_none(raw: Any, dtype: str) -> Any:
    return kernel.fill_none(raw, convert(math.nan, dtype))


def _numbers(segment: Any, dtype: str, has_nulls: bool) -> Any:
    if dtype in FLOATS:
        return Elements(segment, dtype, lambda: _nan_for_none(element(segment, True), dtype))
    if not has_nulls:
        return stored(segment, dtype)

    def as_float() -> Any:
        integer = element(segment, True)
        # With one integer past 2**53, the batch gets a dtype that keeps it.
        kernel.exact_float(kernel.fill_none(convert(integer, "int"), 0))
        return _nan_for_none(convert(integer, "float"), "float64")

    return Elements(segment, "float64", as_float)


def _times(segment: Any, kind: SparkType) -> Any:
    def nanoseconds() -> Any:
        micros = relabel(element(segment, True), "int")
        if micros is None:
            return NAT
        return (kernel.session_wall(micros) if kind.name == "timestamp" else micros) * 1000

    elements = Elements(segment, _TIME_DTYPES[kind.name], nanoseconds)
    # One time beyond the reach of nanoseconds gives them all another unit.
    elements.store()
    return elements


def _inner_array(segment: Any, kind: SparkType) -> Any:
    if segment is None:
        return None
    if _form_of(kind, False) not in ("number", "plain", "boxed"):
        refuse("takes a Series of arrays of ", kind.name)
    if kind.name in _DTYPES and _DTYPES[kind.name] not in FLOATS and kernel.has_null_slot(segment):
        give_up()
    return view_of(Memory(elements_from_spark(segment, kind, False), True))


@static
def _form_of(kind: SparkType, has_nulls: bool) -> str:
    if kind.user_defined:
        return "other"
    if kind.name in _DTYPES and not (kind.name == "boolean" and has_nulls):
        return "number"
    forms: dict[str, Any] = {"plain": _PLAIN_OBJECTS, "boxed": _BOXED_OBJECTS, "time": _TIME_DTYPES}
    return next((form for form, names in forms.items() if kind.name in names), kind.name)


def elements_from_spark(segment: Any, kind: SparkType, has_nulls: bool) -> Any:
    form = _form_of(kind, has_nulls)
    if form == "number":
        return _numbers(segment, _DTYPES[kind.name], has_nulls)
    if form == "plain":
        return plain_objects(segment, _PLAIN_OBJECTS[kind.name])
    if form == "time":
        return _times(segment, kind)
    if form == "boxed":
        types = (_BOXED_OBJECTS[kind.name], NoneType)
        reader = Reader(lambda raw: arguments.from_spark(raw, kind), types, True)
    elif form == "array":
        types = (np.ndarray, NoneType)
        reader = Reader(lambda raw: _inner_array(raw, kind.fields[0].kind), types, True)
    else:
        # A frame may well have a column that the function never reads.
        reader = Reader(lambda raw: refuse("reads a Series of ", kind.name), (object,), True)
    return stored(segment, "object", reader)


def from_spark(
    segment: Any, kind: SparkType, has_nulls: bool, index: Any = None, name: Any = None
) -> Any:
    elements = elements_from_spark(segment, kind, has_nulls)
    return Series(elements, Index(segment) if index is None else index, name)


def _number_to_spark(raw: Any, dtype: str, kind: SparkType) -> Any:
    if dtype in FLOATS:
        raw = kernel.none_if_nan(convert(raw, "float"))
    return narrow(raw, kind)


def _time_to_spark(raw: Any, kind: SparkType) -> Any:
    known = known_or_zero(raw)
    if kind.name == "date":
        slot = relabel(convert(known // DAY, "int32"), kind)
    elif kind.name == "timestamp":
        slot = relabel(kernel.session_utc(known // 1000), kind)
    else:
        slot = relabel(known // 1000, kind)
    return kernel.none_if(slot, raw == NAT)


@static
def _takes_time(kind: SparkType, dtype: str) -> bool:
    return dtype == (_TIME_DTYPES | {"date": DATETIME}).get(kind.name)


def _require_nullable(raw: Any, nullable: Any) -> Any:
    return give_up() if not nullable and raw is None else raw


def _struct_to_spark(value: Any, kind: SparkType) -> Any:
    by_name = type_of(value) is dict
    if not by_name and len(value) != len(kind.fields):
        give_up()
    raws = []
    for k, field in enumerate(unrolled(kind.fields)):
        raw = scalar_to_spark(value.get(field.name) if by_name else value[k], field.kind)
        raws.append(_require_nullable(raw, field.nullable))
    return new_struct(kind, *raws)


def _map_to_spark(value: Any, kind: SparkType) -> Any:
    entries = new_segment(kind, len(value))
    for k, pair in enumerate(value.items()):
        for column, field in enumerate(unrolled(kind.fields)):
            raw = scalar_to_spark(pair[column], field.kind)
            set_segment_item(entries, k, column, _require_nullable(raw, column and field.nullable))
    return entries


def scalar_to_spark(value: Any, kind: SparkType) -> Any:
    """As a row UDF's result, but NaN and NaT are null and times are on the session's clock."""
    if is_missing(value, "object"):
        return None
    source = type_of(value)
    dtype = dtype_of_time(source)
    if kind.user_defined or (source is datetime.date and kind.name == "timestamp"):
        refuse("returns a ", source, " as ", kind.name)
    if dtype is not None and _takes_time(kind, dtype):
        return _time_to_spark(nanoseconds_of(value, dtype), kind)
    if kind.name == "array" and is_sequence(value):
        field = kind.fields[0]
        return relabel(column_to_spark(_result_elements(value), field.kind, field.nullable), kind)
    if kind.name == "struct" and (source is dict or source is tuple or source is list):
        return _struct_to_spark(value, kind)
    if kind.name == "map" and source is dict:
        return _map_to_spark(value, kind)
    if (
        kind.name in ("array", "struct", "map")
        and method_of(value, "__len__")
        and source is not str
    ):
        refuse("returns a ", source, " as ", kind.name)
    return results.to_spark(value, kind)


def column_to_spark(elements: Any, kind: SparkType, nullable: bool = True) -> Any:
    dtype = elements._dtype
    source = elements.map("object", lambda raw: raw)

    def result() -> Any:
        raw = source.current()
        if dtype in ufuncs.DTYPES and kind.name in NUMBERS:
            raw = _number_to_spark(raw, dtype, kind)
        elif dtype in TIMES and _takes_time(kind, dtype):
            raw = _time_to_spark(raw, kind)
        elif dtype != "float32":
            raw = scalar_to_spark(python_value(raw, dtype), kind)
        else:
            refuse("returns float32 as ", kind.name)
        return _require_nullable(raw, nullable)

    return each(elements._extent, result, kind)


def _result_elements(values: Any) -> Any:
    """Unlike a Series, a list has no dtype, so each item is converted as it is."""
    is_list = type_of(values) is list or type_of(values) is tuple
    return reading(as_list(values)) if is_list else as_elements(values)


def to_spark(result: Any, kind: SparkType) -> Any:
    """What a scalar function returns for a batch."""
    if model_of(result) is NullableIntegers:
        return column_to_spark(result._numbers_for(kind), kind)
    if type_of(result) not in (pd.Series, pd.Index, list) and not is_array(result):
        refuse("returns a ", type_of(result))
    return column_to_spark(_result_elements(result), kind)
