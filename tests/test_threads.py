"""Queries from several threads at once. The preset `thread-sanitizer` finds races in them."""

import os
import re
import threading
from concurrent.futures import ThreadPoolExecutor, wait

import pandas as pd
import pytest
from pyspark.errors import PySparkException
from pyspark.sql import Window
from pyspark.sql import functions as F

import broadhead

THREADS, ROWS = 4, 2000
TOTAL = sum(range(ROWS))

pytestmark = pytest.mark.not_in_mode(
    "spill", "tiny-batches", "no-compiler", reason="the tests change those settings as they run"
)


def together(*actions, rounds=6, meanwhile=lambda n: None):
    """Each thread runs every action in each round, while this one calls `meanwhile`."""
    start = threading.Barrier(THREADS, timeout=300)

    def work(thread):
        start.wait()
        for n in range(rounds):
            for action in actions:
                action(n * THREADS + thread)

    with ThreadPoolExecutor(THREADS) as pool:
        pending, n = [pool.submit(work, thread) for thread in range(THREADS)], 0
        while wait(pending, timeout=0.01).not_done:
            meanwhile(n := n + 1)
        for future in pending:
            future.result()


@pytest.fixture
def numbers(spark):
    return spark.range(0, ROWS, 1, 4).withColumns(
        {"key": F.col("id") % 7, "text": F.format_string("the number %d", "id")}
    )


def summing(frame, column, expected=TOTAL):
    """An action on one DataFrame that all the threads share."""
    total = frame.agg(F.sum(column))

    def action(_):
        assert total.collect() == [(expected,)]

    return action


def functions_of_every_tier(numbers):
    table = {f"the number {n}": n for n in range(ROWS)}
    marked = F.udf(lambda x: x * 2**70 // 2**70 if x % 50 == 0 else x, "long")

    @F.pandas_udf("long")
    def group_total(values: pd.Series) -> int:
        return values.sum()

    groups = numbers.groupBy("key")
    return [
        summing(numbers, F.udf(lambda s: int(re.sub(r"\D", "", s.upper())), "long")("text")),
        summing(numbers, F.udf(lambda s: table[s], "long")("text")),
        summing(numbers, marked("id")),
        summing(numbers, F.udf(lambda x: x if os.getpid() else 0, "long")("id")),
        summing(groups.applyInPandas(lambda g: g.sort_values("text"), numbers.schema), "id"),
        summing(groups.agg(group_total("id").alias("id")), "id"),
        summing(numbers.mapInPandas(lambda parts: (p for p in parts), numbers.schema), "id"),
    ]


def operators(numbers):
    running = F.count("*").over(Window.partitionBy("id").orderBy("text"))
    moment = F.from_utc_timestamp(F.timestamp_seconds("id"), "Asia/Tokyo")
    document = F.from_json(F.to_json(F.struct("id")), "id long")
    return [
        summing(numbers.join(numbers.select("text"), "text", "full"), "id"),
        summing(numbers.orderBy("text").repartition(3, "key").distinct(), "id"),
        summing(numbers.withColumn("one", running), "one", ROWS),
        summing(numbers, F.regexp_extract("text", r"\d+", 0).cast("long")),
        summing(numbers, F.unix_seconds(moment) - 9 * 3600),
        summing(numbers, document["id"]),
    ]


def test_shared_functions(numbers):
    reported = numbers.select(F.udf(lambda x: x + 1, "long")("id"))

    def report(_):
        assert len(reported.collect()) == ROWS
        assert broadhead.udf_report(reported)[0].tier == "native"

    together(*functions_of_every_tier(numbers), report, rounds=3)


def test_settings_that_change(spark, numbers):
    def change(n):
        spark.conf.set("spark.broadhead.forceSpill", n % 2 == 0)
        spark.conf.set("spark.broadhead.compile", n % 3 != 0)
        spark.conf.set("spark.broadhead.batchRows", 300 + n % 5 * 1000)
        spark.conf.set(f"custom.key{n % 50}", len(spark.conf.getAll))

    together(*operators(numbers), *functions_of_every_tier(numbers), rounds=2, meanwhile=change)


@pytest.mark.parametrize("spills", [False, True])
def test_a_cache_that_comes_and_goes(spark, numbers, spills):
    spark.conf.set("spark.broadhead.forceSpill", spills)

    def abandon(_):
        assert next(numbers.toLocalIterator()).id == 0

    def toggle(n):
        [numbers.unpersist, numbers.cache, spark.catalog.clearCache, numbers.cache][n % 4]()

    together(*operators(numbers.cache()), abandon, rounds=3, meanwhile=toggle)
    numbers.unpersist()


def test_views_and_functions_that_are_replaced(spark, numbers):
    def replace(n):
        numbers.withColumn("other", F.lit(n)).createOrReplaceTempView("replaced")
        spark.udf.register("same", lambda x: x + n - n, "long")

    def query(_):
        assert spark.sql("SELECT sum(same(id)) FROM replaced").collect() == [(TOTAL,)]

    replace(0)
    together(replace, query)
    spark.catalog.dropTempView("replaced")


def test_appends_to_one_folder(spark, numbers, tmp_path):
    def append(_):
        numbers.write.parquet(str(tmp_path), mode="append", partitionBy="key")
        assert spark.read.parquet(str(tmp_path)).count() % ROWS == 0

    together(append, rounds=3)
    assert spark.read.parquet(str(tmp_path)).count() == 3 * THREADS * ROWS


def test_cancelling(spark, numbers):
    endless = spark.range(10**15).select(F.udf(lambda x: x % 7, "long")("id").alias("rest"))
    others = [*operators(numbers.cache()), *functions_of_every_tier(numbers)]

    def be_cancelled(_):
        with pytest.raises(PySparkException, match="cancelled"):
            endless.join(numbers, F.col("rest") == F.col("id") + 7).count()

    def answer_or_be_cancelled(n):
        try:
            others[n % len(others)](n)
        except PySparkException as error:
            assert "cancelled" in str(error)

    together(be_cancelled, answer_or_be_cancelled, meanwhile=lambda _: spark.interruptAll())
    for action in others:
        action(0)
    numbers.unpersist()
