"""Which of a plan's Python functions run as native code, and why the others do not."""

from dataclasses import dataclass
from typing import Literal

from broadhead import _core
from broadhead.engine import Engine
from broadhead.snapshot import Snapshot

# By PySpark's number for the kind.
KIND_NAMES = {
    100: "row",
    101: "row",
    200: "pandas scalar",
    201: "pandas grouped map",
    202: "pandas aggregate",
    203: "pandas window",
    204: "pandas iterator",
    205: "pandas map",
    206: "pandas cogrouped map",
    207: "arrow map",
    209: "arrow grouped map",
    210: "arrow cogrouped map",
    215: "arrow grouped map",
    216: "pandas grouped map",
    217: "pandas aggregate",
    250: "arrow scalar",
    251: "arrow iterator",
    252: "arrow aggregate",
    253: "arrow window",
    254: "arrow aggregate",
}
COMPILER_IS_OFF = "spark.broadhead.compile is false"
_HEALTHY_NATIVE_SHARE = 0.9


@dataclass(frozen=True)
class UdfRecord:
    name: str
    kind: str
    tier: Literal["native", "python"]
    reason: str  # why it runs in Python; empty if it is native
    advice: str  # empty if there is nothing to do
    native_share: float | None  # of the rows that it has run on; None before it has run


def udf_record(
    snapshot: Snapshot,
    name: str,
    kind: int,
    deterministic: bool,
    reason: str,
    rows: int,
    native_rows: int,
) -> UdfRecord:
    """`kind` is PySpark's number for it."""
    share = native_rows / rows if rows else None
    advice = _advice(KIND_NAMES[kind], reason, share, reason != COMPILER_IS_OFF)
    tier: Literal["native", "python"] = "python" if reason else "native"
    return UdfRecord(name, KIND_NAMES[kind], tier, reason, advice, share)


def udf_records(engine: Engine, relation: _core.Relation) -> list[UdfRecord]:
    settings = engine.conf.settings
    records = []
    for name, kind, reason, rows, native_rows in engine.core.udf_records(relation, settings):
        share = native_rows / rows if rows else None
        advice = _advice(KIND_NAMES[kind], reason, share, settings.compile)
        tier: Literal["native", "python"] = "python" if reason else "native"
        records.append(UdfRecord(name, KIND_NAMES[kind], tier, reason, advice, share))
    return records


def _advice(kind: str, reason: str, native_share: float | None, compiler_is_on: bool) -> str:
    if not compiler_is_on:
        return "Set spark.broadhead.compile to true."
    if reason and not kind.startswith("arrow"):
        return "Replace what the reason names, or move it to a function of its own."
    if reason:
        return "If a built-in function or a row UDF can do the same work, use that."
    if native_share is not None and native_share < _HEALTHY_NATIVE_SHARE:
        return "Many rows ran again in Python. Look for integers past 64 bits, or rare values."
    return ""
