"""Finds the user's own code: behind a callable, in its file, and on the stack."""

import ast
import functools
import inspect
import linecache
import os
import sys
import sysconfig
import types
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyspark

FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda

_STANDARD_LIBRARY = (sysconfig.get_path("stdlib") + os.sep, "<frozen ")
_FRAMEWORKS = (f"{Path(pyspark.__file__).parent}{os.sep}", f"{Path(__file__).parents[1]}{os.sep}")
_MAX_WRAPPERS = 50


@dataclass(frozen=True)
class Bound:
    function: types.FunctionType
    receiver: Any = None  # of a method


def is_installed(file: str) -> bool:
    return "site-packages" in file or "dist-packages" in file


def is_users(file: str) -> bool:
    """Whether it is neither Python's, PySpark's nor Broadhead's."""
    is_standard = file.startswith(_STANDARD_LIBRARY) and not is_installed(file)
    return not (is_standard or file.startswith(_FRAMEWORKS))


def users_line() -> tuple[str, int]:
    """Where the user's code on this thread is now."""
    frame: types.FrameType | None = sys._getframe()
    while frame and not is_users(frame.f_code.co_filename):
        frame = frame.f_back
    return (frame.f_code.co_filename, frame.f_lineno) if frame else ("", 0)


def code_behind(callee: Any) -> Bound | None:
    """The Python function that a call runs first. Nothing of the user's runs to find it."""
    kind = type(callee)
    if kind is types.FunctionType:
        return Bound(callee)
    if kind is functools.partial:
        return code_behind(callee.func)
    if kind is types.MethodType:
        function, receiver = callee.__func__, callee.__self__
    elif kind in (staticmethod, classmethod):
        function, receiver = callee.__func__, None
    elif issubclass(kind, type):
        function, receiver = inspect.getattr_static(callee, "__init__", None), callee
    else:
        function, receiver = inspect.getattr_static(kind, "__call__", None), callee
    return Bound(function, receiver) if isinstance(function, types.FunctionType) else None


def captured(function: types.FunctionType) -> dict[str, Any]:
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    return {name: cell.cell_contents for name, cell in cells if cell != types.CellType()}


def users_function(callee: Any) -> Bound | None:
    """Looks through the wrappers of the pandas API, of RDDs and of the standard library."""
    candidates = [callee]
    for candidate in candidates:
        if (bound := code_behind(candidate)) is None:
            continue
        if is_users(bound.function.__code__.co_filename):
            return bound
        if len(candidates) < _MAX_WRAPPERS:
            held = captured(bound.function).values()
            candidates += [value for value in held if not issubclass(type(value), type)]
    return None


def lines_of(code: types.CodeType) -> range:
    ends = [end for _, end, _, _ in code.co_positions() if end]
    return range(code.co_firstlineno, max([code.co_firstlineno, *ends]) + 1)


def syntax_of(code: types.CodeType) -> FunctionNode | None:
    """None if its source is gone."""
    nodes = _functions_in("".join(linecache.getlines(code.co_filename)))
    candidates = nodes.get((code.co_name, code.co_firstlineno), [])
    if len(candidates) < 2:
        return candidates[0] if candidates else None
    # Several lambdas start on one line. The last one that holds all its instructions is innermost.
    starts = [(a, c) for a, _, c, end in code.co_positions() if a and c is not None and end]
    holding = [node for node in candidates if all(_holds(node, start) for start in starts)]
    return holding[-1] if holding else None


def quoted(file: str, line: int, column: int, end_column: int) -> str:
    """A piece of one line. Columns count bytes."""
    return linecache.getline(file, line).encode()[column:end_column].decode(errors="ignore")


def _holds(node: FunctionNode, place: tuple[int, int]) -> bool:
    body = node.body if isinstance(node, ast.Lambda) else node
    return (body.lineno, body.col_offset) <= place < (body.end_lineno, body.end_col_offset)


@functools.lru_cache(maxsize=16)
def _functions_in(source: str) -> dict[tuple[str, int], list[FunctionNode]]:
    """By name and first line, outer ones first."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):  # as when the file has changed since
        return {}
    found: dict[tuple[str, int], list[FunctionNode]] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Lambda):
            found.setdefault(("<lambda>", node.lineno), []).append(node)
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            first = min(part.lineno for part in [node, *node.decorator_list])
            found[node.name, first] = [node]
    return found
