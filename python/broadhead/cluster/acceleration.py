"""The package's public functions, on Apache Spark."""

import functools

import pyspark
from pyspark.errors import PySparkRuntimeError
from pyspark.sql import DataFrame
from pyspark.sql.classic.dataframe import DataFrame as ClassicDataFrame

from broadhead.cluster import classic, connect
from broadhead.cluster.report import udf_records
from broadhead.errors import unsupported
from broadhead.report import UdfRecord

_PYSPARK = "4.3."


@functools.cache
def accelerate() -> None:
    # spark-submit puts the PySpark of its own installation first.
    if not pyspark.__version__.startswith(_PYSPARK):
        raise unsupported(f"Spark {pyspark.__version__}, only {_PYSPARK}x")
    classic.hook()
    connect.hook()


def is_on_spark(frame: object) -> bool:
    return isinstance(frame, ClassicDataFrame) or connect.has_server(frame)


def udf_records_on_spark(frame: DataFrame) -> list[UdfRecord]:
    if not accelerate.cache_info().currsize:
        raise PySparkRuntimeError("On Apache Spark, call `broadhead.accelerate()` first.")
    settings = frame.sparkSession.conf
    if isinstance(frame, ClassicDataFrame):
        return list(udf_records(classic.applications(frame), settings, classic.tallies()))
    return list(udf_records(connect.applications(frame), settings, {}))
