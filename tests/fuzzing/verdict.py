"""What counts as a fault."""

import contextlib

from pyspark.errors import PySparkException, UnknownException


@contextlib.contextmanager
def answer_or_clear_error(*inputs):
    """Bad input may be refused, but only with one of Spark's errors, and not an internal one."""
    try:
        yield
    except UnicodeEncodeError:
        pass  # Python's own refusal of half a surrogate pair
    except Exception as error:
        if not isinstance(error, PySparkException) or isinstance(error, UnknownException):
            error.add_note(f"on {inputs!r}")
            raise
