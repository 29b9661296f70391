"""Binds Python functions when classic Spark does: once, when they are first applied."""

from collections.abc import Callable
from typing import Any

import pyspark.sql.udf as classic_udf
from pyspark.errors import PySparkTypeError
from pyspark.sql import types
from pyspark.sql.connect import udf as connect_udf
from pyspark.sql.connect.types import UnparsedDataType
from pyspark.sql.types import ArrayType, DataType, StructType
from pyspark.util import PythonEvalType

from broadhead import _core, sql
from broadhead.errors import unsupported
from broadhead.hosting.encoder import FrozenFunction
from broadhead.hosting.pandas_api import with_plain_loop
from broadhead.hosting.table_functions import as_row_function
from broadhead.messages import type_handle
from broadhead.report import KIND_NAMES
from broadhead.snapshot import Snapshot


def freeze(
    function: Callable[..., Any], name: str, kind: int, deterministic: bool, result: DataType
) -> _core.Function:
    if kind not in KIND_NAMES:
        raise unsupported(f"the kind of Python function that `{name}` is (PythonEvalType {kind})")
    snapshot = Snapshot(with_plain_loop(function))
    return _core.Function(name, kind, deterministic, type_handle(result), snapshot)


def freeze_table_function(
    handler: type[Any], name: str, kind: int, deterministic: bool, row: DataType | str | None
) -> _core.Function:
    function = as_row_function(handler, kind)
    if isinstance(row, str | UnparsedDataType):
        row = sql.parse_type(row if isinstance(row, str) else row.data_type_string)
    if not isinstance(row, StructType):
        raise PySparkTypeError(f"The return type of the table function `{name}` must be a struct.")
    return freeze(function, name, PythonEvalType.SQL_BATCHED_UDF, deterministic, ArrayType(row))


def bind_functions_early() -> None:
    build_call = connect_udf.UserDefinedFunction._build_common_inline_user_defined_function

    def build_frozen_call(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        call = build_call(self, *args, **kwargs)
        # `asNondeterministic` changes the UDF in place, and makes classic Spark pickle it again.
        frozen = vars(self).setdefault("_frozen", {})
        if self.deterministic not in frozen:
            handle = freeze(
                self.func, self._name, self.evalType, self.deterministic, self.returnType
            )
            frozen[self.deterministic] = FrozenFunction(handle)
        call._function = frozen[self.deterministic]
        return call

    def without_handles(self: Any) -> dict[str, Any]:
        """A function may capture another UDF, to call its `func`."""
        return {name: value for name, value in vars(self).items() if name != "_frozen"}

    # The classic class serves UDFs made before `install`, and programs that name it.
    udf_classes: list[Any] = [connect_udf.UserDefinedFunction, classic_udf.UserDefinedFunction]
    for udf_class in udf_classes:
        udf_class._build_common_inline_user_defined_function = build_frozen_call
        udf_class.__call__ = connect_udf.UserDefinedFunction.__call__
        udf_class.__getstate__ = without_handles
    # Connect parses a type in the session, and UDFs are often defined before there is one.
    modules: list[Any] = [types, classic_udf, connect_udf]
    for module in modules:
        module._parse_datatype_string = sql.parse_type
