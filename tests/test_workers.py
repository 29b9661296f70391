"""The worker processes: what they keep and see, and what happens when they or the driver die."""

import contextlib
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import pytest
from pyspark import AccumulatorParam, TaskContext
from pyspark.errors import PythonException
from pyspark.sql import SparkSession, Window
from pyspark.sql import functions as F
from waiting import wait_until

import broadhead

BATCH_ROWS = "spark.sql.execution.arrow.maxRecordsPerBatch"


@pytest.fixture(autouse=True)
def in_workers(spark):
    spark.conf.set("spark.broadhead.compile", "false")


@pytest.fixture
def die_once(tmp_path):
    """A function that kills its process the first time that any process calls it."""

    def die():
        with contextlib.suppress(FileExistsError):
            (tmp_path / "died").touch(exist_ok=False)
            os.kill(os.getpid(), signal.SIGKILL)

    yield die
    assert (tmp_path / "died").exists()


def values(df):
    return [row[0] for row in df.collect()]


def run(spark, function, kind="string"):
    return spark.range(1).select(F.udf(function, kind)()).first()[0]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def test_function_and_broadcast_load_once_in_each_worker(spark, tmp_path):
    log = tmp_path / "loads"

    class Model:
        def __init__(self, name):
            self.name = name

        def __setstate__(self, state):
            with log.open("a") as file:
                print(os.getpid(), state["name"], file=file)

    captured, shared = Model("captured"), spark.sparkContext.broadcast(Model("shared"))
    first = F.udf(lambda: bool(captured and shared.value), "boolean")
    second = F.udf(lambda: bool(shared.value), "boolean")
    for function in (first, second, first):
        assert all(values(spark.range(0, 8, 1, 8).select(function())))
    loads = log.read_text().splitlines()
    assert len(loads) == len(set(loads)) >= 2


def test_broadcast_is_a_snapshot_until_destroyed(spark):
    rates = {"a": 1}
    shared = spark.sparkContext.broadcast(rates)
    rates["a"] = 2
    assert shared.value == {"a": 1}
    assert run(spark, lambda: shared.value["a"], "int") == 1
    shared.destroy()
    with pytest.raises(pickle.PicklingError, match=r"`shared`.*after it was destroyed"):
        run(spark, lambda: shared.value["a"], "int")


def test_accumulators(spark):
    class Union(AccumulatorParam):
        def zero(self, value):
            return set()

        def addInPlace(self, left, right):
            return left | right

    seen = spark.sparkContext.accumulator({-1}, Union())
    spark.range(3).select(F.udf(lambda n: seen.add({n}))("id")).collect()
    assert seen.value == {-1, 0, 1, 2}
    with pytest.raises(PythonException, match="VALUE_NOT_ACCESSIBLE"):
        run(spark, lambda: seen.value)


def test_accumulator_whose_zero_is_its_initial_value(spark):
    class Extend(AccumulatorParam):
        def zero(self, value):
            return value

        def addInPlace(self, left, right):
            left += right
            return left

    spark.conf.set(BATCH_ROWS, 1)
    seen = spark.sparkContext.accumulator([], Extend())
    spark.range(6).select(F.udf(lambda n: seen.add([n]))("id")).collect()
    assert sorted(seen.value) == list(range(6))


def test_worker_follows_the_driver(spark, tmp_path, monkeypatch):
    assert run(spark, lambda: "started") == "started"
    (tmp_path / "late_module.py").write_text("WORD = 'found'")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LATE_VARIABLE", "set")

    def look():
        import late_module

        return [late_module.WORD, os.getcwd(), os.environ["LATE_VARIABLE"]]

    assert run(spark, look, "array<string>") == ["found", str(tmp_path), "set"]


def test_task_context_and_thread_limit(spark):
    partition = F.udf(lambda: TaskContext.get().partitionId(), "int")
    assert values(spark.range(0, 3, 1, 3).select(partition())) == [0, 1, 2]
    assert int(run(spark, lambda: os.environ["OPENBLAS_NUM_THREADS"])) >= 1


def test_what_cannot_be_pickled_is_named(spark):
    class Job:
        def __init__(self):
            self.session = spark

        def method(self, n):
            return n

    table, lock, context = spark.range(1), threading.Lock(), spark.sparkContext

    def helper():
        return table.count()

    for function, variable in [
        (lambda n: spark.range(n), "spark"),
        (lambda n: helper(), "table"),
        (lambda n: context.broadcast(n), "context"),
        (lambda n, held=lock: n, "held"),
        (Job().method, "self.session"),
    ]:
        with pytest.raises(pickle.PicklingError, match=f"the variable `{variable}`"):
            table.select(F.udf(function)("id"))


def test_function_cannot_make_a_session(spark):
    with pytest.raises(PythonException, match="CONTEXT_ONLY_VALID_ON_DRIVER"):
        run(spark, lambda: SparkSession.builder.getOrCreate())


def test_large_closure_arrives_whole(spark):
    text = "ab" * 500_000
    assert run(spark, lambda: text.count("ab"), "int") == 500_000


def test_failure_shows_arguments_and_the_users_traceback(spark):
    @F.udf
    def tidy(note, email):
        return email.strip()

    df = spark.createDataFrame([("x" * 9000, "a"), ("y" * 9000, None)], "note string, email string")
    with pytest.raises(PythonException) as failure:
        df.select(tidy("note", email="email")).collect()
    message = str(failure.value)
    assert "The function `tidy` failed on note='yyy" in message
    assert "email=None" in message
    assert "return email.strip()" in message
    assert "broadhead/worker" not in message
    assert len(message) < 1500


def test_failure_names_the_group(spark):
    groups = spark.range(9).groupBy(F.col("id") % 3)
    with pytest.raises(PythonException, match=r"the group with key \(2,\), of 3 rows"):
        groups.applyInPandas(lambda key, f: None if key[0] == 2 else f, "id long").collect()


@pytest.mark.parametrize("fail", [lambda: next(iter([])), lambda: sys.exit(3)])
def test_exceptions_that_would_end_a_loop_are_failures(spark, fail):
    with pytest.raises(PythonException, match=r"StopIteration|SystemExit"):
        run(spark, fail)


def test_group_too_large_for_memory_is_named(spark):
    spark.conf.set("spark.broadhead.memory", "16m")
    df = spark.range(3000).selectExpr("if(id < 9, id, 77) as k", "repeat('x', 4000) as text")
    with pytest.raises(Exception, match=r"key \(77,\).*2991 rows take 11.5 MiB"):
        df.groupBy("k").applyInPandas(lambda frame: frame, df.schema).collect()

    @F.pandas_udf("long")
    def count(texts: pd.Series) -> int:
        return len(texts)

    with pytest.raises(Exception, match="window is too large for the function `count`: its 2991"):
        df.select(count("text").over(Window.partitionBy("k"))).collect()


@pytest.mark.parametrize("kind", ["row", "iterator", "partition", "group"])
def test_work_of_a_killed_worker_counts_once(spark, die_once, kind):
    spark.conf.set(BATCH_ROWS, 10)
    calls = spark.sparkContext.accumulator(0)

    def double(n):
        calls.add(1)
        if n == 75:
            die_once()
        return 2 * n

    @F.pandas_udf("long")
    def of_batches(batches: Iterator[pd.Series]) -> Iterator[pd.Series]:
        return (batch.map(double) for batch in batches)

    df = spark.range(0, 100, 1, 2)
    results = {
        "row": df.select(F.udf(double, "long")("id")),
        "iterator": df.select(of_batches("id")),
        "partition": df.mapInPandas(lambda frames: (f.map(double) for f in frames), "id long"),
        "group": df.groupBy(df.id % 7).applyInPandas(lambda f: f.map(double), "id long"),
    }
    assert sorted(values(results[kind])) == list(range(0, 200, 2))
    assert calls.value == 100


def test_stream_that_cannot_be_repeated_fails(spark, die_once):
    def process_ids(frames):
        yield pd.DataFrame([os.getpid()])
        die_once()

    with pytest.raises(PythonException, match="gave other rows"):
        spark.range(0, 1, 1, 1).mapInPandas(process_ids, "pid long").collect()


def test_stream_too_large_to_remember_fails(spark, die_once):
    spark.conf.set("spark.broadhead.memory", "1m")

    def copy(batches):
        yield from batches
        die_once()

    with pytest.raises(PythonException, match="too large to remember"):
        spark.range(0, 100_000, 1, 1).mapInArrow(copy, "id long").count()


def test_worker_that_always_dies_is_reported(spark):
    def crash():
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        os.kill(os.getpid(), signal.SIGSEGV)

    with pytest.raises(
        PythonException, match=r"`crash` was killed by signal 11 \(SIGSEGV\).*4 times"
    ):
        run(spark, crash)
    assert run(spark, lambda: "alive") == "alive"


def test_limit_ends_an_endless_function(spark, tmp_path):
    def endless(frames):
        try:
            while True:
                yield pd.DataFrame({"n": [1]})
        finally:
            (tmp_path / "closed").touch()

    assert values(spark.range(0, 1, 1, 1).mapInPandas(endless, "n int").limit(3)) == [1, 1, 1]
    assert (tmp_path / "closed").exists()


def test_failure_ends_the_other_workers_calls(spark, tmp_path):
    def fail_or_hang(n):
        if n == 0:
            (tmp_path / "pid.tmp").write_text(str(os.getpid()))
            (tmp_path / "pid.tmp").rename(tmp_path / "pid")
            time.sleep(600)
        while not (tmp_path / "pid").exists():
            time.sleep(0.01)
        raise KeyError(n)

    with pytest.raises(PythonException, match="KeyError: 1"):
        spark.range(0, 2, 1, 2).select(F.udf(fail_or_hang)("id")).collect()
    assert not is_running(int((tmp_path / "pid").read_text()))


def test_no_descriptor_leaks(spark):
    def workers_and_descriptors():
        tasks = Path("/proc/self/task").glob("*/children")
        workers = sum(len(children.read_text().split()) for children in tasks)
        return len(os.listdir("/proc/self/fd")) - 3 * workers

    run(spark, lambda: 1)
    before = workers_and_descriptors()
    with pytest.raises(PythonException, match="`<lambda>` exited with code 7"):
        run(spark, lambda: os._exit(7))
    assert workers_and_descriptors() == before


def start_job(source, folder):
    (folder / "job.py").write_text(source)
    return subprocess.Popen(
        [sys.executable, "-m", "broadhead", "run", "job.py"],
        cwd=folder,
        env={**os.environ, "PYTHONPATH": str(Path(broadhead.__file__).parents[1])},
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )


UNFINISHED_JOB = """
from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()
count = spark.sparkContext.accumulator(0)
counted = lambda batches: (count.add(1) or batch for batch in batches)
rows = spark.range(10**6).mapInArrow(counted, "id long").toLocalIterator()
print(next(rows).id)
"""


def test_job_may_end_in_the_middle_of_a_stream(tmp_path):
    with start_job(UNFINISHED_JOB, tmp_path) as driver:
        assert driver.communicate(timeout=60) == ("0\n", "")
    assert driver.returncode == 0


BUSY_JOB = """
import logging, os, subprocess
from pyspark.sql import SparkSession, functions as F

def busy():
    child = subprocess.Popen(["sleep", "600"])
    print("printed")
    logging.warning("logged")
    with open("pids.tmp", "w") as file:
        print(os.getpid(), child.pid, file=file)
    os.rename("pids.tmp", "pids")
    return sum(range(10**15))  # holds the GIL

spark = SparkSession.builder.getOrCreate()
try:
    spark.range(1).select(F.udf(busy)()).collect()
except KeyboardInterrupt:
    print(spark.range(1).select(F.udf(lambda: str(os.getpid() > 0))()).first()[0])
"""


@pytest.mark.parametrize(("sent", "output"), [(signal.SIGKILL, ""), (signal.SIGINT, "True\n")])
def test_busy_worker_ends_with_its_query_or_driver(tmp_path, sent, output):
    with start_job(BUSY_JOB, tmp_path) as driver:
        try:
            wait_until((tmp_path / "pids").exists)
            pids = list(map(int, (tmp_path / "pids").read_text().split()))
            shared = [Path(f"/proc/{pids[0]}/fd/{number}") for number in (4, 5)]
            assert all(os.readlink(region).startswith("/memfd:") for region in shared)
            assert all(region.stat().st_mode & 0o077 == 0 for region in shared)
            os.killpg(driver.pid, sent)  # as a terminal does
            printed, logged = driver.communicate(timeout=60)
        finally:
            driver.kill()
    wait_until(lambda: not any(map(is_running, pids)))
    assert printed == output
    assert "printed" in logged
    assert "logged" in logged


def test_batches_that_share_a_trip_stay_apart(spark):
    spark.conf.set("spark.broadhead.compile", False)
    spark.conf.set("spark.sql.execution.arrow.maxRecordsPerBatch", 10)
    place = F.pandas_udf(lambda ids: ids - ids.min() + 100 * len(ids), "long")
    rows = spark.range(123, numPartitions=1).select("id", place("id")).collect()
    assert [tuple(row) for row in rows] == [
        (k, k % 10 + (1000 if k < 120 else 300)) for k in range(123)
    ]
