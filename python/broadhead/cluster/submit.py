"""Hands a job to spark-submit."""

import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import NoReturn
from urllib.parse import urlsplit

VALUE_FLAGS = (
    *("--archives", "--deploy-mode", "--driver-class-path", "--driver-cores"),
    *("--driver-java-options", "--driver-library-path", "--driver-memory", "--exclude-packages"),
    *("--executor-cores", "--executor-memory", "--files", "--jars", "--keytab", "--name"),
    *("--num-executors", "--packages", "--principal", "--properties-file", "--proxy-user"),
    *("--py-files", "--queue", "--remote", "--repositories", "--total-executor-cores"),
)
SWITCHES = ("--load-spark-defaults", "--supervise", "--verbose")


def is_remote_file(job: str) -> bool:
    return "://" in job


def submit(
    job: str, arguments: Sequence[str], settings: Mapping[str, str], flags: Mapping[str, str | None]
) -> NoReturn:
    """`flags` are spark-submit's own, each with its value unless it is a switch."""
    from pyspark.find_spark_home import _find_spark_home

    flags, name = (
        dict(flags),
        PurePosixPath(urlsplit(job).path if is_remote_file(job) else job).name,
    )
    if "spark.app.name" not in settings:
        flags.setdefault("--name", name)
    is_driver_here = (
        flags.get("--deploy-mode", settings.get("spark.submit.deployMode")) != "cluster"
    )
    if is_driver_here and not is_remote_file(job):
        job = os.path.abspath(job)
    else:
        others = flags.get("--py-files", settings.get("spark.submit.pyFiles"))
        flags["--py-files"], job = ",".join(filter(None, [job, others])), name

    # Spark's own default is whichever `python3` comes first, which may lack Broadhead.
    pythons = {"PYSPARK_DRIVER_PYTHON": sys.executable} if is_driver_here else {}
    if settings.get("spark.master", "local").startswith(("local", "spark://")):
        pythons["PYSPARK_PYTHON"] = sys.executable

    command = [str(Path(_find_spark_home(), "bin", "spark-submit"))]
    command += [flag if value is None else f"{flag}={value}" for flag, value in flags.items()]
    command += [f"--conf={key}={value}" for key, value in settings.items()]
    command += [str(Path(__file__).with_name("broadhead_job.py")), job, *arguments]
    os.execve(command[0], command, pythons | {"SPARK_HOME": _find_spark_home(), **os.environ})
