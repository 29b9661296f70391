"""The `broadhead` command."""

import argparse
import contextlib
import gc
import os
import re
import sys
from pathlib import Path

from broadhead.cluster.submit import SWITCHES, VALUE_FLAGS, is_remote_file, submit
from broadhead.job import run_as_main

_CLUSTER_MASTER = re.compile(r"spark://|k8s://|yarn$|local-cluster\[")


def main() -> None:
    if "PYTHONHASHSEED" not in os.environ:
        # As under spark-submit, the driver and the workers then put a set in the same order.
        os.execve(
            sys.executable,
            [sys.executable, *sys.orig_argv[1:]],
            os.environ | {"PYTHONHASHSEED": "0"},
        )

    parser = argparse.ArgumentParser(
        prog="broadhead", description="Runs PySpark programs, and compiles their Python functions."
    )
    commands = parser.add_subparsers(dest="command", required=True)
    run = commands.add_parser("run", help="run a PySpark program, as spark-submit does")
    _add_options(run)
    args = parser.parse_args()

    settings = dict(args.conf) | ({"spark.master": args.master} if args.master else {})
    flags = {flag: vars(args)[flag] for flag in VALUE_FLAGS + SWITCHES if flag in args}
    is_cluster = "--remote" in flags or _CLUSTER_MASTER.match(settings.get("spark.master", ""))
    on_spark = args.engine == "spark" or (args.engine is None and is_cluster)
    if flags and not on_spark:
        run.error(f"{next(iter(flags))} needs --engine spark, or a cluster as the master")
    if args.profile is not None and on_spark:
        run.error("--profile needs the embedded engine: on Spark, use its UI and udf_report")
    try:
        source = b"" if on_spark and is_remote_file(args.job) else Path(args.job).read_bytes()
    except OSError as error:
        run.error(f"cannot read {args.job}: {error.strerror}")
    if on_spark:
        submit(args.job, args.arguments, settings, flags)

    job = Path(args.job)
    # The libraries' objects live to the end, and scanning them for garbage slows start and exit.
    gc.disable()
    from pyspark.errors import PySparkException

    from broadhead.hosting.installation import install

    gc.freeze()
    gc.enable()
    try:
        install({"spark.app.name": job.name} | settings)
    except PySparkException as error:
        run.error(str(error))
    with contextlib.ExitStack() as around_job:
        if args.profile is not None:
            from broadhead.profile import profiling

            try:
                around_job.enter_context(profiling(args.profile, job.name, until_exit=True))
            except ValueError as error:
                run.error(str(error))
        run_as_main(job, source, args.arguments)


def _add_options(run: argparse.ArgumentParser) -> None:
    run.add_argument(
        "--conf",
        "-c",
        action="append",
        default=[],
        type=_setting,
        metavar="KEY=VALUE",
        help="a setting for the program's sessions; may be repeated",
    )
    run.add_argument(
        "--master",
        metavar="URL",
        help="local[N] for N threads (default: all), or a cluster: spark://..., yarn, k8s://...",
    )
    run.add_argument(
        "--engine",
        choices=["embedded", "spark"],
        help="what runs the queries (default: embedded, unless the master is a cluster)",
    )
    run.add_argument("--profile", metavar="FILE", help="write an HTML page of where the time went")
    run.add_argument("job", help="the Python file to run")
    run.add_argument("arguments", nargs=argparse.REMAINDER, help="passed to the job")
    passed_on = run.add_argument_group("on Spark, passed to spark-submit")
    for flag in VALUE_FLAGS:
        passed_on.add_argument(flag, dest=flag, default=argparse.SUPPRESS, metavar="VALUE")
    for flag in SWITCHES:
        passed_on.add_argument(flag, dest=flag, default=argparse.SUPPRESS, action="store_const")


def _setting(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not (key and equals):
        raise argparse.ArgumentTypeError(f"{text!r} is not KEY=VALUE")
    return key, value
