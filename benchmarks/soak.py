"""Runs many varied queries in one session, and fails if what the session holds keeps growing.

scripts/run benchmarks/soak.py [--queries 10000] [--threads 1]
"""

import argparse
import contextlib
import ctypes
import gc
import itertools
import os
import shutil
import sys
import tempfile
import warnings
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyspark.pandas as ps
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession, Window
from pyspark.sql import functions as F

ROWS = 300
TOTAL = sum(range(ROWS))
# From halfway, by when the caches of 256 functions are full, to the end. The pools of threads and
# workers grow to the most that were ever busy at once.
ALLOWED_GROWTH = {"driver MiB": 32, "workers MiB": 16, "heap KiB": 4096, "Arrow KiB": 64}
ALLOWED_GROWTH |= {"objects": 500, "descriptors": 4, "threads": 2, "processes": 1, "files": 0}


def numbers(spark):
    return spark.range(0, ROWS, 1, 2).withColumn("key", F.col("id") % 10)


def total(frame, column):
    return frame.agg(F.sum(column)).first()[0]


@contextlib.contextmanager
def failing(cause):
    try:
        yield
    except PySparkException as error:
        assert cause in str(error), error
    else:
        raise AssertionError(f"No error named {cause}.")


# Each kind of query takes a number that no other has had, so that nothing repeats.


def compiled_function(spark, n, folder):
    assert total(numbers(spark), F.udf(lambda x: x + n, "long")("id")) == TOTAL + n * ROWS


def worker_function(spark, n, folder):
    add = F.udf(lambda x: x + n if os.getpid() else 0, "long")
    assert total(numbers(spark), add("id")) == TOTAL + n * ROWS


def grouped_function(spark, n, folder):
    shifted = numbers(spark).groupBy("key").applyInPandas(lambda g: g + n, "id long, key long")
    assert total(shifted, "id") == TOTAL + n * ROWS


def abandoned_stream(spark, n, folder):
    frame = numbers(spark)
    shifted = frame.mapInPandas(lambda parts: (p + n for p in parts if os.getpid()), frame.schema)
    assert next(shifted.toLocalIterator()).id == n


def shared_variables(spark, n, folder):
    table, calls = spark.sparkContext.broadcast([n] * 5000), spark.sparkContext.accumulator(0)
    look_up = F.udf(lambda x: calls.add(1) or table.value[x], "long")
    assert (total(numbers(spark), look_up("id")), calls.value) == (n * ROWS, ROWS)


def failures(spark, n, folder):
    cause, column = [
        ("ZeroDivisionError", F.udf(lambda x: n // (x - 7))("id")),
        ("DIVIDE_BY_ZERO", n / F.col("key")),
        ("UNRESOLVED_COLUMN", F.col(f"missing{n}")),
    ][n % 3]
    with failing(cause):
        numbers(spark).select(column).collect()


def worker_crash(spark, n, folder):
    with failing("worker died"):
        spark.range(1).select(F.udf(lambda: os._exit(n % 2))()).collect()


def cache(spark, n, folder):
    frame = numbers(spark).withColumn("text", F.lit(f"{n:100}")).cache()
    assert total(frame.localCheckpoint(), "id") == TOTAL
    frame.unpersist()


def spill(spark, n, folder):
    session = spark.newSession()
    session.conf.set("spark.broadhead.forceSpill", "true")
    frame = numbers(session)
    ranked = frame.join(frame.select("id"), "id").withColumn(
        "rank", F.row_number().over(Window.partitionBy("key").orderBy("id"))
    )
    assert ranked.orderBy(F.col("id") + n).collect()[-1].rank == ROWS // 10


def files(spark, n, folder):
    path, file_format = str(folder / str(n)), ["parquet", "csv", "json"][n % 3]
    frame = numbers(spark).withColumn("key", F.col("key") % 2)
    frame.write.save(path, file_format, partitionBy="key")
    assert total(spark.read.load(path, file_format, frame.schema), "id") == TOTAL
    shutil.rmtree(path)


def tables(spark, n, folder):
    spark.sql(f"CREATE TABLE t{n} AS SELECT id FROM range({ROWS})")
    assert total(spark.table(f"t{n}"), "id") == TOTAL
    spark.sql(f"DROP TABLE t{n}")


def sql(spark, n, folder):
    numbers(spark).createTempView(f"v{n}")
    query = f"""SELECT count(*) FROM v{n} a JOIN v{n} b USING (id)
        WHERE a.id IN (SELECT key FROM v{n})
        AND date_format(timestamp_seconds(a.id), "'{n}'yyyy") RLIKE '^{n}19'"""
    assert spark.sql(query).first()[0] == 10
    spark.catalog.dropTempView(f"v{n}")


def pandas_api(spark, n, folder):
    frame = ps.from_pandas(pd.DataFrame({"key": [1, 1, 2], f"x{n}": [n, 1, 2]}))
    assert frame.groupby("key")[f"x{n}"].sum().to_pandas().to_dict() == {1: n + 1, 2: 2}


def rdd(spark, n, folder):
    assert spark.sparkContext.parallelize(range(5), 2).map(lambda x: x + n).sum() == 10 + 5 * n


KINDS = [compiled_function, worker_function, grouped_function, abandoned_stream, shared_variables]
KINDS += [failures, cache, spill, files, tables, sql, pandas_api, rdd]
# A crash costs the start of new workers, and hides what the old ones held.
CRASH_EVERY = 3000


def run_queries(spark, serials, folder, threads=1):
    def run(n):
        (worker_crash if n % CRASH_EVERY == 1 else KINDS[n % len(KINDS)])(spark, n, folder)

    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(run, serials))


def descendants(process):
    children = []
    for listing in process.glob("task/*/children"):
        with contextlib.suppress(OSError):  # the thread has just ended
            children += [Path("/proc", pid) for pid in listing.read_text().split()]
    return [found for child in children for found in [child, *descendants(child)]]


def resident_mib(process):
    return int((process / "statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") >> 20


def heap_kib():
    """What malloc has handed out. Resident memory also counts what is kept for reuse."""

    class Mallinfo(ctypes.Structure):
        _fields_ = [("counts", ctypes.c_size_t * 10)]

    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = Mallinfo
    *_, mapped, _, _, in_arenas, _, _ = mallinfo().counts
    return (mapped + in_arenas) >> 10


def measure(folder):
    gc.collect()
    driver = Path("/proc/self")
    workers = descendants(driver)
    return {
        "driver MiB": resident_mib(driver),
        "workers MiB": max(map(resident_mib, workers), default=0),
        "heap KiB": heap_kib(),
        "Arrow KiB": pa.total_allocated_bytes() >> 10,
        "objects": len(gc.get_objects()),
        "descriptors": len(os.listdir(driver / "fd")),
        "threads": len(os.listdir(driver / "task")),
        "processes": len(workers),
        "files": len(list(folder.rglob("*"))),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--queries", type=int, default=10_000)
    parser.add_argument("--threads", type=int, default=1, help="that send queries at once")
    parser.add_argument("--judge", action="append", choices=ALLOWED_GROWTH, help="default: all")
    args = parser.parse_args()

    warnings.simplefilter("ignore", ps.utils.PandasAPIOnSparkAdviceWarning)
    with tempfile.TemporaryDirectory() as name:
        folder, samples = Path(name), []
        os.environ["TMPDIR"] = tempfile.tempdir = name
        settings = {"spark.local.dir": name, "spark.sql.warehouse.dir": f"{name}/warehouse"}
        spark = SparkSession.builder.config(map=settings).getOrCreate()
        print(*(f"{title:>11}" for title in ["queries", *ALLOWED_GROWTH]))
        for start, end in itertools.pairwise(args.queries * tenth // 10 for tenth in range(11)):
            run_queries(spark, range(start, end), folder, args.threads)
            samples.append(measure(folder))
            print(*(f"{value:11}" for value in [end, *samples[-1].values()]), flush=True)
    growth = {title: samples[-1][title] - samples[4][title] for title in args.judge or samples[0]}
    if grown := [title for title, amount in growth.items() if amount > ALLOWED_GROWTH[title]]:
        sys.exit(f"These grew: {', '.join(grown)}.")


if __name__ == "__main__":
    main()
