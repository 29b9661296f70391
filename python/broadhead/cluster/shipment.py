"""What Spark pickles in place of a user's function."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Protocol

from pyspark import cloudpickle
from pyspark.sql.types import StructType

import broadhead
from broadhead.cluster.sites import Site
from broadhead.cluster.tasks import Driver, Task


class Cargo(Protocol):
    @property
    def name(self) -> str: ...

    def sites(self, arguments: StructType, keywords: Sequence[str]) -> list[Site]:
        """Where it calls the user's functions, if Spark calls it with these types."""

    def arrive(self, task: Task) -> Callable[..., Any]:
        """On an executor: the function that Spark is to call."""


@dataclasses.dataclass
class Shipment:
    cargo: Cargo
    driver: Driver = dataclasses.field(default_factory=Driver)

    @property
    def __name__(self) -> str:
        return self.cargo.name

    def __call__(self, batches: Iterator[Any]) -> Iterator[Any]:
        """PySpark accepts only what looks like a function."""
        raise TypeError("a shipment runs only after it has been unpickled")

    def __reduce__(self) -> tuple[Any, ...]:
        # A local function is pickled whole, so this one runs where Broadhead is missing too.
        def unpack(version: str, pickled: bytes) -> Any:
            import importlib
            import pickle
            import platform
            import sys

            try:
                package = importlib.import_module("broadhead")
                found = f"has Broadhead {package.__version__}"
                is_usable = package.__version__ == version and package._core
            except ImportError as error:
                found, is_usable = f"cannot load Broadhead ({error})", False
            if not is_usable:
                raise RuntimeError(
                    f"This job needs Broadhead {version} on every executor, but {sys.executable} "
                    f"on {platform.node()} {found}. Install broadhead=={version} for that Python, "
                    "or ship an environment that has it with --archives and spark.pyspark.python."
                )
            cargo, driver = pickle.loads(pickled)
            return cargo.arrive(driver.current_task())

        return unpack, (broadhead.__version__, cloudpickle.dumps((self.cargo, self.driver)))
