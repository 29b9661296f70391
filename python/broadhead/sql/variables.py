"""Session variables: `DECLARE`, `SET VARIABLE` and `DROP TEMPORARY VARIABLE`."""

from collections.abc import Callable

from pyspark.sql import types

from broadhead import messages, sql
from broadhead.engine import Engine
from broadhead.errors import spark_error, unsupported
from broadhead.messages import Message, Variable
from broadhead.sql.statement_reader import StatementReader
from broadhead.tables.assignment import schema_of, strict_cast

QueryLowering = Callable[[str], Message]


def declare(engine: Engine, text: StatementReader, lower: QueryLowering) -> None:
    replaces = text.accept("OR REPLACE")
    text.accept("VAR|VARIABLE")
    name, type_text = _name(text), text.until("DEFAULT|=")
    if name in engine.variables and not replaces:
        message = f"The variable `{name}` already exists. Use `DECLARE OR REPLACE`."
        raise spark_error("Analysis", "VARIABLE_ALREADY_EXISTS", message)
    default = text.rest() if text.accept("DEFAULT|=") else "NULL"
    value = _constant(engine, lower, default, sql.parse_type(type_text) if type_text else None)
    engine.variables[name] = Variable(*value, default)


def assign(engine: Engine, text: StatementReader, lower: QueryLowering) -> None:
    if text.at("("):
        raise unsupported("setting a list of variables from one query")
    changed: dict[str, Variable] = {}
    while not changed or text.accept(","):
        variable = _find(engine, name := _name(text))
        text.expect("=")
        expression = variable.default if text.accept("DEFAULT") else text.until(",")
        changed[name] = Variable(
            *_constant(engine, lower, expression, variable.type), variable.default
        )
    text.end()
    engine.variables.update(changed)


def drop(engine: Engine, text: StatementReader) -> None:
    if_exists, name = text.accept("IF EXISTS"), _name(text)
    text.end()
    if not if_exists:
        _find(engine, name)
    engine.variables.pop(name, None)


def _name(text: StatementReader) -> str:
    return messages.variable_name(text.key())


def _find(engine: Engine, name: str) -> Variable:
    if name not in engine.variables:
        raise spark_error("Analysis", "UNRESOLVED_VARIABLE", f"There is no variable `{name}`.")
    return engine.variables[name]


def _constant(
    engine: Engine, lower: QueryLowering, expression: str, declared: types.DataType | None
) -> tuple[Message, types.DataType]:
    """Runs the expression now. A literal can then skip files, and be a function's constant."""
    row = engine.analyse(lower(f"SELECT ({expression}\n) AS value"))
    data_type = declared or schema_of(row)[0].dataType
    value = strict_cast(messages.column("value"), data_type)
    match data_type:
        case types.ArrayType() | types.MapType() | types.StructType() | types.VariantType():
            raise unsupported(f"a session variable of the type {data_type.simpleString()}")
        case types.TimestampType():  # its text would depend on the time zone
            field, value = "timestamp", messages.call("unix_micros", value)
        case types.BinaryType():
            field = "binary"
        case _:
            field, value = "string", strict_cast(value, types.StringType())
    stored = {"project": {"input": {"handle": row}, "expressions": [value]}}
    [(result,)] = engine.to_rows(engine.analyse(stored))
    if result is None:
        return messages.literal("null", messages.type_handle(data_type)), data_type
    return messages.literal(field, result, data_type), data_type
