"""Answers `spark.catalog`."""

import json
from collections.abc import Sequence

import pyarrow as pa

from broadhead import _core
from broadhead.engine import Engine
from broadhead.errors import spark_error, unsupported
from broadhead.messages import Message
from broadhead.tables import changes, listings
from broadhead.tables.session_catalog import CATALOG, GLOBAL_DATABASE, SessionCatalog
from broadhead.tables.warehouse import Database, Table


def view_name(name: str, is_global: bool) -> str:
    if name.startswith("`") and name.endswith("`"):
        name = name[1:-1].replace("``", "`")
    return f"{GLOBAL_DATABASE}.{name}" if is_global else name


def function_names(
    engine: Engine, pattern: str | None, registered: bool = True, built_in: bool = True
) -> list[str]:
    names = {*engine.core.function_names(), *engine.table_functions} if registered else set()
    if built_in:
        names.update(name for _, family in _core.function_families() for name in family)
    return sorted(name for name in names if listings.matches(name, pattern))


def create_table(engine: Engine, arguments: Message) -> Message:
    """Returns a read of the new table."""
    schema = json.loads(arguments["schema"].json) if "schema" in arguments else {"fields": []}
    table = Table(
        schema,
        arguments.get("source", ""),
        options=arguments.get("options", {}),
        location=arguments.get("path"),
        comment=arguments.get("description"),
    )
    changes.create_table(engine.catalog, arguments["table_name"], table, if_not_exists=False)
    return engine.catalog.read(arguments["table_name"])


def answer(engine: Engine, request: Message) -> pa.Table:
    """PySpark reads the columns by position."""
    [(method, arguments)] = request.items()
    name = ".".join(arguments[part] for part in ("db_name", "table_name") if part in arguments)
    records = _records(engine.catalog, method, name, arguments)
    if records is None:
        records = [(_value(engine.catalog, method, name, arguments),)]
    columns = list(zip(*records, strict=True)) or [()]
    return pa.table({f"_{k}": list(column) for k, column in enumerate(columns)})


def _records(
    catalog: SessionCatalog, method: str, name: str, arguments: Message
) -> Sequence[tuple[object, ...]] | None:
    pattern = arguments.get("pattern")
    match method:
        case "list_catalogs":
            return [(CATALOG, None)] if listings.matches(CATALOG, pattern) else []
        case "list_databases":
            names = (n for n in catalog.warehouse.database_names() if listings.matches(n, pattern))
            return [listings.database_record(catalog, database) for database in names]
        case "get_database":
            return [listings.database_record(catalog, catalog.database_name(name))]
        case "list_tables":
            return listings.table_records(catalog, name or None, pattern)
        case "list_views":
            records = listings.table_records(catalog, name or None, pattern)
            return [record for record in records if record.is_view]
        case "list_functions":
            names_found = function_names(catalog.engine, pattern)
            return [(found, None, None, None, None, True) for found in names_found]
        case "get_table":
            return [listings.table_record(catalog, name)]
        case "get_table_properties":
            return list(catalog.get(name)[1].properties.items())
        case "list_partitions":
            return [(partition,) for partition in listings.partitions(catalog, name)]
        case "list_columns":
            return [
                (*listings.column_record(field), field.nullable, is_partition, False, False)
                for field, is_partition in listings.columns(catalog, name)
            ]
    return None


def _value(catalog: SessionCatalog, method: str, name: str, arguments: Message) -> object:
    core, if_exists = catalog.engine.core, arguments.get("if_exists", False)
    match method:
        case "current_catalog":
            return CATALOG
        case "set_current_catalog":
            if arguments["catalog_name"].lower() != CATALOG:
                message = f"The only catalog is `{CATALOG}`."
                raise spark_error("Analysis", "CATALOG_NOT_FOUND", message)
        case "current_database":
            return catalog.current_database
        case "set_current_database":
            catalog.use(name)
        case "database_exists":
            return catalog.warehouse.find_database(catalog.database_name(name)) is not None
        case "create_database":
            database = Database(properties=arguments.get("properties", {}))
            catalog.create_database(name, database, arguments.get("if_not_exists", False))
        case "drop_database":
            catalog.drop_database(name, if_exists, arguments.get("cascade", False))
        case "drop_temp_view" | "drop_global_temp_view":
            return core.drop_view(view_name(arguments["view_name"], "global" in method))
        case "drop_table" | "drop_view":
            catalog.drop(name or arguments["view_name"], if_exists, method == "drop_view")
        case "table_exists":
            return catalog.exists(name)
        case "function_exists":
            return arguments["function_name"].lower() in function_names(catalog.engine, None)
        case "truncate_table":
            changes.truncate(catalog, name)
        case "is_cached":
            return core.is_cached(catalog.relation(name))
        case "cache_table":
            core.cache(catalog.relation(name))
        case "uncache_table":
            core.uncache(catalog.relation(name))
        case "clear_cache":
            core.clear_cache()
        case "refresh_table" | "recover_partitions" | "analyze_table":
            catalog.refresh_named(name)
        case _:
            first, *rest = method.split("_")
            raise unsupported(f"`spark.catalog.{first}{''.join(map(str.title, rest))}`")
    return None
