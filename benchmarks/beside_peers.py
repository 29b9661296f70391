"""Runs the same jobs on Broadhead and its peers, checks that the answers agree, and prints tables.

    scripts/run benchmarks/beside_peers.py --systems broadhead polars --jobs row_ --scale 0.1

It needs Java and the `test` dependency group, which scripts/test installs. Sail, Daft and Bodo are
installed under build/peers/ when first used.
"""

import argparse
import re
import sys
import tempfile
from pathlib import Path

from peers import chart, markdown
from peers.jobs import JOBS
from peers.measuring import Options, measure
from peers.results import Results, describe_machine
from peers.systems import SYSTEMS, WAYS


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--systems", nargs="*", choices=SYSTEMS, default=SYSTEMS, help="none: only print")
    add("--jobs", type=re.compile, default="", metavar="PATTERN", help=", ".join(JOBS))
    add("--ways", nargs="+", choices=WAYS, default=WAYS)
    add("--scale", type=float, default=1, help="multiplies the rows")
    add("--nulls", type=float, default=0, help="their share, outside the keys")
    add("--runs", type=int, default=5, help="the most; the fastest counts")
    add("--limit", type=float, default=60, help="stops a run after these seconds")
    add("--results", type=Path, metavar="FILE", help="keeps the outcomes, with those already there")
    add("--docs", type=Path, metavar="FOLDER", help="refreshes benchmarks.md and speed.svg there")
    add("--verbose", action="store_true", help="shows the systems' own output")
    args = parser.parse_args()
    if min(args.scale, args.runs, args.limit) <= 0 or not 0 <= args.nulls < 1:
        parser.error("--scale, --runs and --limit must be positive, and --nulls below 1")
    if not any(map(args.jobs.search, JOBS)):
        parser.error(f"no job matches {args.jobs.pattern!r}")
    return args


def open_results(args: argparse.Namespace) -> Results:
    fresh = Results(args.scale, args.nulls, describe_machine())
    if not args.results or not args.results.exists():
        return fresh
    kept = Results.read(args.results)
    if args.systems and kept.conditions() != fresh.conditions():
        raise SystemExit(f"{args.results} is for {kept.conditions()}, not {fresh.conditions()}.")
    return kept


def run(args: argparse.Namespace, results: Results, options: Options) -> None:
    jobs = list(filter(args.jobs.search, JOBS))
    for name in args.systems:
        system = SYSTEMS[name]
        tasks = [(job, way) for way in args.ways for job in jobs if system.runs(JOBS[job], way)]
        for (job, way), outcome in zip(tasks, measure(system, tasks, options), strict=True):
            results.add(job, name, way, outcome)
            print(name, job, way, markdown.time_cell(results, job, name, way), file=sys.stderr)
            if args.results:
                results.write(args.results)


def main() -> None:
    args = parse_arguments()
    results = open_results(args)
    with tempfile.TemporaryDirectory() as scratch:
        options = Options(
            args.scale, args.nulls, args.runs, args.limit, Path(scratch), args.verbose
        )
        run(args, results, options)
    for title, text in markdown.sections(results).items():
        if text:
            print(f"## {title}\n\n{text}\n")
    if args.docs:
        page = args.docs / "benchmarks.md"
        page.write_text(markdown.refresh(page.read_text(), results))
        (args.docs / "speed.svg").write_text(chart.draw(results))
    if wrong := results.wrong():
        raise SystemExit(f"These answers differ from the others: {', '.join(wrong)}")


if __name__ == "__main__":
    main()
