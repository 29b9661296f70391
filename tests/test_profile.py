"""The page of `--profile`."""

import re
import subprocess
import threading
from html.parser import HTMLParser

import pytest
from programs import run
from pyspark.errors import PythonException
from pyspark.sql import functions as F
from test_command_line import job  # noqa: F401

from broadhead.profile import profiling, recording

pytestmark = pytest.mark.not_in_mode(
    "spill", "tiny-batches", "no-compiler", reason="the tests choose their own settings"
)

MARKUP = "</pre></svg></title><img src=x onerror=alert(1)><script>alert(3)</script>{{7*7}}"


class Page(HTMLParser):
    """The text of each element, by its tag and by each of its classes."""

    def __init__(self, html):
        super().__init__()
        self.elements, self._open = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.elements.append(({tag, *(dict(attributes).get("class") or "").split()}, []))
        if tag != "meta":
            self._open.append(self.elements[-1][1])

    def handle_endtag(self, tag):
        self._open.pop()

    def handle_data(self, data):
        for parts in self._open:
            parts.append(data)

    def texts(self, *names):
        chosen = [parts for own, parts in self.elements if own.issuperset(names)]
        return [" ".join(" ".join(parts).split()) for parts in chosen]

    def operator(self, name):
        [row] = [row for row in self.texts("tr") if re.match(rf"\d+ {name} ", row)]
        return row


@pytest.fixture
def path(tmp_path):
    return tmp_path / "report.html"


def test_operators_functions_and_groups_in_a_browser(spark, path, tmp_path):
    def head(frame):
        print(end="")  # <script>alert(2)</script>
        return frame.head(1)

    head.__name__ = MARKUP
    key = F.when(F.col("id") < 5000, "<b>bot</b>").otherwise((F.col("id") % 10).cast("string"))
    rows = spark.range(6000).select(key.alias(MARKUP), "id")
    with profiling(path, title=MARKUP):
        rows.groupBy(rows[0]).applyInPandas(head, rows.schema).collect()

    browser = ["chromium", "--headless", "--no-sandbox", "--disable-gpu", "--dump-dom"]
    browser += [f"--user-data-dir={tmp_path}/browser", "--host-resolver-rules=MAP * ~NOTFOUND"]
    shown = subprocess.run([*browser, path.as_uri()], capture_output=True, text=True, check=True)
    page = Page(shown.stdout)
    assert page.texts("script") == page.texts("img") == page.texts("link") == []
    assert page.texts("title")[0] == f"{MARKUP}: Broadhead profile"
    assert page.texts("function")[0].startswith(f"{MARKUP} Python workers pandas grouped map")
    [blamed] = [line for line in page.texts("blamed") if "print" in line]
    assert blamed.endswith('print(end="") # <script>alert(2)</script>')
    assert page.texts("text", "name") == ["1 Collect", "2 MapGroups", "3 Project", "4 Range"]
    assert re.search(r"s 6,000 [\d.]+ KiB –$", page.operator("Range"))
    assert re.search(r"shuffle by hash .*s 11 [\d.]+ KiB –$", page.operator("MapGroups"))
    assert page.texts("histogram")[0].startswith("64 – 127 10 128 – 255 256")
    assert page.texts("histogram")[0].endswith("4,096 – 8,191 1")
    assert page.texts("keys")[0].startswith("Key Rows Share '<b>bot</b>' 5,000 83%")


def test_spill_belongs_to_the_operator_that_wrote_it(spark, path):
    spark.conf.set("spark.broadhead.forceSpill", True)
    with profiling(path):
        spark.range(50_000).repartition(2).where("id % 2 = rand(1) * 0").collect()
    page = Page(path.read_text())
    assert re.search(r"50,000 [\d.]+ KiB \d{3}\.\d KiB$", page.operator("Repartition"))
    assert page.operator("Range").endswith("–")
    assert " 25,000 " in page.operator("Filter")


def test_a_failure_blames_its_line(spark, path):
    def inverse(x):
        return 1 // x

    with pytest.raises(PythonException), profiling(path):
        spark.range(3).select(F.udf(inverse, "long")("id")).collect()
    page = Page(path.read_text())
    assert page.texts("blamed") == [f"{inverse.__code__.co_firstlineno + 1} return 1 // x"]
    assert page.texts("error")[0].startswith("The program ended with PythonException: ZeroDivision")
    assert page.texts("failed") == ["failed"]


def test_every_way_of_running_is_recorded(spark, path, tmp_path):
    df = spark.range(10)
    with profiling(path):
        df.write.parquet(str(tmp_path / "out"))
        df.localCheckpoint()
        next(df.toLocalIterator())
        thread = threading.Thread(target=df.toPandas)
        thread.start()
        thread.join()
    df.collect()
    tops = [name for name in Page(path.read_text()).texts("text", "name") if name.startswith("1 ")]
    assert sorted(tops) == ["1 Checkpoint", "1 Collect", "1 Iterate", "1 Write"]


def test_many_queries_keep_the_page_small(spark, path):
    names = {"df": spark.range(1)}
    with profiling(path):
        for line in range(1000):
            exec(compile("\n" * line + "df.collect()", "<made>", "exec"), names)
        assert len(recording.active.queries) == recording.MAX_QUERIES
    page = Page(path.read_text())
    assert "1,000 queries" in page.texts("tile")
    assert "900 quicker queries are left out" in page.texts("p")[-1]
    assert path.stat().st_size < 400_000


def test_a_loop_is_one_entry_and_a_large_plan_is_cut(spark, path):
    deep = spark.range(1)
    for _ in range(100):
        deep = deep.repartition(1).limit(5)
    with profiling(path):
        for _ in range(5):
            deep.collect()
    page = Page(path.read_text())
    [query] = page.texts("query")
    assert "deep.collect() 5 runs" in query
    assert "the slowest of 202 operators" in query
    assert len(page.texts("box")) in (60, 61)  # the result's is always there


def test_credentials_stay_off_the_page(spark, path, monkeypatch):
    def fetch(x):
        password = "hush-in-source"
        url = "https://me:hush-in-url@host/x?X-Amz-Signature=hush-in-query&page=2"
        raise ValueError(f"{x} {url}" if password else "")

    secrets = "-".join(["hush", "setting"]), "-".join(["hush", "variable"])
    spark.conf.set("spark.hadoop.fs.s3a.secret.key", secrets[0])
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", secrets[1])
    with pytest.raises(PythonException), profiling(path):
        spark.range(1).select(F.udf(fetch)(F.lit(" ".join(secrets)))).collect()
    assert "hush" not in path.read_text()
    assert "host/x?X-Amz-Signature=*********&amp;page=2" in path.read_text()


def test_the_command_waits_for_threads_and_keeps_the_exit_code(job, path):  # noqa: F811
    source = """
        import os, sys, threading
        from pyspark.sql import SparkSession
        spark = SparkSession.builder.getOrCreate()
        os.chdir("/")
        def late():
            threading.main_thread().join()
            spark.range(7).collect()
        threading.Thread(target=late).start()
        sys.exit(3)
        """
    assert run("--profile", path, job(source)) == (3, "", "")
    page = Page(path.read_text())
    assert page.texts("error") == ["The program ended with SystemExit: 3"]
    assert page.texts("query")[0].startswith("job.py:8 spark.range(7).collect()")


def test_a_bad_path_is_refused_before_the_job_runs(job, tmp_path):  # noqa: F811
    program = job("print('ran')")
    code, out, err = run("--profile", tmp_path / "missing/report.html", program)
    assert (code, out) == (2, "")
    assert "missing/report.html: No such file or directory" in err
    for bad, why in [(program, "not an HTML file"), (tmp_path, "Is a directory")]:
        with pytest.raises(ValueError, match=why), profiling(bad):
            pass
    assert program.read_text() == "print('ran')"
