"""Control flow, collections, calls and the tiers, for row UDFs."""

import collections
import datetime
import functools
import math

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import random_functions
from compiling import assert_native, reason
from pyspark.errors import PythonException
from pyspark.sql import Row
from pyspark.sql import functions as F

import broadhead


@pytest.fixture
def numbers(spark):
    rows = [(k * 1.25 - 4, k % 13) for k in range(150)]
    return spark.createDataFrame(rows, "x double, n int")


def test_random_functions_agree_with_cpython(spark):
    rows = random_functions.random_rows(1)
    frame = spark.createDataFrame(rows, random_functions.SCHEMA)
    tiers = [random_functions.compare(frame, rows, seed, seed % 3 == 0).tier for seed in range(120)]
    assert tiers.count("native") > 90


def every_other(x, n):
    found = []
    for k in range(n):
        if k % 2:
            continue
        if k > 8:
            break
        found.append(k * x)
    else:
        found.insert(1, -1)
    return found


def totals_by_rest(x, n):
    groups = {}
    for k in range(n):
        groups.setdefault(k % 3, []).append(x * k)
    return [sum(values) for _, values in sorted(groups.items())]


def shares_a_list(x, n):
    first = [x]
    second = first
    for k in range(n):
        second += [k]
    head, *rest = first
    return [head, len(rest), *rest[::-2]]


def with_a_generator(x, n):
    def steps():
        total = x
        while total < x + n:
            total += 2.5
            yield total

    return list(steps())


def with_a_closure(x, n):
    total = 0

    def add(term=1, *, times=1):
        nonlocal total
        total += term * times

    for _ in range(n):
        add()
        add(x, times=2)
    return [total]


def catches(x, n):
    found = []
    try:
        found.append(x / n)
        found.append([1.0, 2.0][n])
        raise KeyError(n)
    except ZeroDivisionError:
        found.append(0)
    except LookupError as error:
        found.append(isinstance(error, KeyError))
    finally:
        found.append(-1)
    return found


RATES = {k: (k / 7, [k] * (k % 3)) for k in range(0, 100, 2)}
Point = collections.namedtuple("Point", "x y")


@pytest.mark.parametrize(
    "function",
    [
        every_other,
        totals_by_rest,
        shares_a_list,
        with_a_generator,
        with_a_closure,
        catches,
        lambda x, n: sorted([x, n, 3], reverse=True),
        lambda x, n: [k for k, _ in sorted(enumerate([x, n * 1.0, 2.0]), key=lambda p: -abs(p[1]))],
        lambda x, n: [RATES[n][0], *RATES[n][1]] if n in RATES else None,
        lambda x, n: [len({n, 2, 3} & {2, 11}), n in {1, 2, 5, 7}, (n, 1) in [(2, 1), (3, 1)]],
        lambda x, n: [a * b for a, b in zip(range(n), reversed(range(n)), strict=True)],
        lambda x, n: list(map(functools.partial(max, n, key=abs), filter(None, [x, 0, -20]))),
        lambda x, n: [Point(x, y=n).y, *Point(1, 2)],
        lambda x, n: [*collections.Counter(k % 4 for k in range(n)).values()],
    ],
)
def test_collections_and_control(numbers, function):
    assert_native(numbers, function, "array<double>")


def test_nested_values_in_and_out(spark):
    rows = [([1, 2, None], {"a": 1.0}, (1, [2.0])), ([], {}, None), (None, None, (None, None))]
    frame = spark.createDataFrame(
        rows, "a array<int>, m map<string,double>, s struct<i int, v array<double>>"
    )

    def rearrange(a, m, s):
        return {
            "a": a and a[::-1],
            "m": m and {**m, "b": 2},
            "s": [Row(i=s.i, v=s["v"])] if s else [],
        }

    schema = "a array<int>, m map<string,double>, s array<struct<i int, v array<double>>>"
    first = assert_native(frame, rearrange, schema)[0]
    assert first == ([None, 2, 1], {"a": 1.0, "b": 2.0}, [(1, [2.0])])


def test_a_callable_object_reads_its_fields(numbers):
    class Scale:
        def __init__(self):
            self.factor = 3

        @property
        def offset(self):
            return self.factor / 2

        def __call__(self, x, n):
            return x * self.factor + self.offset

    assert assert_native(numbers, Scale(), "double")[0] == -10.5


def test_marked_rows_get_cpythons_answer(numbers):
    frame = numbers.select(F.udf(lambda n: (n**18 * 7) % 1000, "int")("n").alias("r"), "n")
    assert all(row.r == row.n**18 * 7 % 1000 for row in frame.collect())
    [report] = broadhead.udf_report(frame)
    assert report.tier == "native"
    assert report.native_share == pytest.approx(128 / 150)


def test_an_uncaught_exception_is_cpythons(numbers):
    with pytest.raises(PythonException, match="math domain error|nonnegative"):  # noqa: RUF043
        numbers.select(F.udf(lambda x: math.sqrt(x), "double")("x")).collect()


def test_mostly_marked_rows_go_straight_to_workers(spark):
    frame = spark.range(20_000, numPartitions=1).select(
        F.udf(lambda k: (k + 2**62) * (2 if k < 9000 else 1) % 7, "int")("id").alias("r")
    )
    expected = sum((k + 2**62) * (2 if k < 9000 else 1) % 7 for k in range(20_000))
    assert sum(row.r for row in frame.collect()) == expected
    assert broadhead.udf_report(frame)[0].native_share == 0


SEEN = []


def appends_to_a_global(x, n):
    SEEN.append(x)


def calls_itself(x, n):
    return calls_itself(x, n - 1) if n else x


@pytest.mark.parametrize(
    ("function", "line", "text"),
    [
        (lambda x, n: print(x), 0, "calls `print`"),
        (lambda x, n: str(datetime.datetime.now()), 0, "now`"),
        (appends_to_a_global, 1, "changes a collection that it captures"),
        (calls_itself, 1, "calls a function recursively"),
    ],
)
def test_the_reason_names_the_line_and_the_call(numbers, function, line, text):
    found = reason(numbers, function)
    assert found.startswith(f"line {function.__code__.co_firstlineno + line} ")
    assert found.endswith(text)


@pytest.mark.parametrize(
    ("predicate", "groups"),
    [
        (lambda k, x, s: 250 <= k < 260, [2]),
        (lambda k, x, s: k in (5, 950), [0, 9]),
        (lambda k, x, s: x is not None and x < 10, [0]),
        (lambda k, x, s: x is None or not k < 900, [0, 9]),
        (lambda k, x, s: s >= "0990" or k == 100, [1, 9]),
        (lambda k, x, s: k > 800 and k % 7 == 0, [8, 9]),
    ],
)
def test_a_compiled_predicate_skips_row_groups(spark, tmp_path, predicate, groups):
    rows = [(k, float(k) or None, f"{k:04}") for k in range(1000)]
    path = tmp_path / "keys.parquet"
    pq.write_table(
        pa.table(list(zip(*rows, strict=True)), ["k", "x", "s"]), path, row_group_size=100
    )
    # Reading any other group now fails.
    content, footer = bytearray(path.read_bytes()), pq.read_metadata(path)
    for group in set(range(10)) - set(groups):
        start = footer.row_group(group).column(0).dictionary_page_offset
        content[start : start + 16] = bytes(16)
    path.write_bytes(content)

    frame = spark.read.parquet(str(path)).where(F.udf(predicate, "boolean")("k", "x", "s"))
    assert frame.collect() == [row for row in rows if predicate(*row)]


def test_a_row_group_in_which_the_predicate_raises_is_read(spark, tmp_path):
    pq.write_table(pa.table({"k": [1, None, 8, 9]}), tmp_path / "keys.parquet", row_group_size=2)
    with pytest.raises(PythonException, match="TypeError"):
        spark.read.parquet(str(tmp_path)).where(F.udf(lambda k: k > 5, "boolean")("k")).collect()
