"""Whole programs, each in a process of its own."""

import signal
import textwrap

import pytest
from programs import ROOT, finish, run, start
from waiting import wait_until


@pytest.fixture
def job(tmp_path):
    def write(source):
        path = tmp_path / "job.py"
        path.write_text(textwrap.dedent(source))
        return path

    return write


def test_arguments_settings_and_exit_code(job, tmp_path):
    (tmp_path / "neighbour.py").write_text("def shout(n): return f'{n}!'")
    path = job("""
        import sys
        from pyspark.sql import SparkSession, functions as F
        import neighbour

        shout = F.udf(neighbour.shout, "string")
        spark = SparkSession.builder.config("b", "job").getOrCreate()
        keys = ["a", "b", "spark.master", "spark.app.name", "spark.sql.session.timeZone"]
        print(__name__, sys.argv[1:], *map(spark.conf.get, keys))
        print(spark.range(1).select(shout("id")).first()[0])
        sys.exit(7)
    """)
    options = ["--conf", "a=x=y", "--conf", "b=launcher", "--master", "local[3]"]
    assert run(*options, path, "--conf", "z", TZ="Asia/Tokyo") == (
        7,
        "__main__ ['--conf', 'z'] x=y job local[3] job.py Asia/Tokyo\n0!\n",
        "",
    )


def test_a_posix_time_zone_counts_westward(job):
    path = job("""
        from pyspark.sql import SparkSession
        print(SparkSession.builder.getOrCreate().conf.get("spark.sql.session.timeZone"))
    """)
    assert run(path, TZ="UTC+3") == (0, "-03:00\n", "")


def test_an_exception_shows_the_jobs_traceback(job):
    code, _, err = run(job("raise KeyError('lost')"))
    assert code == 1
    assert "KeyError: 'lost'" in err
    assert "command_line" not in err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--conf", "novalue"], "KEY=VALUE"),
        (["--master", "yarn", "--engine", "embedded"], "`yarn`"),
        (["--executor-memory", "2g"], "needs --engine spark"),
        (["--engine", "spark", "--profile", "page.html"], "needs the embedded engine"),
    ],
)
def test_bad_options(job, options, message):
    code, out, err = run(*options, job("print('ran')"))
    assert (code, out) == (2, "")
    assert message in err


def test_a_missing_job(tmp_path):
    code, _, err = run(tmp_path / "absent.py")
    assert code == 2
    assert "absent.py: No such file" in err


def test_install_after_imports_and_definitions(job):
    path = job("""
        from pyspark import SparkConf, SparkContext
        from pyspark.sql import SparkSession, Window, functions as F
        from pyspark.sql.functions import col, udf
        from pyspark.sql.types import LongType

        early = udf(lambda x: x + 1, LongType())
        import broadhead
        broadhead.install()
        late = udf(lambda x: [x], "array<long>")
        sc = SparkContext(conf=SparkConf().setAppName("old style"))
        spark = SparkSession(sc)
        rank = F.row_number().over(Window.partitionBy(F.lit(1)).orderBy(col("id").desc()))
        print(sc.appName, *spark.range(2).select(early("id"), late("id"), rank).sort("id").first())
    """)
    assert finish(start(path)) == (0, "old style 1 [0] 2\n", "")


@pytest.fixture
def endless_job(job, tmp_path):
    """Writes a job that has two endless frames. Each makes a file of its name once it runs."""
    frames = f"""
        import pathlib, threading, time, broadhead
        broadhead.install()
        from pyspark.sql import SparkSession, functions as F

        spark = SparkSession.builder.getOrCreate()
        folder = pathlib.Path({str(tmp_path)!r})
        announce = F.udf(lambda: (folder / "in_engine").touch(), "long")
        sleep = F.udf(lambda: (folder / "in_worker").touch() or time.sleep(1000))
        no_rows = spark.range(10**15).filter("id % 7 = 9")
        in_engine = spark.range(0, 1, 1, 1).select(announce()).union(no_rows)
        in_worker = spark.range(9).select(sleep())
    """
    return lambda source: job(textwrap.dedent(frames) + textwrap.dedent(source))


def interrupt_when(process, condition):
    try:
        wait_until(lambda: condition() or process.poll() is not None)
        process.send_signal(signal.SIGINT)
        return finish(process)
    finally:
        process.kill()


@pytest.mark.parametrize("frame", ["in_engine", "in_worker"])
def test_ctrl_c_ends_the_query_and_not_the_session(endless_job, tmp_path, frame):
    path = endless_job(f"""
        try:
            {frame}.collect()
        except KeyboardInterrupt:
            print(spark.range(5).count())
    """)
    process = start("-m", "broadhead", "run", path)
    assert interrupt_when(process, (tmp_path / frame).exists) == (0, "5\n", "")


def test_ctrl_c_ends_the_queries_of_other_threads(endless_job, tmp_path):
    path = endless_job("""
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor() as pool:
            pool.submit(in_engine.collect).result()
    """)
    assert interrupt_when(start(path), (tmp_path / "in_engine").exists)[0] == -signal.SIGINT


@pytest.mark.parametrize("opening", ["with ThreadPoolExecutor(1) as pool", "if pool := idle_pool"])
def test_ctrl_c_ends_the_queries_that_have_not_started(endless_job, tmp_path, opening):
    path = endless_job(f"""
        from concurrent.futures import ThreadPoolExecutor

        def repeat_short_queries():
            while True:
                spark.range(1).collect()

        idle_pool = ThreadPoolExecutor(1)
        {opening}:
            first = pool.submit(in_engine.collect)
            pool.submit(no_rows.collect)
            pool.submit(repeat_short_queries)
            first.result()
    """)
    assert interrupt_when(start(path), (tmp_path / "in_engine").exists)[0] == -signal.SIGINT


def test_a_handler_of_ctrl_c_may_run_queries_in_other_threads(endless_job, tmp_path):
    path = endless_job("""
        from concurrent.futures import ThreadPoolExecutor

        try:
            in_engine.collect()
        except KeyboardInterrupt:
            with ThreadPoolExecutor(1) as pool:
                pool.submit(time.sleep, 0.1)
                count = pool.submit(spark.range(5).count)
            print(count.result())
    """)
    assert interrupt_when(start(path), (tmp_path / "in_engine").exists) == (0, "5\n", "")


def test_ctrl_c_that_another_thread_takes_wakes_the_main_thread(endless_job):
    path = endless_job("""
        import signal
        from concurrent.futures import ThreadPoolExecutor

        def take_the_signal():
            while not (folder / "in_engine").exists():
                time.sleep(0.01)
            signal.pthread_kill(threading.get_ident(), signal.SIGINT)

        with ThreadPoolExecutor() as pool:
            pool.submit(take_the_signal)
            pool.submit(in_engine.collect).result()
    """)
    assert finish(start(path))[0] == -signal.SIGINT


@pytest.mark.parametrize("frame", ["in_engine", "in_worker"])
def test_exit_while_daemon_threads_run_queries(endless_job, frame):
    path = endless_job(f"""
        def repeat():
            while True:
                spark.range(1).collect()
                repeating.set()

        repeating = threading.Event()
        threading.Thread(target=repeat, daemon=True).start()
        repeating.wait()
        threading.Thread(target={frame}.collect, daemon=True).start()
        while not (folder / "{frame}").exists():
            time.sleep(0.01)
    """)
    assert run(path) == (0, "", "")


def test_a_session_holds_no_more_after_many_queries():
    # The memory settles only after thousands, once the caches of functions are full.
    judged = [f"--judge={name}" for name in ["Arrow KiB", "descriptors", "processes", "files"]]
    soak = ROOT / "benchmarks" / "soak.py"
    code, out, err = run("--master=local[2]", soak, "--queries=260", *judged)
    assert code == 0, out + err
