"""Variants in files and in Python. expressions/variants.txt has their functions."""

from decimal import Decimal
from pathlib import Path

import pytest
from pyspark.errors import AnalysisException, SparkRuntimeException
from pyspark.sql import functions as F
from pyspark.sql.types import VariantVal

TEXTS = ['{"a":"x","b":[1,2.5]}', "null", None, "[true]"]


@pytest.fixture
def variants(spark):
    return spark.createDataFrame([(text,) for text in TEXTS], "j string").select(
        F.parse_json("j").alias("v")
    )


def texts(frame):
    return [row[0] for row in frame.select(F.to_json(frame.columns[0])).collect()]


def test_python_receives_and_returns_them(spark, variants):
    assert variants.first().v.toPython() == {"a": "x", "b": [1, Decimal("2.5")]}
    assert variants.toPandas().v[3].toJson() == "[true]"
    assert texts(variants.select(F.udf(lambda v: v, "variant")("v").alias("v"))) == TEXTS
    made = spark.createDataFrame([(VariantVal.parseJson('{"a":1}'),)], "v variant")
    assert made.selectExpr("v:a::int").first().asDict() == {"a": 1}


def test_files(spark, variants, tmp_path):
    variants.coalesce(1).write.parquet(f"{tmp_path}/p")
    assert texts(spark.read.parquet(f"{tmp_path}/p")) == TEXTS
    (tmp_path / "lines.json").write_text('{"a":1}\n[2]\n{oops\n')
    lines = spark.read.option("singleVariantColumn", "v").json(f"{tmp_path}/lines.json")
    assert texts(lines) == ['{"a":1}', "[2]", None]


def test_those_that_spark_shredded(spark):
    frame = spark.read.parquet(str(Path(__file__).parent / "spark_files/shredded_variants.parquet"))
    assert frame.select(*map(F.to_json, "vsa")).first() == (TEXTS[0], '"s"', '["s"]')


def test_explode(spark, variants):
    parts = spark.sql(
        "SELECT pos, key, string(value) FROM {t}, LATERAL variant_explode(v)", t=variants
    )
    assert set(parts.collect()) == {(0, "a", "x"), (1, "b", "[1,2.5]"), (0, None, "true")}


def test_they_cannot_be_compared(variants):
    for operation in (variants.distinct, lambda: variants.sort("v"), variants.groupBy("v").count):
        with pytest.raises(AnalysisException, match="VARIANT"):
            operation()


@pytest.mark.parametrize(
    "value", [b"", b"\x03\x01\x00\x7f", b"\x02\x01\x05\x00\x01\x00", b"\x40\xff\xff\xff\xff"]
)
def test_malformed_bytes(spark, value):
    frame = spark.createDataFrame([(VariantVal(value, b"\x01\x00\x00"),)], "v variant")
    with pytest.raises(SparkRuntimeException, match="MALFORMED_VARIANT"):
        texts(frame)
