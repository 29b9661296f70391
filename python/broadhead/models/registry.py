"""How models declare what they stand for."""

import importlib
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

T = TypeVar("T")

# The models of each library, imported when a function first meets it.
LIBRARIES = {
    "base64": ["binary_text"],
    "binascii": ["binary_text", "digests"],
    "hashlib": ["digests"],
    "html": ["text_modules"],
    "posixpath": ["paths"],
    "string": ["text_modules"],
    "unicodedata": ["text_modules"],
    "urllib": ["urls"],
    "zlib": ["digests"],
    "collections": ["collections_module"],
    **{
        name: ["functional"]
        for name in ("bisect", "functools", "heapq", "itertools", "operator", "statistics")
    },
    "re": ["re_module"],
    "datetime": ["dates"],
    "calendar": ["calendar_module"],
    "time": ["calendar_module"],
    "decimal": ["decimal_module"],
    "json": ["json_module"],
    "pytz": ["pytz_module"],
    "zoneinfo": ["time_zones"],
    "math": ["math_module"],
    "numpy": ["numpy_scalars", "arrays.functions", "arrays.fitting", "arrays.sampled"],
    "pandas": [
        *("series", "frames.constructor", "frames.groupby", "frames.joining"),
        *("frames.resampling", "frames.summaries", "frames.unnesting"),
    ],
    "pyspark": ["rows"],
    "pyspark.ml.linalg": ["vectors"],
    "pyspark.pandas": ["pandas_api"],
    "scipy": ["numpy_scalars"],
    "scipy.stats": ["scipy_stats"],
    "sklearn.compose": ["learning.composition"],
    "sklearn.ensemble": ["learning.ensembles"],
    "sklearn.impute": ["learning.imputers"],
    "sklearn.linear_model": ["learning.linear"],
    "sklearn.pipeline": ["learning.pipelines"],
    "sklearn.preprocessing": ["learning.encoders", "learning.scalers"],
    "sklearn.tree": ["learning.trees"],
}

functions: dict[Any, Callable[..., Any]] = {}
classes: dict[type, type] = {}
pure_functions: set[Any] = set()
inlined_functions: set[Any] = set()
static_functions: set[Any] = set()
mutable_types: set[type] = set()


class Unsupported(Exception):
    """Raised by a `@static` function to refuse. The text goes after "line 7 "."""


def implements(*originals: Any, folds: bool = True) -> Callable[[T], T]:
    """The model of some functions. With `folds`, a call on constants runs the original at once."""

    def register(model: Any) -> Any:
        functions.update(dict.fromkeys(originals, model))
        if folds:
            pure(*originals)
        return model

    return register


def models(*originals: type, mutable: bool = False) -> Callable[[T], T]:
    """The model of some types: its methods and properties stand for theirs.

    `self` is a value of such a type. For a type that is neither raw nor a list or tuple, that is an
    instance of the model or a constant. The names of fields and helpers start with an underscore.
    These are optional, and the first two run at once:

    - `_lift(constant)` gives an instance for a constant, whose fields then read the same way.
    - `_lower(*fields)` gives the constant for an instance whose fields are all constants.
    - `_sample` is a real value, on which to see whether Python rejects an operator.
    - `_stands_for`, as a field, is the real type of this instance.
    - `_stays_out_of_lists` spares the code that reads a list a model with few methods.
    - `_to_spark(self, kind)` gives the raw result for a declared type.
    """

    def register(model: Any) -> Any:
        model._stands_for = originals[0]
        classes.update(dict.fromkeys(originals, model))
        if mutable:
            mutable_types.update(originals)
        return model

    return register


def method_named(name: str, *owners: type) -> Callable[[T], T]:
    """A method of models whose own modules cannot import what it needs."""

    def register(function: T) -> T:
        for owner in owners:
            setattr(owner, name, function)
        return function

    return register


def pure(*originals: Any) -> None:
    """Functions that may run while compiling, when their arguments are constants."""
    pure_functions.update(originals)


def inlined(*originals: Any) -> None:
    """Functions of a library whose own Python compiles, and so needs no model."""
    inlined_functions.update(originals)


def static(function: T) -> T:
    """A helper of the models that runs while compiling, on constants."""
    static_functions.add(function)
    return function


def load(modules: Iterable[str]) -> None:
    for name in modules:
        importlib.import_module(f"broadhead.models.{name}")


def load_library_of(thing: Any) -> None:
    owner = getattr(thing, "__objclass__", None) or getattr(thing, "__self__", None)
    for candidate in (thing, type(thing), owner, type(owner)):
        module = getattr(candidate, "__module__", None)
        if isinstance(module, str):
            package = module.lstrip("_")
            while package and package not in LIBRARIES:
                package = package.rpartition(".")[0]
            load(LIBRARIES.get(package, ()))
