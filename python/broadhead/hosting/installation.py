"""Points PySpark's ways of making a session at the embedded engine."""

import atexit
import functools
import os
import signal
import threading
from collections.abc import Callable, Mapping
from typing import Any

from pyspark import SparkConf, SparkContext
from pyspark.errors import utils as error_utils
from pyspark.sql import SparkSession, SQLContext
from pyspark.sql.connect.context import SQLContext as ConnectSQLContext
from pyspark.sql.connect.session import SparkSession as ConnectSession

from broadhead import _core, ctrl_c
from broadhead.configuration import Configuration
from broadhead.errors import unsupported
from broadhead.hosting.context import EmbeddedContext
from broadhead.hosting.encoder import allow_deep_expressions
from broadhead.hosting.frames import resolve_frames_eagerly
from broadhead.hosting.functions import bind_functions_early
from broadhead.hosting.pandas_api import host_pandas_api
from broadhead.hosting.session import EmbeddedSession

_CONNECT_MODE = "SPARK_CONNECT_MODE_ENABLED"


def install(launch_options: Mapping[str, str] | None = None) -> None:
    """`launch_options` apply to every session, unless the program sets them itself."""
    if SparkContext._active_spark_context is not None:
        raise unsupported("being installed while Apache Spark runs: stop that session first")
    if launch_options is not None:
        Configuration(launch_options)  # refuses a bad one before the program starts
        EmbeddedSession.launch_options = dict(launch_options)
    # PySpark's functions look in `os.environ` to choose their Connect form. A child process, which
    # may run Apache Spark, should not inherit the variable.
    os.environ[_CONNECT_MODE] = "1"
    os.unsetenv(_CONNECT_MODE)
    _patch_pyspark()


@functools.cache
def _patch_pyspark() -> None:
    builder_class: Any = SparkSession.Builder
    session_class: Any = SparkSession
    context_class: Any = SparkContext
    sql_context_class: Any = SQLContext

    builder_class.getOrCreate = _unless_remote(
        EmbeddedSession.get_or_create, builder_class.getOrCreate
    )
    builder_class.create = _unless_remote(EmbeddedSession.create, builder_class.create)
    session_class.__new__ = _session_of_context
    session_class.getActiveSession = classmethod(lambda _: _active_session())
    sql_context_class.__new__ = lambda _, sparkContext, *__: ConnectSQLContext(sparkContext.session)
    context_class.__new__ = _new_context
    context_class.getOrCreate = classmethod(lambda cls, conf=None: _new_context(cls, conf=conf))

    # Recording the line of each Column operation is most of its cost, and errors are raised at
    # that line anyway.
    vars(error_utils)["_enable_debugging_cache"] = False
    allow_deep_expressions()
    bind_functions_early()
    resolve_frames_eagerly()
    host_pandas_api()
    atexit.register(_core.shut_down)
    is_main_thread = threading.current_thread() is threading.main_thread()
    if is_main_thread and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _cancel_all_queries)
        _core.route_ctrl_c_to_main_thread()


def _cancel_all_queries(*_: object) -> None:
    """As on classic Spark, Ctrl-C also ends the queries of other threads."""
    if isinstance(session := _active_session(), EmbeddedSession):
        session.sparkContext.cancelAllJobs()
    ctrl_c.was_pressed = True
    raise KeyboardInterrupt


def _unless_remote(embedded: Callable[[Any], Any], remote: Callable[[Any], Any]) -> Any:
    """A program that names a Connect server still gets that server."""

    @functools.wraps(remote)
    def build(builder: Any) -> Any:
        return remote(builder) if "spark.remote" in builder._options else embedded(builder._options)

    return build


def _active_session() -> Any:
    """On classic Spark a thread inherits the session of the thread that started it."""
    return ConnectSession.getActiveSession() or ConnectSession._get_default_session()


def _session_of_context(_: type, sparkContext: EmbeddedContext, *__: Any, **___: Any) -> Any:
    return sparkContext.session


def _new_context(
    _: type,
    master: str | None = None,
    appName: str | None = None,
    sparkHome: str | None = None,
    pyFiles: list[str] | None = None,
    *,
    conf: SparkConf | None = None,
) -> EmbeddedContext:
    named = {"spark.master": master, "spark.app.name": appName}
    options = dict(conf.getAll() if conf else []) | {k: v for k, v in named.items() if v}
    context: EmbeddedContext = EmbeddedSession.get_or_create(options).sparkContext
    for path in pyFiles or []:
        context.addPyFile(path)
    return context
