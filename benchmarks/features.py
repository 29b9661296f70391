"""Times many features at two sizes beside DuckDB, and shows how time and memory grow.

    broadhead run benchmarks/features.py [PATTERN] [--scale 1] [--cpu]

The tables have text keys, nulls, skew, nested values and wide rows. The queries are in
features.sql; files and conversions are here. Every answer is checked against DuckDB's.
"""

import argparse
import math
import os
import re
import tempfile
import time
from functools import partial
from pathlib import Path

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import sqlglot
from harness import add_options, fastest, start_session
from peers.process_tree import ProcessTree

SIZES = (200_000, 2_000_000)
WIDE_COLUMNS = 200
FLAT = "SELECT id, user, sku, city, url, amount, qty, ts FROM events"
SUMMARY = (
    "SELECT count(city), sum(id), max(url), max(sku), sum(amount), max(user + qty), max(hour(ts))"
)


def events(rows):
    random = np.random.default_rng(17)

    def texts(before, numbers, after=""):
        return pc.binary_join_element_wise(before, pc.cast(numbers, "string"), after, "")

    def with_nulls(values):
        return pc.if_else(random.random(rows) < 0.1, None, values)

    ends = np.concatenate([[0], random.integers(0, 6, rows).cumsum()])
    item, qty = random.integers(0, rows // 4 + 1, rows), random.integers(1, 10, rows)
    return pa.table(
        {
            "id": random.permutation(rows),
            # A quarter of the rows have the same user.
            "user": random.zipf(1.3, rows) % rows,
            "sku": texts("SKU-", item),
            "city": with_nulls(texts("town ", random.integers(0, 300, rows))),
            "url": texts("https://shop.example/item/", item, texts("?ref=", qty * 7)),
            "amount": with_nulls(pa.array(random.lognormal(3, 1, rows))),
            "price": pa.array(random.uniform(0, 999, rows)).cast(pa.decimal128(9, 2)),
            "qty": qty,
            "ts": pa.array(
                10**6 * random.integers(16 * 10**8, 17 * 10**8, rows), pa.timestamp("us")
            ),
            "tags": pa.ListArray.from_arrays(ends, texts("tag ", random.integers(0, 50, ends[-1]))),
            "device": pa.StructArray.from_arrays([texts("os ", qty), item % 99], ["os", "build"]),
            "payload": texts('{"page": "checkout", "cart": {"open": true, "items": ', qty, "}}"),
        }
    )


def wide(rows):
    random = np.random.default_rng(19)
    return pa.table({f"c{k}": random.random(rows // 20 + 1) for k in range(WIDE_COLUMNS)})


def queries():
    """By name, for Spark and for DuckDB."""
    text = Path(__file__).with_suffix(".sql").read_text()
    found = dict(re.findall(r"^-- (\w+)\n(.*?);", text, re.MULTILINE | re.DOTALL))
    columns = [f"c{k}" for k in range(WIDE_COLUMNS)]
    found["wide_aggregate"] = (
        f"SELECT {', '.join(f'avg({c})' for c in columns)} FROM wide GROUP BY c0 < 2"
    )
    found["wide_distinct"] = "SELECT count(*) FROM (SELECT DISTINCT * FROM wide)"
    for name, query in found.items():
        ours, _, theirs = query.partition("-- on DuckDB")
        yield name, ours, theirs or sqlglot.transpile(ours, "spark", "duckdb")[0]


def query_cases(spark, duck):
    for name, ours, theirs in queries():
        yield name, lambda q=ours: spark.sql(q).first(), lambda q=theirs: duck.sql(q).fetchall()[0]


def file_cases(spark, duck, folder):
    """Both read the file that DuckDB has written."""
    schema = spark.sql(FLAT).schema

    def write(form):
        spark.sql(FLAT).write.save(str(folder / form), form, "overwrite", header=True)
        return ()

    def duck_write(form):
        duck.execute(f"COPY ({FLAT}) TO ? (FORMAT {form})", [str(folder / f"duck.{form}")])
        return ()

    def read(form, **options):
        rows = spark.read.load(str(folder / f"duck.{form}"), form, header=True, **options)
        return spark.sql(SUMMARY + " FROM {rows}", rows=rows).first()

    def duck_read(form):
        path = folder / f"duck.{form}"
        if not path.exists():
            duck_write(form)
        return duck.execute(f"{SUMMARY} FROM read_{form}(?)", [str(path)]).fetchall()[0]

    for form in ("parquet", "csv", "json"):
        yield f"write_{form}", partial(write, form), partial(duck_write, form)
        yield f"read_{form}", partial(read, form, schema=schema), partial(duck_read, form)
    for form in ("csv", "json"):
        yield f"infer_{form}", partial(read, form, inferSchema=True), partial(duck_read, form)


def conversion_cases(spark, duck):
    def both(name, query, ours, theirs):
        return name, lambda: [len(ours(spark.sql(query)))], lambda: [len(theirs(duck.sql(query)))]

    to_pandas = (lambda rows: rows.toPandas(), lambda rows: rows.df())
    yield both("to_pandas", FLAT, *to_pandas)
    yield both("to_pandas_sorted", f"{FLAT} ORDER BY city, url", *to_pandas)
    yield both("to_pandas_nested", "SELECT tags, device FROM events WHERE qty = 1", *to_pandas)
    yield both("to_pandas_wide", "SELECT * FROM wide ORDER BY c7", *to_pandas)
    yield both("collect", f"{FLAT} WHERE qty = 1", lambda r: r.collect(), lambda r: r.fetchall())
    frame = duck.sql(FLAT).df()
    yield (
        "from_pandas",
        lambda: spark.sql(SUMMARY + " FROM {rows}", rows=spark.createDataFrame(frame)).first(),
        lambda: duck.from_df(frame).query("frame", f"{SUMMARY} FROM frame").fetchall()[0],
    )


def agree(ours, theirs):
    return all(
        math.isclose(a, b, rel_tol=1e-9) if isinstance(a, float) else a == b
        for a, b in zip(ours, theirs, strict=True)
    )


def measure(spark, rows, args, folder):
    """Yields each case's name, our seconds, DuckDB's, our added bytes, and if the answers agree."""
    duck, process = duckdb.connect(), ProcessTree(os.getpid())
    for table in (events, wide):
        path = str(folder / f"{table.__name__}.parquet")
        pq.write_table(table(rows), path, row_group_size=100_000)
        spark.read.parquet(path).cache().createOrReplaceTempView(table.__name__)
        spark.table(table.__name__).count()
        duck.read_parquet(path).create(table.__name__)
    clock = time.process_time if args.cpu else time.perf_counter
    cases = [
        *query_cases(spark, duck),
        *file_cases(spark, duck, folder),
        *conversion_cases(spark, duck),
    ]
    for name, ours, theirs in cases:
        if re.search(args.pattern, name):
            their_seconds, expected = fastest(theirs, args.runs, clock)
            pa.default_memory_pool().release_unused()
            process.reset_peak()
            before = process.observe()
            seconds, answer = fastest(ours, args.runs, clock)
            yield name, seconds, their_seconds, process.observe() - before, agree(answer, expected)
    spark.catalog.clearCache()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="of the cases' names")
    parser.add_argument("--cpu", action="store_true", help="counts the CPU time of all threads")
    add_options(parser)
    args = parser.parse_args()
    spark = start_session(args)
    spark.conf.set("spark.sql.session.timeZone", "UTC")
    sizes = [round(rows * args.scale) for rows in SIZES]
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        before = list(measure(spark, sizes[0], args, Path(small)))
        print(f"{'':20}{f'{sizes[0]:,} rows':>24}{f'{sizes[1]:,} rows':>24}")
        print(
            f"{'case':20}" + f"{'ms':>8}{'DuckDB':>8}{'MiB':>8}" * 2 + f"{'growth':>8}{'gain':>8}"
        )
        wrong = []
        for pair in zip(before, measure(spark, sizes[1], args, Path(large)), strict=True):
            (name, few, *_), (_, many, theirs, *_) = pair
            figures = "".join(f"{s * 1e3:8.1f}{t * 1e3:8.1f}{b >> 20:8}" for _, s, t, b, _ in pair)
            wrong += [name] * (not all(case[-1] for case in pair))
            figures += f"{many / few:8.1f}{theirs / many:8.2f}"
            print(f"{name:20}{figures}{'  WRONG' * (name in wrong)}", flush=True)
    if wrong:
        raise SystemExit(f"These answers differ from DuckDB's: {', '.join(wrong)}")


if __name__ == "__main__":
    main()
