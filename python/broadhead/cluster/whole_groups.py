"""Runs grouped functions on an executor, over many whole groups in each call.

Spark gives a partition's rows group by group. Their last column is true where a group begins.
"""

import dataclasses
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from pyspark.sql.types import StructType

from broadhead import _core
from broadhead.cluster.conditions import LeftToSpark
from broadhead.cluster.sites import Call, Site, from_arrow, row_type
from broadhead.cluster.tasks import Task
from broadhead.messages import type_handle

Batches = Iterator[pa.RecordBatch]


@dataclasses.dataclass(frozen=True)
class GroupedMap:
    """A function for `mapInArrow`. A cogroup's last column but one is true on the left side."""

    site: Site
    keys: list[int]  # positions among the columns
    sides: list[list[int]]

    @property
    def name(self) -> str:
        return self.site.function.name

    def sites(self, arguments: StructType, keywords: Sequence[str]) -> list[Site]:
        return [self.site]

    def arrive(self, task: Task) -> Callable[..., Any]:
        return functools.partial(self._run, task)

    def _run(self, task: Task, batches: Batches) -> Batches:
        call = Call(self.site, _settings(task))
        *side_types, key_type = map(type_handle, self.site.arguments)
        for rows, offsets in _whole_groups(batches):
            keys = from_arrow(rows.select(self.keys).take(offsets[:-1]), key_type)
            sides = zip(self._split(rows, offsets), side_types, strict=True)
            yield from call.on_groups(
                keys, [(from_arrow(side, row), ends.tolist()) for (side, ends), row in sides]
            )
        task.report_calls([call])

    def _split(self, rows: pa.Table, offsets: Any) -> Iterator[tuple[pa.Table, Any]]:
        if len(self.sides) == 1:
            yield rows.select(self.sides[0]), offsets
            return
        is_left = rows.column(-2).to_numpy()
        for columns, mask in zip(self.sides, (is_left, ~is_left), strict=True):
            yield rows.select(columns).filter(mask), np.searchsorted(np.flatnonzero(mask), offsets)


@dataclasses.dataclass(frozen=True)
class GroupedAggregates:
    """An Arrow function of an iterator, whose arguments are the keys and then those of each site.

    It gives a struct of the aggregates on the first row of each group, and null on the others.
    """

    keys: StructType
    aggregates: list[Site]

    @property
    def name(self) -> str:
        return ", ".join(site.function.name for site in self.aggregates)

    @property
    def result(self) -> StructType:
        return row_type(site.function.result for site in self.aggregates)

    def sites(self, arguments: StructType, keywords: Sequence[str]) -> list[Site]:
        return self.aggregates

    def arrive(self, task: Task) -> Callable[..., Any]:
        return functools.partial(self._run, task)

    def _run(self, task: Task, arguments: Iterator[tuple[pa.Array, ...]]) -> Iterator[pa.Array]:
        settings, key_type = _settings(task), type_handle(self.keys)
        calls = [Call(site, settings) for site in self.aggregates]
        batches = (pa.record_batch(list(columns), [""] * len(columns)) for columns in arguments)
        for rows, offsets in _whole_groups(batches):
            end = len(self.keys)
            keys = from_arrow(rows.select(range(end)).take(offsets[:-1]), key_type)
            values = []
            for call in calls:
                start, end = end, end + len(call.site.arguments)
                side = from_arrow(rows.select(range(start, end)), call.arguments), offsets.tolist()
                values.append(pa.concat_arrays([part[0] for part in call.on_groups(keys, [side])]))
            is_first = rows.column(-1).to_numpy()
            groups = pa.array(np.cumsum(is_first) - 1, mask=~is_first)
            yield pa.StructArray.from_arrays(values, self.result.names).take(groups)
        task.report_calls(calls)


def _whole_groups(batches: Batches) -> Iterator[tuple[pa.Table, Any]]:
    """The groups that end in each batch, and their offsets. The rest waits for the next batch."""
    waiting: list[pa.RecordBatch] = []
    for batch in batches:
        starts = np.flatnonzero(batch.column(-1).to_numpy(zero_copy_only=False))
        if len(starts) and (waiting or starts[-1]):
            yield _with_offsets([*waiting, batch.slice(0, starts[-1])])
            waiting, batch = [], batch.slice(starts[-1])
        waiting.append(batch)
    if waiting:
        yield _with_offsets(waiting)


def _with_offsets(batches: list[pa.RecordBatch]) -> tuple[pa.Table, Any]:
    rows = pa.Table.from_batches(batches)
    return rows, np.append(np.flatnonzero(rows.column(-1).to_numpy()), rows.num_rows)


def _settings(task: Task) -> _core.Settings:
    try:
        return task.settings()
    except LeftToSpark as reason:
        raise RuntimeError(
            f"This DataFrame was made before {reason.cause}. Make it again after that setting."
        ) from None
