"""bool, int and float."""

import operator
from collections.abc import Callable
from typing import Any

from broadhead.models.intrinsics import (
    convert,
    expect_few_lanes,
    give_up,
    is_constant,
    kernel,
    refuse,
    type_of,
)
from broadhead.models.operators import require_method
from broadhead.models.registry import implements, models

Method = Callable[[Any, Any], Any]


def is_number(value: Any) -> bool:
    kind = type_of(value)
    return kind is float or kind is int or kind is bool


def is_small_constant_int(value: Any) -> bool:
    """One that a float holds exactly."""
    return is_constant(value) and type_of(value) is int and abs(value) <= 2**53


def _as_float(number: Any) -> Any:
    return float(number) if is_constant(number) else convert(number, "float")


def _as_exact_float(number: Any) -> Any:
    if type_of(number) is float:
        return number
    if is_constant(number) and float(number) == number:
        return float(number)
    return kernel.exact_float(number)


def _arithmetic(on_ints: Method, on_floats: Method, widen: Any = _as_float) -> Method:
    def method(a: Any, b: Any) -> Any:
        kind = type_of(b)
        if kind is float or (type_of(a) is float and (kind is int or kind is bool)):
            return on_floats(widen(a), widen(b))
        return on_ints(a, b) if kind is int or kind is bool else NotImplemented

    return method


def _comparison(on_ints: Method, on_floats: Method) -> Method:
    return _arithmetic(on_ints, on_floats, _as_exact_float)


def _mirrored(method: Method) -> Method:
    return lambda a, b: method(b, a) if is_number(b) else NotImplemented


def _bitwise(on_ints: Method, on_bools: Method) -> Method:
    def method(a: Any, b: Any) -> Any:
        if type_of(a) is float or type_of(b) is float or not is_number(b):
            return NotImplemented
        return on_bools(a, b) if type_of(a) is bool and type_of(b) is bool else on_ints(a, b)

    return method


def _divide_ints(a: Any, b: Any) -> Any:
    return kernel.float_div(_as_exact_float(a), _as_exact_float(b))


def _power_of_ints(a: Any, b: Any) -> Any:
    return kernel.int_pow(a, b) if b >= 0 else kernel.float_pow(a, b)


class Number:
    __add__ = _arithmetic(kernel.int_add, kernel.float_add)
    __sub__ = _arithmetic(kernel.int_sub, kernel.float_sub)
    __mul__ = _arithmetic(kernel.int_mul, kernel.float_mul)
    __truediv__ = _arithmetic(_divide_ints, kernel.float_div)
    __floordiv__ = _arithmetic(kernel.int_floordiv, kernel.float_floordiv)
    __mod__ = _arithmetic(kernel.int_mod, kernel.float_mod)
    __pow__ = _arithmetic(_power_of_ints, kernel.float_pow)
    __eq__: Any = _comparison(kernel.int_eq, kernel.float_eq)
    __ne__: Any = _comparison(kernel.int_ne, kernel.float_ne)
    __lt__ = _comparison(kernel.int_lt, kernel.float_lt)
    __le__ = _comparison(kernel.int_le, kernel.float_le)
    __gt__ = _mirrored(__lt__)
    __ge__ = _mirrored(__le__)

    def __divmod__(self: Any, other: Any) -> Any:
        return (self // other, self % other) if is_number(other) else NotImplemented

    def __float__(self) -> Any:
        return _as_float(self)

    def __bool__(self: Any) -> Any:
        return self if type_of(self) is bool else self != 0

    @property
    def real(self: Any) -> Any:
        return +self


@models(int, bool)
class Int(Number):
    _sample = 1

    __and__ = _bitwise(kernel.int_and, kernel.bool_and)
    __or__ = _bitwise(kernel.int_or, kernel.bool_or)
    __xor__ = _bitwise(kernel.int_xor, kernel.bool_xor)
    __lshift__ = _bitwise(kernel.int_lshift, kernel.int_lshift)
    __rshift__ = _bitwise(kernel.int_rshift, kernel.int_rshift)

    def __int__(self) -> Any:
        return convert(self, "int")

    __pos__ = __index__ = __floor__ = __ceil__ = __trunc__ = __int__

    def __neg__(self) -> Any:
        return kernel.int_sub(0, self)

    def __invert__(self) -> Any:
        return kernel.int_xor(self, -1)

    def __abs__(self) -> Any:
        return kernel.int_abs(self)

    def __round__(self: Any, digits: Any = None) -> Any:
        if digits is None or operator.index(digits) >= 0:
            return +self
        unit = kernel.int_pow(10, -digits)
        quotient, rest = divmod(self, unit)
        rounds_up = 2 * rest > unit or (2 * rest == unit and quotient & 1 == 1)
        return (quotient + rounds_up) * unit

    def bit_length(self: Any) -> Any:
        return kernel.int_bit_length(abs(self))

    def bit_count(self: Any) -> Any:
        return kernel.int_bit_count(abs(self))


@models(float)
class Float(Number):
    _sample = 1.0

    def __pos__(self) -> Any:
        return self

    def __neg__(self) -> Any:
        return kernel.float_neg(self)

    def __abs__(self) -> Any:
        return kernel.float_abs(self)

    def __int__(self) -> Any:
        return kernel.float_to_int(self)

    __trunc__ = __int__

    def __floor__(self) -> Any:
        return kernel.float_to_int(kernel.c_floor(self))

    def __ceil__(self) -> Any:
        return kernel.float_to_int(kernel.c_ceil(self))

    def __round__(self, digits: Any = None) -> Any:
        if digits is None:
            return kernel.float_to_int(kernel.c_rint(self))
        return kernel.float_round(self, operator.index(digits))

    def is_integer(self: Any) -> Any:
        return self - kernel.c_floor(self) == 0


class WideInt:
    """A positive int past 64 bits, as its hex digits. Code reduces such a digest to a bucket."""

    _stands_for = int
    _stays_out_of_lists = True

    def __init__(self, digits: str) -> None:
        self._digits = digits

    def __mod__(self, divisor: Any) -> Any:
        return kernel.hex_remainder(self._digits, divisor)

    def __and__(self, mask: Any) -> Any:
        return int(self._digits[-15:], 16) & mask if 0 <= mask < 1 << 60 else give_up()

    def __abs__(self) -> Any:
        return self

    __int__ = __abs__


@implements(int)
def _int(value: Any = 0, base: Any = None) -> Any:
    if type_of(value) is str and is_constant(base) and base == 16 and kernel.is_wide_hex(value):
        # Only one to a path, or a row of such calls would double the paths with each.
        return WideInt(value) if expect_few_lanes() else give_up()
    if type_of(value) is str or type_of(value) is bytes:
        return require_method(value, "_parse_int")(value, 10 if base is None else base)
    if base is not None:
        raise TypeError
    return require_method(value, "__int__")(value)


@implements(float)
def _float(value: Any = 0.0) -> Any:
    if type_of(value) is str or type_of(value) is bytes:
        return require_method(value, "_parse_float")(value)
    return require_method(value, "__float__")(value)


@implements(round)
def _round(number: Any, ndigits: Any = None) -> Any:
    method = require_method(number, "__round__")
    return method(number) if ndigits is None else method(number, ndigits)


@implements(pow)
def _pow(base: Any, exp: Any, mod: Any = None) -> Any:
    if mod is None:
        return base**exp
    if type_of(base) is not int or type_of(exp) is not int or type_of(mod) is not int:
        refuse("calls `pow` with a modulus on what are not ints")
    if exp < 0 or mod == 0:
        give_up()
    result, base = 1 % mod, base % mod
    while exp:
        if exp & 1:
            result = result * base % mod
        base, exp = base * base % mod, exp >> 1
    return result
