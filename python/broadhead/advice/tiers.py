"""Why a function, or some of its rows, ran in Python, and why one thread had most of the work."""

import linecache
import re
import reprlib
from collections import Counter
from collections.abc import Iterator
from types import CodeType
from typing import Any

from broadhead import _core
from broadhead.advice import source
from broadhead.advice.finding import Finding

COMPILER_IS_OFF = "spark.broadhead.compile is false"

_HEALTHY_NATIVE_SHARE = 0.9
_NOTABLE_SHARE_OF_MARKS = 0.2
_MAX_QUOTE = 60
_OVERFLOWING_KERNELS = {"int_add", "int_sub", "int_mul", "int_abs", "int_pow", "int_lshift"}
# The commonest of the values that kernels leave to CPython, by the start of the kernel's name.
_RARE_VALUES = {
    "str_to_int": "an integer past 64 bits",
    "json_loads": "NaN, an infinity or an integer past 64 bits",
    "decimal_": "NaN, more than 33 digits or an inexact power",
    "re_": "a search that backtracks for long, or a character from U+20000 on",
}
# A smaller group is quick, whatever the others are.
_FEWEST_SKEWED_ROWS = 1000

_brief = reprlib.Repr()
_brief.maxstring = _brief.maxother = 80


def at_start(codes: list[CodeType], text: str) -> Finding:
    """`codes` are those of the function and then its helpers."""
    if not codes:
        return Finding("", 0, text)
    node = source.syntax_of(codes[0])
    return Finding(codes[0].co_filename, node.lineno if node else codes[0].co_firstlineno, text)


def why_not_compiled(reason: str, is_arrow: bool, codes: list[CodeType]) -> Finding:
    if reason == COMPILER_IS_OFF:
        return Finding("", 0, "Set spark.broadhead.compile to true.")
    if is_arrow:
        return at_start(
            codes,
            "Functions of Arrow batches and of RDDs are not compiled. If a built-in function, a "
            "row UDF or a pandas UDF can do the same work, use that.",
        )
    if reason.startswith(("the compiler failed", "its compiled form")):
        text = f"It runs in Python because {reason}. The fault is Broadhead's: please report it."
        return at_start(codes, text)
    if not reason.startswith(("line ", "it ")):  # a setting or a type on a cluster
        return at_start(codes, f"It runs in Python because {reason}.")
    line, what = _split(reason)
    if re.search(r"`(print|.*[lL]ogg(er|ing)\..*)`", what):
        remedy = "Remove that"
    elif re.search(r"`([\w.]+\.)?(open|load\w*|read_\w+)`", what):
        remedy = "Read that outside the function, or in a UDF of its own"
    else:
        remedy = "Replace that, or move it to a UDF of its own"
    text = f"The function is not compiled because it {what}. {remedy}, so that the rest can be."
    holders = [code.co_filename for code in codes if line in source.lines_of(code)]
    names = re.findall(r"(\w+)`", what)
    # Helpers in several files may have a line of that number.
    holders.sort(key=lambda file: not any(n in linecache.getline(file, line) for n in names))
    return Finding(holders[0], line, text) if holders else at_start(codes, text)


def why_rows_ran_again(view: _core.FunctionView, codes: list[CodeType]) -> Iterator[Finding]:
    if view.reason or view.native_rows >= view.rows * _HEALTHY_NATIVE_SHARE:
        return
    causes: Counter[Finding] = Counter()
    for origin, what, lanes in view.marks:
        text = _cause(origin, _split(what)[1])
        is_users = origin.file and source.is_users(origin.file)
        causes[Finding(origin.file, origin.line, text) if is_users else at_start(codes, text)] += (
            lanes
        )
    share = 1 - view.native_rows / view.rows
    for number, (cause, lanes) in enumerate(causes.most_common()):
        if number == 0:
            opening = f"{share:.0%} of the rows ran in Python, because"
        elif lanes >= causes.total() * _NOTABLE_SHARE_OF_MARKS:
            opening = "Many of them did because"
        else:
            return
        yield Finding(cause.file, cause.line, f"{opening} {cause.text}")


def many_rows_ran_again(rows: int, native_rows: int, codes: list[CodeType]) -> Iterator[Finding]:
    """For a run that has left only its counts."""
    if native_rows < rows * _HEALTHY_NATIVE_SHARE:
        yield at_start(
            codes,
            f"{1 - native_rows / rows:.0%} of the rows ran in Python. To see why, run a sample on "
            "the embedded engine, and read this report there.",
        )


def skew(view: _core.FunctionView, codes: list[CodeType]) -> Iterator[Finding]:
    if len(groups := view.largest_groups) < 2:
        return
    (key, rows), (_, next_rows) = groups[:2]
    share = rows / view.grouped_rows
    usual = (view.grouped_rows - rows) / (sum(view.group_counts) - 1)
    stands_out = share >= 0.4 or (share >= 0.1 and rows >= 3 * next_rows)
    if rows >= max(_FEWEST_SKEWED_ROWS, 10 * usual) and stands_out:
        yield at_start(
            codes,
            f"The group with key {key_text(key)} has {rows:,} rows, {share:.0%} of all, and the "
            f"others have {usual:,.0f} on average. One thread runs it, and holds it whole. Filter "
            "that key out, or group by a finer key.",
        )


def key_text(key: tuple[Any, ...]) -> str:
    return _brief.repr(key[0] if len(key) == 1 else key)


def _split(reason: str) -> tuple[int, str]:
    """The line that the compiler names, or 0, and what the function does there."""
    found = re.fullmatch(r"(?:line (\d+) |it )?(.*)", reason, re.DOTALL)
    assert found
    return int(found[1] or 0), found[2]


def _cause(origin: _core.Origin, what: str) -> str:
    subject = "the line"
    if origin.file and origin.line == origin.end_line:
        quote = source.quoted(origin.file, origin.line, origin.column, origin.end_column)
        subject = f"`{quote}`" if 0 < len(quote) <= _MAX_QUOTE else subject
    if what.startswith("is not compiled for"):
        return f"the function {what}. Fill those nulls first, or cast the columns to double."
    if what.startswith("raises"):
        return f"{subject} {what}. Test for those values first."
    if what.startswith("is in a loop"):
        return f"{subject} {what}. Build less in each round."
    if what:
        return f"on their path the function {what}. Replace that."
    if origin.kernel in _OVERFLOWING_KERNELS:
        return f"{subject} gives an integer past 64 bits. Reduce it sooner, or use floats."
    if not origin.file:
        return "only CPython converts their arguments or results. Return the declared type."
    examples = [text for start, text in _RARE_VALUES.items() if origin.kernel.startswith(start)]
    return (
        f"{subject} meets values that only CPython handles"
        + (f", such as {examples[0]}." if examples else ": docs/compiled.md lists them.")
        + " Test for them first, or write that another way."
    )
