"""The options, the session and the clock of a benchmark."""

import argparse
import time
from collections.abc import Callable
from typing import TypeVar

from pyspark.sql import SparkSession

T = TypeVar("T")


def add_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--scale", type=float, default=1)
    parser.add_argument("--runs", type=int, default=2, help="the fastest counts")
    parser.add_argument("--conf", action="append", default=[], metavar="KEY=VALUE")


def start_session(args: argparse.Namespace) -> SparkSession:
    builder = SparkSession.builder
    for setting in args.conf:
        builder = builder.config(*setting.split("=", 1))
    return builder.getOrCreate()


def fastest(
    answer: Callable[[], T], runs: int, clock: Callable[[], float] = time.perf_counter
) -> tuple[float, T]:
    seconds = []
    for _ in range(max(runs, 1)):
        start = clock()
        result = answer()
        seconds.append(clock() - start)
    return min(seconds), result
