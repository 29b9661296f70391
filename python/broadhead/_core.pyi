"""The native module, defined in src/module/."""

import enum
from collections.abc import Callable, Iterator
from typing import Any

from pyspark.sql import Row

from broadhead.snapshot import Snapshot

worker: Any

def stop_workers() -> None: ...
def become_worker() -> None: ...
def function_families() -> list[tuple[str, list[str]]]: ...
def route_ctrl_c_to_main_thread() -> None: ...
def set_profiling(is_on: bool, /) -> None: ...
def shut_down() -> None: ...
def is_time_zone(name: str, /) -> bool: ...

class Settings:
    ansi: bool
    case_sensitive: bool
    last_map_key_wins: bool
    legacy_time_patterns: bool
    time_zone: str
    threads: int
    shuffle_partitions: int
    memory_budget: int
    spill_folder: str
    force_spill: bool
    batch_rows: int
    python_batch_rows: int
    python_batch_bytes: int
    compile: bool
    strict_self_check: bool

class Type:
    def __init__(self, json: str, /) -> None: ...
    @property
    def json(self) -> str: ...

class Function:
    def __init__(
        self, name: str, kind: int, deterministic: bool, result: Type, snapshot: Snapshot, /
    ) -> None: ...

class Relation:
    @property
    def columns(self) -> list[str]: ...
    @property
    def schema_json(self) -> str: ...
    @property
    def is_local(self) -> bool: ...
    @property
    def input_files(self) -> list[str]: ...
    def has_column(self, name: str, /) -> bool: ...
    def same_semantics(self, other: Relation, /) -> bool: ...
    def semantic_hash(self) -> int: ...

class Rows:
    def __init__(self, arrow_stream: object, schema: Type, /) -> None: ...
    def __arrow_c_stream__(self, requested_schema: object = None) -> object: ...
    def to_list(self) -> list[Row]: ...

class Origin:
    file: str
    line: int
    column: int
    end_line: int
    end_column: int
    kernel: str

class FunctionView:
    name: str
    kind: int
    deterministic: bool
    snapshot: Snapshot
    reason: str
    is_pure: bool  # as far as the compiler has shown
    instructions: list[Origin]
    rows: int
    native_rows: int
    worker_seconds: float
    native_seconds: float
    marks: list[tuple[Origin, str, int]]  # where, why if that is known, and how many lanes
    group_counts: list[int]  # by the bit length of a group's number of rows
    grouped_rows: int
    largest_groups: list[tuple[tuple[Any, ...], int]]

class OperatorView:
    parent: int
    name: str
    detail: str
    movement: str
    columns: list[tuple[str, str]]
    functions: list[FunctionView]
    estimated_rows: float
    rows: int
    seconds: float
    bytes: int
    spilled: int

class Progress:
    seconds: float
    stage_name: str
    stage: int
    stages: int
    rows: int
    share: float
    slowest: FunctionView | None

class QueryRun:
    seconds: float
    error: str
    operator_count: int
    operators: list[OperatorView]
    functions: list[FunctionView]

class Engine:
    def __init__(self, new_watcher: Callable[[], object], /) -> None: ...
    def analyse(self, message: dict[str, Any], settings: Settings, /) -> Relation: ...
    def outline(
        self, relation: Relation, settings: Settings, optimised: bool, /
    ) -> list[OperatorView]: ...
    def functions(self, relation: Relation, settings: Settings, /) -> list[FunctionView]: ...
    def interrupt(self) -> None: ...
    def create_view(self, name: str, relation: Relation, replace: bool, /) -> None: ...
    def drop_view(self, name: str, /) -> bool: ...
    def find_view(self, name: str, /) -> Relation | None: ...
    def view_names(self) -> list[str]: ...
    def register_function(self, name: str, function: Function, /) -> None: ...
    def function_names(self) -> list[str]: ...
    def use_database(self, name: str, /) -> None: ...
    def cache(self, relation: Relation, /) -> None: ...
    def uncache(self, relation: Relation, /) -> None: ...
    def is_cached(self, relation: Relation, /) -> bool: ...
    def clear_cache(self) -> None: ...

class Programs: ...

class FedCall:
    def __init__(
        self,
        function: Function,
        arguments: Type,
        keywords: list[str],
        settings: Settings,
        programs: Programs,
        /,
    ) -> None: ...
    @property
    def rows(self) -> int: ...
    @property
    def native_rows(self) -> int: ...
    def reason(self) -> str: ...
    def on_batch(self, args: Rows, /) -> Rows: ...
    def start_stream(self, batches: Iterator[Rows], /) -> None: ...
    def start_groups(self, keys: Rows, sides: list[tuple[Rows, list[int]]], /) -> None: ...
    def next(self) -> Rows | None: ...

class SaveMode(enum.Enum):
    ERROR_IF_EXISTS = 0
    APPEND = 1
    OVERWRITE = 2
    IGNORE = 3

class ResultForm(enum.Enum):
    COLUMNS = 0
    PANDAS = 1
    OBJECTS = 2

class Query:
    def __init__(self, engine: Engine, relation: Relation, settings: Settings, /) -> None: ...
    def collect(self, form: ResultForm, /) -> Rows: ...
    def checkpoint(self) -> Relation: ...
    def next_rows(self) -> Rows | None: ...
    def partition_count(self) -> int: ...
    def write(
        self,
        format: str,
        path: str,
        mode: SaveMode,
        options: dict[str, str],
        partition_by: list[str],
        /,
    ) -> None: ...
