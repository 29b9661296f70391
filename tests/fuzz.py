"""Runs the fuzzers of tests/fuzzing for a time. A round is repeated by its target and its seed."""

import argparse
import collections
import faulthandler
import resource
import sys
import time
import traceback

from fuzzing import TARGETS, run_round
from pyspark.sql import SparkSession

LONGEST_ROUND_SECONDS = 300
MOST_GROWTH_KIB = 1 << 20


def peak_memory():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def finds_fault(spark, name, seed, inputs):
    # The last of these lines names the round that crashed or hung.
    print(f"\r{name} {seed}".ljust(40), end="", file=sys.stderr, flush=True)
    faulthandler.dump_traceback_later(LONGEST_ROUND_SECONDS, exit=True)
    before = peak_memory()
    try:
        inputs[name] += run_round(spark, name, seed)
        assert peak_memory() - before < MOST_GROWTH_KIB, "The round took over 1 GiB."
    except Exception:
        print(f"\nFAULT in {name} {seed}\n{traceback.format_exc(-3)}", flush=True)
        return True
    finally:
        faulthandler.cancel_dump_traceback_later()
    return False


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seconds", type=float, help="in all; 0 runs one round of each target")
    parser.add_argument("--seed", type=int, default=0, help="of the first round")
    parser.add_argument("--target", action="append", choices=TARGETS, help="default: all")
    args = parser.parse_args()

    spark = SparkSession.builder.master("local[1]").getOrCreate()
    spark.conf.set("spark.broadhead.strictSelfCheck", "true")
    names = args.target or list(TARGETS)
    inputs, rounds, faults = (collections.Counter() for _ in range(3))
    seconds = dict.fromkeys(names, 0.0)
    while len(rounds) < len(seconds) or sum(seconds.values()) < args.seconds:
        name, start = min(seconds, key=seconds.get), time.monotonic()
        faults[name] += finds_fault(spark, name, args.seed + rounds[name], inputs)
        rounds[name] += 1
        seconds[name] += time.monotonic() - start
    print(f"\n{'Target':20}{'Rounds':>10}{'Inputs':>10}{'Faults':>10}")
    for name in names:
        print(f"{name:20}{rounds[name]:10}{inputs[name]:10}{faults[name]:10}")
    return faults.total() > 0


if __name__ == "__main__":
    sys.exit(main())
