"""Cancels the queries that start after Ctrl-C, while the program is on its way out.

Python waits for other threads as it leaves a pool or exits, and they may have work queued. A
program that catches the `KeyboardInterrupt` is not on its way out, and its threads may tidy up.
"""

import sys
import threading
import traceback
from concurrent.futures import Executor
from types import FrameType

from broadhead.errors import spark_error

was_pressed = False


def cancel_if_leaving() -> None:
    """A query calls this as it starts, and while it runs."""
    if not was_pressed:
        return
    # A variable that held this very frame would keep the callers' DataFrames alive.
    if _waits_after_ctrl_c(sys._current_frames().get(threading.main_thread().ident or 0)):
        raise spark_error("Cancelled", "OPERATION_CANCELED", "The query was cancelled by Ctrl-C.")


def _waits_after_ctrl_c(innermost: FrameType | None) -> bool:
    causes = (_cause_of_wait(frame) for frame, _ in traceback.walk_stack(innermost))
    return any(isinstance(cause, KeyboardInterrupt) for cause in causes)


def _cause_of_wait(frame: FrameType) -> object:
    """The exception for which a frame of the main thread waits for other threads to end."""
    if frame.f_code is Executor.__exit__.__code__:
        return frame.f_locals["exc_val"]
    if frame.f_code is vars(threading)["_shutdown"].__code__:
        return getattr(sys, "last_value", None)
    return None
