"""Zone files that list every change, and slim ones that end in a rule, against `zoneinfo`."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import tzdata

PROGRAM = """
from datetime import datetime
from zoneinfo import ZoneInfo
from pyspark.sql import SparkSession, functions as F

spark = SparkSession.builder.getOrCreate()
hours = [range(first, first + 366 * 86400, 3600) for first in (-10**9, 17 * 10**8, 10**10)]
for zone in ["Europe/Paris", "Europe/Dublin", "America/Nuuk", "America/Santiago", "Asia/Gaza",
             "Australia/Lord_Howe", "Africa/Casablanca", "Asia/Tokyo", "Etc/GMT+3"]:
    for year in hours:
        df = spark.range(year.start, year.stop, year.step)
        local = F.unix_seconds(F.from_utc_timestamp(F.timestamp_seconds("id"), zone))
        found = df.select(local - df.id).toArrow()[0].to_pylist()
        rules = ZoneInfo(zone)
        offsets = [datetime.fromtimestamp(t, rules).utcoffset() for t in year]
        assert found == [offset.total_seconds() for offset in offsets], zone
print("checked")
"""


@pytest.mark.parametrize(
    "folder",
    ["/usr/share/zoneinfo", str(Path(tzdata.__file__).parent / "zoneinfo")],
    ids=["system", "slim"],
)
def test_offsets_follow_the_rules_after_the_listed_changes(folder, tmp_path):
    (tmp_path / "job.py").write_text(PROGRAM)
    done = subprocess.run(
        [sys.executable, "-m", "broadhead", "run", "job.py"],
        cwd=tmp_path,
        env=os.environ | {"TZDIR": folder, "PYTHONTZPATH": folder},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.stdout == "checked\n", done.stderr


def test_months_between_counts_the_hour_that_the_clock_repeats(spark):
    spark.conf.set("spark.sql.session.timeZone", "America/New_York")
    query = "SELECT months_between(timestamp'2024-11-03 06:30:00Z', date'2024-02-29')"
    assert spark.sql(query).first()[0] == 8.16465054
