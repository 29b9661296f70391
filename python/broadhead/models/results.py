"""A function's result as a raw value of its declared type.

Only what plainly fits is converted here. The rest is left to the one full rule, in the workers.
"""

from collections.abc import Collection
from numbers import Number
from typing import Any

from broadhead.models.intrinsics import (
    give_up,
    is_static,
    kernel,
    narrow,
    new_segment,
    new_struct,
    raw_type,
    refuse,
    relabel,
    set_segment_item,
    type_of,
    unrolled,
    unwrap,
)
from broadhead.models.operators import is_json, method_of
from broadhead.models.registry import static
from broadhead.models.spark_types import NUMBERS, SparkField, SparkType


@static
def _is_direct(source: SparkType | None, kind: SparkType) -> bool:
    if source is None or kind.user_defined:
        return False
    is_number = source.name in ("boolean", "long", "double")
    return kind.name in NUMBERS if is_number and kind.name != "boolean" else source.key == kind.key


def to_spark(value: Any, kind: SparkType) -> Any:
    if is_json(value):
        if kind.name == "string" and not kind.user_defined:
            return kernel.json_as_string_result(value)
        type_of(value)  # which makes it a value of that type
    if _is_direct(raw_type(value), kind):
        return narrow(value, kind) if kind.name in NUMBERS else value
    if value is None:
        return None
    method = method_of(value, "_to_spark")
    if method is not None:
        return method(value, kind)
    source = type_of(value)
    if kind.user_defined:
        refuse("returns a ", source, " as a user-defined type")
    if kind.name == "string" and _reads_as_text(source):
        return _to_text(value)
    if kind.name == "array" and (source is list or source is tuple):
        return _to_array(value, kind)
    if kind.name == "map" and isinstance(value, dict):
        return _to_map(value, kind)
    if kind.name == "struct" and isinstance(value, (dict, tuple, list)):
        return to_struct(value, kind)
    if kind.name == "decimal" and source in (int, float) and raw_type(value) is not None:
        return relabel(_to_decimal(value, kind), kind)
    # A value from JSON is also compiled as the types that it never has.
    if raw_type(value) is not None or source is int or source is list or source is dict:
        give_up()
    refuse("returns a ", source, " as ", kind.name)


@static
def _reads_as_text(kind: type) -> bool:
    """Whether the full rule takes `str` of it, which must not be like `<object at 0x...>`."""
    is_readable = issubclass(kind, Number | Collection) or kind.__str__ is not object.__str__
    return is_readable and not issubclass(kind, str | bytes | bytearray | memoryview)


def _to_decimal(number: Any, kind: SparkType) -> Any:
    if type_of(number) is float:
        return kernel.float_to_decimal_column(number, kind.precision, kind.scale)
    return kernel.decimal_to_column(kernel.decimal_from_int(number), kind.precision, kind.scale)


def _to_text(value: Any) -> Any:
    if type_of(value) is bool:
        return "true" if value else "false"
    return str(value)


def _to_field(value: Any, field: SparkField) -> Any:
    raw = to_spark(value, field.kind)
    return give_up() if not field.nullable and raw is None else raw


def _store(segment: Any, position: int, column: int, value: Any, field: SparkField) -> None:
    set_segment_item(segment, position, column, _to_field(value, field))


def _to_array(values: Any, kind: SparkType) -> Any:
    field = kind.fields[0]
    segment = unwrap(values, kind, field.nullable)
    if segment is None:
        segment = new_segment(kind, len(values))
        for k, value in enumerate(values):
            _store(segment, k, 0, value, field)
    return segment


def _to_map(mapping: Any, kind: SparkType) -> Any:
    segment = new_segment(kind, len(mapping))
    for k, (key, value) in enumerate(mapping.items()):
        _store(segment, k, 0, key, kind.fields[0])
        _store(segment, k, 1, value, kind.fields[1])
    return segment


def to_struct(value: Any, kind: SparkType) -> Any:
    by_name = isinstance(value, dict)
    if not by_name:
        if len(value) != len(kind.fields):
            give_up()
        # Which of a Row's names and order counts is the full rule's to say.
        if not is_static(value) and hasattr(value, "asDict"):
            for name, field in zip(unrolled(value._names), unrolled(kind.fields)):
                if name != field.name:
                    give_up()
    raws = [
        _to_field(value.get(field.name) if by_name else value[k], field)
        for k, field in enumerate(unrolled(kind.fields))
    ]
    return new_struct(kind, *raws)
