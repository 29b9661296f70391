"""The figures of a program's queries and functions, in bounded memory."""

import linecache
import os
import re
import threading
import time
from collections import Counter
from dataclasses import dataclass, field
from typing import TypeVar

from broadhead import _core
from broadhead.advice import source, tiers
from broadhead.advice.finding import Finding
from broadhead.advice.review import Review
from broadhead.configuration import Configuration
from broadhead.profile.redaction import Redactor
from broadhead.report import KIND_NAMES

MAX_QUERIES = 100
MAX_FUNCTIONS = 100
_MAX_REVIEWS = 256
_MAX_TEXT = 400
_MAX_LISTED_FUNCTIONS = 12
_MAX_SOURCE_LINES = 80
_CONTEXT_LINES = 2

active: "Recording | None" = None


@dataclass
class Operator:
    parent: int
    name: str
    detail: str
    movement: str
    functions: list[tuple[str, bool]]  # their names, and whether each is native
    rows: int
    seconds: float
    bytes: int
    spilled: int


@dataclass
class Query:
    """All the runs that one line started, of plans with the same operators."""

    place: str
    code: str
    runs: int = 0
    seconds: float = 0
    error: str = ""
    # Of the slowest run.
    slowest_seconds: float = -1
    operator_count: int = 0
    operators: list[Operator] = field(default_factory=list)


@dataclass
class Function:
    """All the uses of one piece of code, in one tier."""

    name: str
    kind: str
    is_native: bool
    place: str = ""
    rows: int = 0
    native_rows: int = 0
    worker_seconds: float = 0
    native_seconds: float = 0
    # Of the slowest use.
    slowest_seconds: float = -1
    findings: list[Finding] = field(default_factory=list)
    listings: dict[str, dict[int, str]] = field(default_factory=dict)  # by file, then by line
    group_counts: list[int] = field(default_factory=list)
    grouped_rows: int = 0
    largest_groups: list[tuple[str, int]] = field(default_factory=list)
    error: str = ""

    @property
    def seconds(self) -> float:
        return self.worker_seconds + self.native_seconds


Entry = TypeVar("Entry", Query, Function)


class Recording:
    def __init__(self, title: str) -> None:
        # A query that is dropped unfinished is recorded by whichever code drops it.
        self.lock = threading.RLock()
        self.title = title
        self.started = time.monotonic()
        self.redact = Redactor()
        self.outcome = ""
        self.totals: Counter[str] = Counter()  # runs and spilled bytes
        self.query_seconds = 0.0
        self.settings: _core.Settings | None = None
        self.queries: dict[object, Query] = {}
        self.functions: dict[object, Function] = {}
        self.omits_functions = False
        self._reviews: dict[object, Review] = {}
        self._learnt: dict[str, str] = {}

    def add(self, run: _core.QueryRun, line: tuple[str, int], conf: Configuration) -> None:
        with self.lock:
            if (values := conf.with_secrets()) != self._learnt:
                self.redact.learn(values)
                self._learnt = values
            self.settings = conf.settings
            operators = run.operators
            self.totals.update(runs=1, spilled=sum(operator.spilled for operator in operators))
            self.query_seconds += run.seconds
            self._add_query(run, operators, line)
            for view in run.functions:
                self._add_function(view, run.error)

    def end_with(self, error: BaseException) -> None:
        if isinstance(error, SystemExit):
            if not error.code:
                return
            error = error.__context__ or error
        self.redact.learn(os.environ)
        self.outcome = f"{type(error).__name__}: {self._summary(str(error))}".removesuffix(": ")

    def _add_query(
        self, run: _core.QueryRun, operators: list[_core.OperatorView], line: tuple[str, int]
    ) -> None:
        # Of a plan that is cut, each run may keep other operators.
        is_whole = run.operator_count == len(operators)
        shape = tuple(op.name for op in operators) if is_whole else run.operator_count
        key = line, bool(run.error), shape
        if (query := self.queries.get(key)) is None:
            _make_room(self.queries, MAX_QUERIES)
            code = self.redact(linecache.getline(*line).strip(), _MAX_TEXT)
            query = self.queries[key] = Query(_place(*line), code, error=self._summary(run.error))
        query.runs += 1
        query.seconds += run.seconds
        if run.seconds > query.slowest_seconds:
            query.slowest_seconds = run.seconds
            query.operator_count = run.operator_count
            query.operators = [self._operator(view) for view in operators]

    def _operator(self, view: _core.OperatorView) -> Operator:
        functions = view.functions[:_MAX_LISTED_FUNCTIONS]
        return Operator(
            view.parent,
            view.name,
            self.redact(view.detail, _MAX_TEXT),
            self.redact(view.movement, _MAX_TEXT),
            [(self.redact(function.name, 60), not function.reason) for function in functions],
            view.rows,
            view.seconds,
            view.bytes,
            view.spilled,
        )

    def _add_function(self, view: _core.FunctionView, error: str) -> None:
        review = self._review(view)
        start = tiers.at_start(review.codes, "")
        key = view.name, view.kind, view.reason, *review.codes[:1], start.file
        if (function := self.functions.get(key)) is None:
            self.omits_functions |= _make_room(self.functions, MAX_FUNCTIONS)
            name, place = self.redact(view.name, _MAX_TEXT), _place(start.file, start.line)
            function = Function(name, KIND_NAMES[view.kind], not view.reason, place)
            self.functions[key] = function
        function.rows += view.rows
        function.native_rows += view.native_rows
        function.worker_seconds += view.worker_seconds
        function.native_seconds += view.native_seconds
        seconds, raised = view.worker_seconds + view.native_seconds, self._raised_in(review, error)
        if raised or (seconds > function.slowest_seconds and not function.error):
            function.slowest_seconds = seconds
            function.error = raised[0].text if raised else ""
            findings = [*raised, *review.of_code, *([] if raised else review.of_run(view))]
            function.findings = [
                Finding(f.file, f.line, self.redact(f.text, 2 * _MAX_TEXT))
                for f in findings[:_MAX_LISTED_FUNCTIONS]
            ]
            function.listings = self._listings(review, function.findings)
            function.group_counts, function.grouped_rows = view.group_counts, view.grouped_rows
            function.largest_groups = [
                (tiers.key_text(key), rows) for key, rows in view.largest_groups
            ]

    def _review(self, view: _core.FunctionView) -> Review:
        key = view.snapshot.digest, view.kind, view.deterministic, view.reason
        if key not in self._reviews:
            if len(self._reviews) == _MAX_REVIEWS:
                del self._reviews[next(iter(self._reviews))]
            kind = KIND_NAMES[view.kind]
            self._reviews[key] = Review(view.snapshot, kind, view.deterministic, view.reason)
        return self._reviews[key]

    def _raised_in(self, review: Review, error: str) -> list[Finding]:
        """The innermost line of the function that the worker's traceback names."""
        frames = [(f, int(n)) for f, n in re.findall(r'^  File "(.*)", line (\d+)', error, re.M)]
        for file, line in reversed(frames):
            if any(c.co_filename == file and line in source.lines_of(c) for c in review.codes):
                return [Finding(file, line, f"It failed here. {self._summary(error)}")]
        return []

    def _listings(self, review: Review, findings: list[Finding]) -> dict[str, dict[int, str]]:
        """The function's own lines, and those around each finding."""
        wanted: dict[str, set[int]] = {}
        for code in review.codes[:1]:
            wanted[code.co_filename] = set(source.lines_of(code)[:_MAX_SOURCE_LINES])
        for finding in findings:
            near = range(finding.line - _CONTEXT_LINES, finding.line + _CONTEXT_LINES + 1)
            for code in review.codes:
                if code.co_filename == finding.file and finding.line in source.lines_of(code):
                    lines = wanted.setdefault(finding.file, set())
                    lines.update(set(near).intersection(source.lines_of(code)))
        return {
            file: {
                line: self.redact(linecache.getline(file, line).rstrip(), _MAX_TEXT)
                for line in sorted(lines)
            }
            for file, lines in wanted.items()
            if linecache.getlines(file)
        }

    def _summary(self, error: str) -> str:
        """A traceback says what happened last, and any other message first."""
        lines = error.strip().splitlines() or [""]
        frames = [number for number, line in enumerate(lines) if line.startswith('  File "')]
        after = [line for line in lines[frames[-1] :] if line[:1].strip()] if frames else lines
        return self.redact((after or lines)[0], _MAX_TEXT)


def _place(file: str, line: int) -> str:
    return f"{os.path.basename(file)}:{line}" if file else ""


def _make_room(entries: dict[object, Entry], most: int) -> bool:
    """Drops the quickest that did not fail, if it has to."""
    if is_full := len(entries) >= most:
        del entries[min(entries, key=lambda key: (bool(entries[key].error), entries[key].seconds))]
    return is_full
