import datetime as dt
import math
from collections import Counter
from decimal import Decimal as D

import numpy as np
import pandas as pd
import pytest
from pyspark.errors import AnalysisException, ArithmeticException
from pyspark.sql import functions as F

DAY, SECOND = dt.timedelta(days=1), dt.timedelta(seconds=1)


@pytest.fixture
def df(spark):
    rows = [
        ("a", 1, 1.5, D("1.10"), "x", True, DAY),
        ("a", 2, None, D("2.25"), "y", False, 2 * DAY),
        ("a", 2, 4.0, None, None, None, None),
        ("a", 7, -3.0, D("0.02"), "y", True, SECOND),
        ("b", None, None, None, None, None, None),
        ("c", 5, 2.0, D("9.99"), "7", True, 3 * DAY),
    ]
    schema = (
        "k string, i int, d double, m decimal(5,2), s string, b boolean, v interval day to second"
    )
    return spark.createDataFrame(rows, schema)


@pytest.mark.parametrize(
    ("sql", "data_type", "values"),
    [
        ("count(1)", "bigint", [4, 1, 1]),
        ("count(i)", "bigint", [4, 0, 1]),
        ("count(DISTINCT i, s)", "bigint", [3, 0, 1]),
        ("approx_count_distinct(s)", "bigint", [2, 0, 1]),
        ("count_if(b)", "bigint", [2, 0, 1]),
        ("sum(i)", "bigint", [12, None, 5]),
        ("sum(DISTINCT i)", "bigint", [10, None, 5]),
        ("sum(d)", "double", [2.5, None, 2.0]),
        ("sum(m)", "decimal(15,2)", [D("3.37"), None, D("9.99")]),
        ("sum(v)", "interval day to second", [3 * DAY + SECOND, None, 3 * DAY]),
        ("avg(i)", "double", [3.0, None, 5.0]),
        ("avg(m)", "decimal(9,6)", [D("1.123333"), None, D("9.99")]),
        ("avg(v)", "interval day to second", [DAY + SECOND / 3, None, 3 * DAY]),
        ("product(i)", "double", [28.0, None, 5.0]),
        ("min(s)", "string", ["x", None, "7"]),
        ("max(d)", "double", [4.0, None, 2.0]),
        ("max(b)", "boolean", [True, None, True]),
        ("first(d)", "double", [1.5, None, 2.0]),
        ("last(s)", "string", ["y", None, "7"]),
        ("min_by(s, i)", "string", ["x", None, "7"]),
        ("max_by(d, s)", "double", [-3.0, None, 2.0]),
        ("stddev(i)", "double", [2.70801280154532, None, None]),
        ("stddev_pop(i)", "double", [2.345207879911715, None, 0.0]),
        ("variance(d)", "double", [12.583333333333332, None, None]),
        ("skewness(i)", "double", [1.0466216984729961, None, None]),
        ("kurtosis(i)", "double", [-0.7355371900826437, None, None]),
        ("covar_pop(i, d)", "double", [-6.611111111111111, None, 0.0]),
        ("corr(i, d)", "double", [-0.8696562954448116, None, None]),
        ("collect_list(s)", "array<string>", [["x", "y", "y"], [], ["7"]]),
        ("collect_set(i)", "array<int>", [[1, 2, 7], [], [5]]),
        ("median(m)", "double", [1.1, None, 9.99]),
        ("percentile(d, array(0.1, 0.5), 1)", "array<double>", [[-2.1, 1.5], None, [2.0, 2.0]]),
        ("percentile(d, 0.3, i)", "double", [-3.0, None, 2.0]),
        ("percentile_approx(i, 0.5, 10000)", "int", [2, None, 5]),
        ("mode(i)", "int", [2, None, 5]),
        ("bool_and(b)", "boolean", [False, None, True]),
        ("bool_or(b)", "boolean", [True, None, True]),
        ("bit_xor(i)", "int", [6, None, 5]),
    ],
)
def test_name_type_and_values(df, sql, data_type, values):
    result = df.groupBy("k").agg(F.expr(sql)).orderBy("k").drop("k")
    assert result.dtypes == [(sql, data_type)]
    expected = [pytest.approx(v, rel=1e-14) if isinstance(v, float) else v for v in values]
    assert [row[0] for row in result.collect()] == expected


def test_no_rows(df):
    none = df.filter("i > 99")
    totals = none.agg(F.count("i"), F.sum("d"), F.collect_list("s"), F.max("s"), F.median("i"))
    assert totals.collect() == [(0, None, [], None, None)]
    assert none.groupBy("k").count().collect() == []


def test_first_and_last_can_skip_nulls(spark):
    df = spark.createDataFrame([(None,), ("a",), ("b",), (None,)], "s string")
    ends = df.agg(F.first("s"), F.first("s", True), F.last("s"), F.last("s", True))
    assert ends.first() == (None, "a", None, "b")


def test_zeros_and_nans_are_one_key_each(spark):
    df = spark.createDataFrame([(-0.0,), (math.nan,), (0.0,), (-math.nan,), (None,)], "x double")
    assert str([tuple(row) for row in df.groupBy("x").count().orderBy("x").collect()]) == (
        "[(None, 1), (0.0, 2), (nan, 2)]"
    )
    assert str(df.select(F.array("x")).distinct().collect()[0][0]) == "[0.0]"
    assert df.select(F.struct("x")).distinct().count() == 3
    assert math.isnan(df.agg(F.max("x")).first()[0])


def test_the_order_of_a_map_does_not_split_its_group(spark):
    maps = spark.createDataFrame([([{1: 2, 3: 4}],), ([{3: 4, 1: 2}],)], "m array<map<int, int>>")
    assert maps.groupBy("m").count().collect() == [([{1: 2, 3: 4}], 2)]


def test_overflow(spark):
    df = spark.range(2).select(
        F.lit(2**62).alias("n"), F.lit(D("9" * 38)).cast("decimal(38,0)").alias("m")
    )
    for column in ("n", "m"):
        with pytest.raises(ArithmeticException, match="ARITHMETIC_OVERFLOW"):
            df.agg(F.sum(column)).collect()
    assert df.agg(F.try_sum("n"), F.try_sum("m")).first() == (None, None)
    spark.conf.set("spark.sql.ansi.enabled", "false")
    assert df.agg(F.sum("n"), F.sum("m")).first() == (-(2**63), None)


@pytest.mark.parametrize(
    ("sql", "condition"),
    [
        ("sum(b)", "UNEXPECTED_INPUT_TYPE"),
        ("sum(i, d)", "WRONG_NUM_ARGS"),
        ("max(map(k, i))", "INVALID_ORDERING_TYPE"),
        ("percentile(i, 1.5)", "VALUE_OUT_OF_RANGE"),
        ("percentile(i, d)", "NON_FOLDABLE_INPUT"),
    ],
)
def test_bad_arguments(df, sql, condition):
    with pytest.raises(AnalysisException, match=condition):
        df.agg(F.expr(sql))


@pytest.mark.parametrize("key_count", [7, 150_000])
def test_many_rows_agree_with_pandas(spark, key_count):
    rng = np.random.default_rng(1)
    number = rng.integers(0, key_count, 300_000)
    frame = pd.DataFrame({"a": number // 3, "b": (number % 3).astype(str)})
    frame["n"] = rng.integers(-5, 5, len(frame))
    frame["s"] = rng.integers(0, 1000, len(frame)).astype(str)
    result = spark.createDataFrame(frame).groupBy("a", "b")
    result = result.agg(
        F.sum("n").alias("sum"),
        F.count_distinct("n").alias("nunique"),
        F.median("n").alias("median"),
        F.first("s").alias("first"),
        F.last("s").alias("last"),
    )
    groups = frame.groupby(["a", "b"])
    expected = (
        groups["n"].agg(["sum", "nunique", "median"]).join(groups["s"].agg(["first", "last"]))
    )
    pd.testing.assert_frame_equal(result.orderBy("a", "b").toPandas(), expected.reset_index())


def test_a_float_sum_is_the_same_each_time(spark):
    df = spark.range(0, 200_000, 1, 16).select((1 / (F.col("id") + 1)).alias("x"))
    [total] = {df.agg(F.sum("x")).first()[0] for _ in range(5)}
    assert total == pytest.approx(math.fsum(1 / n for n in range(1, 200_001)), rel=1e-13)


def test_keys_that_repeat_only_after_millions_of_rows(spark):
    groups = spark.range(0, 4_500_000, 1, 1).groupBy((F.col("id") % 100_000).alias("k"))
    ends = groups.agg(F.count("*").alias("n"), F.first("id").alias("a"), F.last("id").alias("z"))
    assert ends.filter("n = 45 and a = k and z = k + 4400000").count() == 100_000


@pytest.mark.parametrize("kind", ["long", "double"])
@pytest.mark.parametrize("one_in", [1, 2, 9, 100])
def test_a_long_sum_leaves_out_nulls(spark, kind, one_in):
    value = F.when(F.col("id") % one_in != 0, F.col("id")).cast(kind)
    known = [k for k in range(5003) if k % one_in]
    found = spark.range(5003).agg(F.sum(value), F.avg(value)).first()
    assert found == ((sum(known), sum(known) / len(known)) if known else (None, None))


@pytest.mark.parametrize("distinct", [1, 3, 40, 10**6])
def test_percentiles_equal_those_of_sorted_values(spark, distinct):
    random = np.random.default_rng(distinct)
    keys, values = random.zipf(1.5, 3000) % 30, random.integers(0, distinct, 3000)
    rows = spark.createDataFrame(pd.DataFrame({"key": keys, "value": values}))
    fractions = [0.9, 0.0, 0.25, 0.5, 0.5, 1.0]
    found = rows.groupBy("key").agg(
        F.percentile("value", fractions), F.percentile_approx("value", fractions)
    )
    for key, exact, nearest in found.collect():
        group = values[keys == key]
        assert exact == pytest.approx(np.quantile(group, fractions), rel=1e-12)
        assert nearest == list(np.quantile(group, fractions, method="inverted_cdf"))


def test_percentiles_rank_nan_highest(spark):
    values = F.when(F.col("id") % 4 == 0, math.nan).otherwise(-F.col("id"))
    row = spark.range(101).select(F.percentile(values, [0.0, 0.5, 0.74, 0.75])).first()[0]
    assert row[:3] == [-99.0, -33.0, -1.0] and math.isnan(row[3])


def test_a_rollup_equals_its_groupings_taken_apart(df):
    values = df.columns[1:4]
    functions = [f(name) for f in (F.sum, F.avg, F.count, F.max) for name in values]
    key, other = df.columns[0], df.columns[5]
    rollup = df.rollup(key, other).agg(*functions).drop(key, other)
    apart = [df.groupBy(*keys).agg(*functions).drop(*keys) for keys in ([key, other], [key], [])]
    assert Counter(rollup.collect()) == Counter(row for part in apart for row in part.collect())
