"""The calls that a function makes, itself and in the user's helpers, read from their source."""

import ast
import inspect
import sys
import types
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from broadhead.advice import source
from broadhead.advice.flow import Flow
from broadhead.advice.source import Bound, FunctionNode

_MAX_ROUTINES = 100
_UNKNOWN: Any = object()
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


class Routine:
    """One of the user's functions, as it is called."""

    def __init__(self, bound: Bound, node: FunctionNode, gets_data: bool, repeats: bool) -> None:
        """It `repeats` if it is called for each row, batch or group."""
        self.code = bound.function.__code__
        self.node = node
        self._repeats = repeats
        body = node.body if isinstance(node.body, list) else [node.body]
        self.nodes = [inner for statement in body for inner in ast.walk(statement)]
        self._parents = {child: p for p in ast.walk(node) for child in ast.iter_child_nodes(p)}
        self._names = self._known_names(bound)
        own = [arg.arg for arg in ast.walk(node.args) if isinstance(arg, ast.arg)]
        inner = {arg.arg for arg in self.nodes if isinstance(arg, ast.arg)}
        data = inner.union(own[bound.receiver is not None :] if gets_data else [])
        self.data = Flow(node, data)
        self._plain_data = Flow(node, data, through_changes=False)

    def _known_names(self, bound: Bound) -> dict[str, Any]:
        """An import inside the function is known by its dotted name."""
        function, code = bound.function, self.code
        names = function.__globals__ | source.captured(function)
        names |= dict.fromkeys(code.co_varnames + code.co_cellvars, _UNKNOWN)
        if bound.receiver is not None and code.co_argcount:
            names[code.co_varnames[0]] = bound.receiver
        for node in self.nodes:
            if isinstance(node, ast.arg):
                names[node.arg] = _UNKNOWN
            elif isinstance(node, ast.Import):
                for alias in node.names:
                    module = alias.name if alias.asname else alias.name.partition(".")[0]
                    names[alias.asname or module] = _imported(module)
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                for alias in node.names:
                    names[alias.asname or alias.name] = _member(_imported(node.module), alias.name)
        return names

    def resolve(self, node: ast.AST) -> tuple[Any, str]:
        """What a dotted name stands for, as far as that is known, and its name in its library."""
        if isinstance(node, ast.Attribute):
            owner, path = self.resolve(node.value)
            member = _member(owner, node.attr)
            is_held = not isinstance(owner, type | types.ModuleType) and not callable(member)
            is_held = is_held and member is not _UNKNOWN and not inspect.ismethoddescriptor(member)
            return member, _path_of(member) if is_held else f"{path}.{node.attr}"
        value = self._names.get(node.id, _UNKNOWN) if isinstance(node, ast.Name) else _UNKNOWN
        return value, _path_of(value)

    def ancestors(self, node: ast.AST) -> Iterator[ast.AST]:
        while node in self._parents:
            yield (node := self._parents[node])

    def repeats(self, node: ast.AST) -> bool:
        """Whether it runs for each row, batch or group, rather than once for many."""
        return not self._is_guarded(node) and (self._repeats or self._is_in_data_loop(node))

    def _is_in_data_loop(self, node: ast.AST) -> bool:
        for child, parent in zip([node, *self.ancestors(node)], self.ancestors(node), strict=False):
            if isinstance(parent, ast.For) and child in parent.body:
                loops = [parent.iter]
            elif isinstance(parent, _COMPREHENSIONS) and not isinstance(child, ast.comprehension):
                loops = [loop.iter for loop in parent.generators]
            else:
                continue
            if any(map(self._plain_data.reaches, loops)):
                return True
        return False

    def _is_guarded(self, node: ast.AST) -> bool:
        """A test that does not look at the data is taken to ask whether the work is done yet."""
        tests = []
        for parent in self.ancestors(node):
            if isinstance(parent, ast.ExceptHandler):
                return True
            if isinstance(parent, ast.If | ast.IfExp):
                tests.append(parent.test)
            elif isinstance(parent, ast.BoolOp):
                tests.append(parent.values[0])
        tests += [
            earlier.test
            for earlier in self.nodes
            if isinstance(earlier, ast.If)
            and earlier.lineno < getattr(node, "lineno", 0)
            and isinstance(earlier.body[-1], ast.Return)
        ]
        return any(not self._plain_data.reaches(t) or _is_cache_test(t) for t in tests)


@dataclass(frozen=True)
class Call:
    routine: Routine
    node: ast.Call
    path: str  # as "numpy.random.rand"; it starts with a dot if the receiver is not known
    via: "Call | None"  # the call of the helper that this one is in


def calls_of(entry: Bound, repeats: bool) -> tuple[list[Routine], list[Call]]:
    """The function and its helpers, as far as they have source, and all that they call."""
    routines: list[Routine] = []
    calls: list[Call] = []
    pending: list[tuple[Bound, bool, bool, Call | None]] = [(entry, True, repeats, None)]
    seen = {(entry.function.__code__, True, repeats)}
    for bound, gets_data, is_repeated, via in pending:
        node = source.syntax_of(bound.function.__code__)
        if node is None or len(routines) == _MAX_ROUTINES:
            continue
        routines.append(routine := Routine(bound, node, gets_data, is_repeated))
        for inner in routine.nodes:
            if not isinstance(inner, ast.Call):
                continue
            calls.append(call := Call(routine, inner, routine.resolve(inner.func)[1], via))
            for helper, *how in _helpers(call, entry):
                if (key := (helper.function.__code__, how[0], how[1])) not in seen:
                    seen.add(key)
                    pending.append((helper, how[0], how[1], call))
    return routines, calls


def _helpers(call: Call, entry: Bound) -> Iterator[tuple[Bound, bool, bool]]:
    """What it calls or passes on, whether that gets data, and whether it repeats."""
    routine, node = call.routine, call.node
    gets_data = routine.data.reaches(node)
    for part in [node.func, *node.args, *(keyword.value for keyword in node.keywords)]:
        value = routine.resolve(part)[0]
        is_called = part is node.func
        is_cached = inspect.getattr_static(type(value), "cache_info", None) is not None
        if not (is_called or isinstance(value, types.FunctionType | types.MethodType)):
            continue
        helper = source.code_behind(value.__wrapped__ if is_cached else value)
        if helper and _is_helper(helper.function, entry.function):
            # A decorator of the user's may be a cache too, and what it wraps is not followed.
            yield helper, gets_data or not is_called, routine.repeats(node) and not is_cached


def _is_helper(function: types.FunctionType, entry: types.FunctionType) -> bool:
    """An installed package counts only if the function itself is from it."""
    file = function.__code__.co_filename
    packages = {str(each.__module__).partition(".")[0] for each in (function, entry)}
    return source.is_users(file) and (not source.is_installed(file) or len(packages) == 1)


def _is_cache_test(test: ast.expr) -> bool:
    return isinstance(test, ast.Compare) and isinstance(test.ops[0], ast.In | ast.NotIn)


def _imported(name: str) -> Any:
    return sys.modules.get(name) or types.ModuleType(name)


def _member(owner: Any, name: str) -> Any:
    if owner is _UNKNOWN:
        return _UNKNOWN
    if isinstance(owner, types.ModuleType):
        return vars(owner)[name] if name in vars(owner) else _imported(f"{owner.__name__}.{name}")
    member = inspect.getattr_static(owner, name, _UNKNOWN)
    is_own = member is not inspect.getattr_static(type(owner), name, _UNKNOWN)
    if isinstance(member, classmethod):
        return types.MethodType(member.__func__, owner)
    if isinstance(member, types.FunctionType) and (isinstance(owner, type) or not is_own):
        return types.MethodType(member, owner)
    return member


def _path_of(value: Any) -> str:
    kind = type(value)
    if value is _UNKNOWN:
        return ""
    if issubclass(kind, types.ModuleType):
        return str(value.__name__)
    if kind in (types.MethodType, types.BuiltinFunctionType) and value.__self__ is not None:
        return f"{_path_of(value.__self__)}.{getattr(value, '__name__', '')}"
    named = value if issubclass(kind, type) or inspect.isroutine(value) else kind
    return f"{getattr(named, '__module__', '')}.{getattr(named, '__name__', '')}".lstrip("_")
