"""Jobs that `broadhead run` hands to the cluster."""

import json
import os
import signal
import subprocess
import sys
import venv
from pathlib import Path

import pytest
from pyspark.errors import PythonException
from pyspark.sql import functions as F
from waiting import wait_until

import broadhead

SURVIVOR = """
import json, os, sys, time
from pathlib import Path

from pyspark.sql import SparkSession, functions as F

import broadhead

spark = SparkSession.builder.getOrCreate()
victim = Path(sys.argv[1])

def parent(process):
    return int(Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[1])

def shares(shop):
    return shop.assign(paid=shop.paid / shop.paid.sum())

@F.udf("double")
def wait_for_death(shop, share):
    if shop == 777 and not victim.exists():
        victim.write_text(str(parent(os.getppid())))
        time.sleep(600)
    return share

price = F.udf(lambda n: float(n % 10 + 1), "double")
sales = spark.range(0, 200_000, 1, 8)
sales = sales.select((F.col("id") % 1000).alias("shop"), price("id").alias("paid"))
df = sales.groupBy("shop").applyInPandas(shares, "shop long, paid double")
df = df.agg(F.count("*"), F.round(F.sum(wait_for_death("shop", "paid") * F.col("shop")), 6))
[answer] = df.collect()
shares_native = [record.native_share for record in broadhead.udf_report(df)]
print(json.dumps([spark.sparkContext.appName, answer, shares_native]))
"""

DOUBLER = """
from pyspark.sql import SparkSession, functions as F

spark = SparkSession.builder.getOrCreate()
print(spark.range(3).select(F.udf(lambda n: 2 * n)("id")).tail(1)[0][0])
"""


def test_a_job_survives_the_death_of_an_executor(run_job, tmp_path):
    job, victim = tmp_path / "survivor.py", tmp_path / "victim"
    job.write_text(SURVIVOR)
    with run_job(job, victim) as process:
        wait_until(lambda: process.poll() is not None or (victim.exists() and victim.read_text()))
        assert victim.exists(), process.communicate()[1]
        executor = int(victim.read_text())
        assert b"CoarseGrainedExecutorBackend" in Path(f"/proc/{executor}/cmdline").read_bytes()
        os.kill(executor, signal.SIGKILL)
        output, log = process.communicate()
    assert "Lost executor" in log
    assert json.loads(output) == ["survivor.py", [200_000, 499_500], [1, 1, 0]]


def test_a_job_at_a_url_runs_with_a_shipped_python(run_job, tmp_path):
    python = tmp_path / "environment" / "bin" / "python"
    python.parent.mkdir(parents=True)
    python.write_text(f'#!/bin/sh\ntouch "{tmp_path}/used"\nexec "{sys.executable}" "$@"\n')
    python.chmod(0o755)
    archive = tmp_path / "environment.tar.gz"
    subprocess.run(["tar", "czf", archive, "-C", python.parents[1], "."], check=True)
    (tmp_path / "doubler.py").write_text(DOUBLER)
    shipped = ["--archives", f"{archive}#environment"]
    shipped += ["--conf", "spark.pyspark.python=./environment/bin/python"]
    shipped += ["--conf", f"spark.pyspark.driver.python={sys.executable}"]
    output, log = run_job(*shipped, (tmp_path / "doubler.py").as_uri()).communicate()
    assert output == "4\n", log
    assert (tmp_path / "used").exists()


@pytest.mark.parametrize(
    ("version", "cause"), [(None, "cannot load Broadhead"), ("0.0.1", "has Broadhead 0.0.1")]
)
def test_an_executor_without_this_broadhead_says_what_to_install(
    sessions, tmp_path, monkeypatch, version, cause
):
    venv.create(tmp_path / "bare", symlinks=True)
    if version:
        (tmp_path / "broadhead.py").write_text(f"__version__ = {version!r}")
    spark = sessions["classic"]
    monkeypatch.setattr(spark.sparkContext, "pythonExec", str(tmp_path / "bare/bin/python"))
    monkeypatch.setitem(spark.sparkContext.environment, "PYTHONPATH", str(tmp_path))
    with pytest.raises(
        PythonException, match=f"{cause}.* Install broadhead=={broadhead.__version__} "
    ):
        spark.range(1).select(F.udf(lambda n: n)("id")).collect()
