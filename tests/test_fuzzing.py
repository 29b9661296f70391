"""A few rounds of each fuzzer, and the faults that they have found."""

import dis
import types

import pytest
from compiling import reason
from fuzzing import TARGETS, run_round
from pyspark.errors import ParseException
from pyspark.sql import functions as F

pytestmark = pytest.mark.not_in_mode(
    "spill", "tiny-batches", "no-compiler", reason="parsers do not depend on the mode"
)


@pytest.mark.parametrize("name", TARGETS)
def test_a_fuzzer_finds_no_fault(spark, name):
    assert sum(run_round(spark, name, seed) for seed in range(12)) > 0


@pytest.mark.parametrize(
    ("old", "new", "argument"),
    [
        ("LOAD_GLOBAL", "LOAD_GLOBAL", 0),  # no null for the call
        ("LOAD_FAST", "LOAD_DEREF", 0),
        ("LOAD_FAST", "PUSH_NULL", 0),
        ("LOAD_FAST", "COPY", 200),
        ("LOAD_FAST", "BUILD_TUPLE", 200),
        ("LOAD_FAST", "JUMP_FORWARD", 200),
        ("RETURN_VALUE", "MAKE_FUNCTION", 0),
        ("RETURN_VALUE", "YIELD_VALUE", 0),
    ],
)
def test_malformed_bytecode_is_not_compiled(spark, old, new, argument):
    code = (lambda x: abs(x)).__code__
    [at] = [found.offset for found in dis.get_instructions(code) if found.opname.startswith(old)]
    data = code.co_code[:at] + bytes([dis.opmap[new], argument]) + code.co_code[at + 2 :]
    function = types.FunctionType(code.replace(co_code=data), {})
    assert reason(spark.range(1), function).endswith("has malformed bytecode")


@pytest.mark.parametrize(
    "literal", ["X'0_8'", "4.9e", "1e-", "9" * 5000, f"INTERVAL '{10**40}' YEAR"], ids=len
)
def test_a_bad_literal_is_a_syntax_error(spark, literal):
    with pytest.raises(ParseException, match="Cannot read"):
        spark.sql(f"SELECT {literal}")


def test_a_number_too_large_for_a_position_is_a_constant(spark):
    assert spark.sql(f"SELECT count(*) FROM range(3) GROUP BY {2**64}").collect() == [(3,)]


def test_a_name_with_nul_reaches_arrow(spark):
    table = spark.range(1).select(F.replace(F.lit("a\0"), F.lit("\0"))).toArrow()
    assert table.to_pylist() == [{"replace(a\0, \0, )": "a"}]
