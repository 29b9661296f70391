"""Hooks classic PySpark, whose plans and expressions are in the JVM."""

import copy
import functools
import threading
from collections.abc import Callable, Iterator
from typing import Any

from pyspark import SparkContext
from pyspark.sql import (
    Column,
    DataFrame,
    GroupedData,
    PandasCogroupedOps,
    SparkSession,
    Window,
    functions,
)
from pyspark.sql.classic.column import _to_seq
from pyspark.sql.classic.dataframe import DataFrame as ClassicDataFrame
from pyspark.sql.types import StructType, _parse_datatype_json_string
from pyspark.sql.udf import UserDefinedFunction

from broadhead.cluster.grouped_aggregates import rewrite_aggregates
from broadhead.cluster.grouped_maps import rewrite_grouped_maps
from broadhead.cluster.grouping import AGGREGATE_KINDS, AggregateCall, Key
from broadhead.cluster.report import Application
from broadhead.cluster.shipment import Shipment
from broadhead.cluster.sites import Function
from broadhead.cluster.takeover import arrow_kind, shipment_for
from broadhead.cluster.tallies import AddTallies, Tallies
from broadhead.cluster.tasks import OWN_SETTINGS, Driver
from broadhead.snapshot import Snapshot
from broadhead.worker.request import GROUPED_MAP_KINDS


class _Context:
    """What Broadhead keeps for one SparkContext."""

    def __init__(self, context: Any) -> None:
        self.tallies = context.accumulator(Tallies(), AddTallies())
        # Each look-up of a name is a call to the JVM.
        jvm = functools.partial(getattr, context._jvm)
        self.python_pattern = jvm("org.apache.spark.sql.catalyst.trees.TreePattern").PYTHON_UDF()
        self.to_column = jvm("org.apache.spark.sql.classic.ExpressionUtils").column
        self._number = jvm("java.lang.System").identityHashCode
        self._weak_reference = jvm("java.lang.ref.WeakReference")
        self._collected = jvm("java.lang.ref.ReferenceQueue")()
        self._lock = threading.Lock()
        self._known: dict[int, list[tuple[Any, Shipment | Function]]] = {}

    def remember(self, jvm_function: Any, made_from: Shipment | Function) -> None:
        """Only the JVM knows how long some plan has the function."""
        reference = self._weak_reference(jvm_function, self._collected)
        with self._lock:
            if list(iter(self._collected.poll, None)):
                self._known = {
                    number: alive
                    for number, entries in self._known.items()
                    if (alive := [entry for entry in entries if not entry[0].refersTo(None)])
                }
            self._known.setdefault(self._number(jvm_function), []).append((reference, made_from))

    def recall(self, jvm_function: Any) -> Shipment | Function | None:
        entries = self._known.get(self._number(jvm_function), [])
        return next((made for reference, made in entries if reference.refersTo(jvm_function)), None)


def _context() -> _Context:
    context = SparkContext._active_spark_context
    kept: _Context | None = vars(context).get("_broadhead")
    return kept or vars(context).setdefault("_broadhead", _Context(context))


def hook() -> None:
    udf_class: Any = UserDefinedFunction
    create_judf = udf_class._create_judf

    def create_shipping_judf(self: Any, func: Any, include_transpiled: bool = True) -> Any:
        settings = SparkSession._getActiveSessionOrCreate().conf
        described = (self._name, self.evalType, self.deterministic, self.returnType)
        made_from: Shipment | Function | None
        if self.evalType in AGGREGATE_KINDS | GROUPED_MAP_KINDS:
            made_from = Function(Snapshot(func), *described)
        elif made_from := None if self.transpiled else shipment_for(func, *described):
            own = {key: settings.get(key, None) for key in OWN_SETTINGS}
            func = Shipment(made_from.cargo, Driver(_context().tallies, own))
            self = copy.copy(self)
            self.evalType = arrow_kind(self.evalType, self.returnType, settings)
        judf = create_judf(self, func, include_transpiled)
        if made_from:
            _context().remember(judf.func(), made_from)
        return judf

    udf_class._create_judf = create_shipping_judf

    frame_class: Any = ClassicDataFrame
    group_by = frame_class.groupBy

    @functools.wraps(group_by)
    def group_by_known_keys(self: Any, *cols: Any) -> Any:
        grouped = group_by(self, *cols)
        keys = cols[0] if len(cols) == 1 and not isinstance(cols[0], str | int | Column) else cols
        grouped._keys = [self[key - 1] if isinstance(key, int) else key for key in keys]
        return grouped

    frame_class.groupBy = frame_class.groupby = group_by_known_keys
    rewrite_grouped_maps(_Classic(), GroupedData, PandasCogroupedOps)
    rewrite_aggregates(_Classic(), frame_class, GroupedData)


class _Classic:
    functions: Any = functions
    window: Any = Window
    udf_class: Any = UserDefinedFunction

    def keys(self, grouped: Any) -> list[Key] | None:
        return getattr(grouped, "_keys", None)

    def is_reference(self, column: Column) -> bool:
        return _kind(_expression(column)) in ("UnresolvedAttribute", "AttributeReference")

    def mapped_function(self, frame: DataFrame) -> Function:
        function = _context().recall(frame._jdf.queryExecution().analyzed().functionExpr().func())
        assert isinstance(function, Function)
        return function

    def replace_aggregates(
        self, column: Column, replace: Callable[[AggregateCall], Column]
    ) -> Column:
        def replaced(expression: Any) -> Any:
            if not _has_python(expression) or (kind := _kind(expression)) == "WindowExpression":
                return expression
            children = _items(expression.children())
            if kind == "AggregateExpression" and _kind(children[0]) == "PythonUDAF":
                function = _context().recall(children[0].func())
                if not isinstance(function, Function):
                    return expression
                arguments, keywords = _arguments(children[0])
                columns = [_column(argument) for argument in arguments]
                call = AggregateCall(function, columns, keywords, _column(expression))
                return _expression(replace(call))
            context: Any = SparkContext._active_spark_context
            return expression.withNewChildren(_to_seq(context, [*map(replaced, children)]))

        expression = _expression(column)
        return _column(replaced(expression)) if _has_python(expression) else column


def applications(frame: DataFrame) -> Iterator[Application]:
    """From the leaves of the plan to its root."""
    found = {}
    waiting = [(frame._jdf.queryExecution().analyzed(), True)]
    while waiting:
        node, is_plan = waiting.pop()
        if not _has_python(node):
            continue
        waiting += ((child, is_plan) for child in _items(node.children()))
        if is_plan:
            waiting += ((subquery, True) for subquery in _items(node.subqueries()))
            waiting += ((expression, False) for expression in _items(node.expressions()))
        elif _kind(node) in ("PythonUDF", "PythonUDAF"):
            found[node.resultId().id()] = node
    for call in reversed(found.values()):
        arguments, keywords = _arguments(call)
        types = StructType()
        for argument in arguments:
            name = argument.name() if _kind(argument) == "AttributeReference" else ""
            types.add(name, _parse_datatype_json_string(argument.dataType().json()))
        made_from = _context().recall(call.func())
        shipment = made_from if isinstance(made_from, Shipment) else None
        yield Application(call.name(), call.evalType(), shipment, types, keywords)


def tallies() -> Tallies:
    value: Tallies = _context().tallies.value
    return value


def _arguments(call: Any) -> tuple[list[Any], tuple[str, ...]]:
    children = _items(call.children())
    named = [child for child in children if _kind(child) == "NamedArgumentExpression"]
    positional = children[: len(children) - len(named)]
    return [*positional, *(child.value() for child in named)], (*(c.key() for c in named),)


def _has_python(tree: Any) -> bool:
    return bool(tree.containsPattern(_context().python_pattern))


def _kind(tree: Any) -> str:
    return str(tree.nodeName())


def _items(sequence: Any) -> list[Any]:
    return [sequence.apply(position) for position in range(sequence.size())]


def _expression(column: Column) -> Any:
    return SparkSession._getActiveSessionOrCreate()._jsparkSession.expression(column._jc)


def _column(expression: Any) -> Column:
    return Column(_context().to_column(expression))
