"""The methods of an RDD that shuffle, keep, read or write its items."""

import gzip
from operator import add

import pytest


@pytest.fixture
def sc(spark):
    return spark.sparkContext


def test_keys_go_to_sparks_partitions(sc):
    groups = sc.range(10, numSlices=3).keyBy(lambda n: n % 4).groupByKey(3).mapValues(list)
    assert groups.glom().collect() == [
        [(0, [0, 4, 8]), (3, [3, 7])],
        [(1, [1, 5, 9])],
        [(2, [2, 6])],
    ]


def test_pairs(sc):
    sums = sc.parallelize([("a", 1), ("b", 2), ("a", 3), (None, 5)], 2).reduceByKey(add)
    joined = sums.fullOuterJoin(sc.parallelize([("a", "x"), ("d", "y")], 2))
    assert joined.getNumPartitions() == 4
    assert joined.collectAsMap() == {
        "a": (4, "x"),
        "b": (2, None),
        "d": (None, "y"),
        None: (5, None),
    }


def test_order_and_positions(sc):
    numbers = sc.range(10, numSlices=3)
    assert numbers.sortBy(lambda n: -n).zipWithIndex().take(2) == [(9, 0), (8, 1)]
    assert numbers.sample(False, 0.5, 3).collect() == [1, 6, 8]
    assert numbers.coalesce(2).glom().collect() == [[0, 1, 2], [3, 4, 5, 6, 7, 8, 9]]
    assert numbers.repartition(5).glom().map(len).collect() == [2, 2, 3, 2, 1]
    assert numbers.zip(numbers.map(str)).take(2) == [(0, "0"), (1, "1")]
    product = numbers.cartesian(sc.parallelize("ab", 2))
    assert product.take(5) == [(0, "a"), (1, "a"), (2, "a"), (0, "b"), (1, "b")]


def test_empty_partitions_keep_their_numbers(sc):
    both = sc.parallelize([], 2) + sc.parallelize([1], 1)
    assert both.mapPartitionsWithIndex(lambda n, items: [(n, *items)]).collect() == [
        (0,),
        (1,),
        (2, 1),
    ]


def test_what_is_cached_or_shuffled_runs_once(sc):
    calls = sc.accumulator(0)
    counted = sc.range(4).map(lambda n: (n % 2, calls.add(1) or n))
    sums, values = counted.reduceByKey(add), counted.values()
    assert (sums.count(), sums.lookup(1), calls.value) == (2, [4], 4)
    counted.cache()
    assert (values.count(), values.sum(), calls.value) == (4, 6, 8)
    counted.unpersist()
    assert (values.count(), calls.value) == (4, 12)


def test_text_files(sc, tmp_path):
    (tmp_path / "a.txt").write_text("x y\nz\n")
    (tmp_path / "b.txt").write_text("é")
    lines = sc.textFile(f"{tmp_path}/a.txt,{tmp_path}/{{b,c}}.txt")
    assert lines.collect() == ["x y", "z", "é"]
    assert sc.wholeTextFiles(f"{tmp_path}/b.*").collect() == [(f"file:{tmp_path}/b.txt", "é")]
    codec = "org.apache.hadoop.io.compress.GzipCodec"
    lines.map(len).coalesce(1).saveAsTextFile(str(tmp_path / "out"), codec)
    [written] = (tmp_path / "out").glob("part-*")
    assert gzip.decompress(written.read_bytes()) == b"3\n1\n1\n"
