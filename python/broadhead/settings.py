"""The settings that Broadhead knows: their defaults, and how their values are read."""

import re
import tempfile
from collections.abc import Callable, Mapping
from typing import NamedTuple

from broadhead import _core, machine
from broadhead.errors import spark_error, unsupported

_MEMORY_SHARE = 0.6  # the rest is left to the driver and the workers
_MAX_INT = 2**31 - 1
_MAX_THREADS = 1024
_SIZE_UNITS = "bkmgtp"
_SECRET = re.compile(r"secret|password|token|access[._]?key|encryption[.-]key", re.IGNORECASE)
REDACTED = "*********(redacted)"


def _switch(off: str, on: str) -> Callable[[str], bool]:
    def read(text: str) -> bool:
        if text.strip().lower() not in (off.lower(), on.lower()):
            raise ValueError(f"It must be {on} or {off}.")
        return text.strip().lower() == on.lower()

    return read


_boolean = _switch("false", "true")


def _count(text: str) -> int:
    if not (text.strip().isdecimal() and 0 < int(text) <= _MAX_INT):
        raise ValueError("It must be a positive integer.")
    return int(text)


def _count_or_no_limit(text: str) -> int:
    return _MAX_INT if re.fullmatch(r"\s*(0|-\d+)\s*", text) else _count(text)


def read_size(text: str) -> int:
    found = re.fullmatch(r"(\d+)(?:([kmgtp])b?|b)?", text.strip().lower())
    size: int = int(found[1]) * 1024 ** _SIZE_UNITS.index(found[2] or "b") if found else 0
    if not 0 < size < 2**63:
        raise ValueError("It must be a size, such as 512m or 2g.")
    return size


def _first_folder(text: str) -> str:
    if not (folder := text.split(",")[0].strip()):
        raise ValueError("It must be the path of a folder.")
    return folder


def _time_zone(text: str) -> str:
    if not _core.is_time_zone(text):
        raise ValueError("It must be a time zone, such as Europe/Paris or +05:30.")
    return text


def _threads(master: str) -> int:
    found = re.fullmatch(r"local(?:\[(\*|\d+)(?:\s*,\s*\d+)?\])?", master)
    if not found:
        raise unsupported(f"the master `{master}`: it runs on one machine, as `local[*]`")
    threads = machine.usable_cores() if found[1] == "*" else int(found[1] or 1)
    if not 0 < threads <= _MAX_THREADS:
        raise ValueError(f"It must have 1 to {_MAX_THREADS} threads.")
    return threads


class EngineSetting(NamedTuple):
    field: str  # of `_core.Settings`
    read: Callable[[str], object]  # raises ValueError
    default: str | Callable[[], str]


ENGINE_SETTINGS = {
    "spark.master": EngineSetting("threads", _threads, "local[*]"),
    "spark.broadhead.batchRows": EngineSetting("batch_rows", _count, "20000"),
    "spark.broadhead.compile": EngineSetting("compile", _boolean, "true"),
    "spark.broadhead.forceSpill": EngineSetting("force_spill", _boolean, "false"),
    "spark.broadhead.memory": EngineSetting(
        "memory_budget", read_size, lambda: f"{int(machine.usable_memory() * _MEMORY_SHARE) >> 20}m"
    ),
    "spark.broadhead.strictSelfCheck": EngineSetting("strict_self_check", _boolean, "false"),
    "spark.local.dir": EngineSetting("spill_folder", _first_folder, tempfile.gettempdir),
    "spark.sql.ansi.enabled": EngineSetting("ansi", _boolean, "true"),
    "spark.sql.caseSensitive": EngineSetting("case_sensitive", _boolean, "false"),
    "spark.sql.execution.arrow.maxBytesPerBatch": EngineSetting(
        "python_batch_bytes", read_size, "67108864b"
    ),
    "spark.sql.execution.arrow.maxRecordsPerBatch": EngineSetting(
        "python_batch_rows", _count_or_no_limit, "10000"
    ),
    "spark.sql.legacy.timeParserPolicy": EngineSetting(
        "legacy_time_patterns", _switch("CORRECTED", "LEGACY"), "CORRECTED"
    ),
    "spark.sql.mapKeyDedupPolicy": EngineSetting(
        "last_map_key_wins", _switch("EXCEPTION", "LAST_WIN"), "EXCEPTION"
    ),
    "spark.sql.session.timeZone": EngineSetting("time_zone", _time_zone, machine.time_zone),
    "spark.sql.shuffle.partitions": EngineSetting("shuffle_partitions", _count, "200"),
}


def read_engine_setting(key: str, text: str) -> tuple[str, object]:
    """A field of `_core.Settings`, and its value."""
    setting = ENGINE_SETTINGS[key]
    try:
        return setting.field, setting.read(text)
    except ValueError as error:
        message = f"The value '{text}' in the config \"{key}\" is invalid. {error}"
        raise spark_error("IllegalArgument", "INVALID_CONF_VALUE", message) from None


# Spark's defaults for settings that only Python reads, or that only tune Spark's speed.
DEFAULTS = {
    "spark.app.name": "pyspark-shell",
    "spark.sql.adaptive.coalescePartitions.enabled": "true",
    "spark.sql.adaptive.enabled": "true",
    "spark.sql.adaptive.skewJoin.enabled": "true",
    "spark.sql.autoBroadcastJoinThreshold": "10485760b",
    "spark.sql.catalogImplementation": "in-memory",
    "spark.sql.columnNameOfCorruptRecord": "_corrupt_record",
    "spark.sql.execution.arrow.pyspark.enabled": "true",
    "spark.sql.execution.arrow.pyspark.fallback.enabled": "true",
    "spark.sql.execution.arrow.pyspark.selfDestruct.enabled": "false",
    "spark.sql.execution.arrow.useLargeVarTypes": "false",
    "spark.sql.execution.pandas.convertToArrowArraySafely": "true",
    "spark.sql.execution.pandas.inferPandasDictAsMap": "false",
    "spark.sql.execution.pandas.structHandlingMode": "legacy",
    "spark.sql.execution.pythonUDF.arrow.enabled": "true",
    "spark.sql.execution.pythonUDTF.arrow.enabled": "true",
    "spark.sql.files.ignoreCorruptFiles": "false",
    "spark.sql.files.ignoreMissingFiles": "false",
    "spark.sql.files.maxPartitionBytes": "134217728b",
    "spark.sql.files.maxRecordsPerFile": "0",
    "spark.sql.jsonGenerator.ignoreNullFields": "true",
    "spark.sql.orc.compression.codec": "zstd",
    "spark.sql.orc.mergeSchema": "false",
    "spark.sql.parquet.compression.codec": "snappy",
    "spark.sql.parquet.mergeSchema": "false",
    "spark.sql.pyspark.inferNestedDictAsStruct.enabled": "false",
    "spark.sql.pyspark.legacy.inferArrayTypeFromFirstElement.enabled": "false",
    "spark.sql.pyspark.legacy.inferMapTypeFromFirstPair.enabled": "false",
    "spark.sql.pyspark.plotting.max_rows": "1000",
    "spark.sql.repl.eagerEval.enabled": "false",
    "spark.sql.repl.eagerEval.maxNumRows": "20",
    "spark.sql.repl.eagerEval.truncate": "20",
    "spark.sql.session.localRelationBatchOfChunksSizeBytes": "1073741824",
    "spark.sql.session.localRelationCacheThreshold": "1048576",
    "spark.sql.session.localRelationChunkSizeBytes": "16777216",
    "spark.sql.session.localRelationChunkSizeRows": "10000",
    "spark.sql.session.localRelationSizeLimit": "3221225472",
    "spark.sql.sources.default": "parquet",
    "spark.sql.sources.partitionColumnTypeInference.enabled": "true",
    "spark.sql.sources.partitionOverwriteMode": "STATIC",
    "spark.ui.showConsoleProgress": "true",
}

# Settings that change answers, of which only Spark's default is built.
FIXED = {
    "spark.sql.ansi.doubleQuotedIdentifiers": "false",
    "spark.sql.decimalOperations.allowPrecisionLoss": "true",
    "spark.sql.execution.pyspark.binaryAsBytes": "true",
    "spark.sql.execution.pythonUDF.pandas.preferIntExtensionDtype": "false",
    "spark.sql.function.concatBinaryAsString": "false",
    "spark.sql.groupByAliases": "true",
    "spark.sql.groupByOrdinal": "true",
    "spark.sql.legacy.execution.pandas.groupedMap.assignColumnsByName": "true",
    "spark.sql.legacy.sizeOfNull": "true",
    "spark.sql.orderByOrdinal": "true",
    "spark.sql.parquet.binaryAsString": "false",
    "spark.sql.parquet.datetimeRebaseModeInRead": "CORRECTED",
    "spark.sql.parquet.datetimeRebaseModeInWrite": "CORRECTED",
    "spark.sql.parquet.inferTimestampNTZ.enabled": "true",
    "spark.sql.parquet.int96RebaseModeInRead": "CORRECTED",
    "spark.sql.parquet.int96RebaseModeInWrite": "CORRECTED",
    "spark.sql.parser.escapedStringLiterals": "false",
    "spark.sql.parser.quotedRegexColumnNames": "false",
    "spark.sql.retainGroupColumns": "true",
    "spark.sql.storeAssignmentPolicy": "ANSI",
    "spark.sql.timestampType": "TIMESTAMP_LTZ",
}


def only_value(key: str) -> str | None:
    """The one value that the setting may have, if it may have no other."""
    # Spark's switches to older behaviour are off by default.
    is_legacy_switch = key.startswith("spark.sql.legacy.") and "Rebase" not in key
    return FIXED.get(key, "false" if is_legacy_switch and key not in ENGINE_SETTINGS else None)


def is_secret(key: str) -> bool:
    return _SECRET.search(key) is not None


def redacted(settings: Mapping[str, str]) -> dict[str, str]:
    return {key: REDACTED if is_secret(key) else value for key, value in settings.items()}
