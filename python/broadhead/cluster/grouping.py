"""Rewrites grouped calls, so that an executor's Python gets many whole groups at once.

A window over the keys marks the first row of each group. It asks of Spark the same distribution and
order as a grouped call does, so the shuffle, the equality of keys and the order within a group
stay Spark's. A repartition would not: Spark drops the sorts and repartitions below one.
"""

import contextlib
import dataclasses
import functools
import itertools
import re
from collections.abc import Callable, Sequence
from typing import Any, Protocol

from pyspark.errors import AnalysisException
from pyspark.sql import Column, DataFrame
from pyspark.sql.types import DataType, StructField, StructType
from pyspark.util import PythonEvalType as Kind

from broadhead.cluster.conditions import (
    LeftToSpark,
    require_known_time_zone,
    require_known_types,
    require_usual_settings,
)
from broadhead.cluster.shipment import Shipment
from broadhead.cluster.sites import Function, Site, row_type
from broadhead.cluster.whole_groups import GroupedAggregates, GroupedMap

Key = Column | str

AGGREGATE_KINDS = frozenset(
    {
        Kind.SQL_GROUPED_AGG_PANDAS_UDF,
        Kind.SQL_GROUPED_AGG_PANDAS_ITER_UDF,
        Kind.SQL_GROUPED_AGG_ARROW_UDF,
        Kind.SQL_GROUPED_AGG_ARROW_ITER_UDF,
    }
)
_RESULTS = "__broadhead_results"
# It would take in the columns that the rewrite adds.
_STAR = re.compile(r"(?<!count\()\*\s*[,)]")


@dataclasses.dataclass(frozen=True)
class AggregateCall:
    function: Function
    arguments: list[Column]
    keywords: tuple[str, ...]
    column: Column  # the whole call


class Api(Protocol):
    """What differs between classic PySpark and Spark Connect."""

    functions: Any
    window: Any
    udf_class: Any

    def keys(self, grouped: Any) -> list[Key] | None:
        """Nothing for a rollup, a cube or a pivot."""

    def is_reference(self, column: Column) -> bool: ...

    def mapped_function(self, frame: DataFrame) -> Function:
        """That of a DataFrame which is a grouped map."""

    def replace_aggregates(
        self, column: Column, replace: Callable[[AggregateCall], Column]
    ) -> Column:
        """With each call of an aggregating function replaced, unless it is over a window."""


def rewrite_grouped_calls(api: Api, grouped_class: Any, cogrouped_class: Any) -> None:
    for name in ("applyInPandas", "applyInArrow"):
        _hook_map(api, grouped_class, name, lambda grouped: [grouped])
        _hook_map(api, cogrouped_class, name, lambda both: [both._gd1, both._gd2])
    sparks_agg = grouped_class.agg

    @functools.wraps(sparks_agg)
    def agg(self: Any, *exprs: Any) -> Any:
        keys = api.keys(self)
        if keys and all(isinstance(expr, Column) for expr in exprs):
            # Spark's own analysis has the last word on what is wrong with a query.
            with contextlib.suppress(LeftToSpark, AnalysisException):
                return _aggregate(api, self._df, keys, exprs, sparks_agg)
        return sparks_agg(self, *exprs)

    grouped_class.agg = agg


def _hook_map(api: Api, owner: Any, name: str, sides_of: Callable[[Any], list[Any]]) -> None:
    sparks_map = getattr(owner, name)

    @functools.wraps(sparks_map)
    def apply(self: Any, func: Any, schema: Any) -> Any:
        original = sparks_map(self, func, schema)
        sides = [(side._df, keys) for side in sides_of(self) if (keys := api.keys(side))]
        if len(sides) == len(sides_of(self)):
            with contextlib.suppress(LeftToSpark, AnalysisException):
                return _map(api, api.mapped_function(original), sides)
        return original

    setattr(owner, name, apply)


def _map(api: Api, function: Function, sides: Sequence[tuple[DataFrame, list[Key]]]) -> DataFrame:
    is_cogroup = len(sides) == 2
    frames, key_types, side_names = [], [], []
    for side, (frame, keys) in enumerate(sides):
        names = [f"side{side}_{position}" for position in range(len(frame.columns))]
        own = {} if is_cogroup else dict(zip(frame.columns, names, strict=True))
        key_names = [
            own[key] if isinstance(key, str) and key in own else f"key{position}"
            for position, key in enumerate(keys)
        ]
        added = {n: key for n, key in zip(key_names, keys, strict=True) if n not in names}
        renamed = frame.select(*added.values(), "*").toDF(*added, *names)
        fields = [renamed.schema[name] for name in key_names]
        _require_exact(frame, fields, frame.schema, function.result)
        frames.append(
            renamed.withColumn("is_left", api.functions.lit(side == 0)) if is_cogroup else renamed
        )
        key_types.append(row_type(field.dataType for field in fields))
        side_names.append(names)
    if key_types[0] != key_types[-1]:
        raise LeftToSpark("the keys of its sides have different types")

    rows = functools.reduce(lambda a, b: a.unionByName(b, allowMissingColumns=True), frames)
    names = [name for name in rows.columns if name != "is_left"]
    cargo = GroupedMap(
        Site(function, (*(frame.schema for frame, _ in sides), key_types[0])),
        keys=[names.index(name) for name in key_names],
        sides=[[names.index(name) for name in side] for side in side_names],
    )
    marked = rows.select(
        *names, *["is_left"] * is_cogroup, _is_first(api, key_names).alias("is_first")
    )
    assert isinstance(function.result, StructType)
    return marked.mapInArrow(Shipment(cargo), function.result)


def _aggregate(
    api: Api, frame: DataFrame, keys: list[Key], exprs: Sequence[Column], agg: Callable[..., Any]
) -> DataFrame:
    """Spark's own `agg` picks the results from the rows, so all around them keeps its meaning."""
    calls: list[AggregateCall] = []

    def pick_result(call: AggregateCall) -> Any:
        calls.append(call)
        return api.functions.first(f"{_RESULTS}._{len(calls) - 1}", ignorenulls=True)

    picked = [api.replace_aggregates(expr, pick_result) for expr in exprs]
    if not calls or any(_STAR.search(str(expr)) for expr in exprs):
        raise LeftToSpark("it takes all columns")

    arguments = [argument for call in calls for argument in call.arguments]
    fields = frame.select(*keys, *arguments).schema.fields
    if len(fields) != len(keys) + len(arguments):
        raise LeftToSpark("it takes all columns")
    _require_exact(frame, fields[: len(keys)], *(field.dataType for field in fields))
    require_known_types(*(call.function.result for call in calls))
    types = (field.dataType for field in fields)
    cargo = GroupedAggregates(
        row_type(itertools.islice(types, len(keys))),
        [
            Site(c.function, (*itertools.islice(types, len(c.arguments)),), c.keywords)
            for c in calls
        ],
    )

    keyed, fixed_keys, named_keys = _with_fixed_keys(api, frame, keys, agg)
    shipped = api.udf_class(
        Shipment(cargo),
        cargo.result,
        evalType=Kind.SQL_SCALAR_ARROW_ITER_UDF,
        deterministic=all(call.function.deterministic for call in calls),
    )
    results = shipped(*fixed_keys, *arguments, _is_first(api, fixed_keys))
    rewritten: DataFrame = agg(keyed.withColumn(_RESULTS, results).groupBy(named_keys), *picked)
    if not any(_RESULTS in name for name in rewritten.columns):
        return rewritten
    names = agg(frame.groupBy(keys), *(call.column for call in calls)).columns[-len(calls) :]
    placeholder = re.compile(rf"first\({_RESULTS}\._(\d+)\)")
    return rewritten.withColumnsRenamed(
        {old: placeholder.sub(lambda found: names[int(found[1])], old) for old in rewritten.columns}
    )


def _with_fixed_keys(
    api: Api, frame: DataFrame, keys: list[Key], agg: Callable[..., Any]
) -> tuple[DataFrame, list[Key], list[Key]]:
    """A key that is an expression is computed once, as it may give another value the second time.

    Gives the rows, the keys in them, and those keys under the names that Spark gives the originals.
    """
    computed = {
        position: key
        for position, key in enumerate(keys)
        if isinstance(key, Column) and not api.is_reference(key)
    }
    if not computed:
        return frame, keys, keys
    spark_names = agg(frame.groupBy(keys), api.functions.count("*")).columns
    fixed, named = list(keys), list(keys)
    for position, key in computed.items():
        fixed[position] = name = f"__broadhead_key{position}"
        named[position] = api.functions.col(name).alias(spark_names[position])
        frame = frame.withColumn(name, key)
    return frame, fixed, named


def _is_first(api: Api, keys: Sequence[Key]) -> Column:
    # Unlike `row_number`, it needs no order beyond the keys, which would slow the sort.
    so_far = api.window.partitionBy(*keys).rowsBetween(
        api.window.unboundedPreceding, api.window.currentRow
    )
    is_first: Column = api.functions.count("*").over(so_far) == 1
    return is_first


def _require_exact(frame: DataFrame, keys: Sequence[StructField], *types: DataType) -> None:
    settings: Any = frame.sparkSession.conf
    require_usual_settings(settings.get)
    require_known_time_zone(settings.get("spark.sql.session.timeZone"))
    require_known_types(*(key.dataType for key in keys), *types)
    if frame.isStreaming or any(key.metadata.get("spark.sessionWindow") for key in keys):
        raise LeftToSpark("its groups are those of a stream or of sessions")
