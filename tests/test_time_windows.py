"""`session_window`, and the name of a window in SQL."""

import pytest
from pyspark.sql import functions as F


@pytest.fixture
def events(spark):
    rows = [
        ("a", 0),
        ("a", 0),
        ("a", 300),
        ("a", 601),
        ("a", 660),
        ("b", 0),
        ("b", None),
        (None, 60),
    ]
    frame = spark.createDataFrame(rows, "user string, second int")
    return frame.withColumn("at", F.timestamp_seconds("second"))


def sessions(groups):
    bounds = [F.unix_seconds(F.col("session_window")[end]) for end in ("start", "end")]
    return sorted(map(tuple, groups.count().select(*bounds, "count").collect()))


def test_sessions_that_touch_are_one(events):
    window = F.session_window("at", "5 minutes")
    assert sessions(events.groupBy("user", window)) == [
        (0, 300, 1),
        (0, 600, 3),
        (60, 360, 1),
        (601, 960, 2),
    ]
    assert sessions(events.groupBy(window)) == [(0, 600, 5), (601, 960, 2)]


def test_a_gap_for_each_row(events):
    gap = F.when(F.col("second") == 300, "6 minutes").when(F.col("user") == "a", "1 second")
    gap = gap.when(F.col("user") == "b", "-1 second")
    assert sessions(events.groupBy("user", F.session_window("at", gap))) == [
        (0, 1, 2),
        (300, 661, 3),
    ]


def test_outside_a_grouping_each_row_is_a_session(events):
    alone = events.withWatermark("at", "1 hour").select(F.session_window("at", "1 month"))
    assert (alone.columns, alone.count(), alone.distinct().count()) == (["session_window"], 7, 5)


@pytest.mark.parametrize(("name", "counts"), [("window", [1, 2, 2]), ("session_window", [2, 3])])
def test_sql_names_the_window(spark, events, name, counts):
    result = spark.sql(
        f"""SELECT {name}.start, count(*) n FROM {{events}} GROUP BY user, {name}(at, '5 minutes')
            HAVING user = 'a' AND {name}.end > timestamp_seconds(0) ORDER BY n, {name}.end""",
        events=events,
    )
    assert (result.columns, [row.n for row in result.collect()]) == (["start", "n"], counts)
