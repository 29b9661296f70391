"""A user's function as it travels to the executors, and its calls there."""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence

import pyarrow as pa
from pyspark.sql.types import DataType, StructType

from broadhead import _core
from broadhead.messages import type_handle
from broadhead.recent_items import RecentItems
from broadhead.snapshot import Snapshot

# Programs outlast their task, and keep alive all that their function has captured.
_programs = RecentItems[str, _core.Programs](most_items=64, most_bytes=64 << 20)


@dataclasses.dataclass(frozen=True)
class Function:
    snapshot: Snapshot
    name: str
    kind: int  # PySpark's PythonEvalType
    deterministic: bool
    result: DataType


@dataclasses.dataclass(frozen=True)
class Site:
    """A function of frames has a struct for each. A grouped map has one more for the key."""

    function: Function
    arguments: tuple[DataType, ...]
    keywords: tuple[str, ...] = ()  # the names of the last arguments

    @property
    def key(self) -> str:
        """The same in the driver and on an executor."""
        types = (self.function.result, *self.arguments)
        names = (data_type.simpleString() for data_type in types)
        return " ".join([self.function.snapshot.digest, *names, *self.keywords])


def row_type(types: Iterable[DataType]) -> StructType:
    row = StructType()
    for position, data_type in enumerate(types):
        row.add(f"_{position}", data_type)
    return row


def from_arrow(rows: pa.RecordBatch | pa.Table, row: _core.Type) -> _core.Rows:
    return _core.Rows(rows.__arrow_c_stream__(), row)


def _to_arrow(rows: _core.Rows) -> pa.RecordBatch:
    return pa.RecordBatchReader.from_stream(rows).read_next_batch()


class Call:
    """One task's calls at a site, on Arrow's rows."""

    def __init__(self, site: Site, settings: _core.Settings) -> None:
        self.site = site
        function = site.function
        result = type_handle(function.result)
        handle = _core.Function(
            function.name, function.kind, function.deterministic, result, function.snapshot
        )
        self.arguments = type_handle(row_type(site.arguments))
        snapshot = function.snapshot
        programs = _programs.get(snapshot.digest, lambda: (_core.Programs(), snapshot.size))
        self.core = _core.FedCall(handle, self.arguments, list(site.keywords), settings, programs)

    def on_batch(self, arguments: pa.RecordBatch) -> pa.RecordBatch:
        return _to_arrow(self.core.on_batch(from_arrow(arguments, self.arguments)))

    def on_stream(
        self, batches: Iterator[pa.RecordBatch], frame: DataType | None = None
    ) -> Iterator[pa.RecordBatch]:
        """The batches hold the arguments, or else the columns of `frame`."""
        row = self.arguments if frame is None else type_handle(frame)
        self.core.start_stream(from_arrow(batch, row) for batch in batches)
        return self._results()

    def on_groups(
        self, keys: _core.Rows, sides: Sequence[tuple[_core.Rows, list[int]]]
    ) -> Iterator[pa.RecordBatch]:
        """Each side is its rows, and the offsets of the groups in them."""
        self.core.start_groups(keys, list(sides))
        return self._results()

    def _results(self) -> Iterator[pa.RecordBatch]:
        return map(_to_arrow, iter(self.core.next, None))
