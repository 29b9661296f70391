"""SQL's GROUP BY clause."""

import itertools
from collections.abc import Callable

from sqlglot import exp

from broadhead.errors import unsupported
from broadhead.messages import Message

Keys = list[exp.Expr]

_PLAIN, _GROUPING_SETS = 1, 5  # numbers of Connect's enum
_SHAPES = {"rollup": 2, "cube": 3}
_MAX_SETS = 4096


def lower_grouping(group: exp.Group, lower_key: Callable[[exp.Expr], Message]) -> Message:
    """The fields of an Aggregate message."""
    keys: Keys = group.expressions
    shape = next((name for name in _SHAPES if group.args.get(name)), "")
    if len(keys) == 1 and keys[0].key in _SHAPES and not any(map(_is_set, keys[0].expressions)):
        keys, shape = keys[0].expressions, keys[0].key
    kind, sets = _SHAPES.get(shape, _PLAIN), []
    if listed := group.args.get("grouping_sets"):
        kind, sets = _GROUPING_SETS, _product(listed)
    elif any(key.key in _SHAPES or isinstance(key, exp.GroupingSets) for key in keys):
        kind, sets = _GROUPING_SETS, _product(keys)
        keys = list(dict.fromkeys(itertools.chain.from_iterable(sets)))
    return {
        "group_type": kind,
        "group_by_all": bool(group.args.get("all")),
        "grouping_expressions": [lower_key(key) for key in keys],
        "grouping_sets": [{"grouping_set": [lower_key(key) for key in each]} for each in sets],
    }


def spell_out_time_window(select: exp.Select) -> None:
    """After `GROUP BY window(...)`, the name `window` means that call."""
    group = select.args.get("group") or exp.Group()
    calls = {key.name.lower(): key for key in group.expressions if isinstance(key, exp.Anonymous)}
    clauses = [*select.expressions, *filter(None, map(select.args.get, ("having", "order")))]
    for name in calls.keys() & {"window", "session_window"}:
        for column in [column for clause in clauses for column in clause.find_all(exp.Column)]:
            first, *fields = column.parts
            # Its own argument may be the window of an earlier grouping.
            if (
                first.name.lower() != name
                or column.find_ancestor(exp.Select) is not select
                or column.parent == calls[name]
            ):
                continue
            value: exp.Expr = calls[name].copy()
            for field in fields:
                value = exp.Dot(this=value, expression=field.copy())
            value.meta["column_name"] = column.name
            column.replace(value)


def _is_set(node: exp.Expr) -> bool:
    return isinstance(node, exp.Tuple)


def _members(nodes: Keys) -> Keys:
    return [
        key.unnest() for node in nodes for key in (node.expressions if _is_set(node) else [node])
    ]


def _product(items: Keys) -> list[Keys]:
    """Each set takes one of the sets of every item."""
    sets: list[Keys] = [[]]
    for item in items:
        choices = _sets(item)
        _check_count(len(sets) * len(choices))
        sets = [left + right for left in sets for right in choices]
    return sets


def _sets(item: exp.Expr) -> list[Keys]:
    parts = item.expressions
    match item:
        case exp.Rollup():
            return [_members(parts[:size]) for size in range(len(parts), -1, -1)]
        case exp.Cube():
            _check_count(2 ** len(parts))
            choices = itertools.product((True, False), repeat=len(parts))
            return [_members(list(itertools.compress(parts, chosen))) for chosen in choices]
        case exp.GroupingSets():
            return [each for part in parts for each in _sets(part)]
    return [_members([item])]


def _check_count(count: int) -> None:
    if count > _MAX_SETS:
        raise unsupported(f"more than {_MAX_SETS} grouping sets")
