"""Steps of many lanes, where kernels run 64 lanes at a time and registers are shared."""

import math
import random

import numpy as np
import pytest
from compiling import assert_native
from pyspark.sql import functions as F


@pytest.fixture
def pairs(spark):
    """Stretches in which all, most, few or none of the rows are ordinary."""
    generator = random.Random(4)
    rows = []
    for share in (1, 0.9, 0.02, 0, 0.5):
        for _ in range(260):
            is_ordinary = generator.random() < share
            odd = generator.choice([None, 0.0, -1.5, math.nan])
            x = generator.uniform(1, 50) if is_ordinary else odd
            rows.append((x, generator.choice([None, *range(12)])))
    return spark.createDataFrame(rows, "x double, n long").coalesce(1)


def fails_halfway(x, n):
    result = 1.0
    try:
        result = result + n
        result = (result * 2 + 1) / x
        result = math.sqrt(result) - 1
    except (TypeError, ValueError, ZeroDivisionError):
        return -result
    return result


def leaves_at_different_times(x, n):
    if x is None or n is None or not x > 0:
        return None
    previous, current = 0.0, x
    for k in range(n):
        scaled = float(np.log1p(current)) * 3
        if k % 3 == n % 3:
            previous, current = current, previous + scaled
        elif scaled > 11:
            return scaled + previous
    return previous - current


@pytest.mark.parametrize("function", [fails_halfway, leaves_at_different_times])
def test_lanes_keep_their_own_values(pairs, function):
    assert_native(pairs, function, "double")


def test_structs_with_nulls(pairs):
    def record(x, n):
        return None if n == 3 else {"x": x, "name": None if n is None else f"n{n}"}

    got = assert_native(pairs, record, "x double, name string")
    frame = pairs.sparkSession.createDataFrame(
        [(r,) for r in got], "r struct<x double, name string>"
    )
    names = [row.name for row in frame.coalesce(1).select("r.name").collect()]
    assert names == [r and r.name for r in got]


def test_square_roots_are_correctly_rounded(spark):
    generator = np.random.default_rng(5)
    roots = generator.uniform(1, 2, 8192)
    halfway = roots.astype(np.longdouble) + np.spacing(roots) / 2
    any_bits = generator.integers(0, 2**64, 8192, np.uint64).view(float)
    special = generator.choice([0.0, -0.0, 4.0, 2.0, np.inf, np.nan, 5e-324, 1.7e308], 1024)
    numbers = np.concatenate([roots, (halfway**2).astype(float), np.sort(any_bits), special])
    frame = spark.createDataFrame([(x,) for x in numbers.tolist()], "x double").coalesce(1)
    got = np.array([row[0] for row in frame.select(F.sqrt("x")).collect()])
    with np.errstate(invalid="ignore"):
        assert [x.hex() for x in got] == [x.hex() for x in np.sqrt(numbers)]


@pytest.mark.parametrize(
    "function",
    [
        lambda x, n: (min(x, 20) * x, max(0, x) / 2.0, 1.5 - max(x, 10), x / max(x, 0)),
        lambda x, n: (min(x, 20) * 2, max(x, 20) // 1.0, min(x, 20) + n),
    ],
)
def test_extremes_of_a_float_and_an_int(pairs, function):
    def shown(x, n):
        try:
            return repr(function(x, n))
        except (TypeError, ZeroDivisionError) as error:
            return type(error).__name__

    assert_native(pairs, shown, "string", share=0.9)
