"""What the benchmark asks of a system."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping

CORES = len(os.sched_getaffinity(0))
# For the systems whose small default batches would slow a pandas function down.
BATCH_ROWS = 100_000

# From a table to the job's answer.
Query = Callable[[object], float]


def by_name(*queries: Query) -> dict[str, Query]:
    return {query.__name__: query for query in queries}


class Driver(ABC):
    version: str
    # Jobs in the system's own expressions, by name.
    rewrites: Mapping[str, Query]

    @abstractmethod
    def read(self, path: str):
        """A table that each query reads from the file again."""

    @abstractmethod
    def load(self, path: str):
        """A table in the system's memory."""

    def unload(self, table) -> None:
        return

    @abstractmethod
    def function_forms(self, call) -> dict[str, Query]:
        """The ways to apply a Python function that may be fastest, by name.

        The first is the best for a slow function, so only quick ones are timed in the others.
        """

    def rewrite_forms(self, job: str) -> dict[str, Query]:
        return {"": self.rewrites[job]}

    def why_not_compiled(self, call, table) -> str:
        """For a system with a compiler, what kept the function in CPython."""
        return ""
