"""All the advice on one function."""

from types import CodeType

from broadhead import _core
from broadhead.advice import habits, source, tiers
from broadhead.advice.calls import calls_of
from broadhead.advice.finding import Finding
from broadhead.snapshot import Snapshot


class Review:
    """Keeps nothing that the function has captured."""

    def __init__(self, snapshot: Snapshot, kind: str, deterministic: bool, reason: str) -> None:
        """`kind` is as `udf_report` names it."""
        self.codes: list[CodeType] = []  # of the user's function, and then of its helpers
        findings: list[Finding] = []
        if entry := _entry_of(snapshot):
            # These loop over their batches themselves, after a set-up.
            streams = kind.endswith("iterator") or kind in ("pandas map", "arrow map")
            routines, calls = calls_of(entry, repeats=not streams)
            self.codes = list(dict.fromkeys([entry.function.__code__, *(r.code for r in routines)]))
            findings += habits.repeated_loads(calls, _unit_of(kind))
            if deterministic:
                findings += habits.nondeterminism(calls, can_be_marked=not kind.endswith("map"))
        findings.sort(key=lambda finding: (finding.file, finding.line))
        if reason:
            findings.insert(0, tiers.why_not_compiled(reason, kind.startswith("arrow"), self.codes))
        self.of_code = list(dict.fromkeys(findings))

    def of_run(self, run: _core.FunctionView) -> list[Finding]:
        return [*tiers.why_rows_ran_again(run, self.codes), *tiers.skew(run, self.codes)]


def _entry_of(snapshot: Snapshot) -> source.Bound | None:
    try:
        function = snapshot.load()
    except Exception:  # what it captures may load only in a worker
        return None
    return source.users_function(function)


def _unit_of(kind: str) -> str:
    if kind == "row":
        return "row"
    return "group" if kind.endswith(("grouped map", "aggregate", "window")) else "batch"
