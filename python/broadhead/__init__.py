"""Runs unchanged PySpark programs with no JVM, and compiles their Python UDFs to native code.

Workers import this package too, so PySpark's client is imported only when it is used.
"""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

    from broadhead.report import UdfRecord

__all__ = ["accelerate", "install", "udf_report"]
__version__ = "0.1.0"


def __getattr__(name: str) -> ModuleType:
    if name != "_core":
        raise AttributeError(f"module 'broadhead' has no attribute {name!r}")
    importlib.import_module("pyarrow")  # loads the Arrow libraries that the core links against
    return importlib.import_module("broadhead._core")


def install() -> None:
    """From here on `SparkSession.builder.getOrCreate()` gives a session of the embedded engine."""
    from broadhead.hosting.installation import install

    install()


def accelerate() -> None:
    """For a program on Apache Spark, classic or Connect: from here on its UDFs are compiled."""
    from broadhead.cluster.acceleration import accelerate

    accelerate()


def udf_report(df: "DataFrame") -> "list[UdfRecord]":
    """One record for each place where the DataFrame's plan applies a Python function."""
    from broadhead.cluster.acceleration import is_on_spark, udf_records_on_spark

    if is_on_spark(df):
        return udf_records_on_spark(df)

    from broadhead.hosting.frames import engine_and_relation
    from broadhead.report import udf_records

    return udf_records(*engine_and_relation(df))
