"""A page that shows where a program's queries spent their time."""

import atexit
import contextlib
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from broadhead import _core
from broadhead.profile import recording
from broadhead.profile.page import render


def _writable_path(path: str | os.PathLike[str]) -> Path:
    """Raises ValueError. The result stays right if the program changes its folder."""
    file = Path(path).absolute()
    try:
        if file.is_file() and file.stat().st_size and file.suffix not in (".html", ".htm"):
            raise ValueError(f"the profile would replace {path}, which is not an HTML file")
        is_new = not file.exists()
        os.close(os.open(file, os.O_WRONLY | os.O_CREAT | os.O_NONBLOCK, 0o666))
        if is_new:
            file.resolve().unlink()
    except OSError as error:
        raise ValueError(f"cannot write the profile to {path}: {error.strerror}") from None
    return file


@contextlib.contextmanager
def profiling(
    path: str | os.PathLike[str], title: str = "", until_exit: bool = False
) -> Iterator[None]:
    """Writes the page of all threads' queries, however the block ends.

    With `until_exit`, it first waits for the program's other threads and its exit handlers.
    """
    file, process = _writable_path(path), os.getpid()
    if recording.active is not None:
        raise RuntimeError("A profile is being taken already.")
    recording.active = record = recording.Recording(title or file.stem)
    _core.set_profiling(True)

    def finish() -> None:
        _core.set_profiling(False)
        recording.active = None
        if os.getpid() != process:  # a fork of the program
            return
        try:
            with record.lock:
                file.write_text(render(record), encoding="utf-8", errors="replace")
        except OSError as error:
            print(f"broadhead: cannot write {file}: {error.strerror}", file=sys.stderr)

    with contextlib.ExitStack() as at_end:
        (atexit.register if until_exit else at_end.callback)(finish)
        try:
            yield
        except BaseException as error:
            record.end_with(error)
            raise
