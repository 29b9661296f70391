"""ORC, whole files as bytes, and what a row knows of its file."""

import os
import time
from datetime import UTC, datetime
from pathlib import Path

import pyarrow as pa
import pytest
from pyarrow import orc
from pyspark.errors import PySparkException
from pyspark.sql import functions as F

SPARKS_ORC = str(Path(__file__).parent / "spark_files/all_types.orc")


@pytest.fixture
def process_zone(monkeypatch):
    def change(name):
        monkeypatch.setenv("TZ", name)
        time.tzset()

    yield change
    monkeypatch.undo()
    time.tzset()


def as_text(frame):
    return frame.select(F.struct("*").cast("string")).first()[0]


def test_orc_that_spark_wrote(spark, process_zone, tmp_path):
    process_zone("UTC")
    frame = spark.read.orc(SPARKS_ORC)
    assert frame.dtypes[-2:] == [("p", "timestamp_ntz"), ("q", "interval day")]
    assert as_text(frame) == (
        "{1, 2, 3, 4, 1.5, 2.5, 1.25, x, \x01, 2024-01-02, 2024-01-02 03:04:05.678901, [1, null], "
        "{a -> 1}, {1}, true, 2024-01-02 03:04:05, INTERVAL '1' DAY}"
    )
    frame.drop("p", "q").write.partitionBy("o").orc(f"{tmp_path}/out")
    copy = spark.read.orc(f"{tmp_path}/out")
    assert (as_text(copy), copy.count()) == (as_text(frame.drop("p", "q")), 1)


def test_an_orc_timestamp_is_on_the_clock_of_the_process(spark, process_zone, tmp_path):
    process_zone("Asia/Tokyo")
    times = spark.read.orc(SPARKS_ORC).select("k")
    assert as_text(times) == "{2024-01-01 18:04:05.678901}"
    with pytest.raises(NotImplementedError, match="time zone is not UTC"):
        times.write.orc(f"{tmp_path}/out")


def test_orc_in_many_stripes_and_without_names(spark, tmp_path):
    path = f"{tmp_path}/hive.orc"
    orc.write_table(pa.table({"_col0": range(5000), "_col1": ["x"] * 5000}), path, stripe_size=1024)
    frame = spark.read.schema("n long, s string, added int").orc(path)
    assert frame.agg(F.max("s"), F.sum("n"), F.count("added")).first() == ("x", 12497500, 0)


def test_empty_and_damaged_orc(spark, tmp_path):
    spark.range(0).write.orc(f"{tmp_path}/empty")
    assert spark.read.orc(f"{tmp_path}/empty").dtypes == [("id", "bigint")]
    (tmp_path / "bad.orc").write_bytes(Path(SPARKS_ORC).read_bytes()[:-9])
    with pytest.raises(PySparkException, match=r"bad\.orc as ORC"):
        spark.read.orc(f"{tmp_path}/bad.orc")


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "m=01").mkdir()
    for name, text in {"a b.csv": "1\n", "c.csv": "22\n"}.items():
        (tmp_path / "m=01" / name).write_text(text)
        os.utime(tmp_path / "m=01" / name, (1e9, 1e9 + 0.123456))
    return str(tmp_path)


def test_binary_files(spark, folder):
    files = spark.read.format("binaryFile").load(folder).select("length", "content", "m")
    assert files.collect() == [(2, b"1\n", 1), (3, b"22\n", 1)]


def test_the_metadata_column(spark, folder):
    frame = spark.read.csv(folder)
    first = frame.select("_c0").where("_metadata.file_size = 2").select("_metadata.*").first()
    assert first[:5] == (f"file:{folder}/m=01/a%20b.csv", "a%20b.csv", 2, 0, 2)
    assert first[5].astimezone(UTC) == datetime(2001, 9, 9, 1, 46, 40, 123000, UTC)
    assert frame.alias("t").select("t.*", "t._metadata.file_name").collect()[1] == (
        "22",
        1,
        "c.csv",
    )
    joined = spark.range(1).crossJoin(frame).groupBy(frame["_metadata"].file_name).count()
    assert sorted(joined.collect()) == [("a%20b.csv", 1), ("c.csv", 1)]


def test_partition_values_as_text(spark, folder):
    spark.conf.set("spark.sql.sources.partitionColumnTypeInference.enabled", False)
    assert spark.read.csv(folder).first().m == "01"
