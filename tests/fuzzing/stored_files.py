"""Damaged files: table definitions, commit journals, CSV, JSON and Parquet."""

import decimal
import json
import re
import shutil
import uuid
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from fuzzing.mutation import mutate, mutate_bytes, mutate_json
from fuzzing.spark_text import DOCUMENTS, MOMENTS, NUMBERS
from fuzzing.verdict import answer_or_clear_error

WAREHOUSE = Path(__file__).parent.parent / "warehouse_v1"
# None of these writes, since a damaged location could be anywhere.
READS = ["SELECT * FROM {}", "DESCRIBE EXTENDED {}", "SHOW CREATE TABLE {}", "SHOW PARTITIONS {}"]
READS += ["SHOW TBLPROPERTIES {}", "SHOW TABLES IN shop", "DESCRIBE DATABASE EXTENDED shop"]
JOURNAL = "broadhead commit 1\n+k=1/new.txt\0-k=1/old.txt\0-_SUCCESS\0"
OUTSIDE = ["-../outside\0", "-k=1/../../outside\0", "-link/outside\0", "-.\0", "+../outside\0"]
CSV_LINES = ['a,"b ""c""",\\"d', '1,"two\nlines",', "# note", "", ' x ;\t"y\\\\" |z']
CSV_LINES += [",".join(values) for values in zip(NUMBERS, MOMENTS, strict=False)]
READ_OPTIONS = {
    **{name: ["true", "false"] for name in ["header", "inferSchema", "multiLine"]},
    **{name: ["true"] for name in ["ignoreLeadingWhiteSpace", "inferTimestamp", "prefersDecimal"]},
    "sep": [",", ";", "é|", '"', ""],
    "quote": ["'", "", ","],
    "escape": ['"', ""],
    "comment": ["#"],
    "lineSep": ["\r", "\n", "é"],
    "encoding": ["UTF-8", "UTF-16", "ISO-8859-1", "Shift_JIS"],
    "mode": ["DROPMALFORMED", "FAILFAST"],
}


def read_all(frame):
    frame = frame.toDF(*(f"c{k}" for k, _ in enumerate(frame.columns)))
    frame.select([frame[c].cast("string").cast("binary") for c in frame.columns]).toArrow()


def table_metadata(spark, rng, folder):
    shutil.copytree(WAREHOUSE, folder, dirs_exist_ok=True)
    file = rng.choice(sorted(folder.glob(".catalog/**/*.json")))
    if rng.random() < 0.15:
        file.write_bytes(mutate_bytes(rng, file.read_bytes()))
    else:
        file.write_text(json.dumps(mutate_json(rng, json.loads(file.read_text()))))
    session = spark.newSession()
    catalog = session.client.engine.catalog
    catalog.warehouse = type(catalog.warehouse)(str(folder))
    table = f"{file.parent.name}.{file.stem}" if file.stem != "shop" else "shop.sales"
    for statement in READS:
        with answer_or_clear_error(statement, file.read_bytes()):
            session.sql(statement.format(table)).collect()
    return 1


def commit_journals(spark, rng, folder):
    """No journal touches a file outside its table."""
    write_id = uuid.UUID(int=rng.getrandbits(128))
    table, staged = folder / "a/b/c/table", f".staging-{write_id}/new/k=1/new.txt"
    for file in [table / "k=1/old.txt", table / staged, table.parent / "outside"]:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("row\n")
    (table / "link").symlink_to(table.parent)
    journal = mutate(rng, [JOURNAL, JOURNAL + rng.choice(OUTSIDE)])
    # Even if the engine's checks failed, no path may reach beyond this round's folder.
    journal = re.sub(r"(?s)(?<=[\0\n].)/", f"{table.parent}/", journal)
    if journal.count("..") > 2:
        return 0
    (table / f".commit-{write_id}").write_text(journal, encoding="utf-8")
    with answer_or_clear_error(journal):
        spark.read.text(str(table), pathGlobFilter="*.txt").collect()
    assert (table.parent / "outside").exists(), repr(journal)
    return 1


def text_files(spark, rng, folder):
    file_format, samples = rng.choice([("csv", CSV_LINES), ("csv", CSV_LINES), ("json", DOCUMENTS)])
    lines = [mutate(rng, samples) for _ in range(rng.choice([1, 3, 50]))]
    data = rng.choice(["\n", "\r\n"]).join(lines).encode()
    (folder / "data").write_bytes(mutate_bytes(rng, data) if rng.random() < 0.3 else data)
    for _ in range(3):
        options = {k: rng.choice(v) for k, v in READ_OPTIONS.items() if rng.random() < 0.2}
        schema = rng.choice([None, "a decimal(9,2), b timestamp, _corrupt_record string"])
        with answer_or_clear_error(data, options, schema):
            read_all(spark.read.load(str(folder), file_format, schema, **options))
    return len(lines)


def parquet_files(spark, rng, folder):
    columns = {
        "n": [1, None, 2**40] * 9,
        "s": ["a", "a text that is longer than a slot", None] * 9,
        "m": [decimal.Decimal("1.50"), None, decimal.Decimal("-7.25")] * 9,
        "v": [[{"x": 1.5}], [], None] * 9,
    }
    schema = spark.createDataFrame(pa.table(columns)).schema.jsonValue()
    is_schema_damaged = rng.random() < 0.3
    stored = json.dumps(mutate_json(rng, schema) if is_schema_damaged else schema)
    table = pa.table(columns, metadata={"org.apache.spark.sql.parquet.row.metadata": stored})
    file = folder / "data.parquet"
    pq.write_table(
        table, file, compression="none", store_schema=True, use_dictionary=rng.random() < 0.5
    )
    if not is_schema_damaged:
        data = file.read_bytes()
        start = rng.randrange(min(len(data), 1500))
        damaged = mutate_bytes(rng, data[start : start + 30]).ljust(30, b"\0")[:30]
        file.write_bytes(data[:start] + damaged + data[start + 30 :])
    with answer_or_clear_error(stored):
        read_all(spark.read.parquet(str(file)).where(rng.choice(["true", "n > 1", "s < 'b'"])))
    return 1
