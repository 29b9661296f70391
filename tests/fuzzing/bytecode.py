"""Gives the compiler bytecode that was not written for it. None of it is ever run."""

import dis
import functools
import importlib
import inspect
import pickle
import types

import random_functions
from pyspark.sql import functions as F

import broadhead
from fuzzing.mutation import mutate_bytes

FUNCTIONS = 5
MODULES = ["ast", "base64", "calendar", "colorsys", "difflib", "email.utils", "fnmatch", "heapq"]
MODULES += ["fractions", "html", "ipaddress", "json.decoder", "json.encoder", "posixpath", "shlex"]
MODULES += ["quopri", "statistics", "string", "textwrap", "urllib.parse", "_pydecimal", "pprint"]
ARGUMENTS = ["1L", "2.5D", "'text'", "'text'", "array(1)", "true", "X'61'", "map('a', 1)"]


@functools.cache
def library_functions():
    owners = [importlib.import_module(name) for name in MODULES]
    owners += [item for module in owners for item in vars(module).values() if inspect.isclass(item)]
    return [item for owner in owners for item in vars(owner).values() if inspect.isfunction(item)]


def compile_only(spark, function, arguments):
    applied = spark.range(1).select(F.udf(function)(*map(F.expr, arguments)))
    [report] = broadhead.udf_report(applied)
    return report.reason


def library_bytecode(spark, rng, folder):
    for function in rng.choices(library_functions(), k=FUNCTIONS):
        arguments = rng.choices(ARGUMENTS, k=function.__code__.co_argcount)
        try:
            reason = compile_only(spark, function, arguments)
        except pickle.PicklingError:
            continue
        assert "compiler failed" not in reason, f"{function} of {arguments}: {reason}"
    return FUNCTIONS


def damaged(rng, code):
    """Instructions keep their lengths, since CPython cannot even copy code where they do not."""
    constants = list(code.co_consts)
    inner = [k for k, constant in enumerate(constants) if isinstance(constant, types.CodeType)]
    if inner and rng.random() < 0.3:
        k = rng.choice(inner)
        constants[k] = damaged(rng, constants[k])
        return code.replace(co_consts=tuple(constants))
    if rng.random() < 0.1:
        return code.replace(co_exceptiontable=mutate_bytes(rng, code.co_exceptiontable))
    data = bytearray(code.co_code)
    starts = [instruction.offset for instruction in dis.get_instructions(code)]
    lengths = {
        start: end - start for start, end in zip(starts, [*starts[1:], len(data)], strict=True)
    }
    for at in rng.choices(starts, k=rng.choice([1, 1, 2, 5])):
        other = rng.choice([start for start in starts if lengths[start] == lengths[at]])
        if rng.random() < 0.5:
            data[at : at + 2] = data[other : other + 2]
        else:
            data[at + 1] = rng.choice([0, 1, 2, 255, data[at + 1] ^ 1, rng.randrange(256)])
    return code.replace(co_code=bytes(data))


def damaged_bytecode(spark, rng, folder):
    scope = dict(random_functions.ENVIRONMENT)
    source = random_functions.Generator(rng.getrandbits(32), rng.random() < 0.5).source()
    exec(source, scope)
    frame = spark.createDataFrame([], random_functions.SCHEMA)
    for _ in range(FUNCTIONS):
        function = types.FunctionType(damaged(rng, scope["f"].__code__), scope)
        try:
            applied = frame.select(F.udf(function)(*frame.columns))
        except pickle.PicklingError:
            continue
        [report] = broadhead.udf_report(applied)
        assert report.tier == "native" or report.reason
    return FUNCTIONS
