"""The parsers behind Spark's functions. Each query takes many texts."""

import datetime
import decimal
import json
import math

import pyarrow as pa
from pyspark.sql import functions as F

from fuzzing.mutation import EDGES, mutate, mutate_bytes
from fuzzing.verdict import answer_or_clear_error

ROWS = 200
# A width is obeyed, so those between these would only fill the memory.
WIDTHS = [edge for edge in EDGES if not 100_000 < edge < 2**31]

NUMBERS = ["0", "-12", "+7 ", " 1.50", "1e10", "-1.5E-7", ".5", "5.", "1.5d", "0x1.8p3", "NaN"]
NUMBERS += ["-Infinity", "9223372036854775807", "0.000000000000000000001", "true", "N", "1_000"]
MOMENTS = ["2024-02-29", "2024-2", "+12345-01-01", "-0044-03-15", "2024-03-10 02:30:00", "T12:30"]
MOMENTS += ["2024-02-29T23:59:59.123456789Z", "1999-12-31 23:59:58+05:30", "12:30:00.5", "epoch"]
MOMENTS += ["2024-01-01 00:00:00 Europe/Paris", "2024-01-01 1:2:3 GMT-8", "294247-01-10 04:00:54"]
INTERVALS = ["1 02:03:04.5", "-106751991 04:00:54", "INTERVAL '1 02' DAY TO HOUR", "1-2", "3"]
INTERVALS += ["INTERVAL -'178956970-8' YEAR TO MONTH", "1 year 2 months -3 days 4.5 seconds"]
CASTS = {
    **dict.fromkeys(["boolean", "tinyint", "int", "bigint", "float", "double"], NUMBERS),
    **dict.fromkeys(["decimal(38,0)", "decimal(38,38)", "decimal(9,2)"], NUMBERS),
    **dict.fromkeys(["date", "timestamp", "timestamp_ntz"], MOMENTS),
    **dict.fromkeys(["interval day to second", "interval hour", "interval month"], INTERVALS),
    "interval year to month": INTERVALS,
}
DATE_PATTERNS = ["yyyy-MM-dd HH:mm:ss.SSSSSS", "yyyyMMdd", "d/M/yy h:m a", "EEE, dd MMM yyyy G"]
DATE_PATTERNS += ["yyyy-MM-dd'T'HH:mm:ss[.SSS][XXX]", "MMMM LLL QQQ q F", "yyyy DDD kk KK", "''"]
DATE_PATTERNS += ["yyyy-MM-dd VV", "HH:mm z", "y Z ZZZZ ZZZZZ O OOOO x xxxxx", "[[yyyy]-MM]'o''c'"]
PRINTF = ["%s|%10s|%-5.2S", "%2$d %<05d %2$,d %2$(d", "%2$#x %2$o %2$+d", "%3$.3f %3$e %3$10.4g"]
PRINTF += ["%4$,.2f %4$s %4$E", "%1$b %2$c %1$h %% %n", "%3$a", "%5$tY %5$s", "%3$ 020.10f"]
NUMBER_FORMATS = ["999", "$9,999.99", "S000G000D00", "99.9MI", "999PR", "0.000", "L99S", ".99"]
DECIMAL_FORMATS = ["#,##0.00", "0.###E0", "#%", "'#'0.0;(0)", "000.#", "##,##.##‰", "¤0"]
DOCUMENTS = ['{"a": 1, "b": [1, 2.5, "x", [3, {"a": 4}]], "c": {"a": null, "d e": true}}', "[]"]
DOCUMENTS += ['[{"a": "é\\n\\u00e9\\ud83d\\ude00"}, {"a": -1.5e300, "b": [[1], []]}]', '"text"']
DOCUMENTS += ['{\'a\': NaN, b: 007 /* c */, "t": "2024-02-29T12:00:00Z"} // end']
JSON_PATHS = ["$", "$.a", "$.b[3][1].a", "$['c']['d e']", "$[*].a", "$.b[*][*]", "$.*", "$[0]..a"]
JSON_TYPES = ["a int, b array<string>, c map<string,boolean>, t timestamp", "map<string,string>"]
JSON_TYPES += ["array<struct<a:decimal(5,2),b:array<array<tinyint>>>>", "a binary, t date, b float"]
JSON_OPTIONS = ["allowComments", "allowUnquotedFieldNames", "allowNumericLeadingZeros"]
JSON_OPTIONS += ["allowBackslashEscapingAnyCharacter", "allowUnquotedControlChars"]
REGEXES = [r"(\d+)-(?<n>\w*?)\k<n>\1", r"[a-z&&[^aeiou]]{2,5}+", r"(?i)\Qa.b\E|\p{Lu}\P{IsL}", ""]
REGEXES += [r"(?<=a|bc)(?!x)\b.$", r"\x{1F600}\u00e9\0101\cA[\h\v-]\R", r"(?xU) ^ (a | \s)* # c"]
REPLACEMENTS = ["$1-$0", "${n}", r"\$\\", "x"]
SUBJECTS = ["12-abab12", "Hello é😀 world\r\n", "a.b bcd%_", ""]


def text_frame(spark, rng, samples):
    """A column `s` of damaged samples. Some are not UTF-8."""
    texts = [mutate(rng, samples).encode() for _ in range(ROWS)]
    texts[::8] = [mutate_bytes(rng, text) for text in texts[::8]]
    return spark.createDataFrame(pa.table({"s": texts})).select(F.col("s").cast("string"))


def attempt(frame, column, *inputs):
    """The results as bytes, or none if the query is refused."""
    with answer_or_clear_error(str(column), *inputs):
        return frame.select(column.cast("string").cast("binary")).toArrow()[0].to_pylist()
    return []


def casts(spark, rng, folder):
    """Whatever a text becomes, that value is printed as a text that gives it again."""
    target, samples = rng.choice(list(CASTS.items()))
    frame = text_frame(spark, rng, samples).withColumn("v", F.col("s").try_cast(target))
    attempt(frame, F.col("s").cast(target))
    # An hour comes twice in other zones.
    spark.conf.set("spark.sql.session.timeZone", "UTC")
    with answer_or_clear_error(target):
        printed = F.col("v").cast("string")
        again = printed.try_cast(target).cast("string")
        lost = frame.where(~printed.eqNullSafe(again)).select(F.col("s").cast("binary"), printed)
        assert lost.collect() == []
    return ROWS


def date_patterns(spark, rng, folder):
    pattern = mutate(rng, DATE_PATTERNS)
    micros = [1_709_251_198_123_456, 0, -(10**17), 2**63 - 1, 1 - 2**63, rng.getrandbits(55)]
    moments = spark.createDataFrame(pa.table({"n": micros}))
    printed = attempt(moments, F.date_format(F.timestamp_micros("n"), pattern))
    frame = text_frame(spark, rng, [text.decode() for text in printed] or MOMENTS)
    attempt(frame, F.try_to_timestamp("s", F.lit(pattern)))
    attempt(frame, rng.choice([F.to_date, F.unix_timestamp])("s", pattern))
    return ROWS


def format_strings(spark, rng, folder):
    values = {
        "s": ["é😀 text", "", None, "x"],
        "n": [65, -(2**63), None, 2**63 - 1],
        "x": [-1234.5678, 5e-324, math.nan, 1.7e308],
        "m": [decimal.Decimal(text) for text in ["12.5", "-0.001", "0", "-" + "9" * 30]],
        "day": [datetime.date(2024, 2, 29)] * 4,
    }
    frame = spark.createDataFrame(pa.table(values))
    attempt(frame, F.format_string(mutate(rng, PRINTF, WIDTHS), *frame.columns))
    pattern = F.lit(mutate(rng, DECIMAL_FORMATS))
    attempt(frame, F.call_function("format_number", F.col(rng.choice("nxm")), pattern))
    pattern = F.lit(mutate(rng, NUMBER_FORMATS))
    printed = attempt(frame, F.to_char("m", pattern))
    numbers = text_frame(spark, rng, [text.decode() for text in printed] or NUMBERS)
    attempt(numbers, F.try_to_number("s", pattern))
    return ROWS


def json_paths(spark, rng, folder):
    frame = text_frame(spark, rng, DOCUMENTS)
    attempt(frame, F.get_json_object("s", mutate(rng, JSON_PATHS)))
    document = F.lit(rng.choice(DOCUMENTS))
    paths = text_frame(spark, rng, JSON_PATHS)
    attempt(paths, F.call_function("get_json_object", document, F.col("s")))
    attempt(frame, rng.choice([F.json_array_length, F.json_object_keys])("s"))
    options = {name: rng.choice(["true", "false"]) for name in JSON_OPTIONS}
    parsed = F.from_json("s", rng.choice(JSON_TYPES), options)
    for text in attempt(frame, F.to_json(parsed), options):
        json.loads(text.decode(errors="replace") if text else "null")
    attempt(frame.limit(1), F.schema_of_json(F.lit(mutate(rng, DOCUMENTS)), options))
    return 2 * ROWS


def java_regexes(spark, rng, folder):
    frame = text_frame(spark, rng, SUBJECTS)
    for _ in range(5):
        pattern, group = mutate(rng, REGEXES), rng.randint(-1, 2)
        calls = [
            F.regexp_replace("s", pattern, mutate(rng, REPLACEMENTS)),
            F.regexp_extract_all("s", F.lit(pattern), group),
            F.regexp_instr("s", F.lit(pattern)),
            F.split("s", pattern, group),
            F.col("s").ilike(mutate(rng, [r"%a_\%%b", "_é%"])),
        ]
        attempt(frame, rng.choice(calls))
    return 5
