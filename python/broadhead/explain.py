"""A plan as text, in each of the modes of `explain`."""

import linecache
from collections import Counter
from collections.abc import Callable, Iterator

from pyspark.errors import PySparkValueError

from broadhead import _core
from broadhead._core import FunctionView, OperatorView

_MODES = ["simple", "extended", "codegen", "cost", "formatted"]
_MAX_INDENT = 120  # deeper inputs are not indented further


def explain(
    core: _core.Engine, relation: _core.Relation, settings: _core.Settings, mode: str
) -> str:
    if (mode := mode.lower()) not in _MODES:
        parameters = {"arg_name": "mode", "allowed_values": str(_MODES)}
        raise PySparkValueError(errorClass="VALUE_NOT_ALLOWED", messageParameters=parameters)
    plan = core.outline(relation, settings, True)
    lines_of = {"cost": _with_estimate, "formatted": _numbered}.get(mode, _physical)
    sections = {"Physical Plan": _tree(plan, lines_of)}
    if mode == "extended":
        written = core.outline(relation, settings, False)
        analysed = [_columns(written[0]), *_tree(written, _logical)]
        sections = {"Analyzed Logical Plan": analysed} | sections
    elif mode == "formatted":
        sections["Operators"] = [line for item in enumerate(plan) for line in _details(*item)][1:]
    elif mode == "codegen":
        functions = [function for operator in plan for function in operator.functions]
        lines = [line for function in functions for line in _instructions(function)]
        sections["Compiled Functions"] = lines or ["The plan has no Python function."]
    return "\n".join("\n".join([f"== {title} ==", *body, ""]) for title, body in sections.items())


def tier_text(function: FunctionView) -> str:
    tier = f"in Python workers ({function.reason})" if function.reason else "native"
    return f"{function.name}: {tier}"


def _tree(
    plan: list[OperatorView], lines_of: Callable[[int, OperatorView], list[str]]
) -> list[str]:
    last_input = {operator.parent: number for number, operator in enumerate(plan)}
    indents: list[str] = []
    lines = []
    for number, operator in enumerate(plan):
        lead = indent = ""
        if number > 0:
            above, is_last = indents[operator.parent], last_input[operator.parent] == number
            lead = above + ("+- " if is_last else ":- ")
            indent = (above + ("   " if is_last else ":  "))[:_MAX_INDENT]
        indents.append(indent)
        first, *notes = lines_of(number, operator)
        lines += [lead + first, *(f"{indent}|  {note}" for note in notes)]
    return lines


def _logical(_: int, operator: OperatorView) -> list[str]:
    return [f"{operator.name} {operator.detail}", *map(tier_text, operator.functions)]


def _physical(number: int, operator: OperatorView) -> list[str]:
    return _logical(number, operator) + ([operator.movement] if operator.movement else [])


def _with_estimate(number: int, operator: OperatorView) -> list[str]:
    first, *notes = _physical(number, operator)
    return [f"{first}, estimated rows: {operator.estimated_rows:,.0f}", *notes]


def _numbered(number: int, operator: OperatorView) -> list[str]:
    return [f"{operator.name} ({number + 1})"]


def _columns(operator: OperatorView) -> str:
    return ", ".join(f"{name}: {kind}" for name, kind in operator.columns)


def _details(number: int, operator: OperatorView) -> Iterator[str]:
    yield from ["", f"({number + 1}) {operator.name}", f"Arguments: {operator.detail}"]
    yield f"Output: [{_columns(operator)}]"
    if operator.movement:
        yield f"Exchange: {operator.movement}"
    yield from (f"Function {tier_text(function)}" for function in operator.functions)


def _instructions(function: FunctionView) -> Iterator[str]:
    """How many vector instructions each line of the source became."""
    counts = Counter((origin.file, origin.line) for origin in function.instructions)
    yield tier_text(function) + (f", vector instructions: {counts.total()}" if counts else "")
    for (file, line), count in sorted(counts.items()):
        place = f"{file}:{line}  {linecache.getline(file, line).strip()}"
        yield f"{count:6}  {place.rstrip() if file else 'converting arguments and results'}"
