"""The recorded expressions of tests/expressions, damaged."""

import functools
import re
from pathlib import Path

from fuzzing.mutation import EDGES, mutate, mutate_bytes
from fuzzing.verdict import answer_or_clear_error

QUERIES = 20
# These make a value as large as they are told to.
_GROWS = re.compile(r"repeat|space|pad|sequence|range|randstr|array_insert|count_min|format|printf")
_LITERAL = re.compile(r"X?'[^']*'|(?<![\w.])-?\d[\d.]*[LDYS]?\b")
VALUES = ["NULL", "''", "double('NaN')", "double('-inf')", "1e308", "-0.0D", "array()", "X'FF'"]
VALUES += ["-2147483648", "-9223372036854775808L", "0." + "0" * 37 + "1", "CAST(X'F09F' AS STRING)"]
VALUES += ["timestamp_micros(9223372036854775807)", "date_from_unix_date(-2147483648)"]
STATEMENTS = [
    "WITH t(a, b) AS (VALUES (1, 'x'), (2, NULL)) SELECT a, count(*) FROM t GROUP BY ROLLUP (1)",
    "SELECT sum(id) OVER (PARTITION BY id % 2 ORDER BY id ROWS 1 PRECEDING) FROM range(5) LIMIT 3",
    "SELECT * FROM range(3) a LEFT JOIN range(2) b USING (id) WHERE id IN (SELECT 1) ORDER BY 1",
    "SELECT * FROM VALUES (1, 2) t(a, b) PIVOT (max(a) FOR b IN (2 AS c)) UNION ALL (SELECT 3)",
    "SELECT e.* FROM range(2) TABLESAMPLE (50 PERCENT) LATERAL VIEW explode(array(1)) e AS x",
    "SELECT CAST(NULL AS struct<a: map<string, array<decimal(9, 2)>>, `b c`: interval day>)",
]


@functools.cache
def recorded():
    files = sorted((Path(__file__).parent.parent / "expressions").glob("*.txt"))
    lines = [line for file in files for line in file.read_text(encoding="utf-8").splitlines()]
    return [f"SELECT {line.split('  ==>  ')[0]}" for line in lines if not line.startswith("SET ")]


def edges_for(query):
    return [edge for edge in EDGES if edge < 10_000] if _GROWS.search(query) else EDGES


def run(spark, query):
    with answer_or_clear_error(query):
        frame = spark.sql(query)
        frame = frame.toDF(*(f"c{k}" for k, _ in enumerate(frame.columns)))
        # Python has no value for some dates and texts.
        frame.select([frame[c].cast("string").cast("binary") for c in frame.columns]).head(9)


def sql_syntax(spark, rng, folder):
    for _ in range(QUERIES):
        samples = [rng.choice(rng.choice([recorded(), STATEMENTS])) for _ in range(2)]
        query = mutate(rng, samples, edges_for("".join(samples)))
        if not (_GROWS.search(query) and re.search(r"\d{6}", query)):
            run(spark, query)
    return QUERIES


def function_arguments(spark, rng, folder):
    """Keeps the syntax, and puts extreme values in place of the literals."""

    def replace(match):
        literal = match[0]
        if rng.random() < 0.6:
            return literal
        if rng.random() < 0.3:
            return rng.choice([v for v in VALUES if edges is EDGES or not re.search(r"\d{3}", v)])
        if literal.startswith("'"):
            text = mutate(rng, [literal[1:-1]], edges).replace("\\", "\\\\").replace("'", "\\'")
            return f"'{text}'"
        return f" {rng.choice(['', '-'])}{rng.choice(edges)}"

    for _ in range(QUERIES):
        query = rng.choice(recorded())
        edges = edges_for(query)
        run(spark, _LITERAL.sub(replace, query))
    run(spark, damaged_sketch(spark, rng))
    return QUERIES + 1


def damaged_sketch(spark, rng):
    """Sketches are stored, so their bytes come back as input."""
    make, read = rng.choice(
        [
            ("theta_sketch_agg(id, 4)", "theta_sketch_estimate(theta_union({0}, {0}))"),
            ("tuple_sketch_agg_double(id, 1D, 4)", "tuple_intersection_double({0}, {0})"),
            ("kll_sketch_agg_bigint(id, 8)", "kll_sketch_get_quantile_bigint({0}, 0.5D)"),
            ("kll_sketch_agg_bigint(id, 8)", "kll_sketch_merge_bigint({0}, {0})"),
        ]
    )
    [sketch] = spark.range(rng.choice([0, 1, 5, 99])).selectExpr(make).first()
    damaged = mutate_bytes(rng, sketch[:32]) + sketch[32:]
    return "SELECT " + read.format(f"X'{damaged.hex()}'")
