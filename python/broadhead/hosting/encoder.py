"""Turns the client's plans and expressions into the core's messages.

PySpark writes each node as protobuf, which cannot nest deeply and copies what it holds. So a node's
children, its input DataFrames and its Python functions are written as short stubs, and put back
when the protobuf becomes a dict. The most frequent nodes skip protobuf.
"""

import functools
import weakref
from collections.abc import Callable
from typing import Any, cast

import pyarrow as pa
from google.protobuf.message import Message as Protobuf
from pyspark.sql.connect import expressions, plan, proto
from pyspark.sql.connect.types import proto_schema_to_pyspark_data_type
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema
from pyspark.sql.types import NullType, StructType, _parse_datatype_json_string

from broadhead import _core, sql
from broadhead.engine import Engine, local_relation
from broadhead.errors import unsupported
from broadhead.messages import Message, generated_rows, rows_of_python, type_handle

# The expressions through which columns nest deeply. PySpark reads the protobuf of some others.
_NESTING_EXPRESSIONS: list[Any] = [
    expressions.CastExpression,
    expressions.ColumnAlias,
    expressions.CommonInlineUserDefinedFunction,
    expressions.DropField,
    expressions.UnresolvedExtractValue,
    expressions.UnresolvedFunction,
    expressions.WithField,
]
_plans_by_id: "weakref.WeakValueDictionary[int, ResolvedPlan]" = weakref.WeakValueDictionary()


class ResolvedPlan(plan.LogicalPlan):
    """What a DataFrame holds in place of its chain of plans."""

    def __init__(self, engine: Engine, message: Message, plan_id: int) -> None:
        super().__init__(None)
        self._root_plan_id = plan_id
        self._engine = engine
        self._message = message | {"common": {"plan_id": plan_id}}
        # With `Column.outer()`, the names mean something only once the plan is a subquery.
        self.is_correlated = bool(self._message.pop("is_correlated", False))
        if not self.is_correlated:
            self._message = {"handle": self.relation}
        _plans_by_id[plan_id] = self

    @functools.cached_property
    def relation(self) -> _core.Relation:
        return self._engine.analyse(self._message)

    def __deepcopy__(self, memo: object) -> "ResolvedPlan":
        return self

    @classmethod
    def of_stub(cls, stub: proto.Relation) -> "ResolvedPlan":
        return _plans_by_id[stub.common.plan_id]

    @functools.cached_property
    def schema(self) -> StructType:
        return cast(StructType, _parse_datatype_json_string(self.relation.schema_json))

    @functools.cached_property
    def columns(self) -> list[str]:
        return self.relation.columns

    def plan(self, session: Any) -> proto.Relation:
        stub = self._create_proto_relation()
        stub.cached_remote_relation.SetInParent()
        return stub

    def to_proto(self, session: Any, debug: bool = False) -> Any:
        """The embedded client takes the plan itself."""
        return self


class FrozenFunction:
    """Stands in for PySpark's `PythonUDF`, which pickles the function each time it is written."""

    def __init__(self, handle: _core.Function) -> None:
        self.handle = handle

    def to_plan(self, session: "_Encoder") -> proto.PythonUDF:
        return proto.PythonUDF(python_ver=session.set_aside(self.handle))


class OuterColumn(expressions.Expression):
    """What `Column.outer()` gives."""

    def __init__(self, column: expressions.Expression) -> None:
        super().__init__()
        self._column = column

    def to_plan(self, session: Any) -> proto.Expression:
        if isinstance(session, _Encoder):
            session.is_correlated = True
        return self._column.to_plan(session)

    def __repr__(self) -> str:
        return repr(self._column)


def encode_plan(node: plan.LogicalPlan, engine: Engine) -> Message:
    if isinstance(node, plan.LocalRelation):
        return _local_relation(node) | {"common": {"plan_id": node._plan_id}}
    encoder = _Encoder(engine)
    if type(node) is plan.Project and isinstance(node._child, ResolvedPlan):
        columns = [encoder.child(cast(Any, column)._expr) for column in node._columns]
        project = {"input": encoder.input(node._child), "expressions": columns}
        message = encoder.finish({"project": project, "common": {"plan_id": node._plan_id}})
    else:
        message = encoder.finish(node.plan(cast(Any, encoder)))
    if isinstance(node, plan.LateralJoin):
        encoder.is_correlated = cast(ResolvedPlan, node.left).is_correlated
    return message | {"is_correlated": True} if encoder.is_correlated else message


def encode_table_call(
    node: plan.CommonInlineUserDefinedTableFunction, function: _core.Function, engine: Engine
) -> Message:
    if any(
        isinstance(argument, expressions.SubqueryExpression)
        and argument._subquery_type == "table_arg"
        for argument in node._arguments
    ):
        raise unsupported("a table as the argument of a table function")
    encoder = _Encoder(engine)
    arguments = [encoder.child(argument) for argument in node._arguments]
    message = encoder.finish(rows_of_python(function, node._function_name, arguments))
    return message | {"is_correlated": encoder.is_correlated}


def encode_expression(expression: expressions.Expression, engine: Engine) -> Message:
    encoder = _Encoder(engine)
    return encoder.finish(expression.to_plan(cast(Any, encoder)))


def allow_deep_expressions() -> None:
    for kind in _NESTING_EXPRESSIONS:
        kind.to_plan = _as_stub(kind.to_plan)
    expression_class: Any = expressions.Expression
    expression_class.foreach = _visit_all


def _as_stub(to_plan: Callable[[Any, Any], proto.Expression]) -> Any:
    def write(self: expressions.Expression, session: Any) -> proto.Expression:
        if not isinstance(session, _Encoder):
            return to_plan(self, session)
        stub = proto.Expression()
        stub.extension.type_url = session.set_aside((self, to_plan))
        return stub

    return write


def _visit_all(root: expressions.Expression, visit: Callable[[Any], None]) -> None:
    pending = [root]
    while pending:
        visit(node := pending.pop())
        pending.extend(reversed(node.children))


def _is_call_or_alias(node: Any) -> bool:
    if type(node) is expressions.ColumnAlias:
        return node._metadata is None and all(type(name) is str for name in node._alias)
    return type(node) is expressions.UnresolvedFunction


class _Encoder:
    """Is passed to PySpark as the client while it writes one message."""

    def __init__(self, engine: Engine) -> None:
        self.is_correlated = False
        self._engine = engine
        self._set_aside: list[Any] = []
        self._unwritten: list[tuple[Message, Any, Any]] = []

    def set_aside(self, item: object) -> str:
        self._set_aside.append(item)
        return str(len(self._set_aside) - 1)

    def finish(self, root: Protobuf | Message) -> Message:
        message: Message = self._convert(root)
        while self._unwritten:
            placeholder, node, to_plan = self._unwritten.pop()
            placeholder.update(self._write(node, to_plan))
        return message

    def input(self, source: ResolvedPlan) -> Message:
        self.is_correlated |= source.is_correlated
        return source._message

    def child(self, node: Any) -> Message:
        """It may be empty until `finish`."""
        if type(node) is expressions.ColumnReference and not node._is_metadata_column:
            column: Message = {"unparsed_identifier": node._unparsed_identifier}
            if node._plan_id is not None:
                column["plan_id"] = node._plan_id
            return {"unresolved_attribute": column}
        if _is_call_or_alias(node):
            return self._later(node, None)
        return self._expression(node.to_plan(self))

    def _later(self, node: Any, to_plan: Any) -> Message:
        placeholder: Message = {}
        self._unwritten.append((placeholder, node, to_plan))
        return placeholder

    def _write(self, node: Any, to_plan: Any) -> Message:
        if not _is_call_or_alias(node):
            return self._fields(to_plan(node, self))
        if type(node) is expressions.ColumnAlias:
            return {"alias": {"expr": self.child(node._child), "name": list(node._alias)}}
        call = {"function_name": node._name, "is_distinct": node._is_distinct}
        return {"unresolved_function": call | {"arguments": list(map(self.child, node._args))}}

    def _convert(self, value: Any) -> Any:
        match value:
            case proto.Expression():
                return self._expression(value)
            case proto.Relation() if value.HasField("cached_remote_relation"):
                return self.input(ResolvedPlan.of_stub(value))
            case proto.Relation() if value.HasField("with_relations"):
                return self._convert(value.with_relations.root)
            case proto.Relation() if value.HasField("unresolved_table_valued_function"):
                function = self._fields(value.unresolved_table_valued_function)
                return generated_rows({"unresolved_function": function})
            case proto.SubqueryExpression():
                return self._fields(value) | {"relation": _plans_by_id[value.plan_id]._message}
            case proto.DataType() if value.HasField("unparsed"):
                return type_handle(sql.parse_type(value.unparsed.data_type_string))
            case proto.DataType():
                return type_handle(proto_schema_to_pyspark_data_type(value))
            case proto.PythonUDF():
                return self._set_aside[int(value.python_ver)]
            case Protobuf():
                return self._fields(value)
        return value

    def _expression(self, value: proto.Expression) -> Message:
        match value.WhichOneof("expr_type"):
            case "extension":
                return self._later(*self._set_aside[int(value.extension.type_url)])
            case "expression_string":
                return sql.parse_expression(value.expression_string.expression, self._engine)
        return self._fields(value)

    def _fields(self, protobuf: Protobuf) -> Message:
        message: Message = {}
        for field, value in protobuf.ListFields():
            if field.name == "type_str":
                message["type"] = type_handle(sql.parse_type(value))
            elif field.name == "schema" and isinstance(value, str):
                message |= {"schema": type_handle(sql.parse_schema(value))} if value else {}
            elif not field.is_repeated:
                message[field.name] = self._convert(value)
            elif hasattr(value, "items"):
                message[field.name] = {key: self._convert(item) for key, item in value.items()}
            else:
                message[field.name] = [self._convert(item) for item in value]
        return message


def _local_relation(node: plan.LocalRelation) -> Message:
    table: pa.Table = node._table
    if node._schema is None:
        return local_relation(table, from_arrow_schema(table.schema, prefer_timestamp_ntz=True))
    declared = _parse_datatype_json_string(node._schema)
    schema = declared if isinstance(declared, StructType) else StructType().add("value", declared)
    for field in schema:
        field.nullable |= isinstance(field.dataType, NullType)  # Arrow has no other kind
    if table is None:
        table = pa.Table.from_batches([], to_arrow_schema(schema, timezone="UTC"))
    return local_relation(table, schema)
