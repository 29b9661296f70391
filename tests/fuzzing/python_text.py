"""The compiler's versions of Python's parsers, against CPython's."""

import base64
import datetime
import decimal
import json
import re
import urllib.parse
import warnings

import pyarrow as pa
from pyspark.sql import functions as F

from fuzzing.mutation import EDGES, mutate
from fuzzing.spark_text import DOCUMENTS, MOMENTS, NUMBERS, ROWS, SUBJECTS

# CPython obeys a width or an exponent of any size.
SMALL_EDGES = [edge for edge in EDGES if edge < 1000]
ENCODED = ["aGk=", "QUJD\n", "a=1&b=%C3%A9+x%2", "https://u:p@[::1]:80/a;b?c=d#e", "c3a9 ff"]
PARSERS = [
    *((parse, NUMBERS) for parse in (int, float, decimal.Decimal, lambda s: int(s, 0))),
    (datetime.date.fromisoformat, [*MOMENTS, "2024-W09-4", "20240229"]),
    (lambda s: datetime.datetime.fromisoformat(s).isoformat(), MOMENTS),
    (lambda s: json.dumps(json.loads(s)), DOCUMENTS),
    *((parse, ENCODED) for parse in (base64.b64decode, bytes.fromhex, urllib.parse.unquote_plus)),
    (lambda s: urllib.parse.urlparse(s).hostname, ENCODED),
]
SPECS = ["10.3f", "*^+12,.2e", "#010_x", "=+8d", "z.0%", ">5.2s", " .17g", "n", "c", "08b"]
TEMPLATES = ["%5.2f|%%", "%-#8x", "%+05d", "%.3s", "%r %", "%c", "%10.4G"]
FIELDS = ["{0:>8} {{}}", "{!r:^9.3}", "{0:{0}}", "{0.real:+}{0}", "{:.2f}"]
TIME_FORMATS = ["%Y-%m-%d %H:%M:%S.%f", "%d %b %y %I%p", "%A %B %j %%", "%Y%m%dT%H%M%z", "%G-%V-%u"]
REGEXES = [r"(\d+)-(?P<n>\w*?)(?P=n)\1", r"[^\Wa-c\]]{2,5}+", r"(?i)é|\bWORLD$", r"(a)?(?(1)b|c)"]
REGEXES += [r"(?<=a|b)(?!x)\B.\Z", r"(?ms)^(?:\s|\x41|\u00e9)*", r"(?ax) (?>\w | \.){,3} # c", ""]
REPLACEMENTS = [r"\1-\g<0>", r"\g<n>\n", r"\\\0", "x"]


def compare(spark, function, values, *inputs):
    def guarded(value):
        try:
            return str(function(value))
        except (ValueError, TypeError, LookupError, ArithmeticError, AttributeError, re.error):
            return None

    with warnings.catch_warnings(action="ignore"):
        try:
            expected = [guarded(value) for value in values]
            pa.array(expected)
        except (RecursionError, MemoryError, UnicodeEncodeError):
            return 0
        frame = spark.createDataFrame(pa.table({"value": values}))
        rows = frame.select(F.udf(guarded)("value")).collect()
    for value, [ours], theirs in zip(values, rows, expected, strict=True):
        assert ours == theirs, f"{inputs} on {value!r}: compiled {ours!r}, CPython {theirs!r}"
    return len(values)


def python_parsers(spark, rng, folder):
    parse, samples = rng.choice(PARSERS)
    return compare(spark, parse, [mutate(rng, samples) for _ in range(5 * ROWS)], parse)


def python_formats(spark, rng, folder):
    values = rng.choice(
        [
            [0, 65, -1234567, 2**63 - 1, -(2**63)],
            [-0.0, 0.5, 2.675, -1234567.891, 1e22, 5e-324, float("inf"), float("nan")],
            SUBJECTS,
        ]
    )
    moments = [datetime.datetime(2024, 2, 29, 23, 5, 9, 120), datetime.datetime(1970, 1, 4)]
    samples = rng.choice([SPECS, TEMPLATES, FIELDS, TIME_FORMATS])
    text = mutate(rng, samples, SMALL_EDGES)
    if re.search(r"\d{5}", text) or text.count("{") > 3 or re.search(r"{[^}]*{", text):
        values = [3]
        text = re.sub(r"\d{5,}", "7", text)
    if samples is SPECS:
        return compare(spark, lambda value: format(value, text), values, text)
    if samples is TEMPLATES:
        return compare(spark, lambda value: text % value, values, text)
    if samples is FIELDS:
        return compare(spark, lambda value: text.format(value), values, text)
    days = [moment.date() for moment in moments]
    printed = [moment.strftime(text) for moment in moments]
    texts = [mutate(rng, printed) for _ in range(ROWS)]
    return compare(spark, lambda day: day.strftime(text), days, text) + compare(
        spark, lambda s: datetime.datetime.strptime(s, text), texts, text
    )


def python_regexes(spark, rng, folder):
    # Short subjects keep CPython from backtracking for ever.
    subjects = [mutate(rng, SUBJECTS)[:12] for _ in range(50)]
    pattern, replacement = mutate(rng, REGEXES, SMALL_EDGES)[:60], mutate(rng, REPLACEMENTS)
    functions = [
        lambda s: re.sub(pattern, replacement, s),
        lambda s: re.findall(pattern, s),
        lambda s: re.split(pattern, s),
        lambda s: (found := re.search(pattern, s)) and found.span(),
    ]
    compare(spark, rng.choice(functions), subjects, pattern, replacement)
    return 1
