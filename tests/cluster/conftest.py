"""A standalone cluster of Apache Spark on loopback: a master and two workers."""

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import urllib.request
from pathlib import Path

import pytest
from pyspark.find_spark_home import _find_spark_home
from pyspark.sql import SparkSession
from pyspark.sql.connect.session import SparkSession as ConnectSession
from waiting import wait_until

import broadhead

HOST = "127.0.0.1"
SETTINGS = {
    "spark.cores.max": "2",
    "spark.executor.cores": "1",
    "spark.executor.memory": "600m",
    "spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1",
    "spark.sql.shuffle.partitions": "2",
    "spark.ui.enabled": "false",
}


def free_port():
    with socket.create_server((HOST, 0)) as server:
        return server.getsockname()[1]


def live_workers(status_port):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with contextlib.suppress(OSError, ValueError):
        return json.load(direct.open(f"http://{HOST}:{status_port}/json/"))["aliveworkers"]


@contextlib.contextmanager
def daemon(kind, log, *arguments):
    """Ends with all that it started: a worker's executors, and their Python workers."""
    command = [Path(_find_spark_home(), "bin", "spark-class"), f"org.apache.spark.deploy.{kind}"]
    with log.open("w") as output:
        process = subprocess.Popen(
            [*command, "--host", HOST, *map(str, arguments)],
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        yield
    finally:
        subprocess.run(
            ["pkill", f"-{signal.SIGKILL:d}", "--session", str(process.pid)], check=False
        )
        process.wait()


@pytest.fixture(scope="session")
def master(tmp_path_factory):
    """The URL of the cluster."""
    folder = tmp_path_factory.mktemp("cluster")
    os.environ.update(
        SPARK_LOCAL_IP=HOST,
        SPARK_LOCAL_DIRS=str(folder),
        SPARK_DAEMON_JAVA_OPTS="-Dspark.master.rest.enabled=false -XX:TieredStopAtLevel=1",
        PYSPARK_PYTHON=sys.executable,
        PYTHONPATH=str(Path(broadhead.__file__).parents[1]),
    )
    port, status_port = free_port(), free_port()
    url = f"spark://{HOST}:{port}"
    with contextlib.ExitStack() as daemons:
        ports = ["--port", port, "--webui-port", status_port]
        daemons.enter_context(daemon("master.Master", folder / "master.log", *ports))
        wait_until(lambda: live_workers(status_port) == 0)
        for name in ("first", "second"):
            options = ["--cores", 2, "--memory", "2g", "--work-dir", folder / name]
            options += ["--webui-port", free_port(), url]
            daemons.enter_context(daemon("worker.Worker", folder / f"{name}.log", *options))
        wait_until(lambda: live_workers(status_port) == 2)
        yield url


@pytest.fixture(scope="session")
def run_job(master):
    """Starts `broadhead run` on the cluster."""
    options = ["--master", master, *(f"--conf={key}={value}" for key, value in SETTINGS.items())]
    return lambda *arguments: subprocess.Popen(
        [sys.executable, "-m", "broadhead", "run", *options, *arguments],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


@pytest.fixture(scope="session")
def sessions(master, tmp_path_factory):
    """One application, which is also a Connect server."""
    port = free_port()
    classic = (
        SparkSession.builder.master(master)
        .config(map=SETTINGS)
        .config("spark.plugins", "org.apache.spark.sql.connect.SparkConnectPlugin")
        .config("spark.connect.grpc.binding.address", HOST)
        .config("spark.connect.grpc.binding.port", port)
        .config("spark.sql.warehouse.dir", str(tmp_path_factory.mktemp("warehouse")))
        .config("spark.sql.session.timeZone", "UTC")
        .config("spark.broadhead.strictSelfCheck", "true")
        .config("spark.task.maxFailures", "1")
        .getOrCreate()
    )
    connect = ConnectSession.builder.remote(f"sc://{HOST}:{port}").create()
    yield {"classic": classic, "connect": connect}
    connect.stop()
    classic.stop()


@pytest.fixture(params=["classic", "connect"])
def api(request):
    return request.param


@pytest.fixture
def shared_session(sessions, api, monkeypatch):
    if api == "connect":
        monkeypatch.setenv("SPARK_CONNECT_MODE_ENABLED", "1")
    return sessions[api]
