"""Builds the messages that the core reads. src/plan/analyser.h describes their form."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from pyspark.sql.types import DataType

from broadhead import _core
from broadhead.errors import unsupported

Message = dict[str, Any]

_GENERATORS = {"explode", "posexplode", "inline", "stack", "json_tuple", "variant_explode"}


class Variable(NamedTuple):
    """A variable of an SQL session."""

    value: Message  # a literal
    type: DataType
    default: str  # in SQL


def variable_name(written: str) -> str:
    return written.lower().removeprefix("system.").removeprefix("session.")


def type_handle(data_type: DataType) -> _core.Type:
    return _core.Type(data_type.json())


def literal(field: str, value: object, data_type: DataType | None = None) -> Message:
    """`field` names the kind of value. With `data_type`, the core converts the value to it."""
    converted = {} if data_type is None else {"data_type": type_handle(data_type)}
    return {"literal": {field: value, **converted}}


def call(name: str, *arguments: Message) -> Message:
    return {"unresolved_function": {"function_name": name, "arguments": list(arguments)}}


def quoted_name(parts: Iterable[str]) -> str:
    return ".".join(p if p.isidentifier() else "`" + p.replace("`", "``") + "`" for p in parts)


def column(*parts: str) -> Message:
    return {"unresolved_attribute": {"unparsed_identifier": quoted_name(parts)}}


def alias(expression: Message, names: list[str]) -> Message:
    return {"alias": {"expr": expression, "name": names}}


def table(name: str) -> Message:
    return {"read": {"named_table": {"unparsed_identifier": name}}}


def rows_of_python(function: _core.Function, name: str, arguments: list[Message]) -> Message:
    """The relation that a Python table function is. `function` gives an array of its rows."""
    udf = {"function_name": name, "python_udf": function, "arguments": arguments}
    return generated_rows(call("inline", {"common_inline_user_defined_function": udf}))


def generated_rows(generator: Message) -> Message:
    """The relation that a table function such as `explode` is."""
    name = generator["unresolved_function"]["function_name"]
    if name.lower().removesuffix("_outer") not in _GENERATORS:
        raise unsupported(f"the table function `{name}`")
    return {"project": {"expressions": [generator]}}
