"""`spark.sparkContext` and `df.rdd`."""

import zipfile
from dataclasses import dataclass
from pathlib import Path

import pytest
from pyspark import RDD, SparkContext, SparkFiles, errors
from pyspark.sql import Row, SQLContext
from pyspark.sql import functions as F


@pytest.fixture
def sc(spark):
    return spark.sparkContext


def test_the_context(sc):
    assert isinstance(sc, SparkContext)
    assert SparkContext.getOrCreate() is sc
    assert sc.getConf().get("spark.master") == sc.master
    sc.setLogLevel("warn")
    with pytest.raises(errors.IllegalArgumentException, match="LOUD"):
        sc.setLogLevel("LOUD")


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_an_sql_context(sc):
    assert SQLContext(sc).range(2).count() == 2


def test_the_rest_fails_by_name(sc):
    with pytest.raises(NotImplementedError, match="sequenceFile"):
        sc.sequenceFile("x")
    with pytest.raises(NotImplementedError, match="saveAsPickleFile"):
        sc.parallelize([]).saveAsPickleFile("x")


def test_broadcast_and_accumulator(spark, sc):
    names, total = sc.broadcast({0: "zero", 1: "one"}), sc.accumulator(0)
    assert spark.range(2).rdd.map(lambda row: names.value[row.id]).collect() == ["zero", "one"]
    spark.range(5).foreach(lambda row: total.add(row.id))
    spark.range(5).foreachPartition(lambda rows: total.add(100 * len(list(rows))))
    assert total.value == 510


def test_added_files_reach_workers(spark, sc, tmp_path):
    (tmp_path / "greeting.txt").write_text("hello")
    (tmp_path / "added_module.py").write_text("A = 'a'")
    with zipfile.ZipFile(tmp_path / "added.zip", "w") as archive:
        archive.writestr("added_package/__init__.py", "B = 'b'")
    sc.addFile(str(tmp_path / "greeting.txt"))
    sc.addPyFile(str(tmp_path / "added_module.py"))
    sc.addPyFile(str(tmp_path / "added.zip"))

    def read():
        import added_module
        import added_package

        return Path(SparkFiles.get("greeting.txt")).read_text() + added_module.A + added_package.B

    assert read() == spark.range(1).select(F.udf(read)()).first()[0] == "helloab"
    folder = Path(SparkFiles.getRootDirectory())
    spark.stop()
    assert not folder.exists()


def test_transformations_keep_order_and_partitions(sc):
    numbers = sc.parallelize(range(10), 3)
    assert isinstance(numbers, RDD)
    assert numbers.getNumPartitions() == 3
    assert numbers.mapPartitions(lambda part: [list(part)]).collect() == [
        [0, 1, 2],
        [3, 4, 5],
        [6, 7, 8, 9],
    ]
    odd_twice = numbers.filter(lambda n: n % 2).flatMap(lambda n: [n, n]).map(str)
    assert (odd_twice.count(), odd_twice.take(3), odd_twice.first()) == (10, ["1", "1", "3"], "1")
    assert sc.parallelize([], 2).collect() == []
    assert sc.parallelize("ab", 4).collect() == ["a", "b"]


def test_items_are_any_objects(sc):
    @dataclass
    class Point:
        x: int

    assert sc.parallelize([Point(1)]).map(lambda p: Point(p.x + 1)).collect() == [Point(2)]


def test_rows_of_a_dataframe(spark):
    df = spark.createDataFrame([("a", [1], Row(x=1.5)), ("b", None, None)], ["k", "v", "s"])
    assert df.rdd.collect() == df.collect()
    assert df.select("k", "v").rdd.collectAsMap() == {"a": [1], "b": None}
    assert df.select("k", "k").rdd.first() == ("a", "a")
    assert df.repartition(3).rdd.getNumPartitions() == 3


def test_to_dataframe(spark, sc):
    pairs = sc.parallelize([(1, "a"), (2, None)])
    assert pairs.toDF().dtypes == [("_1", "bigint"), ("_2", "string")]
    assert pairs.toDF(["n", "s"]).collect() == [Row(n=1, s="a"), Row(n=2, s=None)]
    assert spark.createDataFrame(pairs, "n int, s string").dtypes == [("n", "int"), ("s", "string")]
    assert pairs.map(lambda pair: Row(n=pair[0])).toDF().collect() == [Row(n=1), Row(n=2)]
    assert pairs.map(lambda pair: {"b": pair[0], "a": 0}).toDF().first().asDict() == {
        "a": 0,
        "b": 1,
    }
    assert pairs.map(lambda pair: pair[0]).toDF("int").collect() == [Row(value=1), Row(value=2)]
    assert spark.createDataFrame(sc.emptyRDD(), "n int").count() == 0


def test_an_exception_in_a_task(sc):
    with pytest.raises(errors.PythonException, match="ZeroDivisionError"):
        sc.parallelize([0]).map(lambda n: 1 / n).collect()
    with pytest.raises(errors.PythonException, match="StopIteration"):
        sc.parallelize([0]).map(lambda n: next(iter([]))).collect()
