"""Python table functions (UDTFs)."""

import pytest
from pyspark.sql import functions as F


@F.udtf(returnType="word string, size int")
class Words:
    def eval(self, text, separator=" "):
        for word in text.split(separator) if text else []:
            yield word, len(word)


def test_on_constants_and_in_a_lateral_join(spark):
    assert Words(F.lit("a bb")).collect() == [("a", 1), ("bb", 2)]
    texts = spark.createDataFrame([("c",), ("",)], "text string")
    joined = texts.lateralJoin(Words(F.col("text").outer()), how="left")
    assert set(joined.collect()) == {("c", "c", 1), ("", None, None)}


def test_in_sql(spark):
    spark.udtf.register("words", Words)
    query = "SELECT w.* FROM VALUES ('a,b'), ('a,b') t(s), LATERAL words(s, separator => ',') w"
    assert sorted(spark.sql(query).collect()) == [("a", 1), ("a", 1), ("b", 1), ("b", 1)]
    assert spark.sql("SHOW FUNCTIONS LIKE 'wor*|ucase'").collect() == [("ucase",), ("words",)]
    assert spark.catalog.functionExists("words")


def test_each_partition_has_an_instance(spark):
    @F.udtf(returnType="seen int")
    class Counter:
        def __init__(self):
            self.seen = 0

        def eval(self, _):
            self.seen += 1
            yield (self.seen,)

    counted = spark.range(0, 4, 1, 2).lateralJoin(Counter(F.col("id").outer()))
    assert counted.collect() == counted.collect() == [(0, 1), (1, 2), (2, 1), (3, 2)]


def test_what_is_not_built_is_refused(spark):
    class Total:
        def eval(self, n):
            yield (n,)

        def terminate(self):
            yield (0,)

    with pytest.raises(NotImplementedError, match="terminate"):
        F.udtf(Total, returnType="n int")(F.lit(1))
    with pytest.raises(NotImplementedError, match="a table as the argument"):
        Words(spark.range(1).asTable())
