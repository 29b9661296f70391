"""What must hold for Broadhead to run a function exactly. Elsewhere Spark's own path stays."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

from pyspark.errors import PySparkException
from pyspark.sql.pandas.types import to_arrow_type
from pyspark.sql.types import DataType, VariantType, _has_type

from broadhead import _core
from broadhead.messages import type_handle

ReadSetting = Callable[[str, str | None], str | None]  # a key and its default

# Another value changes what a function receives, how it is called, or what it may return.
_USUAL_SETTINGS = {
    "spark.sql.execution.arrow.useLargeVarTypes": "false",
    "spark.sql.execution.pandas.convertToArrowArraySafely": "true",
    "spark.sql.execution.pyspark.binaryAsBytes": "true",
    "spark.sql.execution.pythonUDF.arrow.concurrency.level": None,
    "spark.sql.execution.pythonUDF.pandas.preferIntExtensionDtype": "false",
    "spark.sql.legacy.execution.pandas.groupedMap.assignColumnsByName": "true",
    "spark.sql.legacy.execution.pythonUDF.pandas.conversion.enabled": "false",
    "spark.sql.pyspark.udf.profiler": None,
}


class LeftToSpark(Exception):
    """Its text is the reason, as `udf_report` gives it."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"Spark runs it, because {cause}")
        self.cause = cause


def require_usual_settings(read: ReadSetting) -> None:
    for key, usual in _USUAL_SETTINGS.items():
        value = read(key, usual)
        if value and value.lower() != usual:
            raise LeftToSpark(f"{key} is {value}")


def require_known_time_zone(zone: str) -> None:
    if not _core.is_time_zone(zone):
        raise LeftToSpark(f"Broadhead lacks the time zone {zone}")


def require_known_types(*types: DataType) -> None:
    _require(type_handle, types)
    # Spark knows one by a mark in Arrow's schema, which the core does not write.
    if any(_has_type(data_type, VariantType) for data_type in types):
        raise LeftToSpark("it takes or gives a variant")


def require_arrow_types(*types: DataType) -> None:
    """Those that PySpark's Arrow functions can take and give too."""
    require_known_types(*types)
    strictly: dict[str, Any] = {
        "timezone": "UTC",
        "error_on_duplicated_field_names_in_struct": True,
    }
    _require(functools.partial(to_arrow_type, **strictly), types)


def _require(convert: Callable[[DataType], object], types: Sequence[DataType]) -> None:
    for data_type in types:
        try:
            convert(data_type)
        except PySparkException:
            raise LeftToSpark(f"Broadhead lacks the type {data_type.simpleString()}") from None
