"""A task in one of Spark's Python workers: its settings, and what it tells the driver."""

import dataclasses
import pickle
import sys
import traceback
from collections.abc import Iterable, Mapping
from typing import Any

from pyspark import Accumulator, TaskContext

from broadhead import _core, snapshot
from broadhead.cluster.conditions import require_known_time_zone, require_usual_settings
from broadhead.cluster.sites import Call
from broadhead.cluster.tallies import Tallies, Tally
from broadhead.settings import read_engine_setting

OWN_SETTINGS = ("spark.broadhead.compile", "spark.broadhead.strictSelfCheck")
# Spark hands these to its worker.
_RUNNER_SETTINGS = (
    "spark.sql.session.timeZone",
    "spark.sql.execution.arrow.maxBytesPerBatch",
    "spark.sql.execution.arrow.maxRecordsPerBatch",
)


def engine_settings(values: Mapping[str, str | None]) -> _core.Settings:
    settings = _core.Settings()
    for key, text in values.items():
        if text is not None:
            setattr(settings, *read_engine_setting(key, text))
    return settings


@dataclasses.dataclass(frozen=True)
class Driver:
    """What tasks need of the driver. A Connect client has nothing to give."""

    tallies: "Accumulator[Tallies] | None" = None  # an accumulator of `Tallies`
    settings: Mapping[str, str | None] = dataclasses.field(default_factory=dict)

    def current_task(self) -> "Task":
        """Call it while Spark unpickles a function."""
        for frame, _ in traceback.walk_stack(sys._getframe()):
            if frame.f_code.co_name == "read_udfs":
                _core.become_worker()
                snapshot.source = _SharedClasses()
                return Task(self, dict(frame.f_locals))
        raise RuntimeError("This function can be unpickled only by a worker of PySpark 4.3.")


class _SharedClasses(snapshot.ReplicaSource):
    """A function's classes are those of the values that Spark unpickles for it."""

    def load(self, pickled: bytes) -> Any:
        return pickle.loads(pickled)


@dataclasses.dataclass(frozen=True)
class Task:
    driver: Driver
    worker: dict[str, Any]  # the variables of `pyspark.worker.read_udfs`

    def settings(self) -> _core.Settings:
        runner = self.worker["runner_conf"]
        require_usual_settings(runner.get)
        values = {key: runner.get(key, None, lower_str=False) for key in _RUNNER_SETTINGS}
        require_known_time_zone(values["spark.sql.session.timeZone"])
        context = TaskContext.get()
        # A query's tasks get the session's settings. Those of `df.rdd` do not.
        if context and context.getLocalProperty("spark.sql.execution.id"):
            return engine_settings(values | {k: context.getLocalProperty(k) for k in OWN_SETTINGS})
        return engine_settings(values | dict(self.driver.settings))

    def report(self, key: str, tally: Tally) -> None:
        if self.driver.tallies is not None:
            self.driver.tallies.add(Tallies({key: tally}))

    def report_calls(self, calls: Iterable[Call]) -> None:
        for call in calls:
            self.report(
                call.site.key, Tally(call.core.reason(), call.core.rows, call.core.native_rows)
            )
