"""The jobs as a PySpark program, for Broadhead, Spark and Sail."""

import math
from functools import partial

import pyarrow as pa
from pyspark import cloudpickle
from pyspark.sql import SparkSession, Window
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_type

from peers import functions
from peers.arrow_calls import batch_type, over_batches, takes_groups
from peers.driver import BATCH_ROWS, CORES, Driver, by_name
from peers.jobs import GROUP_KEY, TEXT, AggregateCalls, GroupCall, RowCall, SeriesCall, fields_of

# As if they stood in the job's own file.
cloudpickle.register_pickle_by_value(functions)


def add_up(frame, column):
    return frame.select(F.sum(column)).first()[0]


def fields(call, frame, result):
    frame = frame.select(result.alias("result"))
    return frame.select("result.*") if pa.types.is_struct(call.returns) else frame


def apply(call, frame):
    """As a PySpark program usually does."""
    returns = from_arrow_type(call.returns)
    match call:
        case AggregateCalls():
            results = [
                F.pandas_udf(f, "double")(*call.inputs).alias(f.__name__) for f in call.functions
            ]
            return frame.groupBy(GROUP_KEY).agg(*results)
        case GroupCall():
            groups = frame.select(GROUP_KEY, *call.inputs).groupBy(GROUP_KEY)
            return groups.applyInPandas(call.function, returns)
        case RowCall() | SeriesCall():
            udf = F.udf if isinstance(call, RowCall) else F.pandas_udf
            return fields(call, frame, udf(call.function, returns)(*call.inputs))


def apply_in_batches(call, frame):
    if takes_groups(call):
        frame = frame.groupBy(GROUP_KEY).agg(F.collect_list(F.struct(*call.inputs)).alias("rows"))
        columns = (f"transform(rows, row -> row.`{name}`) AS `{name}`" for name in call.inputs)
        frame = frame.selectExpr(*columns)
    result = F.arrow_udf(over_batches(call), from_arrow_type(batch_type(call)))(*call.inputs)
    if isinstance(call, GroupCall):
        frame, result = frame.select(result.alias("group")), F.explode("group")
    return fields(call, frame, result)


def answer(call, result):
    factors = [F.length(n) if kind == TEXT else F.col(n) for n, kind in fields_of(call).items()]
    return add_up(result, math.prod(factors[1:], start=factors[0]))


def builtin_score(frame):
    return add_up(frame, F.log1p(frame.x) * F.sqrt(frame.y))


def sql_filter_group(frame):
    cities = frame.where(frame.age > 30).groupBy("city").agg(F.avg("paid").alias("mean"))
    return add_up(cities, "mean")


def sql_join(frame):
    both = frame.join(frame.groupBy("user").agg(F.sum("paid").alias("spent")), "user")
    return add_up(both, both.paid / both.spent * both.age)


def sql_window(frame):
    nth = F.row_number().over(Window.partitionBy("user").orderBy("paid"))
    return add_up(frame.select((nth * frame.paid).alias("weighted")), "weighted")


class PySpark(Driver):
    rewrites = by_name(builtin_score, sql_filter_group, sql_join, sql_window)
    apply = staticmethod(apply)

    def read(self, path):
        return self.spark.read.parquet(path)

    def load(self, path):
        frame = self.read(path).cache()
        frame.count()
        return frame

    def unload(self, frame):
        frame.unpersist(blocking=True)

    def function_forms(self, call):
        return {"": lambda frame: answer(call, self.apply(call, frame))}


class Broadhead(PySpark):
    version = ""

    def __init__(self):
        import broadhead

        broadhead.install()
        self.spark = SparkSession.builder.getOrCreate()
        self.report = broadhead.udf_report

    def why_not_compiled(self, call, frame):
        return "; ".join(filter(None, (udf.reason for udf in self.report(apply(call, frame)))))


class Spark(PySpark):
    def __init__(self):
        settings = {
            "spark.driver.memory": "8g",
            "spark.ui.enabled": "false",
            "spark.sql.shuffle.partitions": 2 * CORES,
            "spark.sql.execution.pythonUDF.arrow.enabled": "true",
            # Otherwise a table of a few megabytes stays on one core.
            "spark.sql.files.openCostInBytes": "64k",
            "spark.sql.adaptive.coalescePartitions.minPartitionSize": "64k",
        }
        self.spark = SparkSession.builder.config(map=settings).getOrCreate()
        self.version = self.spark.version

    def function_forms(self, call):
        def in_batches_of(rows, frame):
            self.spark.conf.set("spark.sql.execution.arrow.maxRecordsPerBatch", rows)
            return answer(call, self.apply(call, frame))

        return {f"{rows} rows": partial(in_batches_of, rows) for rows in (BATCH_ROWS, 10_000)}


class AcceleratedSpark(Spark):
    def __init__(self):
        import broadhead

        broadhead.accelerate()
        super().__init__()


class BatchedSpark(Spark):
    apply = staticmethod(apply_in_batches)


class Sail(PySpark):
    apply = staticmethod(apply_in_batches)

    def __init__(self):
        import pysail.spark

        self.version = pysail.__version__
        self.server = pysail.spark.SparkConnectServer("127.0.0.1")
        self.server.start()
        host, port = self.server.listening_address
        self.spark = SparkSession.builder.remote(f"sc://{host}:{port}").getOrCreate()

    def load(self, path):
        """Sail ignores `cache`."""
        return self.read(path).checkpoint()
