"""The SparkSession of the embedded engine."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark.errors import PySparkTypeError
from pyspark.sql import Column
from pyspark.sql import SparkSession as ClassicSession
from pyspark.sql.connect import functions
from pyspark.sql.connect.dataframe import DataFrame
from pyspark.sql.connect.plan import LocalRelation, LogicalPlan
from pyspark.sql.connect.session import SparkSession as ConnectSession
from pyspark.sql.connect.sql_formatter import SQLStringFormatter
from pyspark.sql.types import DataType, StructType

from broadhead.engine import Engine
from broadhead.errors import unsupported
from broadhead.hosting.client import EmbeddedClient
from broadhead.hosting.context import EmbeddedContext
from broadhead.hosting.encoder import encode_expression
from broadhead.hosting.frames import engine_and_relation
from broadhead.hosting.partitions import verify_rows
from broadhead.hosting.rdd import RDD
from broadhead.hosting.readwriter import DataFrameReader
from broadhead.messages import Message


class EmbeddedSession(ConnectSession, ClassicSession):  # type: ignore[misc]
    """Connect's session. It derives from the classic one too, for `isinstance`."""

    launch_options: ClassVar[dict[str, str]] = {}  # from the command line
    _context: EmbeddedContext
    _client: Any

    def __init__(self, *_: Any, **__: Any) -> None:
        """Sessions come from `get_or_create`. Python calls this after `SparkSession(sc)`."""

    @classmethod
    def get_or_create(cls, options: Mapping[str, Any]) -> "EmbeddedSession":
        with cls._lock:
            session = cls.getActiveSession() or cls._get_default_session()
            if isinstance(session, cls):
                session.conf.update(options)
            else:
                session = cls._start(cls.launch_options | dict(options))
                session._context = EmbeddedContext.of_session(session)
                ConnectSession._default_session = session
            cls._active_session.session = session
            return session

    @classmethod
    def create(cls, options: Mapping[str, Any]) -> "EmbeddedSession":
        with cls._lock:
            running = cls._get_default_session()
            if not isinstance(running, cls):
                return cls.get_or_create(options)
            session = running.newSession()
            session.conf.update(options)
            return session

    @classmethod
    def _start(cls, options: Mapping[str, Any]) -> "EmbeddedSession":
        session = object.__new__(cls)
        session._client = EmbeddedClient(Engine(options))
        session._session_id = session._client._session_id
        return session

    def newSession(self) -> "EmbeddedSession":
        session = self._start(self._context.start_options)
        session._context = self._context
        self._context.sessions.add(session)
        return session

    def stop(self) -> None:
        self._context.stop()

    @property
    def conf(self) -> Any:
        return self._client.engine.conf

    @property
    def sparkContext(self) -> Any:
        return self._context

    _sc = sparkContext

    @property
    def read(self) -> Any:
        return DataFrameReader(self)

    @property
    def readStream(self) -> Any:
        raise unsupported("Structured Streaming")

    def createDataFrame(  # type: ignore[override]
        self,
        data: Any,
        schema: Any = None,
        samplingRatio: float | None = None,
        verifySchema: bool = True,
    ) -> Any:
        if isinstance(data, RDD):
            return data.toDF(schema, samplingRatio)
        if isinstance(schema, str):
            schema = DataType.fromDDL(schema)
        if not isinstance(data, DataFrame | pd.DataFrame | pa.Table | np.ndarray):
            data = list(data)
            if isinstance(schema, DataType):
                if not isinstance(schema, StructType):
                    data, schema = [(item,) for item in data], StructType().add("value", schema)
                if verifySchema:
                    verify_rows(data, schema)
        return super().createDataFrame(data, schema)

    def _cache_local_relation(self, local_relation: LocalRelation, *_: Any, **__: Any) -> Any:
        """There is no server to upload large data to."""
        return local_relation

    def sql(self, sqlQuery: str, args: Any = None, **kwargs: Any) -> DataFrame:
        from broadhead.sql.queries import lower_statement
        from broadhead.sql.statements import run_statement

        if not isinstance(args, dict | list | None):
            parameters = {"arg_name": "args", "arg_type": type(args).__name__}
            raise PySparkTypeError(errorClass="INVALID_TYPE", messageParameters=parameters)
        client: Any = self.client
        engine: Engine = client.engine
        arguments: dict[str, Message] | list[Message]
        if isinstance(args, dict):
            arguments = {name: _argument(value, engine) for name, value in args.items()}
        else:
            arguments = [_argument(value, engine) for value in args or []]
        formatter = SQLStringFormatter(self)
        text = formatter.format(sqlQuery, **kwargs) if kwargs else sqlQuery
        views = {name: engine_and_relation(frame)[1] for frame, name in formatter._temp_views}
        message = run_statement(
            engine, text, lambda query: lower_statement(query, arguments, views, engine)
        )
        return DataFrame(client.resolve_message(message, LogicalPlan._fresh_plan_id()), self)

    def addArtifacts(
        self, *path: str, pyfile: bool = False, archive: bool = False, file: bool = False
    ) -> None:
        if archive or not (pyfile or file):
            raise unsupported("artifacts other than `pyfile` and `file`")
        for item in path:
            (self._context.addPyFile if pyfile else self._context.addFile)(item)

    addArtifact = addArtifacts

    def _repr_html_(self) -> str:
        return f"<p><b>SparkSession</b> on Broadhead, {self._context.master}</p>"


def _argument(value: Any, engine: Engine) -> Message:
    column: Any = value if isinstance(value, Column) else functions.lit(value)
    return encode_expression(column._expr, engine)
