"""The partitions of an RDD: a DataFrame, and one Python function that `mapInArrow` runs on it.

Workers import this module to run that function, so it does not import the Connect client.
"""

import collections
import functools
import io
import itertools
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa
from pyspark import TaskContext, cloudpickle
from pyspark.sql import DataFrame
from pyspark.sql.conversion import LocalDataToArrowConversion
from pyspark.sql.types import BinaryType, IntegerType, StructType, _make_type_verifier

from broadhead import _core
from broadhead.messages import type_handle
from broadhead.snapshot import _OriginalUnpickler

Batches = Iterator[pa.RecordBatch]
Step = Callable[[int, Iterator[Any]], Iterable[Any]]  # takes a partition's number and its items

_CHUNK_ITEMS = 2048
_CHUNK = StructType().add("partition", IntegerType()).add("items", BinaryType())


@dataclass(frozen=True)
class Partitions:
    source: DataFrame
    steps: tuple[Step, ...]  # the first takes the batches of `source`

    @classmethod
    def of_frame(cls, frame: DataFrame) -> "Partitions":
        schema = frame.schema

        def rows(_: int, batches: Batches) -> Iterator[Any]:
            row = type_handle(schema)
            for batch in batches:
                yield from _core.Rows(batch.__arrow_c_stream__(), row).to_list()

        # Positional names, since a DataFrame's own may repeat.
        return cls(frame.toDF(*(f"_{n}" for n in range(len(schema)))), (rows,))

    @classmethod
    def of_items(cls, session: Any, items: Iterable[Any], count: int) -> "Partitions":
        data = items if isinstance(items, range) else list(items)
        bounds = itertools.pairwise(len(data) * n // count for n in range(count + 1))
        parts = [cloudpickle.dumps(data[start:end]) for start, end in bounds]
        return cls(session.range(0, count, 1, count), (lambda n, _: cloudpickle.loads(parts[n]),))

    @classmethod
    def shuffled(cls, count: int, *inputs: "Partitions") -> "Partitions":
        """The inputs' items are pairs: a new partition's number, and what goes there.

        They run now, and their output is kept like a checkpoint, as Spark keeps that of a shuffle.
        """
        kept = [each._mapped(_routed_chunks, _CHUNK).localCheckpoint() for each in inputs]
        chunks = functools.reduce(lambda left, right: left.union(right), kept)

        def items(_: int, batches: Batches) -> Iterator[Any]:
            return _unpickled(chunk for batch in batches for chunk in batch[1].to_pylist())

        return cls(chunks.repartitionById(count, "partition"), (items,))

    def then(self, step: Step) -> "Partitions":
        return replace(self, steps=(*self.steps, step))

    def count(self) -> int:
        from broadhead.hosting.frames import engine_and_relation

        engine, relation = engine_and_relation(self.source)
        return engine.query(relation).partition_count()

    def collect(self) -> list[Any]:
        return list(_unpickled(row.items for row in self._chunks().collect()))

    def iterate(self) -> Iterator[Any]:
        return _unpickled(row.items for row in self._chunks().toLocalIterator())

    def to_frame(self, schema: StructType) -> DataFrame:
        def to_rows(items: Iterable[Any]) -> Batches:
            for chunk in _in_chunks(items):
                verify_rows(chunk, schema)
                yield from LocalDataToArrowConversion.convert(chunk, schema, False).to_batches()

        return self._mapped(to_rows, schema)

    def _chunks(self) -> DataFrame:
        return self._mapped(
            lambda items: (_pickled({0: chunk}) for chunk in _in_chunks(items)), _CHUNK
        )

    def _mapped(self, output: Callable[[Iterable[Any]], Batches], schema: StructType) -> DataFrame:
        session: Any = self.source.sparkSession
        steps, spill_folder = self.steps, session.conf.settings.spill_folder

        def rdd(batches: Batches) -> Batches:
            os.environ["SPARK_LOCAL_DIRS"] = spill_folder  # for PySpark's sorts and merges
            task = TaskContext.get()
            assert task is not None
            items: Iterable[Any] = batches
            for step in steps:
                items = step(task.partitionId(), iter(items))
            return output(items)

        return self.source.mapInArrow(rdd, schema)


def verify_rows(rows: list[Any], schema: StructType) -> None:
    """As classic Spark does. Connect's conversion alone would store 1.5 in an int column as 1."""
    verify = _make_type_verifier(schema)
    for row in rows:
        verify(row)


def _in_chunks(items: Iterable[Any], size: int = _CHUNK_ITEMS) -> Iterator[list[Any]]:
    remaining = iter(items)
    while chunk := list(itertools.islice(remaining, size)):
        yield chunk


def _routed_chunks(pairs: Iterable[tuple[int, Any]]) -> Batches:
    for chunk in _in_chunks(pairs, 8 * _CHUNK_ITEMS):
        by_partition = collections.defaultdict(list)
        for partition, item in chunk:
            by_partition[partition].append(item)
        yield _pickled(by_partition)


def _pickled(by_partition: dict[int, list[Any]]) -> pa.RecordBatch:
    chunks = [cloudpickle.dumps(items) for items in by_partition.values()]
    return pa.record_batch({"partition": list(by_partition), "items": chunks})


def _unpickled(chunks: Iterable[bytes]) -> Iterator[Any]:
    for chunk in chunks:
        yield from _OriginalUnpickler(io.BytesIO(chunk)).load()
