"""Grouped functions on Spark's executors."""

import math
import os

import pandas as pd
import pyarrow as pa
import pytest
from pyspark.errors import AnalysisException, PythonException
from pyspark.sql import Window
from pyspark.sql import functions as F

import broadhead


def rows(df):
    return sorted(map(tuple, df.collect()), key=repr)


def tiers(df):
    return [record.tier for record in broadhead.udf_report(df)]


@pytest.fixture
def total():
    @F.pandas_udf("double")
    def total(values: pd.Series) -> float:
        return values.sum()

    return total


@pytest.fixture
def sales(spark):
    data = [("a", 1, 1.0), ("b", 2, 2.0), (None, 3, 4.0), ("a", 4, 8.0), (None, 5, 16.0)]
    return spark.createDataFrame(data, "shop string, day int, paid double")


@pytest.mark.parametrize("compiles", [True, False])
def test_groups_that_straddle_batches_arrive_whole(spark, compiles):
    def summary(key, group):
        if not compiles:
            os.getpid()
        return pd.DataFrame({"k": [key[0]], "n": [len(group)], "total": [group.id.sum()]})

    spark.conf.set("spark.sql.execution.arrow.maxRecordsPerBatch", "7")
    keyed = spark.range(400).groupBy(F.floor(F.sqrt("id")))
    df = keyed.applyInPandas(summary, "k long, n long, total long")
    wanted = [(k, 2 * k + 1, sum(range(k * k, (k + 1) ** 2))) for k in range(20)]
    assert rows(df) == sorted(wanted, key=repr)
    assert tiers(df) == ["native" if compiles else "python"]


def test_null_nan_and_zero_keys_are_one_group_each(spark, total):
    keys = [None, math.nan, 0.0, -0.0, None, -math.nan, 1.0]
    df = spark.createDataFrame([(k, 2.0**i) for i, k in enumerate(keys)], "k double, v double")
    sums = df.groupBy("k").applyInPandas(lambda g: pd.DataFrame({"v": [g.v.sum()]}), "v double")
    wanted = [(12.0,), (17.0,), (34.0,), (64.0,)]
    assert rows(sums) == rows(df.groupBy("k").agg(total("v")).drop("k")) == wanted
    assert tiers(sums) == ["native"]


def test_a_groups_rows_keep_the_order_that_the_program_gave_them(spark):
    def path(group):
        return pd.DataFrame({"path": [" ".join(map(str, group.id))]})

    df = spark.range(6).withColumn("k", F.col("id") % 2)
    arranged = df.repartition(3, "k").sortWithinPartitions("k", F.desc("id"))
    paths = arranged.groupBy("k").applyInPandas(path, "path string")
    assert rows(paths) == [("4 2 0",), ("5 3 1",)]
    assert paths.select(F.spark_partition_id()).distinct().count() == (
        arranged.select(F.spark_partition_id()).distinct().count()
    )
    sorted_first = df.coalesce(1).orderBy(F.desc("id")).groupBy("k")
    assert rows(sorted_first.applyInPandas(path, "path string")) == [("4 2 0",), ("5 3 1",)]


def test_cogroups_with_a_missing_side(spark, sales):
    def compare(key, sold, planned):
        return pd.DataFrame({"shop": [key[0]], "gap": [sold.paid.sum() - planned.goal.sum()]})

    goals = spark.createDataFrame([("a", 10), ("c", 3), (None, 1)], "store string, goal long")
    both = sales.groupBy("shop").cogroup(goals.groupBy("store"))
    df = both.applyInPandas(compare, "shop string, gap double")
    assert rows(df) == [("a", -1), ("b", 2), ("c", -3), (None, 19)]
    assert tiers(df) == ["native"]


def test_arrow_functions_of_groups(sales):
    def count(key, table):
        return pa.table({"shop": [key[0].as_py()], "n": [table.num_rows]})

    df = sales.groupBy("shop").applyInArrow(count, "shop string, n long")
    assert rows(df) == [("a", 2), ("b", 1), (None, 2)]


def test_aggregates_keep_their_names_among_built_ins(spark, sales, total):
    spark.conf.set("spark.sql.execution.arrow.maxRecordsPerBatch", "1")
    df = sales.groupBy("shop").agg(
        total("paid"),
        F.round(total(values=F.col("day") / 3), 1),
        (total("paid") / F.count("*")).alias("mean"),
        F.max("day"),
    )
    assert df.columns == [
        "shop",
        "total(paid)",
        "round(total(values => (day / 3)), 1)",
        "mean",
        "max(day)",
    ]
    assert rows(df) == [("a", 9, 1.7, 4.5, 4), ("b", 2, 0.7, 2, 2), (None, 20, 2.7, 10, 5)]
    assert tiers(df) == ["native"] * 3


def test_aggregates_keep_the_identity_of_their_keys(sales, total):
    df = sales.groupBy(sales.shop, F.col("day") % 2).agg(total("paid").alias("t"))
    assert df.columns == ["shop", "(day % 2)", "t"]
    assert rows(df.where(sales.shop == "a").select(sales.shop, "t")) == [("a", 1), ("a", 8)]


def test_an_aggregate_inside_a_udf_or_repeated_in_a_sort(sales, total):
    df = sales.groupBy("shop").agg(F.udf(lambda t: -t, "double")(total("paid")))
    assert (df.columns[1], tiers(df)) == ("<lambda>(total(paid))", ["native"] * 2)
    ranked = sales.groupBy("shop").agg(total("paid")).orderBy(total("paid"))
    assert [row.shop for row in ranked.collect()] == ["b", "a", None]


def test_a_random_key_is_drawn_once(spark, total):
    df = spark.range(200).groupBy(F.floor(F.rand() * 9).alias("k"))
    counts = df.agg(total(F.lit(1)).alias("ours"), F.count("*").alias("sparks"))
    assert all(row.ours == row.sparks for row in counts.collect())


def test_a_failure_names_its_group(sales):
    def fail(group):
        raise KeyError("no plan")

    with pytest.raises(PythonException, match=r"(?s)key \('b',\), of 1 rows.*no plan"):
        sales.where("shop = 'b'").groupBy("shop").applyInPandas(fail, "n int").collect()


def test_a_wrong_query_gets_sparks_error(sales, total):
    with pytest.raises(AnalysisException, match=r"UNRESOLVED_COLUMN.*`cost`"):
        sales.groupBy("shop").agg(total("cost")).collect()


def test_windows_and_global_aggregates_are_left_to_spark(sales, total):
    windowed = sales.where("shop = 'a'").select(total("paid").over(Window.partitionBy("shop")))
    assert (rows(windowed), tiers(windowed)) == ([(9,), (9,)], ["python"])
    assert rows(sales.agg(total("paid"))) == [(31,)]
