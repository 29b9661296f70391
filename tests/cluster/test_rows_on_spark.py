"""Row, scalar and partition functions on Spark's executors."""

import datetime
import os
from collections.abc import Iterator

import pandas as pd
import pytest
from pyspark import TaskContext
from pyspark.errors import PySparkNotImplementedError, PythonException
from pyspark.sql import functions as F

import broadhead

classic_only = pytest.mark.parametrize("api", ["classic"])


def tiers(df):
    return [(record.name, record.tier) for record in broadhead.udf_report(df)]


def values(df):
    return [tuple(row) if len(row) > 1 else row[0] for row in df.collect()]


def test_row_functions_keep_their_names_and_types(spark):
    @F.udf("double", useArrow=False)
    def half(n):
        return n / 2 if n else None

    @F.udf("label string, size int")
    def describe(value, unit):
        return {"label": f"{value} {unit}", "size": len(unit)}

    df = spark.range(3).select(half("id") + 1, describe(half("id"), unit=F.lit("kg")))
    assert df.dtypes == [
        ("(half(id) + 1)", "double"),
        ("describe(half(id), unit => kg)", "struct<label:string,size:int>"),
    ]
    assert values(df) == [(None, ("None kg", 2)), (1.5, ("0.5 kg", 2)), (2.0, ("1.0 kg", 2))]
    assert sorted(tiers(df)) == [("describe", "native"), ("half", "native"), ("half", "native")]


def test_chained_and_argumentless_functions(spark):
    double, seven = F.udf(lambda n: 2 * n, "long"), F.udf(lambda: 7, "int")
    text = F.udf(lambda n: f"<{n}>")
    assert values(spark.range(2).select(text(double(double("id"))), seven())) == [
        ("<0>", 7),
        ("<4>", 7),
    ]
    assert values(spark.range(2).select(seven())) == [7, 7]


def test_months_arrive_as_they_do_pickled(spark):
    months = F.udf(lambda n: n + 1, "int", useArrow=False)
    assert values(spark.range(1).select(months(F.expr("make_ym_interval(1, 2)")))) == [15]


def test_results_convert_by_the_one_rule(spark):
    """Spark's own pickled path gives null for both."""
    assert values(spark.range(1).select(F.udf(lambda n: 3, "double", useArrow=False)("id"))) == [3]
    spark.udf.register("fraction", lambda n: n + 1.75, "int")
    with pytest.raises(PythonException, match=r"`fraction` returned 1\.75"):
        spark.sql("select fraction(id) from range(1)").collect()


def test_a_failure_shows_the_arguments(spark):
    @F.udf("double")
    def inverse(n):
        return 1 / n

    with pytest.raises(PythonException, match=r"(?s)failed on n=0.*ZeroDivisionError"):
        spark.range(-1, 2).select(inverse("id")).collect()


@classic_only
def test_the_report_counts_what_the_executors_ran(spark):
    @F.udf("string")
    def square(n):
        return str(n * n)

    df = spark.range(10).select(square(F.when(F.col("id") < 8, 3).otherwise(2**40)))
    assert broadhead.udf_report(df)[0].native_share is None
    assert values(df) == ["9"] * 8 + [str(2**80)] * 2
    [record] = broadhead.udf_report(df)
    assert (record.kind, record.tier, record.native_share) == ("row", "native", 0.8)


@classic_only
def test_the_compiler_can_be_switched_off_after_a_frame_is_made(spark):
    df = spark.range(4).select(F.udf(lambda n: n - 41, "long")("id"))
    spark.conf.set("spark.broadhead.compile", "false")
    assert values(df) == [-41, -40, -39, -38]
    [record] = broadhead.udf_report(df)
    assert (record.tier, record.native_share) == ("python", 0)
    spark.conf.set("spark.broadhead.compile", "true")
    assert tiers(df) == [("<lambda>", "native")]


def test_registered_functions_in_sql(spark, api):
    spark.udf.register("shout", lambda text: text.upper() + "!")
    df = spark.sql("select shout(word) from values ('a'), ('b') as t(word)")
    assert (df.columns, values(df)) == (["shout(word)"], ["A!", "B!"])
    if api == "classic":
        assert [(r.name, r.native_share) for r in broadhead.udf_report(df)] == [("shout", 1)]
    else:
        with pytest.raises(PySparkNotImplementedError, match="SQL text"):
            broadhead.udf_report(df)


@classic_only
def test_broadcasts_compile_and_accumulators_count(spark):
    calls = spark.sparkContext.accumulator(0)

    def counted(n):
        calls.add(1)
        return TaskContext.get().partitionId()

    for price in (5, 6):
        prices = spark.sparkContext.broadcast({1: price})
        look_up = F.udf(lambda n, prices=prices: prices.value.get(n), "int")
        df = spark.range(0, 2, 1, 2).select(look_up("id"), F.udf(counted, "int")("id"))
        assert values(df) == [(None, 0), (price, 1)]
        assert sorted(tiers(df)) == [("<lambda>", "native"), ("counted", "python")]
    assert calls.value == 4


def test_nondeterministic_functions_stay_so(spark):
    token = F.udf(lambda: os.urandom(8).hex()).asNondeterministic()
    df = spark.range(20).select(token().alias("t")).select("t", F.col("t").alias("u"), token())
    assert all(t == u != other for t, u, other in values(df))


def test_pandas_functions_use_the_sessions_clock(spark):
    @F.pandas_udf("timestamp")
    def noon(days: pd.Series) -> pd.Series:
        return pd.to_datetime(days) + pd.Timedelta(hours=12)

    df = spark.range(1).select(F.unix_seconds(noon(F.lit("1970-01-02"))))
    spark.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
    assert values(df) == [(24 + 12 - 9) * 3600]


def test_iterator_functions_run_their_set_up_and_then_a_native_loop(spark, api):
    @F.pandas_udf("long")
    def shifted(batches: Iterator[pd.Series]) -> Iterator[pd.Series]:
        shift = len(os.urandom(5))
        for batch in batches:
            yield batch + shift

    def evens(frames):
        for frame in frames:
            yield frame[frame.n % 2 == 0]

    spark.conf.set("spark.sql.execution.arrow.maxRecordsPerBatch", "3")
    df = spark.range(10).select(shifted(shifted("id")).alias("n")).mapInPandas(evens, "n long")
    assert values(df) == [10, 12, 14, 16, 18]
    assert values(df.limit(1)) == [10]
    shares = [record.native_share for record in broadhead.udf_report(df)]
    assert shares == [1 if api == "classic" else None] * 3


@classic_only
def test_vectors_arrive_as_objects_and_pass_by(spark, tmp_path):
    from pyspark.ml.linalg import Vectors, VectorUDT

    vector = Vectors.sparse(2, {1: 3.0})
    spark.createDataFrame([(vector,)], ["v"]).write.parquet(str(tmp_path / "vectors"))
    df = spark.read.parquet(str(tmp_path / "vectors"))
    last = F.udf(lambda v: float(v[1]), "double", useArrow=False)
    assert values(df.withColumn("last", last("v"))) == [(vector, 3)]
    twice = F.udf(lambda v: Vectors.dense(v.toArray() * 2), VectorUDT())
    assert values(df.select(twice("v"))) == [Vectors.dense(0, 6)]


def test_a_type_that_broadhead_lacks_is_left_to_spark(spark):
    days = F.udf(lambda shape: datetime.date(2020, 1, shape.getSrid() + 1), "date")
    point = "st_geomfromwkb(X'0101000000000000000000F03F0000000000000040')"
    spark.conf.set("spark.sql.geospatial.enabled", "true")
    df = spark.range(1).select(days(F.expr(point)))
    assert values(df) == [datetime.date(2020, 1, 1)]
    assert "Broadhead lacks the type geometry" in broadhead.udf_report(df)[0].reason


def test_variants_are_left_to_spark(spark):
    same = F.udf(lambda document: document, "variant")
    df = spark.range(1).select(F.to_json(same(F.parse_json(F.lit("[1]")))))
    assert (values(df), tiers(df)) == (["[1]"], [("<lambda>", "python")])


def test_a_setting_that_changes_the_arguments_is_left_to_spark(spark):
    df = spark.range(1).select(F.udf(lambda data: type(data).__name__)(F.lit(b"x")))
    spark.conf.set("spark.sql.execution.pyspark.binaryAsBytes", "false")
    assert values(df) == ["bytearray"]
    assert "binaryAsBytes is false" in broadhead.udf_report(df)[0].reason
