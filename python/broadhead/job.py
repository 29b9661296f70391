"""Runs the user's program in this process."""

import os
import sys
import types
from pathlib import Path


def run_as_main(job: Path, source: bytes, arguments: list[str]) -> None:
    """As `python job.py`. Unlike runpy, it leaves the job as `__main__` for its threads."""
    path = os.path.abspath(job)
    module = types.ModuleType("__main__")
    module.__file__ = path
    sys.modules["__main__"] = module
    sys.argv = [str(job), *arguments]
    sys.path[: 0 if sys.flags.safe_path else 1] = [str(job.resolve().parent)]
    try:
        exec(compile(source, path, "exec"), vars(module))
    except Exception as error:
        # The traceback starts in the job, not here.
        below = error.__traceback__.tb_next if error.__traceback__ else None
        sys.excepthook(type(error), error.with_traceback(below), below)
        sys.exit(1)
