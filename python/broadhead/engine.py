"""One session's core and settings."""

import functools
from collections.abc import Iterator, Mapping
from typing import Any

import pyarrow as pa
from pyspark.sql import Row
from pyspark.sql.types import StructType

from broadhead import _core, ctrl_c, files
from broadhead.configuration import Configuration
from broadhead.errors import spark_error
from broadhead.explain import explain
from broadhead.messages import Message, Variable, type_handle
from broadhead.tables.session_catalog import SessionCatalog


class Engine:
    def __init__(self, options: Mapping[str, Any]) -> None:
        self.conf = Configuration(options)
        self._core: _core.Engine | None = _core.Engine(functools.partial(_new_watcher, self.conf))
        self.catalog = SessionCatalog(self)
        self.table_functions: dict[str, _core.Function] = {}  # by lower-case name
        self.variables: dict[str, Variable] = {}  # likewise

    @property
    def core(self) -> _core.Engine:
        if self._core is None:
            raise spark_error("Runtime", "NO_ACTIVE_SESSION", "The session has been stopped.")
        return self._core

    @property
    def is_stopped(self) -> bool:
        return self._core is None

    def stop(self) -> None:
        """Ends running queries, and frees the views and the cache."""
        core, self._core = self._core, None
        if core is not None:
            core.interrupt()

    def analyse(self, message: Message) -> _core.Relation:
        """A read of files or of a stored table must be the whole message."""
        if "read" in message:
            message = {k: v for k, v in message.items() if k != "read"} | self._read(
                message["read"]
            )
        return self.core.analyse(message, self.conf.settings)

    def _read(self, read: Message) -> Message:
        if table := read.get("named_table"):
            options = files.lower_keys(table.get("options", {}))
            return self.catalog.read(table["unparsed_identifier"], options)
        source = read.get("data_source", {})
        file_format = files.format_name(self.conf, source.get("format"))
        options = files.all_options(self.conf, file_format, source.get("options", {}))
        return {
            "read": read | {"data_source": source | {"format": file_format, "options": options}}
        }

    def query(self, relation: _core.Relation) -> _core.Query:
        ctrl_c.cancel_if_leaving()
        return _core.Query(self.core, relation, self.conf.settings)

    def to_rows(self, relation: _core.Relation) -> list[Row]:
        return self.query(relation).collect(_core.ResultForm.OBJECTS).to_list()

    def evaluate(self, expression: Message) -> Any:
        """The value of an expression that reads no column."""
        return self.to_rows(self.analyse({"project": {"expressions": [expression]}}))[0][0]

    def iterate_rows(self, relation: _core.Relation) -> Iterator[Row]:
        for rows in iter(self.query(relation).next_rows, None):
            yield from rows.to_list()

    def to_table(
        self, relation: _core.Relation, form: _core.ResultForm = _core.ResultForm.COLUMNS
    ) -> pa.Table:
        """`form` is what the table will become, by which its size is judged."""
        rows = self.query(relation).collect(form)
        table = pa.RecordBatchReader.from_stream(rows).read_all()
        # Arrow's C interface ends a name at a NUL.
        return table.rename_columns(relation.columns)

    def explain(self, relation: _core.Relation, mode: str) -> str:
        return explain(self.core, relation, self.conf.settings, mode)


def _new_watcher(conf: Configuration) -> object:
    from broadhead.watcher import Watcher

    return Watcher(conf)


def local_relation(table: pa.Table, schema: StructType) -> Message:
    row = type_handle(schema)
    return {"local_relation": {"data": _core.Rows(table.__arrow_c_stream__(), row), "schema": row}}
