"""What the rewrites of grouped calls share. They give Python many whole groups at once.

A window over the keys marks the first row of each group. It asks of Spark the same distribution and
order as a grouped call does, so the shuffle, the equality of keys and the order within a group
stay Spark's. A repartition would not: Spark drops the sorts and repartitions below one.
"""

import dataclasses
from collections.abc import Callable, Sequence
from typing import Any, Protocol

from pyspark.sql import Column, DataFrame
from pyspark.sql.types import DataType, StructField
from pyspark.util import PythonEvalType as Kind

from broadhead.cluster.conditions import (
    LeftToSpark,
    require_arrow_types,
    require_known_time_zone,
    require_usual_settings,
)
from broadhead.cluster.sites import Function

Key = Column | str

AGGREGATE_KINDS = frozenset(
    {
        Kind.SQL_GROUPED_AGG_PANDAS_UDF,
        Kind.SQL_GROUPED_AGG_PANDAS_ITER_UDF,
        Kind.SQL_GROUPED_AGG_ARROW_UDF,
        Kind.SQL_GROUPED_AGG_ARROW_ITER_UDF,
    }
)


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


def is_first_of_group(api: Api, keys: Sequence[Key]) -> Column:
    # Unlike `row_number`, it needs no order beyond the keys, which would slow the sort.
    so_far = api.window.partitionBy(*keys).rowsBetween(
        api.window.unboundedPreceding, api.window.currentRow
    )
    is_first: Column = api.functions.count("*").over(so_far) == 1
    return is_first


def require_exact(frame: DataFrame, keys: Sequence[StructField], *types: DataType) -> None:
    settings: Any = frame.sparkSession.conf
    require_usual_settings(settings.get)
    require_known_time_zone(settings.get("spark.sql.session.timeZone"))
    require_arrow_types(*(key.dataType for key in keys), *types)
    if frame.isStreaming or any(key.metadata.get("spark.sessionWindow") for key in keys):
        raise LeftToSpark("its groups are those of a stream or of sessions")
