"""A Python table function (UDTF), as a row function that returns the list of its rows.

Workers import this module to run that function, so it does not import the Connect client.
"""

import dis
from collections.abc import Callable
from typing import Any

from pyspark import TaskContext
from pyspark.util import PythonEvalType

from broadhead.errors import unsupported

_KINDS = (PythonEvalType.SQL_TABLE_UDF, PythonEvalType.SQL_ARROW_TABLE_UDF)


def as_row_function(handler: type[Any], kind: int) -> Callable[..., list[Any]]:
    if kind not in _KINDS:
        raise unsupported(f"the Arrow table function `{handler.__name__}`")
    for method in ("analyze", "terminate", "cleanup"):
        if hasattr(handler, method):
            raise unsupported(f"the method `{method}` of the table function `{handler.__name__}`")
    evaluate = handler.eval
    if vars(object)["__init__"] is handler.__init__ and not _uses_self(evaluate):
        return lambda *args, **kwargs: list(evaluate(None, *args, **kwargs) or ())
    instances: dict[int, Any] = {}

    def rows(*args: Any, **kwargs: Any) -> list[Any]:
        """As on Spark, each partition has an instance of its own."""
        context = TaskContext.get()
        task = context.taskAttemptId() if context else 0
        if task not in instances:
            instances.clear()
            instances[task] = handler()
        return list(instances[task].eval(*args, **kwargs) or ())

    return rows


def _uses_self(method: Any) -> bool:
    code = method.__code__
    if not code.co_argcount or "super" in code.co_names:
        return True
    name = code.co_varnames[0]
    # From Python 3.13 one instruction may name two variables.
    named = (step.argval for step in dis.get_instructions(code))
    return any(name in value if isinstance(value, tuple) else name == value for value in named)
