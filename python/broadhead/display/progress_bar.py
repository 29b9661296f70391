"""The bar of a long query, in a terminal or a notebook."""

import contextlib
import functools
import sys
import threading
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn
from rich.table import Column

from broadhead import _core


class TerminalBar:
    """Queries take turns at one line, since redrawing more would erase what others print."""

    _line = threading.Lock()

    def __init__(self) -> None:
        self._bars: Progress | None = None

    def show(self, progress: _core.Progress) -> None:
        # A terminal that has gone away does not end the query.
        with contextlib.suppress(OSError):
            if self._bars is None:
                bars = _new_bars(Console(file=sys.stderr))
                if not self._line.acquire(blocking=False):
                    return
                self._bars = bars
                bars.start()
                # A program that is killed could not show it again.
                bars.console.show_cursor(True)
            _update(self._bars, progress)
            self._bars.refresh()

    def hide(self) -> None:
        bars, self._bars = self._bars, None
        if bars is not None:
            try:
                with contextlib.suppress(OSError):
                    bars.stop()
            finally:
                self._line.release()


class NotebookBar:
    """An output of the cell that is updated in place, which needs no widget extension."""

    def __init__(self) -> None:
        self._bars = _new_bars(Console())

    @functools.cached_property
    def _output(self) -> Any:
        return sys.modules["IPython.display"].display({"text/plain": ""}, raw=True, display_id=True)

    def show(self, progress: _core.Progress) -> None:
        _update(self._bars, progress)
        self._output.update(self._bars.make_tasks_table(self._bars.tasks))

    def hide(self) -> None:
        self._output.update({"text/plain": "", "text/html": ""}, raw=True)


def _new_bars(console: Console) -> Progress:
    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(30, table_column=Column(no_wrap=True)),
        TextColumn("{task.percentage:>3.0f}%  {task.fields[figures]}", markup=False),
        console=console,
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )


def _update(bars: Progress, progress: _core.Progress) -> None:
    stage = f"Stage {progress.stage}/{progress.stages} {progress.stage_name}"
    description = stage if progress.stage else "Starting"
    figures = f"{progress.rows:,} rows  {progress.seconds:.0f} s"
    if not bars.tasks:
        bars.add_task(description, total=1, figures=figures)
    bars.update(
        bars.task_ids[0], description=description, completed=progress.share, figures=figures
    )
