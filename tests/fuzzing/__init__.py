"""Fuzzers for the parsers.

A target takes a session, a random generator and an empty folder. It tries one round of inputs,
returns how many they were, and raises if it finds a fault.
"""

import random
import tempfile
from pathlib import Path

from fuzzing import bytecode, python_text, spark_text, sql_text, stored_files

TARGETS = {
    target.__name__: target
    for target in [
        *(bytecode.library_bytecode, bytecode.damaged_bytecode),
        *(spark_text.casts, spark_text.date_patterns, spark_text.format_strings),
        *(spark_text.json_paths, spark_text.java_regexes),
        *(python_text.python_parsers, python_text.python_formats, python_text.python_regexes),
        *(sql_text.sql_syntax, sql_text.function_arguments),
        *(stored_files.table_metadata, stored_files.commit_journals),
        *(stored_files.text_files, stored_files.parquet_files),
    ]
}


def run_round(spark, name, seed):
    rng = random.Random(f"{name} {seed}")
    spark.conf.set("spark.sql.ansi.enabled", rng.random() < 0.5)
    spark.conf.set("spark.sql.session.timeZone", rng.choice(["UTC", "America/New_York"]))
    with tempfile.TemporaryDirectory() as folder:
        return TARGETS[name](spark, rng, Path(folder))
