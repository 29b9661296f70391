import pytest
from pyspark.errors import PySparkValueError
from pyspark.sql import Window
from pyspark.sql import functions as F

pytestmark = pytest.mark.not_in_mode(
    "spill", "tiny-batches", "no-compiler", reason="no query is explained by running it"
)

MODES = ["simple", "extended", "codegen", "cost", "formatted"]


def twice(x):
    return 2 * x


@pytest.fixture
def query(spark, tmp_path):
    spark.range(100).withColumn("k", F.col("id") % 3).write.parquet(str(tmp_path / "t"))
    spark.read.parquet(str(tmp_path / "t")).createOrReplaceTempView("explained")
    spark.udf.register("twice", twice, "long")
    spark.udf.register("address", lambda x: id(x), "long")
    yield "select k, sum(twice(id)), max(address(id)) from explained where id > 5 group by k"
    spark.catalog.dropTempView("explained")


@pytest.mark.parametrize("mode", MODES)
def test_every_mode_shows_tiers_filters_and_shuffles(spark, query, mode):
    text = spark.sql(query)._explain_string(mode=mode)
    assert "twice: native" in text
    assert "address: in Python workers (line " in text
    assert "pushed filters: [(id > 5)]" in text
    assert "shuffle by hash of [k], after partial aggregation" in text
    keyword = "" if mode == "simple" else mode
    assert spark.sql(f"explain {keyword} {query}").first().plan == text


def test_what_each_mode_adds(spark):
    df = spark.range(0, 1000, 1, 2).select(F.udf(twice, "long")("id").alias("n")).repartition(3)
    assert df._explain_string(mode="cost") == (
        "== Physical Plan ==\n"
        "Repartition [], 3 partitions, estimated rows: 1,000\n"
        "|  shuffle round robin\n"
        "+- Project [twice(id) AS n], estimated rows: 1,000\n"
        "   |  twice: native\n"
        "   +- Range 0 to 1000 by 1, 2 partitions, estimated rows: 1,000\n"
    )
    assert df._explain_string(extended=True).startswith("== Analyzed Logical Plan ==\nn: bigint\n")
    formatted = df._explain_string(mode="formatted")
    assert "Repartition (1)\n+- Project (2)\n   +- Range (3)\n" in formatted
    assert "(2) Project\nArguments: [twice(id) AS n]\nOutput: [n: bigint]\n" in formatted
    line = twice.__code__.co_firstlineno + 1
    assert f"     1  {__file__}:{line}  return 2 * x\n" in df._explain_string(mode="codegen")
    with pytest.raises(PySparkValueError, match="formatted"):
        df.explain("verbose")


def test_where_rows_move(spark):
    def movements(df):
        return [line.strip(" :|") for line in df._explain_string().splitlines() if "|  " in line]

    small, large = spark.range(10), spark.range(10**6)
    assert movements(small.coalesce(1).sortWithinPartitions(-F.col("id"))) == []
    assert movements(small.orderBy(-F.col("id"))) == ["shuffle by ranges of the sort keys"]
    assert movements(small.agg(F.sum("id"))) == [
        "shuffle into one partition, after partial aggregation"
    ]
    ranks = small.select(F.count("id").over(Window.partitionBy("id")))
    assert movements(ranks) == ["shuffle by hash of [id]"]
    groups = small.groupBy("id").applyInPandas(lambda g: g, "id long")
    assert movements(groups) == ["<lambda>: native", "shuffle by hash of [id]"]
    assert movements(large.join(small, "id", "left")) == [
        "broadcast of the right input; if that outgrows memory, shuffle by hash of [id]"
    ]
    assert movements(small.join(large, "id", "right"))[0].startswith("broadcast of the left input")


@pytest.mark.parametrize("ansi", [True, False])
def test_settings_stay_out_of_expressions(spark, ansi):
    spark.conf.set("spark.sql.ansi.enabled", ansi)
    spark.conf.set("spark.sql.session.timeZone", "Europe/Paris")
    df = spark.range(9).select((F.col("id") + 1).alias("x")).where(F.col("x") * 3 > 6)
    assert "Filter [(6 < ((id + 1) * 3))]" in df._explain_string()
