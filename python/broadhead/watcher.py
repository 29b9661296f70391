"""What the core calls about a query that takes long or is profiled. No other imports this."""

import contextlib
import sys
from typing import TYPE_CHECKING

from broadhead import _core
from broadhead.advice import source
from broadhead.advice.review import Review
from broadhead.configuration import Configuration
from broadhead.display import notebook
from broadhead.report import KIND_NAMES

if TYPE_CHECKING:
    from broadhead.display.progress_bar import NotebookBar, TerminalBar

LONG_QUERY_SECONDS = 5.0

_named_as_slow: set[str] = set()


class Watcher:
    """Of one query. Its methods run on the thread that waits for that."""

    def __init__(self, conf: Configuration) -> None:
        self._conf = conf
        self._line = source.users_line()
        self._bar: NotebookBar | TerminalBar | None = None
        self._has_looked_for_slowness = False

    def tick(self, progress: _core.Progress) -> None:
        """Ten times a second, once the query has run for half a second."""
        if progress.seconds > notebook.patience.get():
            raise notebook.OutOfPatience
        is_long = progress.seconds >= LONG_QUERY_SECONDS
        if is_long and not self._has_looked_for_slowness and (function := progress.slowest):
            self._has_looked_for_slowness = True
            with contextlib.suppress(Exception):  # a remark is not worth a long query
                self._name_as_slow(function)
        self._bar = self._bar or self._new_bar()
        if self._bar:
            self._bar.show(progress)

    def pause(self) -> None:
        """The program goes on."""
        if self._bar:
            self._bar.hide()

    def record(self, run: _core.QueryRun) -> None:
        from broadhead.profile import recording

        if record := recording.active:
            record.add(run, self._line, self._conf)

    def _new_bar(self) -> "NotebookBar | TerminalBar | None":
        if self._conf["spark.ui.showConsoleProgress"].strip().lower() != "true":
            return None
        in_notebook = notebook.is_in_notebook()
        if not (in_notebook or all(map(_is_terminal, [sys.stdout, sys.stderr]))):
            return None
        from broadhead.display.progress_bar import NotebookBar, TerminalBar

        return NotebookBar() if in_notebook else TerminalBar()

    def _name_as_slow(self, function: _core.FunctionView) -> None:
        kind = KIND_NAMES[function.kind]
        review = Review(function.snapshot, kind, deterministic=False, reason=function.reason)
        if not review.codes:  # not the user's to change
            return
        code = review.codes[0]
        if (identity := f"{code.co_filename}:{code.co_firstlineno}") in _named_as_slow:
            return
        _named_as_slow.add(identity)
        findings = review.of_code if function.reason else review.of_run(function)
        line = f"broadhead: `{function.name}` takes most of this query's time, in Python workers."
        self.pause()
        print(*" ".join([line, *map(str, findings[:1])]).splitlines(), file=sys.stderr, flush=True)


def _is_terminal(stream: object) -> bool:
    """Programs replace their streams with objects that only write."""
    is_open = not getattr(stream, "closed", False)
    return is_open and bool(getattr(stream, "isatty", bool)())
