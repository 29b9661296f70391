"""The built-in functions that belong to no one type."""

import math
import operator
import sys
from collections.abc import Callable
from typing import Any

from broadhead.models.intrinsics import (
    advance,
    attribute,
    is_constant,
    kernel,
    model_of,
    next_use,
    refuse,
    type_of,
    unrolled,
)
from broadhead.models.linker import EXHAUSTED
from broadhead.models.numbers import is_small_constant_int
from broadhead.models.operators import has_method
from broadhead.models.registry import implements, static
from broadhead.models.sets import in_any_order

_COMPENSATES_SUMS = sys.version_info >= (3, 12)
_COMPENSATES_INTS = sys.version_info >= (3, 14)


@implements(type)
def _type(value: Any) -> Any:
    if model_of(value) is None and not is_constant(value):
        refuse("asks for the type of an iterator or a function")
    return type_of(value)


@static
def _is_subclass(kind: type, wanted: Any) -> bool:
    return issubclass(kind, wanted)


@implements(isinstance)
def _isinstance(value: Any, wanted: Any) -> Any:
    return _is_subclass(type_of(value), wanted)


@implements(getattr, folds=False)
def _getattr(value: Any, name: str, *default: Any) -> Any:
    if not default:
        return attribute(value, name)
    try:
        return attribute(value, name)
    except AttributeError:
        return default[0]


@implements(hasattr, folds=False)
def _hasattr(value: Any, name: str) -> Any:
    return has_method(type_of(value), name) or getattr(value, name, EXHAUSTED) is not EXHAUSTED


@implements(callable)
def _callable(value: Any) -> Any:
    return has_method(type_of(value), "__call__")


def _choose(condition: Any, chosen: Any, other: Any) -> Any:
    kind = type_of(chosen)
    if (kind is int or kind is float) and kind is type_of(other) and not is_constant(condition):
        return kernel.select(condition, chosen, other)
    return chosen if condition else other


@static
def _turns_int_to_float(function: Any) -> bool:
    """Beside a float."""
    names = ("add", "sub", "mul", "truediv", "iadd", "isub", "imul", "itruediv")
    return any(function is getattr(operator, name) for name in names)


def _like_the_other(number: Any, other: Any) -> Any:
    return float(number) if is_small_constant_int(number) and type_of(other) is float else number


def _extreme(beats: Callable[[Any, Any], Any]) -> Callable[..., Any]:
    def extreme(first: Any, *rest: Any, key: Any = None, default: Any = EXHAUSTED) -> Any:
        # In `max(x, 0) * 0.5` nothing can tell 0 from 0.0, so the lanes need not part by type.
        use = next_use() if len(rest) == 1 and key is None else None
        if use is not None and _turns_int_to_float(use[0]) and type_of(use[1]) is float:
            first, rest = _like_the_other(first, rest[0]), (_like_the_other(rest[0], first),)
        values = (
            unrolled((first, *rest))
            if rest
            else iter(in_any_order(first) if key is None else first)
        )
        best = advance(values)
        if best is EXHAUSTED:
            if default is EXHAUSTED:
                raise ValueError
            return default
        if key is None:
            for value in values:
                best = _choose(beats(value, best), value, best)
            return best
        best_key = key(best)
        for value in values:
            value_key = key(value)
            if beats(value_key, best_key):
                best, best_key = value, value_key
        return best

    return extreme


implements(min)(_extreme(operator.lt))
implements(max)(_extreme(operator.gt))


@implements(sum)
def _sum(values: Any, start: Any = 0) -> Any:
    if type_of(start) is str or type_of(start) is bytes:
        raise TypeError
    total, values = start, iter(values)
    if not _COMPENSATES_SUMS:
        for value in values:
            total = total + value
        return total

    # From 3.12 a run of floats carries its rounding error along. Any other type ends that for good.
    error, is_plain = 0.0, type_of(total) is int or type_of(total) is float
    for value in values:
        kind = type_of(value)
        is_integer = kind is int or kind is bool
        if (
            is_plain
            and type_of(total) is float
            and (kind is float or (is_integer and _COMPENSATES_INTS))
        ):
            term = float(value)
            rounded = total + term
            error += _choose(
                abs(total) >= abs(term), total - rounded + term, term - rounded + total
            )
            total = rounded
        else:
            if not (is_integer or kind is float):
                total, error, is_plain = _corrected(total, error), 0.0, False
            total = total + value
    return _corrected(total, error)


def _corrected(total: Any, error: Any) -> Any:
    return total + error if type_of(total) is float and error and abs(error) < math.inf else total
