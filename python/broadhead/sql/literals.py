"""SQL's numbers and intervals as literal messages."""

import math
import re
from decimal import Decimal

from sqlglot import exp

from broadhead.errors import spark_error
from broadhead.messages import Message, literal
from broadhead.sql.types import (
    DAY_TIME_UNITS,
    YEAR_MONTH_UNITS,
    decimal_type,
    interval_type,
    span_units,
)

_MONTHS = {"year": 12, "month": 1}
_MICROS = {
    "week": 604_800_000_000,
    "day": 86_400_000_000,
    "hour": 3_600_000_000,
    "minute": 60_000_000,
    "second": 1_000_000,
    "millisecond": 1000,
    "microsecond": 1,
}
_TYPE_UNIT = {"week": "day", "millisecond": "second", "microsecond": "second"}
_AMOUNT = re.compile(r"\s*([+-]?)\s*(\d+\.?\d*|\.\d+)\s+([a-z]+?)s?\b\s*")
_SPAN = re.compile(r"\s*([+-]?)(\d+(?:[-: ]\d+)*(?:\.\d+)?)\s*")


def number_literal(text: str) -> Message:
    if "e" in text.lower():
        if math.isinf(float(text)):
            message = f"The number {text} is outside the range of DOUBLE."
            raise spark_error("Parse", "INVALID_NUMERIC_LITERAL_RANGE", message)
        return literal("double", float(text))
    if "." not in text:
        for field, bits in [("integer", 31), ("long", 63)]:
            if -(2**bits) <= int(text) < 2**bits:
                return literal(field, int(text))
    scale = len(text.partition(".")[2])
    exact = decimal_type(max(len(Decimal(text).as_tuple().digits), scale), scale)
    return literal("decimal", {"value": text, "precision": exact.precision, "scale": scale})


def interval_literal(node: exp.Interval) -> Message:
    text = node.this.name
    span = node.args.get("unit")
    amounts = _span_amounts(text, *span_units(span)) if span else _listed_amounts(text.lower())
    if any(amount != int(amount) and unit != "second" for unit, amount in amounts):
        raise _invalid_interval(text)
    for field, sizes, order, bits in [
        ("year_month_interval", _MONTHS, YEAR_MONTH_UNITS, 31),
        ("day_time_interval", _MICROS, DAY_TIME_UNITS, 63),
    ]:
        if amounts and all(unit in sizes for unit, _ in amounts):
            total = int(sum(amount * sizes[unit] for unit, amount in amounts))
            units = sorted((_TYPE_UNIT.get(unit, unit) for unit, _ in amounts), key=order.index)
            if -(2**bits) <= total < 2**bits:
                return literal(field, total, interval_type(units[0], units[-1]))
    raise _invalid_interval(text)


def _listed_amounts(text: str) -> list[tuple[str, Decimal]]:
    """Reads `1 day 2 hours`."""
    text = text.strip().removeprefix("interval")
    if _AMOUNT.sub("", text):
        raise _invalid_interval(text)
    return [(unit, Decimal(sign + digits)) for sign, digits, unit in _AMOUNT.findall(text)]


def _span_amounts(text: str, first: str, last: str) -> list[tuple[str, Decimal]]:
    """Reads `1 02:03`, whose units run from `first` to `last`."""
    interval_type(first, last)
    order = YEAR_MONTH_UNITS if first in YEAR_MONTH_UNITS else DAY_TIME_UNITS
    units = order[order.index(first) : order.index(last) + 1]
    found = _SPAN.fullmatch(text)
    if not found or len(fields := re.split("[-: ]", found[2])) != len(units):
        raise _invalid_interval(text)
    return [(unit, Decimal(found[1] + field)) for unit, field in zip(units, fields, strict=True)]


def _invalid_interval(text: str) -> Exception:
    return spark_error("Parse", "INVALID_INTERVAL_FORMAT", f"Cannot read the interval {text!r}.")
