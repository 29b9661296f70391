"""What PySpark's Connect classes ask of their client, answered by the engine."""

import uuid
import weakref
from collections.abc import Callable, Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyspark
from pyspark import StorageLevel
from pyspark.sql.connect import proto
from pyspark.sql.connect.plan import (
    CollectMetrics,
    CommonInlineUserDefinedTableFunction,
    LogicalPlan,
)
from pyspark.sql.metrics import ExecutionInfo
from pyspark.sql.pandas.conversion import _convert_arrow_table_to_pandas
from pyspark.sql.pandas.types import from_arrow_schema
from pyspark.sql.types import DataType, StructType

from broadhead import catalog, sql, table_text
from broadhead._core import ResultForm
from broadhead.engine import Engine, local_relation
from broadhead.errors import UnsupportedAttributeError, unsupported
from broadhead.hosting import writes
from broadhead.hosting.encoder import ResolvedPlan, encode_plan, encode_table_call
from broadhead.hosting.functions import freeze, freeze_table_function
from broadhead.messages import Message

if TYPE_CHECKING:
    import pandas as pd

_MAX_SHOWN_ROWS = 2**31 - 2


class EmbeddedClient:
    """Stands in for `SparkConnectClient`."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self._session_id = str(uuid.uuid4())
        self._storage_levels: weakref.WeakKeyDictionary[ResolvedPlan, StorageLevel]
        self._storage_levels = weakref.WeakKeyDictionary()

    def __getattr__(self, name: str) -> Any:
        raise UnsupportedAttributeError(f"the Spark Connect request `{name.strip('_')}`")

    def resolve(self, plan: LogicalPlan) -> ResolvedPlan:
        if isinstance(plan, CommonInlineUserDefinedTableFunction):
            udtf, name = plan._function, plan._function_name
            function = freeze_table_function(
                udtf._func, name, udtf._eval_type, plan._deterministic, udtf._return_type
            )
            return self.resolve_message(
                encode_table_call(plan, function, self.engine), plan._plan_id
            )
        message = encode_plan(plan, self.engine)
        if isinstance(plan, CollectMetrics):
            message = self._observe(plan._observation, message["collect_metrics"])
        elif new_table := message.get("catalog", {}).get("create_table"):
            message = catalog.create_table(self.engine, new_table)
        elif (answer := self._answer_in_python(message)) is not None:
            message = local_relation(answer, from_arrow_schema(answer.schema))
        return self.resolve_message(message, plan._plan_id)

    def resolve_message(self, message: Message, plan_id: int) -> ResolvedPlan:
        return ResolvedPlan(self.engine, message, plan_id)

    def _observe(self, observation: Any, request: Message) -> Message:
        """Computes the metrics now, since a later write may replace what they are about."""
        totals = {"input": request["input"], "aggregate_expressions": request["metrics"]}
        metrics = self.engine.analyse({"aggregate": totals})
        if not isinstance(observation, str):
            observation._result = self.engine.to_rows(metrics)[0].asDict()
        return {"hint": {"input": request["input"]}}

    def same_semantics(self, plan: ResolvedPlan, other: ResolvedPlan) -> bool:
        return plan.relation.same_semantics(other.relation)

    def semantic_hash(self, plan: ResolvedPlan) -> int:
        return plan.relation.semantic_hash()

    def _answer_in_python(self, message: Message) -> pa.Table | None:
        """Connect sends some actions as relations, and collects them at once."""
        if "catalog" in message:
            return catalog.answer(self.engine, message["catalog"])
        request = message.get("show_string") or message.get("html_string")
        if request is None:
            return None
        limit = min(max(request.get("num_rows", 0), 0), _MAX_SHOWN_ROWS)
        first_rows = {"limit": {"input": request["input"], "limit": limit + 1}}
        shown = self.engine.analyse({"display": {"input": first_rows}})
        layout = shown.columns, self.engine.to_rows(shown), limit, request.get("truncate", 0)
        if "html_string" in message:
            return pa.table({"html": [table_text.html_text(*layout)]})
        return pa.table({"text": [table_text.show_text(*layout, request.get("vertical", False))]})

    def to_table(
        self, plan: ResolvedPlan, observations: object
    ) -> tuple[pa.Table, StructType, ExecutionInfo]:
        return self.engine.to_table(plan.relation), plan.schema, ExecutionInfo([], [])

    def to_pandas(
        self, plan: ResolvedPlan, observations: object, pandasStructHandlingMode: str = ""
    ) -> tuple["pd.DataFrame", ExecutionInfo]:
        table = self.engine.to_table(plan.relation, ResultForm.PANDAS)
        conf = self.engine.conf
        structs = pandasStructHandlingMode or conf["spark.sql.execution.pandas.structHandlingMode"]
        zone = conf["spark.sql.session.timeZone"]
        frame = _convert_arrow_table_to_pandas(
            table, plan.schema, timezone=zone, struct_handling_mode=structs
        )
        return frame, ExecutionInfo([], [])

    def explain_string(self, plan: ResolvedPlan, mode: str) -> str:
        return self.engine.explain(plan.relation, mode)

    def _analyze(self, method: str, **arguments: Any) -> SimpleNamespace:
        match method:
            case "ddl_parse":
                return SimpleNamespace(parsed=sql.parse_type(arguments["ddl_string"]))
            case "spark_version":
                return SimpleNamespace(spark_version=pyspark.__version__)
            case "is_streaming":
                return SimpleNamespace(is_streaming=False)
            case "is_local":
                return SimpleNamespace(is_local=arguments["plan"].relation.is_local)
            case "input_files":
                files = arguments["plan"].relation.input_files
                uris = [Path(file).as_uri() if file.startswith("/") else file for file in files]
                return SimpleNamespace(input_files=uris)
            case "persist" | "unpersist" | "get_storage_level":
                return SimpleNamespace(storage_level=self._storage_level(method, **arguments))
        raise unsupported(f"the Spark Connect request `{method}`")

    def _storage_level(
        self, method: str, relation: proto.Relation, **arguments: Any
    ) -> StorageLevel:
        """Applies `method` first. The engine has one kind of cache, whatever the level."""
        plan, core = ResolvedPlan.of_stub(relation), self.engine.core
        if method == "persist" and not core.is_cached(plan.relation):
            core.cache(plan.relation)
            self._storage_levels[plan] = arguments["storage_level"]
        elif method == "unpersist":
            core.uncache(plan.relation)
        if not core.is_cached(plan.relation):
            return StorageLevel.NONE
        return self._storage_levels.get(plan, StorageLevel.MEMORY_AND_DISK_DESER)

    def execute_command(
        self, command: proto.Command, observations: object = None
    ) -> tuple[None, dict[str, Any], ExecutionInfo]:
        match kind := command.WhichOneof("command_type"):
            case "create_dataframe_view":
                view = command.create_dataframe_view
                name = catalog.view_name(view.name, view.is_global)
                source = ResolvedPlan.of_stub(view.input).relation
                self.engine.core.create_view(name, source, view.replace)
            case "write_operation":
                writes.write(self.engine, command.write_operation)
            case "write_operation_v2":
                writes.write_to(self.engine, command.write_operation_v2)
            case _:
                raise unsupported(f"the command `{kind}`")
        return None, {}, ExecutionInfo([], [])

    def register_udf(
        self,
        function: Callable[..., Any],
        return_type: DataType | str,
        name: str,
        eval_type: int = 100,
        deterministic: bool = True,
    ) -> str:
        result = sql.parse_type(return_type) if isinstance(return_type, str) else return_type
        handle = freeze(function, name, eval_type, deterministic, result)
        self.engine.core.register_function(name, handle)
        return name

    def register_udtf(
        self,
        handler: type[Any],
        row: DataType | str | None,
        name: str,
        kind: int,
        deterministic: bool,
    ) -> str:
        function = freeze_table_function(handler, name, kind, deterministic, row)
        self.engine.table_functions[name.lower()] = function
        return name

    def get_configs(self, *keys: str) -> tuple[str, ...]:
        return tuple(self.engine.conf[key] for key in keys)

    def get_config_dict(self, *keys: str) -> Mapping[str, str]:
        return {key: self.engine.conf[key] for key in keys}

    def get_config_with_defaults(self, *pairs: tuple[str, str | None]) -> tuple[str | None, ...]:
        return tuple(self.engine.conf.get(key, default) for key, default in pairs)

    def interrupt_all(self) -> list[str]:
        self.engine.core.interrupt()
        return []

    @property
    def is_closed(self) -> bool:
        return self.engine.is_stopped

    def close(self) -> None:
        self.engine.stop()
