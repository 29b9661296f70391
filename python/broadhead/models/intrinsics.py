"""The operations that the compiler itself provides to models.

A *raw* value is a register of one of Spark's types. Those of boolean, long, double, string and
binary are Python's bool, int, float, str and bytes; only these functions and kernels take the rest.
A *type* is a `SparkType`, or a name from a kernel's signature such as "int32" or "[str]".
"""

from collections.abc import Callable, Iterator
from typing import Any, NoReturn, cast


class Primitive:
    def __init__(self, name: str, is_kernel: bool = False) -> None:
        self.name = name
        self.is_kernel = is_kernel


class Kernels:
    """`kernel.NAME(...)` calls a kernel of `src/compiler/kernels`."""

    def __getattr__(self, name: str) -> Primitive:
        return cast(Primitive, vars(self).setdefault(name, Primitive(name, is_kernel=True)))


kernel: Any = Kernels()

give_up = cast(Callable[[], NoReturn], Primitive("give_up"))
"""Leaves this lane to CPython. Right whenever a rare value puts the answer in doubt."""

refuse = cast(Callable[..., NoReturn], Primitive("refuse"))
"""Leaves the whole function to CPython. The parts, text or named objects, go after "line 7 "."""

allow_rounding = cast(Callable[[], None], Primitive("allow_rounding"))
"""For linear algebra alone: the self-check lets this function's floats differ by rounding."""

expect_few_lanes = cast(Callable[[], bool], Primitive("expect_few_lanes"))
"""Until this path merges with another, what would refuse gives up instead. False if that was
already so."""

type_of = cast(Callable[[Any], Any], Primitive("type_of"))
"""Python's `type`. Like all that must know whether a value is None, it forks the path."""

model_of = cast(Callable[[Any], Any], Primitive("model_of"))
"""The value's model class, or None."""

is_constant = cast(Callable[[Any], bool], Primitive("is_constant"))
"""Whether a `@static` function can take the value."""

attribute = cast(Callable[[Any, str], Any], Primitive("attribute"))
advance = cast(Callable[[Any], Any], Primitive("advance"))
"""The next item of a generator or an `unrolled` sequence, or `EXHAUSTED`."""

next_use = cast(Callable[[], Any], Primitive("next_use"))
"""If the caller does nothing with this model's result but pass it at once to a function of two
values that stands for an instruction: (that function, the other value, whether the result comes
first). Else None."""

raw_type = cast(Callable[[Any], Any], Primitive("raw_type"))
"""The `SparkType` of a raw value, even one that may be None. None for any other value."""

convert = cast(Callable[[Any, Any], Any], Primitive("convert"))
"""A raw number as another type, as C converts it. Gives up on a float that does not fit."""

narrow = cast(Callable[[Any, Any], Any], Primitive("narrow"))
"""A raw number as a declared numeric type, by the rule for results. Gives up if it does not fit."""

relabel = cast(Callable[[Any, Any], Any], Primitive("relabel"))
"""The same slot as another type of its width, such as a date as "int32"."""

# Lists and tuples. Positions are in range and not negative.

is_static = cast(Callable[[Any], bool], Primitive("is_static"))
"""Whether the value is a list or tuple whose length is known while compiling."""

unrolled = cast(Callable[[Any], Iterator[Any]], Primitive("unrolled"))
"""Iterates over a static sequence, with the loop's body compiled anew for each item."""

as_tuple = cast(Callable[[Any], tuple[Any, ...]], Primitive("as_tuple"))
size = cast(Callable[[Any], int], Primitive("size"))
item = cast(Callable[[Any, int], Any], Primitive("item"))
set_item = cast(Callable[[Any, int, Any], None], Primitive("set_item"))
append = cast(Callable[[Any, Any], None], Primitive("append"))
remove_item = cast(Callable[[Any, int], None], Primitive("remove_item"))
clear = cast(Callable[[Any], None], Primitive("clear"))

element_type = cast(Callable[[Any], Any], Primitive("element_type"))
"""The one type of all the items that are not None, if it is a raw one. Else None."""

item_types = cast(Callable[[Any], tuple[Any, ...]], Primitive("item_types"))
"""The types that the items may have."""

find = cast(Callable[[Any, Any], Any], Primitive("find"))
"""The position of the first equal item, by hashing, or -1. None unless the items and the key are
raw values, or flat tuples of them, of the same types."""

order = cast(Callable[[Any, bool], Any], Primitive("order"))
"""The segment of positions that sorts the items stably, descending or not. None as for `find`."""

wrap = cast(Callable[[Any, bool], list[Any]], Primitive("wrap"))
"""A segment as a list, without a copy. The flag says whether its items may be None."""

unwrap = cast(Callable[[Any, Any, bool], Any], Primitive("unwrap"))
"""A list as a segment of the array type, without a copy. None if it is static, holds other types,
or may hold None when the flag forbids that."""

# Segments: raw arrays, maps and structs. A column's number is a constant.

segment_size = cast(Callable[[Any], int], Primitive("segment_size"))
segment_column = cast(Callable[[Any, int], Any], Primitive("segment_column"))
segment_item = cast(Callable[[Any, int, int], Any], Primitive("segment_item"))
"""(segment, position, column)"""

new_segment = cast(Callable[[Any, int], Any], Primitive("new_segment"))
"""(type, size), of an array or a map."""

new_struct = cast(Callable[..., Any], Primitive("new_struct"))
"""(type, a raw value or None for each field)"""

set_segment_item = cast(Callable[[Any, int, int, Any], None], Primitive("set_segment_item"))
"""(segment, position, column, raw value)"""

each = cast(Callable[[Any, Callable[[], Any], Any], Any], Primitive("each"))
"""(segment, function, type): the segment of what the function gives in an inner lane for each
element. An exception that leaves the function gives up the outer lane."""

collect = cast(Callable[[Any, Callable[[], Any]], Any], Primitive("collect"))
"""(segment, function): as `each`, but gives a list, whose items may be of any types."""

element = cast(Callable[[Any, bool], Any], Primitive("element"))
"""Inside `each`: this lane's element of an outer segment. The flag says whether it may be None."""

position = cast(Callable[[], int], Primitive("position"))
"""Inside `each`: the position of this lane's element."""

run_ufunc = cast(Callable[..., Any], Primitive("run_ufunc"))
"""(ufunc, loop's number, result type, a bit for each scalar operand, lane by lane, *operands)"""

# Loops whose rounds are independent.

unstarted = cast(Callable[[Any], Any], Primitive("unstarted"))
"""The code and the arguments of a generator that has not yet run. Else None."""

reached = cast(Callable[[Any, type], tuple[Any, ...]], Primitive("reached"))
"""The instances of a model that the value reaches, or with None, that any running function does."""

side_by_side = cast(Callable[[Any, Callable[[], Any]], bool], Primitive("side_by_side"))
"""(segment, function): runs the loop that the user's code is starting, with an inner lane for each
element, whose item the function gives. False, with nothing done, if a round depends on another."""
