"""Spark's functions, operators and casts, against the answers of Apache Spark itself.

Each line of expressions/*.txt is a `SET`, or an expression and what Spark makes of it:

    expression  ==>  value as text  ::  type, with ? if nullable  ::  column name
    expression  ==>  [error condition]

The name is left out where it is the expression itself. To add cases, write their expressions and
run this file with plain `python`, which records the answers from Apache Spark.
"""

from pathlib import Path

import pytest
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

FILES = sorted((Path(__file__).parent / "expressions").glob("*.txt"))
ARROW = "  ==>  "


def answer(spark, expression):
    try:
        df = spark.sql(f"SELECT {expression}")
        field = df.schema[0]
        result = df.toDF("result")
        text = result.select(result["result"].cast("string")).collect()[0][0]
    except PySparkException as error:
        return f"[{error.getCondition() or ''}]"
    parts = [repr(text), field.dataType.simpleString() + "?" * field.nullable]
    return "  ::  ".join(parts if field.name == expression else [*parts, field.name])


def answered_lines(spark, path):
    defaults = {
        "spark.sql.ansi.enabled": "true",
        "spark.sql.legacy.timeParserPolicy": "CORRECTED",
        "spark.sql.mapKeyDedupPolicy": "EXCEPTION",
        "spark.sql.session.timeZone": "UTC",
    }
    before = {key: spark.conf.get(key) for key in defaults}
    lines = []
    try:
        for key, value in defaults.items():
            spark.conf.set(key, value)
        for line in path.read_text(encoding="utf-8").splitlines():
            if line.startswith("SET "):
                spark.conf.set(*line.removeprefix("SET ").split("="))
                lines.append(line)
            else:
                expression = line.split(ARROW)[0]
                lines.append(expression + ARROW + answer(spark, expression))
    finally:
        for key, value in before.items():
            spark.conf.set(key, value)
    return lines


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_expressions_give_sparks_answers(spark, path):
    assert answered_lines(spark, path) == path.read_text(encoding="utf-8").splitlines()


if __name__ == "__main__":
    apache_spark = SparkSession.builder.master("local[1]").getOrCreate()
    for file in FILES:
        file.write_text("\n".join(answered_lines(apache_spark, file)) + "\n", encoding="utf-8")
