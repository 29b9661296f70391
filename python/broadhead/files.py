"""Reads and writes of files, with the options that come from the session's settings."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from broadhead import _core, machine
from broadhead.configuration import Configuration
from broadhead.settings import read_size

if TYPE_CHECKING:
    from broadhead.engine import Engine

FORMATS = ("parquet", "csv", "json", "text", "orc", "binaryfile")

# By format, or for all: the setting that gives each option its default.
_SETTINGS_OF_OPTIONS = {
    "": {
        "columnnameofcorruptrecord": "spark.sql.columnNameOfCorruptRecord",
        "ignorecorruptfiles": "spark.sql.files.ignoreCorruptFiles",
        "ignoremissingfiles": "spark.sql.files.ignoreMissingFiles",
        "inferpartitiontypes": "spark.sql.sources.partitionColumnTypeInference.enabled",
        "maxpartitionbytes": "spark.sql.files.maxPartitionBytes",
        "maxrecordsperfile": "spark.sql.files.maxRecordsPerFile",
        "partitionoverwritemode": "spark.sql.sources.partitionOverwriteMode",
    },
    "parquet": {
        "compression": "spark.sql.parquet.compression.codec",
        "mergeschema": "spark.sql.parquet.mergeSchema",
    },
    "orc": {
        "compression": "spark.sql.orc.compression.codec",
        "mergeschema": "spark.sql.orc.mergeSchema",
    },
    "json": {"ignorenullfields": "spark.sql.jsonGenerator.ignoreNullFields"},
}


def format_name(conf: Configuration, given: str | None) -> str:
    return (given or conf["spark.sql.sources.default"]).lower()


def lower_keys(options: Mapping[str, str]) -> dict[str, str]:
    return {key.lower(): value for key, value in options.items()}


def all_options(conf: Configuration, file_format: str, given: Mapping[str, str]) -> dict[str, str]:
    settings = _SETTINGS_OF_OPTIONS[""] | _SETTINGS_OF_OPTIONS.get(file_format, {})
    defaults = {option: conf[setting] for option, setting in settings.items()}
    defaults["maxpartitionbytes"] = str(read_size(defaults["maxpartitionbytes"]))
    if file_format == "orc":
        defaults["processtimezone"] = machine.time_zone()
    return defaults | lower_keys(conf.file_system_settings()) | lower_keys(given)


def write(
    engine: "Engine",
    rows: _core.Relation,
    file_format: str,
    path: str,
    mode: _core.SaveMode,
    options: Mapping[str, str],
    partition_by: Sequence[str],
) -> None:
    query = engine.query(rows)
    if file_format == "noop":
        while query.next_rows() is not None:
            pass
        return
    options = all_options(engine.conf, file_format, options)
    query.write(file_format, path, mode, options, list(partition_by))
