"""The jobs on Daft: through batch UDFs, in its threads or in a process for each core."""

import math
from functools import partial

import daft
import pyarrow as pa
from daft import col

from peers.arrow_calls import batch_type, over_batches, takes_groups
from peers.driver import BATCH_ROWS, CORES, Driver, by_name
from peers.jobs import GROUP_KEY, TEXT, GroupCall, fields_of


def add_up(frame, column):
    return frame.select(column.alias("total")).sum("total").to_pydict()["total"][0]


def as_udf(call, in_processes):
    function = over_batches(call)
    options = {
        "return_dtype": daft.DataType.from_arrow_type(batch_type(call)),
        "batch_size": 500 if takes_groups(call) else BATCH_ROWS // 4,
    }

    def on_series(*columns):
        return function(*(column.to_arrow() for column in columns))

    if not in_processes:
        return daft.func.batch(**options, use_process=False)(on_series)

    # Only a class can ask for several processes.
    @daft.cls(use_process=True, max_concurrency=CORES)
    class Pool:
        @daft.method.batch(**options)
        def run(self, *columns):
            return on_series(*columns)

    return Pool().run


def apply(call, udf, frame):
    if takes_groups(call):
        frame = frame.groupby(GROUP_KEY).agg(*(col(name).list_agg() for name in call.inputs))
    frame = frame.select(udf(*map(col, call.inputs)).alias("result"))
    if isinstance(call, GroupCall):
        frame = frame.explode("result")
    if pa.types.is_struct(call.returns):
        frame = frame.select(col("result").unnest())
    fields = fields_of(call).items()
    factors = [col(n).length().cast(int) if kind == TEXT else col(n) for n, kind in fields]
    return add_up(frame, math.prod(factors[1:], start=factors[0]))


def builtin_score(frame):
    return add_up(frame, col("x").log1p() * col("y").sqrt())


def sql_filter_group(frame):
    return add_up(frame.where(col("age") > 30).groupby("city").mean("paid"), col("paid"))


def sql_join(frame):
    both = frame.join(frame.groupby("user").agg(col("paid").sum().alias("spent")), "user")
    return add_up(both, col("paid") / col("spent") * col("age"))


def sql_window(frame):
    users = daft.Window().partition_by("user").order_by("paid", nulls_first=True)
    numbered = frame.with_column("nth", daft.functions.row_number().over(users))
    return add_up(numbered, col("nth") * col("paid"))


class Daft(Driver):
    version = daft.__version__
    rewrites = by_name(builtin_score, sql_filter_group, sql_join, sql_window)

    def read(self, path):
        return daft.read_parquet(path)

    def load(self, path):
        return self.read(path).collect()

    def function_forms(self, call):
        """Each query starts its processes again, which a quick function does not repay."""
        forms = ("processes", "threads")
        return {form: partial(apply, call, as_udf(call, form == "processes")) for form in forms}
