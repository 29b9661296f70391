"""Times jobs on one system, from outside its process."""

import subprocess
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import groupby
from multiprocessing import Pipe
from pathlib import Path

from peers.jobs import JOBS
from peers.process_tree import ProcessTree
from peers.systems import ROOT, System, environment, install
from peers.tables import write_table

SAMPLE_ROWS = 2000
# For starting, loading and compiling.
SETUP_SECONDS = 300
# Runs that have taken this long together are not repeated, nor tried in another form.
ENOUGH_SECONDS = 3


@dataclass
class Options:
    scale: float
    nulls: float
    runs: int
    limit: float
    scratch: Path
    verbose: bool


class Failed(Exception):
    """The system could not do what was asked."""


class Stopped(Exception):
    """The system took too long."""


class Process:
    """A system that serving.py drives."""

    def __init__(self, system: System, options: Options):
        python = install(system)
        self.connection, theirs = Pipe()
        output = None if options.verbose else subprocess.DEVNULL
        with theirs:
            self.child = subprocess.Popen(
                [*system.launcher, python, "-m", system.server, str(theirs.fileno())],
                env=environment(system, python, options.scratch),
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
            )
        self.tree = ProcessTree(self.child.pid)

    def ask(self, request, *arguments, limit=SETUP_SECONDS):
        deadline = time.monotonic() + limit
        try:
            self.connection.send((request, arguments))
            while not self.connection.poll(min(0.25, limit)):
                self.tree.observe()
                if time.monotonic() > deadline:
                    raise Stopped(limit)
            succeeded, result = self.connection.recv()
        except (EOFError, ConnectionError):
            raise Failed("its process ended") from None
        if not succeeded:
            raise Failed(result)
        self.tree.observe()
        return result

    def close(self):
        self.tree.kill()
        self.child.wait()
        self.connection.close()


def without_checkout(message: str) -> str:
    """Outcomes are published, so their paths start at the project's folder."""
    return message.replace(f"{ROOT}/", "")


def time_form(process: Process, form: str, sample: str, path: str, options: Options) -> dict:
    # A first run compiles, imports and starts workers, whatever the number of rows.
    first, second = (process.ask("run", form, sample)[0] for _ in range(2))
    process.tree.reset_peak()
    times = []
    while len(times) < options.runs and sum(times) < ENOUGH_SECONDS:
        seconds, answer = process.ask("run", form, path, limit=options.limit)
        times.append(seconds)
    return {
        "seconds": round(min(times), 5),
        "sample_seconds": round(second, 5),
        "first_use_seconds": round(max(first - second, 0), 3),
        "peak_bytes": process.tree.peak_bytes,
        "form": form,
        "answer": answer,
    }


def time_job(process: Process, name: str, way: str, options: Options) -> dict:
    job = JOBS[name]
    rows = job.rows_at(options.scale)
    paths = [
        write_table(job.table, count, options.nulls, options.scratch)
        for count in (min(SAMPLE_ROWS, rows), rows)
    ]
    process.ask("open", name, paths)
    timings = []
    for form in process.ask("prepare", name, way):
        timings.append(time_form(process, form, *paths, options))
        if timings[0]["seconds"] - timings[0]["sample_seconds"] > ENOUGH_SECONDS:
            break
    best = min(timings, key=lambda timing: timing["seconds"])
    if way == "function" and (reason := process.ask("why_not_compiled", paths[0])):
        best["not_compiled"] = without_checkout(reason)
    return best


def measure(system: System, tasks: list[tuple[str, str]], options: Options) -> Iterator[dict]:
    """Yields an outcome for each job and way.

    The process is new after a failure and for each table and way, since allocators keep memory.
    """

    def shared_by(task):
        return None if system.starts_slowly else (JOBS[task[0]].table, task[1])

    for _, batch in groupby(tasks, shared_by):
        waiting = list(batch)
        while waiting:
            with closing(Process(system, options)) as process:
                # If it does not start, none of them can run.
                affected = len(waiting)
                try:
                    version = process.ask("start", system.driver)
                    affected = 1
                    while waiting:
                        yield time_job(process, *waiting[0], options) | {"version": version}
                        del waiting[0]
                    break
                except Failed as cause:
                    outcome = {"failed": without_checkout(str(cause))}
                except Stopped as stop:
                    outcome = {"stopped_after": stop.args[0]}
            yield from [outcome] * affected
            del waiting[:affected]
