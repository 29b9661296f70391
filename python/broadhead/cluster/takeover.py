"""Runs the row, scalar and partition functions of one of Spark's operators on its Arrow batches.

Only Spark's worker knows the types of the arguments, and the settings, so the choice is made there.
Spark unpickles the user's own functions and prepares to call them. If Broadhead can run them all,
its results are written in place of those that Spark would compute.
"""

import contextlib
import dataclasses
import itertools
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import IO, Any

import pyarrow as pa
from pyspark.errors import PySparkTypeError
from pyspark.sql.conversion import ArrowBatchTransformer
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema
from pyspark.sql.types import DataType, StructType
from pyspark.util import PythonEvalType as Kind

from broadhead.cluster.conditions import LeftToSpark, require_arrow_types, require_known_types
from broadhead.cluster.shipment import Shipment
from broadhead.cluster.sites import Call, Function, Site
from broadhead.cluster.tallies import Tally
from broadhead.cluster.tasks import Task
from broadhead.snapshot import Snapshot
from broadhead.worker.request import ROW_KINDS

Batches = Iterator[pa.RecordBatch]

_COLUMNAR_INPUT = "spark.sql.execution.arrow.pythonUDF.columnarInput.enabled"
_KINDS = ROW_KINDS | {
    Kind.SQL_SCALAR_PANDAS_UDF,
    Kind.SQL_SCALAR_PANDAS_ITER_UDF,
    Kind.SQL_MAP_PANDAS_ITER_UDF,
}


def shipment_for(
    function: Any, name: str, kind: int, deterministic: bool, result: DataType
) -> Shipment | None:
    """In the driver: what Spark is to pickle for a UDF. Nothing if it is left to Spark."""
    if isinstance(function, Shipment):
        return function
    if kind not in _KINDS:
        return None
    try:
        require_arrow_types(result)
    except LeftToSpark:
        return None
    return Shipment(BatchFunction(Function(Snapshot(function), name, kind, deterministic, result)))


def arrow_kind(kind: int, result: DataType, settings: Any) -> int:
    """The kind for which Spark sends the arguments as Arrow batches. `settings` is a `conf`."""
    # Spark's columnar path fails on a user-defined type in any column. Its pickled path does not.
    may_fail = kind == Kind.SQL_BATCHED_UDF or (kind in _KINDS and '"udt"' in result.json())
    if may_fail and settings.get(_COLUMNAR_INPUT, None) is None:
        settings.set(_COLUMNAR_INPUT, "false")
    return Kind.SQL_ARROW_BATCHED_UDF if kind in ROW_KINDS else kind


@dataclasses.dataclass(frozen=True)
class BatchFunction:
    function: Function

    @property
    def name(self) -> str:
        return self.function.name

    def sites(self, arguments: StructType, keywords: Sequence[str]) -> list[Site]:
        if self.function.kind not in ROW_KINDS:
            with contextlib.suppress(PySparkTypeError):
                arguments = _spark_types(to_arrow_schema(arguments, timezone="UTC"))
        if self.function.kind == Kind.SQL_MAP_PANDAS_ITER_UDF:
            return [Site(self.function, (arguments,))]
        return [Site(self.function, (*(field.dataType for field in arguments),), (*keywords,))]

    def arrive(self, task: Task) -> Callable[..., Any]:
        # A setting makes Spark pickle the rows that have user-defined types.
        if task.worker["eval_type"] != Kind.SQL_BATCHED_UDF:
            serializer = task.worker["ser"]
            if not isinstance(serializer.dump_stream, _Takeover):
                serializer.dump_stream = _Takeover(task, serializer.dump_stream)
            serializer.dump_stream.functions.append(self.function)
        return self.function.snapshot.load()


@dataclasses.dataclass
class _Chain:
    """One result of the operator. `f(g(a, b))` has the columns a and b, and the sites g and f."""

    columns: list[int]
    sites: list[Site]


class _Takeover:
    def __init__(self, task: Task, write: Callable[[Batches, IO[bytes]], None]) -> None:
        self.functions: list[Function] = []  # in the order in which Spark unpickled them
        self._task = task
        self._write = write

    def __call__(self, sparks_results: Any, stream: IO[bytes]) -> None:
        """`sparks_results` is a generator that has not started."""
        del self._task.worker["ser"].dump_stream  # so that no cycle keeps the functions
        caller = sys._getframe(1).f_locals
        batches = sparks_results.gi_frame.f_locals["data"]
        first = next(batches, None)
        batches = itertools.chain([] if first is None else [first], batches)
        results = None if first is None else self._own_results(first.schema, batches)
        if results is None:
            results = caller["func"](caller["init_info"].split_index, batches)
        self._write(results, stream)

    def _own_results(self, schema: pa.Schema, batches: Batches) -> Batches | None:
        columns = self._task.worker["udf_info_list"]
        if len(self.functions) != sum(len(column.udfs) for column in columns):
            return None
        try:
            chains = list(self._chains(schema))
        except PySparkTypeError:  # PySpark has no type for one of Arrow's
            return None
        sites = [site for chain in chains for site in chain.sites]
        try:
            require_known_types(*(data_type for site in sites for data_type in site.arguments))
            settings = self._task.settings()
        except LeftToSpark as reason:
            for site in sites:
                self._task.report(site.key, Tally(str(reason)))
            return None
        return self._run(chains, [[Call(s, settings) for s in c.sites] for c in chains], batches)

    def _chains(self, schema: pa.Schema) -> Iterator[_Chain]:
        worker, functions = self._task.worker, iter(self.functions)
        # Arrow's types lack the classes of user-defined ones, which only row functions receive.
        row = worker["eval_conf"].input_type or _spark_types(schema)
        for column in worker["udf_info_list"]:
            chain = _Chain([*column.args, *column.kwargs.values()], [])
            types, keywords = tuple(row[k].dataType for k in chain.columns), (*column.kwargs,)
            for function in itertools.islice(functions, len(column.udfs)):
                chain.sites.append(Site(function, types, keywords))
                types, keywords = (function.result,), ()
            yield chain

    def _run(self, chains: list[_Chain], calls: list[list[Call]], batches: Batches) -> Batches:
        match self._task.worker["eval_type"]:
            case Kind.SQL_MAP_PANDAS_ITER_UDF:
                [[call]] = calls
                frames = map(ArrowBatchTransformer.flatten_struct, batches)
                results = call.on_stream(frames, call.site.arguments[0])
                yield from map(ArrowBatchTransformer.wrap_struct, results)
            case Kind.SQL_SCALAR_PANDAS_ITER_UDF:
                results = (batch.select(chains[0].columns) for batch in batches)
                for call in calls[0]:
                    results = call.on_stream(results)
                yield from results
            case _:
                names = [f"_{position}" for position in range(len(chains))]
                for batch in batches:
                    columns = [
                        _through(its_calls, batch.select(chain.columns))
                        for chain, its_calls in zip(chains, calls, strict=True)
                    ]
                    yield pa.RecordBatch.from_arrays(columns, names)
        self._task.report_calls(itertools.chain(*calls))


def _spark_types(schema: pa.Schema) -> StructType:
    return from_arrow_schema(schema, prefer_timestamp_ntz=True)


def _through(calls: list[Call], batch: pa.RecordBatch) -> pa.Array:
    for call in calls:
        batch = call.on_batch(batch)
    return batch.column(0)
