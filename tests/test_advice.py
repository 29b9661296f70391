"""The advice of `udf_report`. A line that it should blame ends with a comment that names it."""

import datetime
import functools
import inspect
import json
import linecache
import logging
import pickle
import random
import re
import time
import urllib.request
import uuid
from collections.abc import Iterator
from random import uniform

import numpy as np
import pandas as pd
import pytest
from pyspark.sql import SparkSession, Window
from pyspark.sql import functions as F

import broadhead
from broadhead import watcher
from broadhead.report import udf_record
from broadhead.snapshot import Snapshot

pytestmark = pytest.mark.not_in_mode(
    "spill", "tiny-batches", "no-compiler", reason="advice is about the compiler's work"
)


def advice(df):
    """Each line of advice on the one function, by the comment of the line that it blames."""
    [record] = broadhead.udf_report(df)
    found = []
    for line in record.advice.splitlines():
        file, number, text = re.fullmatch(r"(.*?):(\d+): (.*)", line).groups()
        found.append((linecache.getline(file, int(number)).partition("  # ")[2].strip(), text))
    return found


def blamed(df, words):
    return [comment for comment, text in advice(df) if words in text]


def by_row(spark, function, returns="string"):
    return spark.range(1000).select(F.udf(function, returns)("id"))


def test_a_compiled_function_gets_none(spark):
    df = by_row(spark, lambda x: x + 1, "long")
    df.collect()
    assert advice(df) == []


def test_the_call_that_does_not_compile(spark):
    def noisy(x):
        y = x + 1
        print(y)  # here
        return y

    assert advice(by_row(spark, noisy)) == [
        (
            "here",
            "The function is not compiled because it calls `print`. Remove that, so that the rest "
            "can be.",
        )
    ]


def test_a_helper_in_another_file_is_blamed_there(spark, tmp_path, monkeypatch):
    def outer(x):
        return helpers.check(x)

    padding = "\n" * (outer.__code__.co_firstlineno - 1)  # the same line number in both files
    (tmp_path / "advised.py").write_text(f"{padding}def check(x):\n    return open(x)  # there\n")
    monkeypatch.syspath_prepend(tmp_path)
    helpers = __import__("advised")
    assert blamed(by_row(spark, outer), "calls `") == ["there"]


def read_model(path="model.pkl"):
    with open(path, "rb") as file:
        return pickle.load(file)  # helper


@functools.cache
def cached_model():
    return read_model()


_model = None


def lazy_model():
    global _model
    if _model is None:
        _model = read_model()
    return _model


def early_model():
    global _model
    if _model is not None:
        return _model
    _model = read_model()
    return _model


class Scorer:
    model = None

    def __call__(self, x):
        self.last = x
        if self.model is None:
            self.model = read_model()
        return self.predict(x)

    def predict(self, x):
        return self.model(x) + np.load("offsets.npy")  # method


def test_a_model_loaded_for_every_row_batch_or_group(spark):
    def row(x):
        if x is None:
            return None
        return read_model()(x)

    def batch(values: pd.Series) -> pd.Series:
        import joblib

        return joblib.load("model.joblib").predict(values)  # batch

    def group(frame):
        from some_library import Booster

        booster = Booster()
        booster.load_model("model.json")  # group
        return booster.predict(frame)

    def stream(batches: Iterator[pd.Series]) -> Iterator[pd.Series]:
        for values in batches:
            yield read_model()(values)

    ids = spark.range(10)
    assert blamed(by_row(spark, row), "same model again for every row") == ["helper"]
    assert blamed(ids.select(F.pandas_udf(batch, "long")("id")), "every batch") == ["batch"]
    assert blamed(ids.groupBy("id").applyInPandas(group, "id long"), "every group") == ["group"]
    assert blamed(ids.select(F.pandas_udf(stream, "long")("id")), "every batch") == ["helper"]
    assert blamed(by_row(spark, Scorer()), "loads the same") == ["method"]


def test_loads_that_are_not_repeated(spark):
    def set_up_once(batches):
        models = [read_model(path) for path in ("a", "b")]
        for frame in batches:
            yield models[0](frame)

    def own_model(key, frame):
        path = f"{key[0]}.pkl"
        return read_model(path)(frame)

    ids = spark.range(10)
    for df in [
        by_row(spark, lambda x: cached_model()(x)),
        by_row(spark, lambda x: lazy_model()(x)),
        by_row(spark, lambda x: early_model()(x)),
        by_row(spark, lambda x: pickle.loads(x)),
        ids.mapInPandas(set_up_once, "id long"),
        ids.groupBy("id").applyInPandas(own_model, "id long"),
    ]:
        assert blamed(df, "loads the same") == []


def stamp():
    return datetime.datetime.now()  # stamp


def test_clocks_random_numbers_and_the_network(spark):
    generator = np.random.default_rng(1)

    def unstable(x):
        import requests as web

        parts = [stamp(), x]
        parts.append(time.time())  # time
        parts.append(pd.Timestamp("now"))  # pandas
        parts.append(random.random())  # random
        parts.append(uniform(0, 1))  # imported
        parts.append(generator.normal())  # shared
        parts.append(np.random.default_rng().normal())  # unseeded
        parts.append(uuid.uuid4())  # uuid
        parts.append(urllib.request.urlopen(x))  # urllib
        parts.append(web.get(x))  # requests
        return parts

    df = by_row(spark, unstable)
    assert sorted(blamed(df, "reads the clock")) == ["pandas", "stamp", "time"]
    assert blamed(df, "random values") == ["random", "imported", "shared", "unseeded", "uuid"]
    assert blamed(df, "uses the network") == ["urllib", "requests"]
    assert len(blamed(df, "asNondeterministic")) == 10
    marked = spark.range(1).select(F.udf(unstable).asNondeterministic()("id"))
    assert blamed(marked, "asNondeterministic") == []


def test_a_function_that_cannot_be_marked_is_told_what_it_can_do(spark):
    def some(frame):
        return frame.sample(frac=0.5)  # sample

    df = spark.range(10).groupBy("id").applyInPandas(some, "id long")
    assert blamed(df, "`cache()` its result") == ["sample"]


def test_calls_that_leave_a_function_deterministic(spark):
    def steady(x, time=None):
        from time import perf_counter, sleep

        started = perf_counter()
        sleep(random.uniform(0, 1))
        values = [random.Random(x).random(), np.random.default_rng(x).normal(), time.time()]
        values.append(uuid.uuid5(uuid.NAMESPACE_DNS, x))
        values.append(datetime.datetime.fromtimestamp(x).time())
        if perf_counter() - started > 1:
            logging.warning("slow at %s", stamp())
        return values

    def seeded(x):
        random.seed(x)
        return random.random()

    assert blamed(by_row(spark, steady), "asNondeterministic") == []
    assert blamed(by_row(spark, seeded), "asNondeterministic") == []


def test_two_lambdas_on_one_line_are_told_apart(spark):
    clock, plain = lambda x: time.time() + x, lambda x: id(x)  # both
    assert blamed(by_row(spark, clock), "reads the clock") == ["both"]
    assert blamed(by_row(spark, plain), "reads the clock") == []


def test_a_function_without_source_is_still_placed(spark):
    names = {}
    exec(compile("def f(x):\n    return id(x)", "<made>", "exec"), names)
    [record] = broadhead.udf_report(by_row(spark, names["f"]))
    assert record.advice.startswith("<made>:2: The function is not compiled because it calls `id`")


def test_rows_that_overflow(spark):
    def mix(x):
        y = x + 1
        return (y * 2**54) % 1000  # overflow

    df = by_row(spark, mix, "long")
    assert advice(df) == []
    df.collect()
    assert advice(df) == [
        (
            "overflow",
            "49% of the rows ran in Python, because `y * 2**54` gives an integer past 64 bits. "
            "Reduce it sooner, or use floats.",
        )
    ]


def test_rows_with_rare_values(spark):
    def parse(text):
        return json.loads(text) > 0  # parse

    df = spark.range(10).select(F.udf(parse, "boolean")(F.expr("if(id < 5, 'NaN', '1')")))
    df.collect()
    assert blamed(df, "`json.loads(text)` meets values that only CPython handles, such as NaN")


def test_rows_that_take_a_path_which_does_not_compile(spark):
    def ratio(x):
        try:
            return 1 / (x % 4)
        except ZeroDivisionError:
            return float(id(x) > 0)  # handler

    df = by_row(spark, ratio, "double")
    df.collect()
    assert blamed(df, "25% of the rows ran in Python, because on their path") == ["handler"]
    assert blamed(df, "calls `id`") == ["handler"]


def test_the_cause_is_found_inside_a_batch(spark):
    def widen(x):
        return x**9 % 7  # element

    @F.pandas_udf("long")
    def each(values: pd.Series) -> pd.Series:
        return values.apply(widen)

    df = spark.range(1000).select(each("id"))
    df.collect()
    assert blamed(df, "`x**9` gives an integer past 64 bits") == ["element"]


def test_a_record_from_what_a_cluster_knows():
    def advise(reason, native_rows):
        record = udf_record(Snapshot(stamp), "stamp", 100, False, reason, 10, native_rows)
        return record.advice.removeprefix(f"{__file__}:{stamp.__code__.co_firstlineno}: ")

    assert advise("", 10) == ""
    assert advise("", 4).startswith("60% of the rows ran in Python. To see why")
    assert advise("Broadhead lacks the type x", 0) == (
        "It runs in Python because Broadhead lacks the type x."
    )


def total(values: pd.Series) -> int:  # total
    return values.sum()


@pytest.mark.parametrize("kind", ["map", "aggregate", "window"])
def test_one_group_far_larger_than_the_rest(spark, kind):
    def apply(key):
        rows = spark.range(10_000).withColumn("k", key)
        if kind == "map":
            return rows.groupBy("k").applyInPandas(lambda g: g.head(1), rows.schema)  # total
        udf = F.pandas_udf(total, "long")("id")
        if kind == "aggregate":
            return rows.groupBy("k").agg(udf)
        return rows.select(udf.over(Window.partitionBy("k")))

    skewed = apply(F.expr("if(id < 6000, 'bot', string(id % 100))"))
    even = apply(F.col("id") % 5)
    for df in (skewed, skewed, even):
        df.collect()
    words = "key 'bot' has 6,000 rows, 60% of all, and the others have 40 on average"
    assert blamed(skewed, words) == ["total"]
    assert advice(even) == []


def test_a_function_that_dominates_a_long_query_is_named_once(monkeypatch, capsys):
    def nap(x):
        time.sleep(0.4)
        return x

    monkeypatch.setattr(watcher, "LONG_QUERY_SECONDS", 0)
    spark = SparkSession.builder.master("local[2]").getOrCreate()
    df = spark.range(0, 2, 1, 1).select(F.udf(lambda x: x, "long")("id").alias("id"))
    for _ in range(2):
        df.select(F.udf(nap, "long")("id")).collect()
    assert capsys.readouterr().err == (
        "broadhead: `nap` takes most of this query's time, in Python workers. "
        f"{__file__}:{inspect.getsourcelines(nap)[1] + 1}: The function is not compiled because "
        "it calls `time.sleep`. Replace that, or move it to a UDF of its own, so that the rest "
        "can be.\n"
    )
