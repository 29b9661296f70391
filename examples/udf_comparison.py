"""Times one formula written three ways: as a row UDF, as a pandas UDF and with built-in functions.

    scripts/run examples/udf_comparison.py [ROWS]

It is an ordinary PySpark program, so `spark-submit` runs it too.
"""

import math
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import DoubleType


@F.udf(DoubleType())
def fare_by_row(distance, minutes):
    return 2.5 + 1.8 * math.sqrt(distance) + 0.3 * minutes


@F.pandas_udf(DoubleType())
def fare_by_batch(distance: pd.Series, minutes: pd.Series) -> pd.Series:
    return 2.5 + 1.8 * np.sqrt(distance) + 0.3 * minutes


def fare_built_in(distance, minutes):
    return 2.5 + 1.8 * F.sqrt(distance) + 0.3 * minutes


def write_trips(path, rows):
    random = np.random.default_rng(7)
    trips = {"distance": random.gamma(2.0, 3.0, rows), "minutes": random.integers(1, 90, rows)}
    pq.write_table(pa.table(trips), path, row_group_size=250_000)


def main():
    rows = int(sys.argv[1]) if len(sys.argv) > 1 else 5_000_000
    spark = SparkSession.builder.appName("udf_comparison").getOrCreate()
    with tempfile.TemporaryDirectory() as folder:
        path = str(Path(folder, "trips.parquet"))
        write_trips(path, rows)
        trips = spark.read.parquet(path)

        print(f"The mean fare of {rows:,} trips, read from Parquet")
        ways = {"row UDF": fare_by_row, "pandas UDF": fare_by_batch, "built-in": fare_built_in}
        for name, fare in ways.items():
            # The query has to use the result: under `count()` the function would never run.
            query = trips.agg(F.avg(fare(trips.distance, trips.minutes)))
            start = time.perf_counter()
            [[mean]] = query.collect()
            print(f"{name:>12}  {mean:.6f}  in {time.perf_counter() - start:.3f} s")
    spark.stop()


if __name__ == "__main__":
    main()
