"""Hooks the Spark Connect client, whose plans and expressions are Python objects."""

import contextlib
import copy
import functools
import re
from collections.abc import Callable, Iterator
from typing import Any

from pyspark.errors import AnalysisException
from pyspark.sql import Column, DataFrame
from pyspark.sql.connect import expressions, functions, plan
from pyspark.sql.connect.column import Column as ConnectColumn
from pyspark.sql.connect.conf import RuntimeConf
from pyspark.sql.connect.dataframe import DataFrame as ConnectDataFrame
from pyspark.sql.connect.group import GroupedData, PandasCogroupedOps
from pyspark.sql.connect.types import UnparsedDataType
from pyspark.sql.connect.udf import UserDefinedFunction
from pyspark.sql.connect.window import Window, WindowSpec
from pyspark.sql.types import DataType, StructType

from broadhead.cluster.grouped_aggregates import rewrite_aggregates
from broadhead.cluster.grouped_maps import rewrite_grouped_maps
from broadhead.cluster.grouping import AGGREGATE_KINDS, AggregateCall, Key
from broadhead.cluster.report import Application
from broadhead.cluster.shipment import Shipment
from broadhead.cluster.sites import Function
from broadhead.cluster.takeover import arrow_kind, shipment_for
from broadhead.errors import unsupported
from broadhead.snapshot import Snapshot

_Call = expressions.CommonInlineUserDefinedFunction
_OPAQUE = (expressions.WindowExpression, expressions.LiteralExpression)
_PYTHON_OPERATOR = re.compile(r"EvalPython|Python\w* \[|In(Pandas|Arrow) ")


def hook() -> None:
    for name in ("to_plan", "to_plan_udf"):
        setattr(_Call, name, _shipping(getattr(_Call, name)))
    rewrite_grouped_maps(_Connect(), GroupedData, PandasCogroupedOps)
    rewrite_aggregates(_Connect(), ConnectDataFrame, GroupedData)


def has_server(frame: object) -> bool:
    """The embedded engine's DataFrames are Connect's too, with plans of a class of its own."""
    return isinstance(frame, ConnectDataFrame) and type(frame._plan).__module__.startswith(
        "pyspark."
    )


def _shipping(to_plan: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    @functools.wraps(to_plan)
    def to_shipping_plan(call: Any, client: Any) -> Any:
        if _is_python_call(call) and (shipment := _shipment(call, client)):
            call = copy.copy(call)
            udf = call._function = copy.copy(call._function)
            udf._func = shipment
            udf._eval_type = arrow_kind(udf._eval_type, _result(udf, client), RuntimeConf(client))
        return to_plan(call, client)

    return to_shipping_plan


def _is_python_call(node: Any) -> bool:
    return isinstance(node, _Call) and isinstance(node._function, expressions.PythonUDF)


def _result(udf: Any, client: Any) -> DataType:
    result: DataType = udf._output_type
    if isinstance(result, UnparsedDataType):
        result = client._analyze(method="ddl_parse", ddl_string=result.data_type_string).parsed
    return result


def _shipment(call: Any, client: Any) -> Shipment | None:
    udf = call._function
    described = (call._function_name, udf._eval_type, call._deterministic, _result(udf, client))
    return shipment_for(udf._func, *described)


def _function(call: Any) -> Function:
    udf = call._function
    described = (call._function_name, udf._eval_type, call._deterministic, udf._output_type)
    return Function(Snapshot(udf._func), *described)


def _arguments(call: Any) -> tuple[list[Column], tuple[str, ...]]:
    named = [a for a in call._arguments if isinstance(a, expressions.NamedArgumentExpression)]
    positional = call._arguments[: len(call._arguments) - len(named)]
    values = [*positional, *(argument._value for argument in named)]
    return [ConnectColumn(value) for value in values], (*(argument._key for argument in named),)


class _Connect:
    functions: Any = functions
    window: Any = Window
    udf_class: Any = UserDefinedFunction

    def keys(self, grouped: Any) -> list[Key] | None:
        is_plain = grouped._group_type == "groupby" and has_server(grouped._df)
        return list(grouped._grouping_cols) if is_plain else None

    def is_reference(self, column: Column) -> bool:
        return isinstance(column._expr, expressions.ColumnReference)

    def mapped_function(self, frame: DataFrame) -> Function:
        return _function(frame._plan._function)

    def replace_aggregates(
        self, column: Column, replace: Callable[[AggregateCall], Column]
    ) -> Column:
        def replaced(node: Any) -> Any:
            if isinstance(node, list | tuple):
                return type(node)(map(replaced, node))
            if _is_python_call(node) and node._function._eval_type in AGGREGATE_KINDS:
                call = AggregateCall(_function(node), *_arguments(node), ConnectColumn(node))
                return replace(call)._expr
            if isinstance(node, expressions.Expression) and not isinstance(node, _OPAQUE):
                node = copy.copy(node)
                vars(node).update({name: replaced(value) for name, value in vars(node).items()})
            return node

        return ConnectColumn(replaced(column._expr))


def applications(frame: DataFrame) -> Iterator[Application]:
    """From the leaves of the plan to its root."""
    session: Any = frame.sparkSession
    found = []
    seen: set[int] = set()
    waiting: list[tuple[Any, Any]] = [(frame._plan, None)]
    while waiting:
        node, relation = waiting.pop()
        if id(node) in seen:
            continue
        if isinstance(node, plan.LogicalPlan):
            seen.add(id(node))
            relation = node
            if isinstance(node, plan.SQL | plan.Read | plan.CachedRelation):
                _require_no_function(ConnectDataFrame(node, session))
        elif _is_python_call(node):
            found.append((node, relation))
        waiting += ((part, relation) for part in _parts(node))
    for call, relation in reversed(found):
        arguments, keywords = _arguments(call)
        shipment = _shipment(call, session.client)
        types = _types(arguments, relation, session) if shipment and arguments else StructType()
        yield Application(call._function_name, call._function._eval_type, shipment, types, keywords)


def _parts(node: Any) -> list[Any]:
    if isinstance(node, list | tuple):
        return list(node)
    if isinstance(node, plan.LogicalPlan | expressions.Expression | ConnectColumn | WindowSpec):
        return list(vars(node).values())
    return []


def _types(arguments: list[Column], relation: Any, session: Any) -> StructType:
    """The arguments are columns of the relation's input, or of both inputs of a join."""
    if isinstance(relation, plan.Join):
        rows: Any = ConnectDataFrame(
            plan.Join(relation.left, relation.right, None, "cross"), session
        )
    else:
        rows = ConnectDataFrame(relation._child, session)
    if isinstance(relation, plan.Aggregate):
        # An argument may be an aggregate itself.
        with contextlib.suppress(AnalysisException):
            fields = rows.groupBy(relation._grouping_cols).agg(*arguments).schema.fields
            return StructType(fields[-len(arguments) :])
    types: StructType = rows.select(*arguments).schema
    return types


def _require_no_function(frame: Any) -> None:
    if _PYTHON_OPERATOR.search(frame._explain_string()):
        raise unsupported(
            "`udf_report` on Spark Connect for functions in SQL text or in views: only the server "
            "knows the types of their arguments"
        )
