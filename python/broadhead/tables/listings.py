"""What `spark.catalog`, SHOW and DESCRIBE say about databases, tables and columns."""

import re
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import unquote

from pyspark.sql.types import ArrayType, DataType, MapType, StructField, StructType

from broadhead.errors import spark_error
from broadhead.messages import quoted_name
from broadhead.tables.assignment import find_column, schema_of
from broadhead.tables.session_catalog import CATALOG, GLOBAL_DATABASE, SessionCatalog, name_parts
from broadhead.tables.warehouse import Table, TableName


class TableRecord(NamedTuple):
    name: str
    catalog: str | None
    namespace: list[str]
    description: str | None
    kind: str
    is_temporary: bool

    @property
    def is_view(self) -> bool:
        return self.is_temporary or self.kind == "VIEW"


def matches(name: str, pattern: str | None) -> bool:
    """`*` stands for any text, and `|` separates choices."""
    choices = (pattern or "*").strip().split("|")
    expressions = (".*".join(map(re.escape, choice.split("*"))) for choice in choices)
    return any(re.fullmatch(expression, name, re.IGNORECASE) for expression in expressions)


def uri(location: object) -> str:
    return f"file:{location}" if str(location).startswith("/") else str(location)


def database_record(catalog: SessionCatalog, name: str) -> tuple[str, str, str, str]:
    comment = catalog.database(name).comment
    return name, CATALOG, comment, uri(catalog.warehouse.database_folder(name))


def table_record(catalog: SessionCatalog, identifier: str) -> TableRecord:
    if catalog.temporary_view(identifier):
        return _temporary(".".join(name_parts(identifier)))
    return _stored(*catalog.get(identifier))


def table_records(
    catalog: SessionCatalog, database: str | None, pattern: str | None
) -> list[TableRecord]:
    """Local temporary views belong to every database."""
    name = catalog.database_name(database)
    stored = {} if name == GLOBAL_DATABASE else catalog.tables_in(name)
    views = map(_temporary, catalog.engine.core.view_names())
    records = [_stored(*item) for item in stored.items()]
    records += [view for view in views if view.namespace in ([], [name])]
    return [record for record in records if matches(record.name, pattern)]


def columns(catalog: SessionCatalog, identifier: str) -> list[tuple[StructField, bool]]:
    """Each with whether the table is partitioned by it."""
    if view := catalog.temporary_view(identifier):
        return [(field, False) for field in schema_of(view)]
    _, table = catalog.get(identifier)
    return [(field, field.name in table.partition_by) for field in table.columns]


def _comment(field: StructField) -> str | None:
    """A field's metadata may hold any value."""
    return None if (comment := field.metadata.get("comment")) is None else str(comment)


def column_record(field: StructField) -> tuple[str, str | None, str]:
    return field.name, _comment(field), field.dataType.simpleString()


def partitions(
    catalog: SessionCatalog, identifier: str, wanted: Mapping[str, str | None] | None = None
) -> list[str]:
    """Those whose columns have the `wanted` values."""
    name, table = catalog.get(identifier)
    if not (depth := len(table.partition_by)):
        condition = "INVALID_PARTITION_OPERATION.PARTITION_SCHEMA_IS_EMPTY"
        raise spark_error("Analysis", condition, f"The table {name} is not partitioned.")
    files = catalog.relation(identifier).input_files
    folders = {
        f"{find_column(column, table.partition_by)}={value or '__HIVE_DEFAULT_PARTITION__'}"
        for column, value in (wanted or {}).items()
    }
    paths = (file.split("/")[-depth - 1 : -1] for file in files)
    return sorted({"/".join(path) for path in paths if folders <= {unquote(p) for p in path}})


def definition(catalog: SessionCatalog, identifier: str) -> str:
    """The statement that would create the table or view."""
    name, table = catalog.get(identifier)
    columns = []
    for field in table.columns:
        comment = _comment(field)
        words = [quoted_name([field.name]), "" if table.query else _type_sql(field.dataType)]
        columns.append(" ".join(filter(None, [*words, comment and f"COMMENT {_quoted(comment)}"])))
    keys = ", ".join(quoted_name([column]) for column in table.partition_by)
    clauses = {
        "USING": table.format,
        "OPTIONS": _pairs(table.options),
        "PARTITIONED BY": keys and f"({keys})",
        "COMMENT": table.comment and _quoted(table.comment),
        "LOCATION": table.location and _quoted(uri(table.location)),
        "TBLPROPERTIES": _pairs(table.properties),
        "AS": table.query,
    }
    kind = "VIEW" if table.query else "TABLE"
    head = f"CREATE {kind} {CATALOG}.{name.database}.{name.table} {_listed(columns)}\n"
    return head + "".join(f"{word} {text}\n" for word, text in clauses.items() if text)


def _type_sql(data_type: DataType) -> str:
    match data_type:
        case ArrayType():
            return f"ARRAY<{_type_sql(data_type.elementType)}>"
        case MapType():
            return f"MAP<{_type_sql(data_type.keyType)}, {_type_sql(data_type.valueType)}>"
        case StructType():
            fields = (f"{quoted_name([f.name])}: {_type_sql(f.dataType)}" for f in data_type)
            return f"STRUCT<{', '.join(fields)}>"
    return data_type.simpleString().upper()


def _quoted(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"


def _listed(items: list[str]) -> str:
    return "(\n  " + ",\n  ".join(items) + ")" if items else ""


def _pairs(values: Mapping[str, str]) -> str:
    return _listed([f"{_quoted(key)} = {_quoted(value)}" for key, value in sorted(values.items())])


def details(catalog: SessionCatalog, identifier: str) -> dict[str, str]:
    name, table = catalog.get(identifier)
    properties = ", ".join(f"{key}={value}" for key, value in sorted(table.properties.items()))
    facts = {
        "Catalog": CATALOG,
        "Database": name.database,
        "Table": name.table,
        "Type": table.kind,
        "Provider": table.format,
        "Comment": table.comment,
        "View Text": table.query,
        "Table Properties": properties and f"[{properties}]",
        "Location": None if table.query else uri(catalog.location(name, table)),
    }
    return {key: value for key, value in facts.items() if value}


def _stored(name: TableName, table: Table) -> TableRecord:
    return TableRecord(name.table, CATALOG, [name.database], table.comment, table.kind, False)


def _temporary(name: str) -> TableRecord:
    local = name.removeprefix(f"{GLOBAL_DATABASE}.")
    namespace = [] if local == name else [GLOBAL_DATABASE]
    return TableRecord(local, None, namespace, None, "TEMPORARY", True)
