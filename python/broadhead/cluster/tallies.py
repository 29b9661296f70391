"""How the functions ran on the executors, for `udf_report`."""

from typing import NamedTuple

from pyspark.accumulators import AccumulatorParam

_MAX_SITES = 10_000


class Tally(NamedTuple):
    reason: str = ""  # why it last ran in Python
    rows: int = 0
    native_rows: int = 0


# By `Site.key`, the latest last.
Tallies = dict[str, Tally]


class AddTallies(AccumulatorParam[Tallies]):
    def zero(self, value: Tallies) -> Tallies:
        return {}

    def addInPlace(self, value1: Tallies, value2: Tallies) -> Tallies:
        for key, (reason, rows, native_rows) in value2.items():
            before = value1.pop(key, Tally())
            value1[key] = Tally(reason, before.rows + rows, before.native_rows + native_rows)
        while len(value1) > _MAX_SITES:
            del value1[next(iter(value1))]
        return value1
