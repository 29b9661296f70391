"""`spark.read`, which on classic Spark also parses text that is not in files."""

import tempfile
from collections.abc import Callable
from typing import Any

from pyspark.sql.connect import readwriter
from pyspark.sql.connect.dataframe import DataFrame

from broadhead.hosting.rdd import RDD

# A JSON document may hold line breaks, but never this.
_RECORD_END = "\x1e"


class DataFrameReader(readwriter.DataFrameReader):
    def json(self, path: Any, *args: Any, **kwargs: Any) -> Any:
        return self._parse(super().json, path, args, kwargs)

    def csv(self, path: Any, *args: Any, **kwargs: Any) -> Any:
        return self._parse(super().csv, path, args, kwargs)

    def _parse(
        self, read: Callable[..., Any], source: Any, args: tuple[Any, ...], options: dict[str, Any]
    ) -> Any:
        """Texts go through a file, so that every option means what it does there."""
        if isinstance(source, RDD):
            source = source._texts()
        if not isinstance(source, DataFrame):
            return read(source, *args, **options)
        session: Any = self._client
        with tempfile.TemporaryDirectory(dir=session.conf.settings.spill_folder) as folder:
            path = f"{folder}/texts"
            source.coalesce(1).dropna().write.text(path, lineSep=_RECORD_END)
            layout = {"lineSep": _RECORD_END, "multiLine": False, "encoding": "UTF-8"}
            return read(path, *args, **options | layout).localCheckpoint()
