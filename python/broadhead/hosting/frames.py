"""Makes Connect's DataFrames behave as classic ones, resolved once, when they are made."""

import functools
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from pyspark.errors import PySparkAttributeError, PySparkTypeError
from pyspark.sql import Column, Row
from pyspark.sql.connect import functions
from pyspark.sql.connect.column import Column as ConnectColumn
from pyspark.sql.connect.dataframe import DataFrame
from pyspark.sql.connect.group import GroupedData
from pyspark.sql.connect.plan import HtmlString, LogicalPlan, NAFill
from pyspark.sql.types import StructType, _parse_datatype_json_string

from broadhead import _core
from broadhead.display import notebook
from broadhead.engine import Engine
from broadhead.hosting.as_of_join import join_as_of
from broadhead.hosting.client import EmbeddedClient
from broadhead.hosting.encoder import OuterColumn, ResolvedPlan, encode_plan
from broadhead.hosting.rdd import RDD

# PySpark caches their results by DataFrame, which would keep every such DataFrame for ever.
_CACHED_METHODS = ["inputFiles", "isEmpty", "isLocal", "semanticHash"]
_EAGER = "spark.sql.repl.eagerEval"


def engine_and_relation(frame: object) -> tuple[Engine, _core.Relation]:
    if not (isinstance(frame, DataFrame) and isinstance(frame._plan, ResolvedPlan)):
        raise PySparkTypeError(f"Expected a DataFrame of Broadhead, not {type(frame).__name__}.")
    client: Any = frame._session.client
    return client.engine, frame._plan.relation


def resolve_frames_eagerly() -> None:
    frame_class: Any = DataFrame
    connect_init = DataFrame.__init__

    def init(self: DataFrame, plan: Any, session: Any) -> None:
        if isinstance(session.client, EmbeddedClient) and not isinstance(plan, ResolvedPlan):
            plan = session.client.resolve(plan)
        connect_init(self, plan, session)

    frame_class.__init__ = init
    column_class: Any = ConnectColumn
    column_class.outer = lambda column: ConnectColumn(OuterColumn(column._expr))
    grouped_class: Any = GroupedData
    grouped_class.pivot = _pivot
    for name in _CACHED_METHODS:
        setattr(DataFrame, name, getattr(DataFrame, name).__wrapped__)
    for name, member in vars(_EmbeddedFrame).items():
        if isinstance(member, property):
            assert member.fget is not None
            connect_getter = getattr(DataFrame, name).fget
            setattr(DataFrame, name, property(_if_embedded(member.fget, connect_getter)))
        elif callable(member):
            setattr(DataFrame, name, _if_embedded(member, getattr(DataFrame, name)))


def _if_embedded(ours: Callable[..., Any], connects: Callable[..., Any]) -> Callable[..., Any]:
    """Sessions of a real Connect server, in the same process, stay as they are."""

    @functools.wraps(connects)
    def choose(frame: Any, /, *args: Any, **kwargs: Any) -> Any:
        is_embedded = isinstance(frame._plan, ResolvedPlan)
        return (ours if is_embedded else connects)(frame, *args, **kwargs)

    return choose


_connect_column = DataFrame._col
_connect_fillna = DataFrame.fillna
_connect_html = DataFrame._repr_html_
_connect_json = DataFrame.toJSON
_connect_item = DataFrame.__getitem__
_connect_pivot = GroupedData.pivot


@functools.wraps(_connect_pivot)
def _pivot(groups: GroupedData, pivot_col: str, values: Iterable[Any] | None = None) -> GroupedData:
    """Connect refuses to list a null or a date, which classic Spark takes."""
    pivoted = _connect_pivot(groups, pivot_col)
    if values is not None:
        pivoted._pivot_values = [functions.lit(value) for value in values]
    return pivoted


class _EmbeddedFrame:
    """The members that replace those of Connect's DataFrame. It has no instances."""

    @property
    def columns(self: Any) -> list[str]:
        return list(self._plan.columns)

    @property
    def _schema(self: Any) -> StructType:
        schema: StructType = self._plan.schema
        return schema

    @property
    def schema(self: Any) -> Any:
        """A fresh copy, because programs change the schema that they are given."""
        return _parse_datatype_json_string(self._plan.relation.schema_json)

    @property
    def rdd(self: Any) -> RDD:
        return RDD.of_frame(self)

    def __getattr__(self: Any, name: str) -> Column:
        is_checked = name.startswith("_") or not self._plan.is_correlated
        if is_checked and not self._plan.relation.has_column(name):
            needs_jvm = name.startswith("_j")
            condition = "JVM_ATTRIBUTE_NOT_SUPPORTED" if needs_jvm else "ATTRIBUTE_NOT_SUPPORTED"
            raise PySparkAttributeError(errorClass=condition, messageParameters={"attr_name": name})
        column: Column = self._col(name)
        return column

    def __getitem__(self: Any, item: Any) -> Any:
        if (
            isinstance(item, str)
            and not self._plan.is_correlated
            and not self._plan.relation.has_column(item)
        ):
            self.select(item)  # raises now if the name means nothing
        return _connect_item(self, item)

    def _col(self: Any, name: str, is_metadata_column: bool = False) -> Column:
        column = _connect_column(self, name, is_metadata_column)
        # The column refers to this DataFrame by a number, and may outlive it.
        vars(column._expr)["source_plan"] = self._plan
        return column

    def _repr_html_(self: Any) -> str | None:
        engine, relation = engine_and_relation(self)
        conf = engine.conf
        if conf.get(f"{_EAGER}.enabled", None) is not None or not notebook.is_in_notebook():
            return _connect_html(self)
        rows, width = int(conf[f"{_EAGER}.maxNumRows"]), int(conf[f"{_EAGER}.truncate"])
        functions = engine.core.functions(relation, conf.settings)
        return notebook.preview(
            self.dtypes,
            all(function.is_pure for function in functions),
            lambda: DataFrame(HtmlString(self._plan, rows, width), self._session).collect()[0][0],
        )

    def fillna(self: Any, value: Any, subset: Any = None) -> Any:
        filled = _connect_fillna(self, value, subset)  # also checks the arguments
        if not isinstance(value, dict):
            return filled
        # A dict's values are cast to their columns, and Connect's message does not say it was one.
        plan = NAFill(self._plan, list(value), list(value.values()))
        message = encode_plan(plan, self._session.client.engine)
        message["fill_na"]["by_column"] = True
        return DataFrame(
            self._session.client.resolve_message(message, plan._plan_id), self._session
        )

    def checkpoint(self: Any, eager: bool = True) -> Any:
        engine, relation = engine_and_relation(self)
        rows = {"handle": engine.query(relation).checkpoint()}
        plan = self._session.client.resolve_message(rows, LogicalPlan._fresh_plan_id())
        return DataFrame(plan, self._session)

    def localCheckpoint(self: Any, eager: bool = True, storageLevel: object = None) -> Any:
        return self.checkpoint(eager)

    def toJSON(self: Any, use_unicode: bool = True) -> RDD:
        texts = RDD.of_frame(_connect_json(self))
        return texts.mapPartitionsWithIndex(
            lambda _, rows: (row[0] if use_unicode else row[0].encode() for row in rows)
        )

    _joinAsOf = join_as_of

    def collect(self) -> list[Row]:
        engine, relation = engine_and_relation(self)
        return engine.to_rows(relation)

    def toLocalIterator(self, prefetchPartitions: bool = False) -> Iterator[Row]:
        engine, relation = engine_and_relation(self)
        return engine.iterate_rows(relation)

    def foreach(self: Any, f: Callable[[Row], None]) -> None:
        self.rdd.foreach(f)

    def foreachPartition(self: Any, f: Callable[[Iterator[Row]], None]) -> None:
        self.rdd.foreachPartition(f)
