"""The jobs' input: seeded tables, written as Parquet."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

KEYS = ("shop", "at", "user")
ROW_GROUPS = 20


def readings(random, rows):
    return {"x": random.uniform(0, 1e4, rows), "y": random.uniform(0, 100, rows)}


def contacts(random, rows):
    number = pc.cast(random.integers(10**9, 10**10, rows), "string")
    day = np.datetime64("2019-01-01") + random.integers(0, 2000, rows)

    def around(before, after):
        return pc.binary_join_element_wise(before, number, after, "")

    return {
        "email": around("  Guest", "@Mailbox.ORG "),
        "phone": around("+4 (", ") ext. 7"),
        "record": around("Item,", ""),
        "day": pa.array(day).cast("string"),
        "code": random.integers(0, 20_000, rows),
    }


def sales(random, rows):
    return {
        "shop": random.integers(0, rows // 50 + 1, rows),
        "at": 1000 * random.permutation(rows),
        "cost": random.uniform(0, 50, rows),
        "sold": random.lognormal(3, 1, rows),
    }


def visits(random, rows):
    return {
        "user": random.integers(0, rows // 10 + 1, rows),
        "city": pc.take([f"town {k}" for k in range(200)], random.integers(0, 200, rows)),
        "age": random.integers(18, 70, rows),
        "paid": random.uniform(0, 100, rows),
    }


def write_table(table, rows: int, nulls: float, folder: Path) -> str:
    """Gives the file's path. `nulls` is their share outside the keys."""
    path = folder / f"{table.__name__}_{rows}.parquet"
    if not path.exists():
        random = np.random.default_rng(11)
        columns = table(random, rows)
        for name in sorted(set(columns) - set(KEYS)) if nulls else ():
            columns[name] = pc.if_else(random.random(rows) < nulls, None, pa.array(columns[name]))
        # Several systems divide a file among their cores by row group.
        pq.write_table(pa.table(columns), path, row_group_size=max(rows // ROW_GROUPS, 1000))
    return str(path)
