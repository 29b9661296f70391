"""Runs a function that takes an iterator of batches and gives another, over one partition."""

import sys
import threading
from collections.abc import Callable, Generator, Iterator
from types import FrameType
from typing import Any, Protocol

from broadhead.worker.calls import Function, one_or_tuple
from broadhead.worker.library import library_for
from broadhead.worker.loops import describe_loop
from broadhead.worker.native import Table
from broadhead.worker.request import PARTITION_KINDS, Packet, Site
from broadhead.worker.results import FrameResults, iterate, scalar_result, spark_error


class Link(Protocol):
    lock: threading.RLock

    def exchange(self, packet: Packet, /) -> Packet: ...


class _Stopped(BaseException):
    """Nobody wants more of the function's rows."""


class _Input(Iterator[Any]):
    def __init__(self, link: Link, convert: Callable[[Table], Any], describes_loop: bool) -> None:
        self._link = link
        self._convert = convert
        self._describes_loop = describes_loop
        self._first_loop: tuple[FrameType, int] | None = None
        self.results: object = None
        self.rows = 0
        self.ended = False

    def __next__(self) -> Any:
        with self._link.lock:
            if self.ended:
                raise StopIteration
            words, tables = self._link.exchange(([b"next", *self._place(sys._getframe(1))], []))
            if not tables:
                self.ended = True
                raise _Stopped if words == [b"stop"] else StopIteration
            self.rows += tables[0].rows
            return self._convert(tables[0])

    def close(self) -> None:
        self.ended, self.results, self._first_loop = True, None, None

    def _place(self, reader: FrameType) -> list[bytes]:
        if self._describes_loop:
            self._describes_loop, self._first_loop = False, (reader, reader.f_lasti)
            return [describe_loop(reader, self, self.results)]
        return [b""] if self._first_loop == (reader, reader.f_lasti) else []


def run_stream(site: Site, function: Function, link: Link, describes_loop: bool) -> None:
    library = library_for(site)
    keeps_rows = site.kind not in PARTITION_KINDS
    frames = FrameResults(site, library, allow_extra_columns=True) if not keeps_rows else None

    def convert_input(table: Table) -> Any:
        if not keeps_rows:
            return library.batch_frame(table)
        return one_or_tuple([library.batch_argument(each, table.rows) for each in table.columns])

    def convert_output(result: Any) -> Table:
        if frames is None:
            return scalar_result(site, library, result)
        frames.add(result)
        return frames.finish()

    batches = _Input(link, convert_input, describes_loop)
    rows = 0
    try:
        expected = library.column_name if keeps_rows else library.frame_name
        results = batches.results = iterate(library, function(batches), expected)
        for result in results:
            output = convert_output(result)
            rows += output.rows
            if keeps_rows and rows > batches.rows:
                raise spark_error("OUTPUT_EXCEEDS_INPUT_ROWS")
            if output.rows and link.exchange(([b"output"], [output]))[0] == [b"stop"]:
                batches.ended = True
                if isinstance(results, Generator):
                    results.close()
                return
        if keeps_rows and rows != batches.rows:
            raise spark_error("RESULT_ROWS_MISMATCH", output_length=rows, input_length=batches.rows)
        if keeps_rows and next(batches, None) is not None:
            raise spark_error("INPUT_NOT_FULLY_CONSUMED")
    except _Stopped:
        return
    finally:
        batches.close()
