"""The definitions that are stored in the warehouse folder. docs/tables.md gives their format."""

import contextlib
import fcntl
import json
import os
import re
import shutil
import typing
import uuid
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field, fields, is_dataclass
from pathlib import Path
from types import UnionType
from typing import Any, NamedTuple, TypeVar

from pyspark.sql.types import StructType

from broadhead.errors import spark_error, unsupported

T = TypeVar("T")

FORMAT_VERSION = 1
DEFAULT_DATABASE = "default"
_NAME = re.compile(r"\w{1,128}", re.ASCII)


class TableName(NamedTuple):
    database: str
    table: str

    def __str__(self) -> str:
        return f"`spark_catalog`.`{self.database}`.`{self.table}`"


@dataclass(frozen=True)
class Database:
    comment: str = ""
    location: str | None = None  # of its tables, if they are not in the warehouse
    properties: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Table:
    """A table, or with `query` a view."""

    schema: dict[str, Any]
    format: str = ""
    partition_by: list[str] = field(default_factory=list)
    options: dict[str, str] = field(default_factory=dict)
    location: str | None = None  # of an external table
    comment: str | None = None
    properties: dict[str, str] = field(default_factory=dict)
    query: str | None = None
    query_database: str | None = None
    query_columns: list[str] = field(default_factory=list)

    @property
    def columns(self) -> StructType:
        return StructType.fromJson(self.schema)

    @property
    def kind(self) -> str:
        return "VIEW" if self.query else "EXTERNAL" if self.location else "MANAGED"


@dataclass(frozen=True)
class Entry:
    """`pending` replaces `table` at the moment when the write `write_id` is committed."""

    table: Table | None
    pending: Table | None = None
    write_id: str | None = None


def checked_name(name: str) -> str:
    """Names become those of files, so none may hold a dot or a slash."""
    if not _NAME.fullmatch(name):
        message = (
            f"`{name}` is not a valid name for tables/schemas. Valid names only contain up to 128 "
            "alphabet characters, numbers and _."
        )
        raise spark_error("Analysis", "INVALID_SCHEMA_OR_RELATION_NAME", message)
    return name


@contextlib.contextmanager
def _accessing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise spark_error("Io", "", f"Cannot use {path}: {error.strerror}.") from None


def _from_json(value: Any, kind: Any, name: str) -> Any:
    """`value` as the annotation `kind` describes it, or a ValueError."""
    origin, parts = typing.get_origin(kind), typing.get_args(kind)
    if origin is UnionType:
        return None if value is None else _from_json(value, parts[0], name)
    expected = dict if is_dataclass(kind) else origin or kind
    if kind is not Any and not isinstance(value, expected):
        raise ValueError(f"{name} holds {value!r} in place of a {expected.__name__}")
    if origin is list:
        return [_from_json(item, parts[0], name) for item in value]
    if origin is dict:
        return {key: _from_json(item, parts[1], name) for key, item in value.items()}
    if not is_dataclass(kind):
        return value
    kinds = {member.name: member.type for member in fields(kind)}
    if unknown := value.keys() - kinds.keys():
        raise ValueError(f"the field `{min(unknown)}` is unknown")
    made = typing.cast(Any, kind)(**{k: _from_json(value[k], kinds[k], f"`{k}`") for k in value})
    if isinstance(made, Table) and (unknown := set(made.partition_by) - set(made.columns.names)):
        raise ValueError(f"the partition column `{min(unknown)}` is not in the schema")
    return made


class Warehouse:
    def __init__(self, location: str) -> None:
        self._root = local_path(location)

    @property
    def root(self) -> Path:
        if not self._root:
            raise unsupported("a warehouse that is not local. Give each table a location instead")
        return self._root

    def database_names(self) -> list[str]:
        return sorted({DEFAULT_DATABASE, *(file.stem for file in self._catalog.glob("*.json"))})

    def find_database(self, name: str) -> Database | None:
        stored = self._load(self._database_file(name), Database) if _NAME.fullmatch(name) else None
        return stored or (Database("default database") if name == DEFAULT_DATABASE else None)

    def store_database(self, name: str, database: Database) -> None:
        self._store(self._database_file(name), asdict(database))

    def remove_database(self, name: str) -> None:
        """Its tables are gone already. Files that belong to no table stay."""
        with contextlib.suppress(OSError):
            (self.root / f"{checked_name(name)}.db").rmdir()
        with _accessing(self._catalog):
            self._database_file(name).unlink()
        shutil.rmtree(self._catalog / name, ignore_errors=True)

    def database_folder(self, name: str) -> Path:
        if (database := self.find_database(name)) and database.location:
            return Path(database.location)
        return self.root if name == DEFAULT_DATABASE else self.root / f"{checked_name(name)}.db"

    def table_names(self, database: str) -> list[str]:
        return sorted(file.stem for file in (self._catalog / checked_name(database)).glob("*.json"))

    def find_entry(self, name: TableName) -> Entry:
        is_valid = all(map(_NAME.fullmatch, name))
        return (self._load(self._table_file(name), Entry) if is_valid else None) or Entry(None)

    def store_entry(self, name: TableName, entry: Entry) -> None:
        if entry.table or entry.pending:
            self._store(self._table_file(name), asdict(entry))
        else:
            with _accessing(self._catalog):
                self._table_file(name).unlink(missing_ok=True)

    def managed_folder(self, name: TableName) -> Path:
        return self.database_folder(name.database) / checked_name(name.table)

    def remove_data(self, name: TableName) -> None:
        """The folder is hidden first, so that an interruption cannot leave a part of the rows."""
        folder = self.managed_folder(name)
        with _accessing(folder):
            if folder.is_symlink():
                folder.unlink()
            elif folder.exists():
                hidden = folder.rename(folder.with_name(f".dropped-{uuid.uuid4()}"))
                shutil.rmtree(hidden)

    def move_data(self, old: TableName, new: TableName) -> None:
        with _accessing(source := self.managed_folder(old)):
            if source.exists():
                source.rename(self.managed_folder(new))

    @contextlib.contextmanager
    def locked(self, name: TableName) -> Iterator[None]:
        """Keeps other threads and processes from changing the table."""
        path = self._table_file(name).with_suffix(".lock")
        while True:
            with _accessing(path):
                path.parent.mkdir(parents=True, exist_ok=True)
                file = path.open("a")
            with file:
                fcntl.flock(file, fcntl.LOCK_EX)
                # Each holder removes the file, and a lock on a removed one keeps nobody out.
                if os.fstat(file.fileno()).st_nlink == 0:
                    continue
                try:
                    yield
                finally:
                    path.unlink(missing_ok=True)
                return

    @property
    def _catalog(self) -> Path:
        return self.root / ".catalog"

    def _database_file(self, name: str) -> Path:
        return self._catalog / f"{checked_name(name)}.json"

    def _table_file(self, name: TableName) -> Path:
        return self._catalog / checked_name(name.database) / f"{checked_name(name.table)}.json"

    def _load(self, path: Path, kind: type[T]) -> T | None:
        with _accessing(path):
            try:
                stored = json.loads(path.read_bytes())
                if (version := stored.pop("format_version")) <= FORMAT_VERSION:
                    definition: T = _from_json(stored, kind, "its content")
                    return definition
            except FileNotFoundError:
                return None
            except (
                ValueError,
                KeyError,
                TypeError,
                AttributeError,
                RecursionError,
                AssertionError,
            ) as error:
                raise spark_error("Io", "", f"The definition {path} is damaged: {error}") from None
        message = (
            f"{path} has format version {version}, and this release of Broadhead reads up to "
            f"version {FORMAT_VERSION}. Upgrade Broadhead."
        )
        raise spark_error("Io", "", message)

    def _store(self, path: Path, content: dict[str, Any]) -> None:
        draft = path.with_name(f".{uuid.uuid4()}")
        with _accessing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                draft.write_text(json.dumps({"format_version": FORMAT_VERSION} | content) + "\n")
                draft.replace(path)
            finally:
                draft.unlink(missing_ok=True)


def local_path(location: str, base: Path = Path()) -> Path | None:
    """None for a location on another file system."""
    path = re.sub(r"^file:(//(localhost)?(?=/))?", "", location)
    return None if re.match(r"\w+:/", path) else (base / path).absolute()
