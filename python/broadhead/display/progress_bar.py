"""One bar for each long query that is running, in a terminal or a notebook."""

import contextlib
import functools
import sys
import threading
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TextColumn
from rich.table import Column

from broadhead import _core


class _Terminal:
    """The bars of all threads, on the last lines of the terminal."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._bars: Progress | None = None

    def show(self, task: TaskID | None, progress: _core.Progress) -> TaskID:
        with self._lock:
            if self._bars is None:
                self._bars = _new_bars(Console(file=sys.stderr))
                self._bars.start()
                # A program that is killed could not show it again.
                self._bars.console.show_cursor(True)
            task = _update(self._bars, task, progress)
            self._bars.refresh()
            return task

    def hide(self, task: TaskID) -> None:
        with self._lock:
            assert self._bars
            if len(self._bars.tasks) > 1:
                self._bars.remove_task(task)
            else:
                bars, self._bars = self._bars, None
                bars.stop()


_terminal = _Terminal()


class TerminalBar:
    """A terminal that has gone away does not end the query."""

    _task: TaskID | None = None

    def show(self, progress: _core.Progress) -> None:
        with contextlib.suppress(OSError):
            self._task = _terminal.show(self._task, progress)

    def hide(self) -> None:
        task, self._task = self._task, None
        if task is not None:
            with contextlib.suppress(OSError):
                _terminal.hide(task)


class NotebookBar:
    """An output of the cell that is updated in place, which needs no widget extension."""

    def __init__(self) -> None:
        self._bars = _new_bars(Console())
        self._task: TaskID | None = None

    @functools.cached_property
    def _output(self) -> Any:
        return sys.modules["IPython.display"].display({"text/plain": ""}, raw=True, display_id=True)

    def show(self, progress: _core.Progress) -> None:
        self._task = _update(self._bars, self._task, progress)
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


def _update(bars: Progress, task: TaskID | None, progress: _core.Progress) -> TaskID:
    stage = f"Stage {progress.stage}/{progress.stages} {progress.stage_name}"
    description = stage if progress.stage else "Starting"
    figures = f"{progress.rows:,} rows  {progress.seconds:.0f} s"
    if task is None:
        task = bars.add_task(description, total=1, figures=figures)
    bars.update(task, description=description, completed=progress.share, figures=figures)
    return task
