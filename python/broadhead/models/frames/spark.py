"""Spark's rows as a frame and back, exactly as the workers convert them."""

from typing import Any

import pandas as pd
from pyspark.errors import PySparkRuntimeError

from broadhead.models.frames.columns import Filled, Input, Received
from broadhead.models.frames.frame import Frame
from broadhead.models.intrinsics import (
    give_up,
    item,
    new_struct,
    refuse,
    relabel,
    type_of,
    unrolled,
)
from broadhead.models.registry import static
from broadhead.models.spark_types import SparkField, SparkType
from broadhead.worker.results import match_columns


def frame_from_spark(raws: Any, inputs: list[Input], index: Any) -> Any:
    columns = [Received(item(raws, source.position), source, None) for source in unrolled(inputs)]
    names = [source.name for source in unrolled(inputs)]
    return Frame(names, columns, index)


@static
def _sources(
    labels: tuple[Any, ...], result: SparkType, allow_extra_columns: bool
) -> tuple[tuple[int, SparkField], ...] | None:
    """For each field, the place of its column or -1. None if they do not match."""
    names = [field.name for field in result.fields]
    try:
        places = match_columns(names, list(labels), allow_extra_columns) if labels else None
    except PySparkRuntimeError:
        return None
    fields = [field.kind.fields[0] for field in result.fields]
    return tuple(zip(places or [-1] * len(names), fields, strict=True))


def frame_to_spark(frame: Any, result: SparkType, allow_extra_columns: bool) -> Any:
    """`result` is a struct with an array for each column."""
    if frame is None:
        give_up()
    if type_of(frame) is not pd.DataFrame:
        refuse("returns a ", type_of(frame))
    sources = _sources(frame._names, result, allow_extra_columns)
    if sources is None:
        give_up()
    nulls = Filled(frame._index._extent, None)
    arrays = [
        (nulls if place < 0 else item(frame._columns, place)).to_spark(field)
        for place, field in unrolled(sources)
    ]
    fields = zip(unrolled(arrays), unrolled(result.fields))
    return new_struct(result, *[relabel(array, field.kind) for array, field in fields])
