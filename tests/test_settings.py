import pytest
from pyspark import errors
from pyspark.sql import functions as F


def test_get_set_and_unset(spark):
    assert spark.conf.get("spark.sql.shuffle.partitions") == "200"
    spark.conf.set("spark.sql.shuffle.partitions", 8)
    spark.conf.set("my.flag", True)
    assert spark.conf.get("spark.sql.shuffle.partitions") == "8"
    assert spark.conf.getAll["my.flag"] == "true"
    spark.conf.unset("spark.sql.shuffle.partitions")
    assert spark.conf.get("spark.sql.shuffle.partitions") == "200"
    assert spark.conf.get("my.other", None) is None
    with pytest.raises(errors.SparkNoSuchElementException, match="SQL_CONF_NOT_FOUND"):
        spark.conf.get("my.other")


def test_a_setting_reaches_the_engine(spark):
    spark.conf.set("spark.sql.ansi.enabled", False)
    assert spark.range(1).select(1 / F.col("id")).first() == (None,)


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("spark.sql.ansi.enabled", "maybe"),
        ("spark.sql.shuffle.partitions", "0"),
        ("spark.sql.shuffle.partitions", "99999999999"),
        ("spark.sql.session.timeZone", "Mars/Olympus"),
        ("spark.sql.session.timeZone", "../etc/passwd"),
        ("spark.broadhead.memory", "lots"),
        ("spark.broadhead.memory", "99999999p"),
        ("spark.broadhead.compiel", "false"),
    ],
)
def test_a_bad_value_is_refused(spark, key, value):
    before = spark.conf.getAll
    with pytest.raises(errors.IllegalArgumentException, match=key):
        spark.conf.set(key, value)
    assert spark.conf.getAll == before


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("spark.sql.legacy.allowNegativeScaleOfDecimal", "true"),
        ("spark.sql.timestampType", "TIMESTAMP_NTZ"),
    ],
)
def test_a_setting_that_would_change_answers_is_not_ignored(spark, key, value):
    with pytest.raises(NotImplementedError, match=key):
        spark.conf.set(key, value)


def test_the_master_is_fixed_once_started(spark):
    assert not spark.conf.isModifiable("spark.master")
    with pytest.raises(errors.AnalysisException, match="CANNOT_MODIFY_CONFIG"):
        spark.conf.set("spark.master", "local[7]")
