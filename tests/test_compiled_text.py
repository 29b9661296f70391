"""str, bytes and formatting, compiled against CPython."""

import enum
import math
import random
import struct

import numpy as np
import pytest
from compiling import assert_native, reason
from hostile_texts import caught, texts

ROWS = 400


@pytest.fixture
def words(spark):
    generator = random.Random(1)
    rows = [
        (
            text,
            text[generator.randint(0, 3) :][:2] if k % 3 else other,
            *generator.choices(range(-9, 10), k=2),
        )
        for k, (text, other) in enumerate(
            zip(texts(ROWS), texts(ROWS, longest=1, seed=2), strict=True)
        )
    ]
    rows += [(None, "a", 1, 1), ("a", None, 1, 1), ("abc", "b", None, None), ("abc", "", 2, None)]
    return spark.createDataFrame(rows, "s string, t string, i long, j long")


# These hold for both str and bytes.
METHODS = [
    lambda s, t, i, j: (s == t, s != t, s < t, s <= t, s > t, s >= t, len(s), bool(s), t in s),
    lambda s, t, i, j: (s + t, s * i, j * t, s == i, min(s, t)),
    lambda s, t, i, j: s[i],
    lambda s, t, i, j: (s[i:j], s[i:], s[:j], s[::-1], s[::2], s[-4:]),
    lambda s, t, i, j: (s[i::j], s[:i:j], s[1:i:j], s[i:-7:j]),
    lambda s, t, i, j: (list(s), sorted(s), list(reversed(s))),
    lambda s, t, i, j: (s.find(t), s.rfind(t), s.count(t), s.startswith(t), s.endswith((t, s[:1]))),
    lambda s, t, i, j: (s.find(t, i), s.rfind(t, i, j), s.count(t, i, j)),
    lambda s, t, i, j: (s.startswith(t, i), s.endswith(t, i, j)),
    lambda s, t, i, j: (s.index(t), s.rindex(t, i)),
    lambda s, t, i, j: (s.strip(), s.lstrip(), s.rstrip(), s.strip(t), s.lstrip(t), s.rstrip(t)),
    lambda s, t, i, j: (s.split(t), s.split(t, i), s.rsplit(t, maxsplit=j)),
    lambda s, t, i, j: (s.partition(t), s.rpartition(t), s.removeprefix(t), s.removesuffix(t)),
    lambda s, t, i, j: (s.center(i), s.ljust(j), s.rjust(i, t[:1]), s.center(j + 9, t[:1])),
    lambda s, t, i, j: (t.join([s, t, s]), t.join(s[k:] for k in range(i or 0)), t.join([])),
]
# On bytes, these leave all but plain ASCII to CPython.
CHARACTER_METHODS = [
    lambda s, t, i, j: (s.lower(), s.upper(), s.title(), s.capitalize(), s.swapcase()),
    lambda s, t, i, j: (s.islower(), s.isupper(), s.istitle(), s.title().istitle(), s.isascii()),
    lambda s, t, i, j: (t.isalpha(), t.isalnum(), t.isdigit(), t.isspace()),
    lambda s, t, i, j: (s.split(), s.split(None, i), s.rsplit(None, j)),
    lambda s, t, i, j: (s.splitlines(), s.splitlines(True), s.zfill(i), s.expandtabs(j)),
    lambda s, t, i, j: (s.replace(t, s[:2], i), s.replace(t, s[-1:]), s.replace(t, t[:0])),
]
STR_ONLY = [
    lambda s, t, i, j: (s.casefold(), t.isdecimal(), t.isnumeric(), t.isprintable()),
    lambda s, t, i, j: (t.isidentifier(), ascii(s), [ord(c) for c in s], chr(i * 100 + 900)),
    lambda s, t, i, j: (ord(t), chr(i)),
    lambda s, t, i, j: s.translate(str.maketrans("aé", "中b", ",😀")),
    lambda s, t, i, j: s.translate({ord("ß"): "ss", 48: None, 49: 0x100}),
    lambda s, t, i, j: "-".join([s, t if i else None, "x"][: j % 4]),
    lambda s, t, i, j: ",".join([s, i] if j else []),
    lambda s, t, i, j: (s.encode("ascii", "ignore"), s.encode("latin-1", "replace")),
    lambda s, t, i, j: s.encode("ascii"),
    lambda s, t, i, j: str(bytes(s, "utf8")[i:j], "utf-8"),
    lambda s, t, i, j: [s.encode()[i:].decode(errors=how) for how in ("ignore", "replace")],
    lambda s, t, i, j: (s.encode().decode("latin1"), s.encode().decode("ascii", "replace")),
    lambda s, t, i, j: (bytes.fromhex(s.encode().hex()), bytes([i + 5, 65]), bytes.fromhex(t)),
    lambda s, t, i, j: int.from_bytes(t.encode()[:7], "little", signed=True),
    lambda s, t, i, j: bytearray(s, "utf-8").decode(),
]


@pytest.mark.parametrize("function", METHODS + CHARACTER_METHODS + STR_ONLY)
def test_str(words, function):
    assert_native(words, caught(function), "string")


@pytest.mark.parametrize("function", METHODS + CHARACTER_METHODS)
def test_bytes(words, function):
    frame = words.select(words.s.cast("binary"), words.t.cast("binary"), "i", "j")
    assert_native(frame, caught(function), "string", share=1 if function in METHODS else 0.3)


def two_parts(s):
    key, value = s.split(",")
    return key, value


def head_and_rest(s):
    first, second, rest = s.split(",", 2)
    return first, second, rest


def too_few_splits(s):
    first, second, third = s.split(",", 1)
    return first, second, third


def through_map(s):
    left, right = map(str.split, (s, s + ",a"), ",,")
    return left, right


@pytest.mark.parametrize(
    "function",
    [
        two_parts,
        head_and_rest,
        too_few_splits,
        through_map,
        lambda s: (s.split(",")[0], s.split(",")[-1], s.split(",", 0)[0], s.split(",", 1)[-1]),
        lambda s: (s.split(",")[1], s.split(",", 1)[1]),
        lambda s: s.split(",")[3],
        lambda s: s.split(",", 1)[2],
        lambda s: (s.split("é")[-1], s.split(",,")[-1], s.split(",")[-2], s.rsplit(",", 1)[0]),
    ],
)
def test_split_that_is_unpacked_or_indexed_at_once(spark, function):
    rows = [(s,) for s in texts(ROWS, [*",,, aé", "word"], 6)] + [(None,), ("",)]
    assert_native(spark.createDataFrame(rows, "s string"), caught(function), "string")


def test_parsing_numbers(spark):
    pieces = [
        *"0011223456789_-+. ex\t\x1c٣\xa0²\x00",
        "0x",
        "0b",
        "0o",
        "f",
        "inf",
        "NaN",
        "e-3",
        "inity",
    ]
    edges = ["9223372036854775807", "-9223372036854775808", "9223372036854775808", "1e400", "0_0"]
    edges += ["0.1234567890123456789", "123456789012345.6", "-Infinity", "1_000.0_1e1_0", "0x_f"]
    edges += ["1234567:", "12345/78", "1234567é", "9876543210987654", "98765432.1234567"]
    frame = spark.createDataFrame([(s,) for s in texts(3000, pieces, 5) + edges], "s string")
    for function in (
        lambda s: int(s),
        lambda s: int(s, 16),
        lambda s: int(s, 0),
        lambda s: int(s.encode(), base=len(s)),
        lambda s: float(s),
    ):
        assert_native(frame, caught(function), "string", share=0.99)


@pytest.fixture
def numbers(spark):
    generator = random.Random(3)
    floats = [0.0, -0.0, math.inf, -math.inf, math.nan, 0.5, 2.5, 0.125, 1e16, 1e-4, 1e-5, 5e-324]
    floats += [struct.unpack("d", generator.randbytes(8))[0] for _ in range(ROWS)]
    floats += [
        round(generator.uniform(-1, 1), k % 7) * 10.0 ** (k % 23 - 5) for k in range(4 * ROWS)
    ]
    ints = [generator.randint(-(2**63), 2**63 - 1) >> k % 64 for k in range(len(floats))]
    return spark.createDataFrame(list(zip(floats, ints, strict=True)), "x double, n long")


FORMATS = [
    lambda x, n: (str(x), str(n), hex(n), oct(n), bin(n), {n: [x, None, (n > 0,)], "a": ()}),
    lambda x, n: f"{x:.2f}|{x:,.0f}|{x:+012,.3f}|{x:.1%}|{x:g}|{x:.3}|{n:05d}|{n:,}|{n > 0}",
    lambda x, n: f"{n > 0:>5}|{x!r:^30}|{n!s:.3}|{x:{n % 20}.{n % 9}e}",
    lambda x, n: "{} {:>8.2f} {{}} {name!r:é<{}} {v[0]}".format(n, x, 9, name="a'", v=[x]),
    lambda x, n: "{1}{0}{1.real}".format(x, n) + "{a}".format_map({"a": n}),  # noqa: UP032
    lambda x, n: "%s %5d|%-8x|%#o %+.2f %08.3e %g%% %r %.2s" % (x, n, n, n, x, x, x, "é", n),  # noqa: UP031
    lambda x, n: "%d %c" % (x % 1e6 if math.isfinite(x) else 0, n % 1000) + "%05s" % n,  # noqa: UP031
    lambda x, n: "%(a)s %(b) 05d %(b).2d %(b)-6.3i" % {"a": [x], "b": n},  # noqa: UP031
    lambda x, n: "%d" % (None if n % 2 else str(n)),  # noqa: UP031
]


@pytest.mark.parametrize("function", FORMATS)
def test_formatting(numbers, function):
    assert_native(numbers, caught(function), "string")


def random_spec(generator, types):
    choices = [
        ["", "", "<", ">", "^", "=", "*<", "0=", "é^", "0>"],
        ["", "", "", "+", "-", " "],
        ["", "", "", "", "z", "#"],
        ["", "", "0"],
        ["", "1", "8", "13", "24"],
        ["", "", "", ",", "_"],
        ["", "", "", ".0", ".1", ".2", ".6", ".17"],
        ["", *types],
    ]
    return "".join(map(generator.choice, choices))


@pytest.mark.parametrize(("column", "types"), [("x", "eEfFgG%"), ("n", "dbxXodf"), ("s", "s")])
def test_format_specifications(spark, numbers, column, types):
    generator = random.Random(4)
    rows = [
        (x, n, text, random_spec(generator, types))
        for (x, n), text in zip(numbers.collect(), texts(5 * ROWS), strict=False)
    ]
    frame = spark.createDataFrame(rows, "x double, n long, s string, spec string")
    assert_native(frame.select(column, "spec"), caught(format), "string", share=0.3)


def test_numbers_and_collections_declared_as_text(spark):
    frame = spark.createDataFrame(
        [(1, ["a", None], {"k": 0.5}, (2, "b"))],
        "n long, a array<string>, m map<string,double>, r struct<x:long,y:string>",
    )
    results = [
        assert_native(frame, function, "string")[0]
        for function in (
            lambda n, a, m, r: n > 0,
            lambda n, a, m, r: n / 4,
            lambda n, a, m, r: [a, m, r],
        )
    ]
    assert results == ["true", "0.25", "[['a', None], {'k': 0.5}, Row(x=2, y='b')]"]


def test_numpy_scalars_as_text(numbers):
    def describe(x, n):
        x, n = np.float64(+x), np.int64(+n)
        return f"{x} {x!s} {x:.1f} {n:,} {n > 0} {[x, n, n > 0]}"

    assert_native(numbers, describe, "string")


def test_a_subclass_of_str_is_not_taken_for_its_name(spark):
    class Size(str, enum.Enum):  # noqa: UP042
        SMALL = "s"

    assert "returns a" in reason(spark.range(1), lambda n: Size.SMALL)


def test_a_huge_result_is_left_to_cpython(spark):
    frame = spark.createDataFrame([(3,), (2**26,)], "n long")
    assert assert_native(frame, lambda n: len("ab" * n), "long", share=0.5) == [6, 2**27]


def test_indices_and_slices_of_long_text(spark):
    frame = spark.createDataFrame(
        [(s, k) for k, s in enumerate(texts(100, longest=200))], "s string, k long"
    )
    assert_native(frame, caught(lambda s, k: (s[k : 2 * k], s[-k], s[k], len(s))), "string")


def test_nested_results_with_gaps(words):
    def parts(s, t, i, j):
        return None if not s or not i else [(w, w.split("a") if j else None) for w in s.split()]

    assert_native(words, parts, "array<struct<word: string, pieces: array<string>>>")


def test_a_template_must_be_constant(words):
    assert "template that varies" in reason(words, lambda s, t, i, j: s.format(i))
