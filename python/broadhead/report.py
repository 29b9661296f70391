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


@dataclass(frozen=True)
class UdfRecord:
    name: str
    kind: str
    tier: Literal["native", "python"]
    reason: str  # why it runs in Python; empty if it is native
    advice: str  # a line for each thing to change, from "file:line: "; empty if there is none
    native_share: float | None  # of the rows that it has run on; None before it has run


def udf_record(
    snapshot: Snapshot,
    name: str,
    kind: int,
    deterministic: bool,
    reason: str,
    rows: int,
    native_rows: int,
    run: _core.FunctionView | None = None,
) -> UdfRecord:
    """`kind` is PySpark's number for it. `run` has what only the embedded engine measures."""
    # Not needed at every program's start.
    from broadhead.advice.review import Review
    from broadhead.advice.tiers import many_rows_ran_again

    review = Review(snapshot, KIND_NAMES[kind], deterministic, reason)
    findings = list(review.of_code)
    if run:
        findings += review.of_run(run)
    elif not reason:
        findings += many_rows_ran_again(rows, native_rows, review.codes)
    advice = "\n".join(map(str, findings))
    tier: Literal["native", "python"] = "python" if reason else "native"
    share = native_rows / rows if rows else None
    return UdfRecord(name, KIND_NAMES[kind], tier, reason, advice, share)


def udf_records(engine: Engine, relation: _core.Relation) -> list[UdfRecord]:
    return [
        udf_record(f.snapshot, f.name, f.kind, f.deterministic, f.reason, f.rows, f.native_rows, f)
        for f in engine.core.functions(relation, engine.conf.settings)
    ]
