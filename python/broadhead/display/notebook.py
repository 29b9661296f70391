"""DataFrames as tables in a notebook, for a program that has not asked for eager evaluation."""

import contextvars
import html
import sys
from collections.abc import Callable, Sequence

from pyspark.errors import PySparkException

from broadhead import table_text

PREVIEW_SECONDS = 2.0

# A query of this thread is given up once it has run for so long.
patience: contextvars.ContextVar[float] = contextvars.ContextVar("patience", default=float("inf"))


class OutOfPatience(Exception):
    pass


def is_in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def preview(
    columns: Sequence[tuple[str, str]], is_pure: bool, first_rows: Callable[[], str]
) -> str:
    """Nobody asked for a query, so it has no effects, raises no error and does not take long."""
    why = "it calls a function that runs in Python"
    if is_pure:
        before = patience.set(PREVIEW_SECONDS)
        try:
            return first_rows()
        except OutOfPatience:
            why = f"they take more than {PREVIEW_SECONDS:g} seconds"
        except PySparkException:
            why = "computing them fails"
        finally:
            patience.reset(before)
    names, types = [name for name, _ in columns], [kind for _, kind in columns]
    note = f"The rows are not shown, because {why}. Call show() to compute them."
    return table_text.html_text(names, [types], 1, 0) + html.escape(note) + "\n"
