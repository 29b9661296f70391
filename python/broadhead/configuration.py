"""One session's settings: `spark.conf`."""

import threading
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pyspark.errors import SparkNoSuchElementException

from broadhead import _core
from broadhead.errors import spark_error, unsupported
from broadhead.settings import (
    DEFAULTS,
    ENGINE_SETTINGS,
    FIXED,
    REDACTED,
    only_value,
    read_engine_setting,
    redacted,
)

_NO_DEFAULT: Any = object()
_SET_AT_START = {"spark.master", "spark.sql.catalogImplementation", "spark.sql.warehouse.dir"}


class Configuration:
    """Has the methods of PySpark's `RuntimeConfig`."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        self._lock = threading.Lock()
        self._defaults = DEFAULTS | FIXED
        self._defaults["spark.sql.warehouse.dir"] = f"file:{Path('spark-warehouse').absolute()}"
        self._values: dict[str, str] = {}
        self._fields: dict[str, object] = {}
        for key, (field, read, default) in ENGINE_SETTINGS.items():
            self._defaults[key] = default if isinstance(default, str) else default()
            self._fields[field] = read(self._defaults[key])
        self._publish()
        for key in ("spark.app.name", "spark.master"):
            self._store(key, self._defaults[key])
        for key, value in options.items():
            self._store(key, value)

    def set(self, key: str, value: str | float | bool | None) -> None:
        self._require_modifiable(key)
        if value is None:
            raise spark_error("IllegalArgument", "", f"The value of `{key}` cannot be None.")
        self._store(key, value)

    def update(self, options: Mapping[str, Any]) -> None:
        """Applies a builder's options to a running session, which keeps its master."""
        for key in options.keys() - _SET_AT_START:
            self._store(key, options[key])

    def unset(self, key: str) -> None:
        self._require_modifiable(key)
        if key in ENGINE_SETTINGS:
            self._store(key, self._defaults[key])
        self._values.pop(key, None)

    def get(self, key: str, default: str | None = _NO_DEFAULT) -> str | None:
        return self[key] if default is _NO_DEFAULT else self._values.get(key, default)

    def __getitem__(self, key: str) -> str:
        value = self._values.get(key, self._defaults.get(key))
        if value is None:
            message = f'The SQL config "{key}" cannot be found.'
            raise SparkNoSuchElementException(message, "SQL_CONF_NOT_FOUND", {})
        return value

    @property
    def getAll(self) -> dict[str, str]:
        return redacted(self._values)

    def with_secrets(self) -> dict[str, str]:
        return dict(self._values)

    def file_system_settings(self) -> dict[str, str]:
        """Those of S3, by Hadoop's names."""
        values = {k.removeprefix("spark.hadoop."): v for k, v in self.with_secrets().items()}
        return {key: value for key, value in values.items() if key.startswith("fs.s3a.")}

    def isModifiable(self, key: str) -> bool:
        is_session_wide = key.startswith(("spark.sql.", "spark.broadhead."))
        return is_session_wide and key in self._defaults and key not in _SET_AT_START

    def _store(self, key: str, value: object) -> None:
        text = str(value).lower() if isinstance(value, bool) else str(value)
        if text == REDACTED:  # copied from a listing, which must not replace the secret
            return
        if (only := only_value(key)) and text.lower() != only.lower():
            raise unsupported(f"setting `{key}` to `{text}`, only to `{only}`")
        if key.startswith("spark.broadhead.") and key not in ENGINE_SETTINGS:
            known = ", ".join(k for k in ENGINE_SETTINGS if k.startswith("spark.broadhead."))
            raise spark_error("IllegalArgument", "", f"`{key}` is not one of {known}.")
        with self._lock:
            if key in ENGINE_SETTINGS:
                self._fields.update([read_engine_setting(key, text)])
                self._publish()
            self._values[key] = text

    def _publish(self) -> None:
        """Makes a new object, because other threads may be reading the old one without the GIL."""
        settings = _core.Settings()
        for field, value in self._fields.items():
            setattr(settings, field, value)
        self.settings = settings

    def _require_modifiable(self, key: str) -> None:
        if key in _SET_AT_START:
            message = f'Cannot modify the value of "{key}" once the session has started.'
            raise spark_error("Analysis", "CANNOT_MODIFY_CONFIG", message)
