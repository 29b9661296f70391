"""Rewrites `applyInPandas` and `applyInArrow` into `mapInArrow` over whole groups."""

import contextlib
import functools
from collections.abc import Callable, Sequence
from typing import Any

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame
from pyspark.sql.types import StructType

from broadhead.cluster.conditions import (
    LeftToSpark,
)
from broadhead.cluster.grouping import Api, Key, is_first_of_group, require_exact
from broadhead.cluster.shipment import Shipment
from broadhead.cluster.sites import Function, Site, row_type
from broadhead.cluster.whole_groups import GroupedMap


def rewrite_grouped_maps(api: Api, grouped_class: Any, cogrouped_class: Any) -> None:
    for name in ("applyInPandas", "applyInArrow"):
        _hook_map(api, grouped_class, name, lambda grouped: [grouped])
        _hook_map(api, cogrouped_class, name, lambda both: [both._gd1, both._gd2])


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
        require_exact(frame, fields, frame.schema, function.result)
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
        *names, *["is_left"] * is_cogroup, is_first_of_group(api, key_names).alias("is_first")
    )
    assert isinstance(function.result, StructType)
    return marked.mapInArrow(Shipment(cargo), function.result)
