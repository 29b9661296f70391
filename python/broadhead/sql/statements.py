"""Runs the statements that are not queries.

sqlglot's trees for them are lossy and differ from statement to statement, so they are read straight
from the text. The queries, types and expressions inside go to the usual parser as text.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

import pyarrow as pa
from pyspark.errors import SparkNoSuchElementException
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema
from pyspark.sql.types import StructField, StructType

from broadhead import _core, catalog, files, messages
from broadhead._core import SaveMode
from broadhead.engine import Engine, local_relation
from broadhead.errors import spark_error, unsupported
from broadhead.messages import Message
from broadhead.settings import REDACTED, is_secret
from broadhead.sql import variables
from broadhead.sql.alterations import alter
from broadhead.sql.statement_reader import StatementReader
from broadhead.sql.variables import QueryLowering
from broadhead.tables import changes, listings
from broadhead.tables.assignment import find_column, schema_of
from broadhead.tables.session_catalog import CATALOG
from broadhead.tables.warehouse import Database, Table, local_path

_SETTING = re.compile(r"\$\{(?:spark:|sparkconf:|hivevar:|hiveconf:)?([^\s:}]+)\}")
_DATABASE = "DATABASE|SCHEMA|NAMESPACE"
_TABLE_CLAUSES_WITHOUT_EFFECT = ["CLUSTERED BY", "CLUSTER BY", "SORTED BY"]


def run_statement(engine: Engine, text: str, lower_query: QueryLowering) -> Message:
    """Returns the statement's result. A query is only lowered."""
    text = _SETTING.sub(lambda found: engine.conf.getAll.get(found[1], ""), text)
    reader = StatementReader(text)
    common = reader.skip_to("INSERT") if reader.at("WITH") else ""

    def lower_source(query: str) -> Message:
        return lower_query(f"{common}\nSELECT * FROM ({query}\n)" if common else query)

    statement = _Statement(engine, reader, lower_source)
    for opening, run in _STATEMENTS.items():
        if reader.accept(opening):
            return run(statement) or _result({}, [])
    return lower_query(text)


def _result(columns: dict[str, pa.DataType], rows: Sequence[Sequence[object]]) -> Message:
    schema = pa.schema(columns)
    table = pa.Table.from_pylist([dict(zip(columns, row, strict=True)) for row in rows], schema)
    return local_relation(table, from_arrow_schema(schema))


def _texts(names: str, rows: Sequence[Sequence[object]]) -> Message:
    return _result(dict.fromkeys(names.split(), pa.string()), rows)


class _Statement:
    """Each method reads the rest of one kind of statement, and only then acts."""

    def __init__(self, engine: Engine, reader: StatementReader, lower: QueryLowering) -> None:
        self.engine, self.catalog, self.text, self.lower = engine, engine.catalog, reader, lower

    def _query(self) -> _core.Relation:
        return self.engine.analyse(self.lower(self.text.rest()))

    def _last_name(self) -> str:
        name = self.text.name()
        self.text.end()
        return name

    def create_database(self) -> None:
        text = self.text
        if_not_exists, name, database = text.accept("IF NOT EXISTS"), text.name(), Database()
        while not text.at_end:
            if text.accept("COMMENT"):
                database = replace(database, comment=text.string())
            elif text.accept("LOCATION"):
                if not (folder := local_path(text.string(), self.catalog.warehouse.root)):
                    raise unsupported("a database that is not local")
                database = replace(database, location=str(folder))
            else:
                text.expect("WITH DBPROPERTIES|PROPERTIES")
                database = replace(database, properties=text.properties())
        self.catalog.create_database(name, database, if_not_exists)

    def create(self) -> None:
        text = self.text
        mode = SaveMode.OVERWRITE if text.accept("OR REPLACE") else SaveMode.ERROR_IF_EXISTS
        is_global, is_temporary = text.accept("GLOBAL"), text.accept("TEMP|TEMPORARY")
        is_view = text.accept("VIEW")
        if not is_view:
            text.accept("EXTERNAL")
            if is_temporary or not text.accept("TABLE"):
                raise text.unknown_statement()
        if text.accept("IF NOT EXISTS"):
            mode = SaveMode.IGNORE
        name = text.name()
        if is_temporary:
            self._create_temporary_view(catalog.view_name(name, is_global), mode)
        elif is_view:
            names = text.names() if text.at("(") else []
            view = self._clauses(Table({}))
            text.expect("AS")
            changes.create_view(self.catalog, name, replace(view, query=text.rest()), names, mode)
        else:
            self._create_table(name, mode)

    def _create_temporary_view(self, name: str, mode: SaveMode) -> None:
        text = self.text
        if text.at("USING") or text.at_fields():
            table = self._clauses(Table(text.fields().jsonValue()))
            text.end()
            source: Message = {"format": table.format, "options": table.options}
            if table.columns.fields:
                source["schema"] = messages.type_handle(table.columns)
            rows = self.engine.analyse({"read": {"data_source": source}})
        else:
            names = text.names() if text.at("(") else []
            self._clauses(Table({}))
            text.expect("AS")
            rows = self._query()
            if names:
                renamed = {"input": {"handle": rows}, "column_names": names}
                rows = self.engine.analyse({"to_df": renamed})
        self.engine.core.create_view(name, rows, mode == SaveMode.OVERWRITE)

    def _create_table(self, name: str, mode: SaveMode) -> None:
        text = self.text
        if text.accept("LIKE"):
            model = listings.columns(self.catalog, source := text.name())
            stored = (
                Table({}) if self.catalog.temporary_view(source) else self.catalog.get(source)[1]
            )
            schema = StructType([field for field, _ in model]).jsonValue()
            table = Table(schema, stored.format, stored.partition_by, stored.options)
        else:
            table = Table(text.fields().jsonValue())
        table = self._clauses(table)
        if not text.at_end:
            text.accept("AS")
            if table.columns.fields:
                raise spark_error("Parse", "", "A table made from a query takes its columns.")
            changes.save_table(self.catalog, name, table, self._query(), mode)
        elif mode == SaveMode.OVERWRITE:
            no_rows = to_arrow_schema(table.columns, timezone="UTC").empty_table()
            nothing = self.engine.analyse(local_relation(no_rows, table.columns))
            changes.save_table(self.catalog, name, table, nothing, mode)
        else:
            changes.create_table(self.catalog, name, table, mode == SaveMode.IGNORE)

    def _clauses(self, table: Table) -> Table:
        text = self.text
        while True:
            if text.accept("USING") or text.accept("STORED AS"):
                table = replace(table, format=text.name().lower())
            elif text.accept("OPTIONS"):
                table = replace(table, options=table.options | text.properties())
            elif text.accept("TBLPROPERTIES"):
                table = replace(table, properties=text.properties())
            elif text.accept("LOCATION"):
                table = replace(table, location=text.string())
            elif text.accept("COMMENT"):
                table = replace(table, comment=text.string())
            elif text.accept("PARTITIONED BY"):
                added = text.fields()
                schema = StructType(table.columns.fields + added.fields).jsonValue()
                table = replace(table, schema=schema, partition_by=added.names or text.names())
            elif any(map(text.accept, _TABLE_CLAUSES_WITHOUT_EFFECT)):
                text.parenthesised()
            elif text.accept("INTO"):
                text.value()
                text.expect("BUCKETS")
            else:
                return table

    def drop_database(self) -> None:
        text = self.text
        if_exists, name, cascade = text.accept("IF EXISTS"), text.name(), text.accept("CASCADE")
        text.accept("RESTRICT")
        text.end()
        self.catalog.drop_database(name, if_exists, cascade)

    def drop(self, is_view: bool) -> None:
        if_exists, name = self.text.accept("IF EXISTS"), self.text.name()
        self.text.accept("PURGE")
        self.text.end()
        self.catalog.drop(name, if_exists, is_view)

    def insert(self, overwrite: bool) -> None:
        text = self.text
        text.accept("TABLE")
        name, partition = text.name(), text.partition()
        names = text.names() if text.at_names() else None
        by_name = text.accept("BY NAME")
        rows = self._query()
        columns = rows.columns if by_name else names
        changes.insert(self.catalog, name, rows, overwrite, columns=columns, partition=partition)

    def insert_directory(self) -> None:
        path = "" if self.text.at("USING") else self.text.string()
        table = self._clauses(Table({}))
        file_format = files.format_name(self.engine.conf, table.format)
        rows = self._query()
        files.write(self.engine, rows, file_format, path, SaveMode.OVERWRITE, table.options, [])

    def truncate(self) -> None:
        name, partition = self.text.name(), self.text.partition()
        self.text.end()
        changes.truncate(self.catalog, name, partition)

    def use(self) -> None:
        self.text.accept(_DATABASE)
        self.catalog.use(self._last_name())

    def refresh(self) -> None:
        self.catalog.refresh_named(self.text.name())

    def cache(self) -> None:
        """The rows are kept when a query first reads them."""
        name = self.text.name()
        self._clauses(Table({}))
        if self.text.accept("AS") or not self.text.at_end:
            self.engine.core.create_view(catalog.view_name(name, False), self._query(), False)
        self.engine.core.cache(self.catalog.relation(name))

    def uncache(self) -> None:
        if_exists, name = self.text.accept("IF EXISTS"), self._last_name()
        if not if_exists or self.catalog.exists(name):
            self.engine.core.uncache(self.catalog.relation(name))

    def set(self) -> Message:
        conf, text = self.engine.conf, self.text
        if text.accept("TIME ZONE"):
            key, equals, value = "spark.sql.session.timeZone", "=", text.string()
        else:
            key, equals, value = (part.strip() for part in text.rest().partition("="))
            key = key.strip("`").removeprefix("hivevar:")
        if not key:
            return _texts("key value", sorted(conf.getAll.items()))
        if equals:
            conf.set(key, value)
        try:
            shown = conf[key]
        except SparkNoSuchElementException:
            shown = "<undefined>"
        return _texts("key value", [(key, REDACTED if is_secret(key) else shown)])

    def reset(self) -> None:
        if self.text.at_end:
            raise unsupported("`RESET` without the name of a setting")
        self.engine.conf.unset(self.text.rest().strip("`"))

    def _listed(self) -> tuple[str | None, str | None]:
        """The database and the pattern of a SHOW."""
        database = self.text.name() if self.text.accept("FROM|IN") else None
        self.text.accept("LIKE")
        pattern = None if self.text.at_end else self.text.string()
        self.text.end()
        return database, pattern

    def show_catalogs(self) -> Message:
        return _texts(
            "catalog", [[CATALOG]] if listings.matches(CATALOG, self._listed()[1]) else []
        )

    def show_databases(self) -> Message:
        _, pattern = self._listed()
        names = self.catalog.warehouse.database_names()
        return _texts("namespace", [[name] for name in names if listings.matches(name, pattern)])

    def show_tables(self, only_views: bool) -> Message:
        name = "viewName" if only_views else "tableName"
        rows = [
            ("".join(record.namespace), record.name, record.is_temporary)
            for record in listings.table_records(self.catalog, *self._listed())
            if record.is_view or not only_views
        ]
        columns = {"namespace": pa.string(), name: pa.string(), "isTemporary": pa.bool_()}
        return _result(columns, rows)

    def show_columns(self) -> Message:
        name, (database, _) = self.text.name(), self._listed()
        columns = listings.columns(self.catalog, f"{database}.{name}" if database else name)
        return _texts("col_name", [[field.name] for field, _ in columns])

    def show_partitions(self) -> Message:
        name, wanted = self.text.name(), self.text.partition()
        self.text.end()
        return _texts("partition", [[p] for p in listings.partitions(self.catalog, name, wanted)])

    def show_properties(self) -> Message:
        properties = self.catalog.get(name := self.text.name())[1].properties
        if self.text.accept("("):
            key = self.text.key()
            self.text.expect(")")
            properties = {key: properties.get(key, f"Table {name} does not have property: {key}")}
        self.text.end()
        return _texts("key value", sorted(properties.items()))

    def show_definition(self) -> Message:
        return _texts("createtab_stmt", [[listings.definition(self.catalog, self._last_name())]])

    def show_functions(self, registered: bool, built_in: bool) -> Message:
        self.text.accept("LIKE")
        pattern = None if self.text.at_end else self.text.value()
        self.text.end()
        names = catalog.function_names(self.engine, pattern, registered, built_in)
        return _texts("function", [[name] for name in names])

    def explain(self) -> Message:
        modes = ["EXTENDED", "FORMATTED", "COST", "CODEGEN"]
        mode = next((mode for mode in modes if self.text.accept(mode)), "simple")
        return _texts("plan", [[self.engine.explain(self._query(), mode)]])

    def describe_database(self) -> Message:
        self.text.accept("EXTENDED")
        database = self.catalog.database_name(self._last_name())
        name, owner, comment, location = listings.database_record(self.catalog, database)
        facts = {"Catalog Name": owner, "Namespace Name": name, "Comment": comment}
        return _texts("info_name info_value", [*facts.items(), ("Location", location)])

    def describe(self) -> Message:
        text, heading = self.text, "col_name data_type comment"
        if text.at("FUNCTION"):
            raise text.unknown_statement()
        if text.accept("QUERY") or text.at("SELECT|WITH|VALUES"):
            return _texts(heading, [_described(field) for field in schema_of(self._query())])
        text.accept("TABLE")
        is_extended, name = text.accept("EXTENDED|FORMATTED"), text.name()
        columns = listings.columns(self.catalog, name)
        if not text.at_end:
            schema = StructType([field for field, _ in columns])
            facts = _described(schema[find_column(self._last_name().strip("`"), schema.names)])
            shown = [fact or "NULL" for fact in facts]
            return _texts("info_name info_value", list(zip(heading.split(), shown, strict=True)))
        rows: list[Sequence[object]] = [_described(field) for field, _ in columns]
        if partitions := [_described(field) for field, is_partition in columns if is_partition]:
            rows += [("# Partition Information", "", ""), ("# col_name", "data_type", "comment")]
            rows += partitions
        if is_extended and not self.catalog.temporary_view(name):
            rows += [("", "", ""), ("# Detailed Table Information", "", "")]
            rows += [(*fact, "") for fact in listings.details(self.catalog, name).items()]
        return _texts(heading, rows)


def _described(field: StructField) -> tuple[str, str, str | None]:
    name, comment, data_type = listings.column_record(field)
    return name, data_type, comment


# By their opening words, of which the first that fit count.
_STATEMENTS: dict[str, Callable[[_Statement], Message | None]] = {
    f"CREATE {_DATABASE}": _Statement.create_database,
    "CREATE": _Statement.create,
    f"DROP {_DATABASE}": _Statement.drop_database,
    "DROP TABLE": lambda statement: statement.drop(is_view=False),
    "DROP VIEW": lambda statement: statement.drop(is_view=True),
    "INSERT INTO": lambda statement: statement.insert(overwrite=False),
    "INSERT OVERWRITE DIRECTORY": _Statement.insert_directory,
    "INSERT OVERWRITE": lambda statement: statement.insert(overwrite=True),
    "TRUNCATE TABLE": _Statement.truncate,
    "ALTER TABLE|VIEW": lambda statement: alter(statement.catalog, statement.text),
    "USE": _Statement.use,
    "REFRESH|ANALYZE|REPAIR TABLE": _Statement.refresh,
    "MSCK REPAIR TABLE": _Statement.refresh,
    "CACHE TABLE": _Statement.cache,
    "CACHE LAZY TABLE": _Statement.cache,
    "UNCACHE TABLE": _Statement.uncache,
    "CLEAR CACHE": lambda statement: statement.engine.core.clear_cache(),
    "DECLARE": lambda statement: variables.declare(
        statement.engine, statement.text, statement.lower
    ),
    "SET VAR|VARIABLE": lambda statement: variables.assign(
        statement.engine, statement.text, statement.lower
    ),
    "DROP TEMP|TEMPORARY VAR|VARIABLE": lambda statement: variables.drop(
        statement.engine, statement.text
    ),
    "SET": _Statement.set,
    "RESET": _Statement.reset,
    "SHOW DATABASES|SCHEMAS|NAMESPACES": _Statement.show_databases,
    "SHOW TABLES": lambda statement: statement.show_tables(only_views=False),
    "SHOW VIEWS": lambda statement: statement.show_tables(only_views=True),
    "SHOW COLUMNS FROM|IN": _Statement.show_columns,
    "SHOW PARTITIONS": _Statement.show_partitions,
    "SHOW TBLPROPERTIES": _Statement.show_properties,
    "SHOW CREATE TABLE": _Statement.show_definition,
    "SHOW CATALOGS": _Statement.show_catalogs,
    "SHOW FUNCTIONS": lambda statement: statement.show_functions(registered=True, built_in=True),
    "SHOW ALL FUNCTIONS": lambda statement: statement.show_functions(
        registered=True, built_in=True
    ),
    "SHOW USER FUNCTIONS": lambda statement: statement.show_functions(
        registered=True, built_in=False
    ),
    "SHOW SYSTEM FUNCTIONS": lambda statement: statement.show_functions(
        registered=False, built_in=True
    ),
    "EXPLAIN": _Statement.explain,
    f"DESCRIBE|DESC {_DATABASE}": _Statement.describe_database,
    "DESCRIBE|DESC": _Statement.describe,
}
