"""PySpark's RDD, with the few methods that need the JVM replaced. The others are built on these.

Workers import this module, so it does not import the Connect client.
"""

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NoReturn, Self

import pyspark
from pyspark import StorageLevel
from pyspark.core.rdd import portable_hash
from pyspark.serializers import AutoBatchedSerializer, CPickleSerializer
from pyspark.sql import DataFrame
from pyspark.sql.types import DataType, StructType, _infer_schema

from broadhead.errors import UnsupportedAttributeError
from broadhead.hosting.partitions import Partitions, Step

_INFERENCE_ITEMS = 100  # as in Spark
_Base: Any = pyspark.RDD
_ids = itertools.count()
_NEED_THE_JVM = """
    barrier cleanShuffleDependencies collectWithJobGroup countApprox countApproxDistinct
    getCheckpointFile getResourceProfile isCheckpointed isLocallyCheckpointed meanApprox
    saveAsHadoopDataset saveAsHadoopFile saveAsNewAPIHadoopDataset saveAsNewAPIHadoopFile
    saveAsPickleFile saveAsSequenceFile sumApprox toDebugString withResources _to_java_object_rdd
"""


class RDD(_Base):  # type: ignore[misc]
    partitioner = None
    is_cached = False
    _level = StorageLevel.NONE
    _name: str | None = None
    # How PySpark's sorts and merges write what they spill.
    _jrdd_deserializer = AutoBatchedSerializer(CPickleSerializer())

    def __init__(
        self, context: Any, plan: Callable[[], Partitions], count: Callable[[], int]
    ) -> None:
        """`plan` waits for an action, since it runs the shuffles that come before."""
        self.ctx = context
        self._plan = plan
        self._count = count
        self._kept: Partitions | None = None
        self._id = next(_ids)

    @classmethod
    def of_frame(cls, frame: DataFrame) -> "RDD":
        rows = Partitions.of_frame(frame)
        return cls(frame.sparkSession.sparkContext, lambda: rows, functools.cache(rows.count))

    @classmethod
    def of_items(cls, session: Any, items: Iterable[Any], slices: int) -> "RDD":
        _require_positive(slices)
        partitions = Partitions.of_items(session, items, slices)
        return cls(session.sparkContext, lambda: partitions, lambda: slices)

    def __repr__(self) -> str:
        return f"RDD[{self._id}]"

    def __reduce__(self) -> Any:
        raise TypeError("an RDD exists only in the driver")

    def _partitions(self) -> Partitions:
        if self.is_cached and not self._kept:
            numbered = self._plan().then(lambda n, items: ((n, item) for item in items))
            self._kept = Partitions.shuffled(self._count(), numbered)
        return self._kept or self._plan()

    def _shuffle(self, count: int, *routes: "RDD") -> "RDD":
        """The items of `routes` are pairs: a new partition's number, and what goes there."""
        _require_positive(count)

        @functools.cache
        def plan() -> Partitions:
            return Partitions.shuffled(count, *(route._partitions() for route in routes))

        return RDD(self.ctx, plan, lambda: count)

    def _sent(self, targets: Callable[[int], Iterable[int]]) -> "RDD":
        """Routes each partition, whole, to those that `targets` gives for its number."""

        def route(number: int, items: Iterator[Any]) -> Iterable[Any]:
            places = list(targets(number))
            return ((place, item) for item in items for place in places)

        return self.mapPartitionsWithIndex(route)

    def mapPartitionsWithIndex(self, f: Step, preservesPartitioning: bool = False) -> "RDD":
        return RDD(self.ctx, lambda: self._partitions().then(f), self._count)

    def getNumPartitions(self) -> int:
        return self._count()

    def partitionBy(
        self, numPartitions: int | None, partitionFunc: Callable[[Any], int] = portable_hash
    ) -> "RDD":
        count = self._defaultReducePartitions() if numPartitions is None else numPartitions
        route = self.mapPartitions(
            lambda pairs: ((partitionFunc(k) % count, (k, v)) for k, v in pairs)
        )
        return self._shuffle(count, route)

    def coalesce(self, numPartitions: int, shuffle: bool = False) -> "RDD":
        if shuffle:
            dealt = self.mapPartitionsWithIndex(
                lambda n, items: ((k % numPartitions, item) for k, item in enumerate(items, n))
            )
            return self._shuffle(numPartitions, dealt)
        old = self._count()
        new = min(numPartitions, old)
        return self._shuffle(new, self._sent(lambda n: [((n + 1) * new - 1) // old]))

    def union(self, *others: "RDD") -> "RDD":
        routes, first = [], 0
        for rdd in (self, *others):
            routes.append(rdd._sent(functools.partial(lambda start, n: [start + n], first)))
            first += rdd._count()
        return self._shuffle(first, *routes)

    def cartesian(self, other: "RDD") -> "RDD":
        rows, width = self._count(), other._count()
        left = self.keyBy(lambda _: 0)._sent(lambda n: range(n * width, (n + 1) * width))
        right = other.keyBy(lambda _: 1)._sent(lambda n: range(n, rows * width, width))
        sides = self._shuffle(rows * width, left, right)
        return sides.mapPartitionsWithIndex(lambda _, items: itertools.product(*_split(items)))

    def zip(self, other: "RDD") -> "RDD":
        if self._count() != other._count():
            raise ValueError("Can only zip with RDD which has the same number of partitions")
        left, right = self.keyBy(lambda _: 0), other.keyBy(lambda _: 1)
        sides = self._shuffle(self._count(), *(side._sent(lambda n: [n]) for side in (left, right)))
        return sides.mapPartitionsWithIndex(lambda _, items: zip(*_split(items), strict=True))

    def persist(self, storageLevel: StorageLevel = StorageLevel.MEMORY_ONLY) -> Self:
        self.is_cached, self._level = True, storageLevel
        return self

    def unpersist(self, blocking: bool = False) -> Self:
        self.is_cached, self._level, self._kept = False, StorageLevel.NONE, None
        return self

    def getStorageLevel(self) -> StorageLevel:
        return self._level

    def checkpoint(self) -> None:
        self.persist()

    localCheckpoint = checkpoint

    def name(self) -> str | None:
        return self._name

    def setName(self, name: str) -> Self:
        self._name = name
        return self

    def collect(self) -> list[Any]:
        return self._partitions().collect()

    def toLocalIterator(self, prefetchPartitions: bool = False) -> Iterator[Any]:
        return self._partitions().iterate()

    def take(self, num: int) -> list[Any]:
        count = max(num, 0)
        heads = self.mapPartitions(lambda items: itertools.islice(items, count))
        return list(itertools.islice(heads.toLocalIterator(), count))

    def saveAsTextFile(self, path: str, compressionCodecClass: str | None = None) -> None:
        codec = (compressionCodecClass or "none").rpartition(".")[2].removesuffix("Codec")
        self._texts().write.text(path, compression=codec)

    def _texts(self) -> DataFrame:
        """One column, with each item as text."""
        texts = self.map(lambda item: item.decode() if isinstance(item, bytes) else str(item))
        frame: DataFrame = texts.toDF("string")
        return frame

    def toDF(self, schema: Any = None, sampleRatio: float | None = None) -> DataFrame:
        session = self.ctx.session
        if isinstance(schema, str):
            schema = DataType.fromDDL(schema)
        if not isinstance(schema, DataType):
            sample = self.collect() if sampleRatio else self.take(_INFERENCE_ITEMS)
            if not sample:
                raise ValueError("RDD is empty")
            _infer_schema(sample[0])  # refuses an item that is not a row, as classic Spark does
            schema = session.createDataFrame(sample, schema).schema
        if not isinstance(schema, StructType):
            wrapped: RDD = self.map(lambda item: (item,))
            return wrapped.toDF(StructType().add("value", schema))
        return self._partitions().to_frame(schema)


def _refuse(name: str, _: RDD) -> NoReturn:
    raise UnsupportedAttributeError(f"`RDD.{name}`")


for _method in _NEED_THE_JVM.split():
    setattr(RDD, _method, property(functools.partial(_refuse, _method)))


def _require_positive(partitions: int) -> None:
    if partitions < 1:
        raise ValueError("Positive number of partitions required")


def _split(tagged: Iterable[tuple[int, Any]]) -> tuple[list[Any], list[Any]]:
    sides: tuple[list[Any], list[Any]] = ([], [])
    for side, item in tagged:
        sides[side].append(item)
    return sides
