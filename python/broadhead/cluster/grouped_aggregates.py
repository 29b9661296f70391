"""Rewrites `agg`, so that its aggregating UDFs run before it, over whole groups."""

import contextlib
import functools
import itertools
import re
from collections.abc import Callable, Sequence
from typing import Any

from pyspark.errors import AnalysisException
from pyspark.sql import Column, DataFrame
from pyspark.sql.types import NullType, StructField
from pyspark.util import PythonEvalType as Kind

from broadhead.cluster.conditions import (
    LeftToSpark,
    require_arrow_types,
)
from broadhead.cluster.grouping import AggregateCall, Api, Key, is_first_of_group, require_exact
from broadhead.cluster.shipment import Shipment
from broadhead.cluster.sites import Site, row_type
from broadhead.cluster.whole_groups import GroupedAggregates

_RESULTS = "__broadhead_results"
_PICKED = re.compile(rf"first\({_RESULTS}\._(\d+)(?:, true)?\)")
# It would take in the columns that the rewrite adds.
_STAR = re.compile(r"(?<!count\()\*\s*([,)]|'>$|$)")


def rewrite_aggregates(api: Api, frame_class: Any, grouped_class: Any) -> None:
    for name in ("sort", "orderBy", "filter", "where"):
        _hook_reader_of_aggregates(api, frame_class, name)
    sparks_agg = grouped_class.agg

    @functools.wraps(sparks_agg)
    def agg(self: Any, *exprs: Any) -> Any:
        keys = api.keys(self)
        if keys and all(isinstance(expr, Column) for expr in exprs):
            # Spark's own analysis has the last word on what is wrong with a query.
            with contextlib.suppress(LeftToSpark, AnalysisException):
                rewritten = _aggregate(api, self._df, keys, exprs, sparks_agg)
                vars(rewritten)["_as_written"] = lambda: sparks_agg(self, *exprs)
                return rewritten
        return sparks_agg(self, *exprs)

    grouped_class.agg = agg


def _hook_reader_of_aggregates(api: Api, frame_class: Any, name: str) -> None:
    """In `agg(f("x")).orderBy(f("x"))` Spark looks for the second call in the plan of the first."""
    method = getattr(frame_class, name)

    @functools.wraps(method)
    def read(self: Any, *args: Any, **keywords: Any) -> Any:
        if as_written := vars(self).get("_as_written"):
            columns = (c for arg in args for c in (arg if isinstance(arg, list) else [arg]))
            if _pick_results(api, [c for c in columns if isinstance(c, Column)])[1]:
                self = as_written()
        return method(self, *args, **keywords)

    setattr(frame_class, name, read)


def _aggregate(
    api: Api, frame: DataFrame, keys: list[Key], exprs: Sequence[Column], agg: Callable[..., Any]
) -> DataFrame:
    """Spark's own `agg` picks the results from the rows, so all around them keeps its meaning."""
    picked, calls = _pick_results(api, exprs)
    if not calls or any(_STAR.search(str(expr)) for expr in [*keys, *exprs]):
        raise LeftToSpark("it calls no function, or takes all columns")

    arguments = [argument for call in calls for argument in call.arguments]
    fields = frame.select(*keys, *arguments).schema.fields
    require_exact(frame, fields[: len(keys)], *(field.dataType for field in fields))
    require_arrow_types(*(call.function.result for call in calls))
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
    results = shipped(*fixed_keys, *arguments, is_first_of_group(api, fixed_keys))
    grouped = keyed.withColumn(_RESULTS, results).groupBy(named_keys)
    rewritten: DataFrame = agg(grouped, *picked)
    names = rewritten.columns[-len(exprs) :]
    if any(_RESULTS in name for name in names):
        wanted = _sparks_fields(functools.partial(agg, frame.groupBy(keys)), exprs, calls, names)
        named = [
            column.alias(field.name, metadata=field.metadata) if _RESULTS in name else column
            for column, name, field in zip(picked, names, wanted, strict=True)
        ]
        rewritten = agg(grouped, *named)
    return rewritten


def _pick_results(api: Api, exprs: Sequence[Column]) -> tuple[list[Column], list[AggregateCall]]:
    calls: list[AggregateCall] = []

    def pick(call: AggregateCall) -> Any:
        calls.append(call)
        return api.functions.first(f"{_RESULTS}._{len(calls) - 1}", ignorenulls=True)

    return [api.replace_aggregates(expr, pick) for expr in exprs], calls


def _sparks_fields(
    agg: Callable[..., DataFrame],
    exprs: Sequence[Column],
    calls: list[AggregateCall],
    names: list[str],
) -> list[StructField]:
    """What Spark calls the columns, which the rewrite has given these `names`."""
    with contextlib.suppress(AnalysisException):  # it refuses built-in aggregates beside UDFs
        return agg(*exprs).schema.fields[-len(exprs) :]
    of_calls = agg(*(call.column for call in calls)).columns[-len(calls) :]
    return [
        StructField(_PICKED.sub(lambda found: of_calls[int(found[1])], name), NullType())
        for name in names
    ]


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
    spark_names = dict(enumerate(agg(frame.groupBy(keys), api.functions.count("*")).columns))
    fixed, named = list(keys), list(keys)
    for position, key in computed.items():
        fixed[position] = name = f"__broadhead_key{position}"
        named[position] = api.functions.col(name).alias(spark_names.get(position, name))
        frame = frame.withColumn(name, key)
    return frame, fixed, named
