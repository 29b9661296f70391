"""A user's function frozen at the moment it is applied, and the variables that tasks share.

The driver holds the originals of broadcasts and accumulators. A pickle holds only their keys,
and unpickling gives a replica: in a worker, and in the driver for the compiler to read.
"""

import copy
import functools
import hashlib
import io
import itertools
import os
import pickle
import sys
import threading
import types
import uuid
import weakref
from collections.abc import Callable, Iterator
from typing import Any, Generic, Self, TypeVar

import pyspark
from pyspark import SparkContext, cloudpickle
from pyspark.accumulators import AccumulatorParam, AddingAccumulatorParam
from pyspark.errors import PySparkRuntimeError
from pyspark.sql import DataFrame, SparkSession

T = TypeVar("T")

_numbers = itertools.count()
_originals: "weakref.WeakValueDictionary[int | bytes, Any]" = weakref.WeakValueDictionary()
_replicas: "weakref.WeakValueDictionary[int | bytes, Any]" = weakref.WeakValueDictionary()
_changed_replicas: "dict[int, Accumulator[Any]]" = {}
_accumulator_lock = threading.RLock()


class Snapshot:
    """A function, pickled once with all that it captures."""

    def __init__(self, function: Callable[..., Any]) -> None:
        name = getattr(function, "__name__", type(function).__name__)
        self.pickled, shared = _dump(function, f"the function `{name}`")
        self.broadcasts = [item for item in shared if isinstance(item, Broadcast)]
        self.digest = _digest(self.pickled, self.broadcasts)
        self.accumulators = [item for item in shared if isinstance(item, Accumulator)]
        # On Apache Spark. Their keys are part of the digest, and they travel by Spark's means.
        self._sparks = {_key_of(item): item for item in shared if type(item) is pyspark.Broadcast}
        self.size = len(self.pickled) + sum(os.path.getsize(b._path) for b in self._sparks.values())
        self._function: Callable[..., Any] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_function": None}

    def load(self) -> Callable[..., Any]:
        """The function as a worker has it: later changes in the program do not reach it."""
        if self._function is None:
            replicas = [_new_replica(key, item.value) for key, item in self._sparks.items()]
            self._function = source.load(self.pickled)
            del replicas  # they had to last until the function held them
        return self._function


class Broadcast(Generic[T]):
    """A read-only value that reaches each worker once, however many functions use it."""

    def __init__(self, value: T) -> None:
        self._key = uuid.uuid4().hex.encode()
        self._pickled: bytes | None
        self._pickled, self._shared = _dump(value, "the broadcast value")
        self._digest = hashlib.sha256(self._pickled).digest()
        _originals[self._key] = self

    @functools.cached_property
    def value(self) -> T:
        value: T = _OriginalUnpickler(io.BytesIO(self.pickled())).load()
        return value

    def pickled(self) -> bytes:
        if self._pickled is None:
            raise ValueError("A broadcast was used after it was destroyed")
        return self._pickled

    def unpersist(self, blocking: bool = False) -> None:
        """A hint: workers drop a broadcast along with the last function that uses it."""

    def destroy(self, blocking: bool = False) -> None:
        self._pickled = None
        vars(self).pop("value", None)

    def __reduce__(self) -> tuple[Any, ...]:
        self.pickled()
        return _broadcast_replica, (self._key,)


class Accumulator(Generic[T]):
    """A total that tasks add to and the driver reads."""

    _zero: T  # of a replica: what it starts from after each piece of work

    def __init__(self, value: T, accum_param: AccumulatorParam[T] | None = None) -> None:
        if accum_param is None and not isinstance(value, int | float | complex):
            raise TypeError(f"No default accumulator param for type {type(value)}")
        adding: Any = AddingAccumulatorParam
        self.aid = next(_numbers)
        self.accum_param: AccumulatorParam[T] = accum_param or adding(type(value)())
        self._value = value
        self._is_replica = False
        _originals[self.aid] = self

    @property
    def value(self) -> T:
        self._refuse_in_task()
        return self._value

    @value.setter
    def value(self, value: T) -> None:
        self._refuse_in_task()
        self._value = value

    def add(self, term: T) -> None:
        with _accumulator_lock:
            self._value = self.accum_param.addInPlace(self._value, term)
            if self._is_replica:
                _changed_replicas[self.aid] = self

    def __iadd__(self, term: T) -> Self:
        self.add(term)
        return self

    def __str__(self) -> str:
        return str(self._value)

    def __repr__(self) -> str:
        return f"Accumulator<id={self.aid}, value={self._value}>"

    def __reduce__(self) -> tuple[Any, ...]:
        param = self.accum_param
        return _accumulator_replica, (self.aid, param.zero(self._value), param)

    def _refuse_in_task(self) -> None:
        if self._is_replica:
            raise PySparkRuntimeError(
                errorClass="VALUE_NOT_ACCESSIBLE", messageParameters={"value": "Accumulator.value"}
            )


def take_accumulator_updates() -> bytes:
    """In a worker: what was added since the last time, or nothing."""
    with _accumulator_lock:
        updates = {}
        while _changed_replicas:
            number, replica = _changed_replicas.popitem()
            updates[number] = replica._value
            replica._value = copy.deepcopy(replica._zero)
    return cloudpickle.dumps(updates) if updates else b""


def apply_accumulator_updates(updates: bytes) -> None:
    """In the driver: adds what `take_accumulator_updates` gave."""
    for number, term in _OriginalUnpickler(io.BytesIO(updates)).load().items():
        if (original := _originals.get(number)) is not None:
            original.add(term)


class ReplicaSource:
    """How this process makes replicas. A worker puts its own in `source`."""

    def broadcast(self, key: bytes) -> bytes:
        pickled: bytes = _originals[key].pickled()
        return pickled

    def load(self, pickled: bytes) -> Any:
        return _ReplicaUnpickler(io.BytesIO(pickled)).load()


source = ReplicaSource()


def _digest(pickled: bytes, broadcasts: list[Broadcast[Any]]) -> str:
    """The first word is the same for functions that differ only by broadcasts of equal values."""
    for broadcast in broadcasts:
        pickled = pickled.replace(broadcast._key, broadcast._digest)
    return " ".join([hashlib.sha256(pickled).hexdigest(), *(b._key.decode() for b in broadcasts)])


def _broadcast_replica(key: bytes) -> Broadcast[Any]:
    replica: Broadcast[Any] | None = _replicas.get(key)
    return replica or _new_replica(key, source.load(source.broadcast(key)))


def _new_replica(key: bytes, value: T) -> Broadcast[T]:
    replica: Broadcast[T] = Broadcast.__new__(Broadcast)
    vars(replica).update(_key=key, _digest=key, _pickled=b"", value=value)
    _replicas[key] = replica
    return replica


def _key_of(broadcast: "pyspark.Broadcast[Any]") -> bytes:
    """Unlike its number, the name of its file does not recur in the next SparkContext."""
    return os.fsencode(os.path.basename(broadcast._path))


def _accumulator_replica(number: int, zero: T, param: AccumulatorParam[T]) -> Accumulator[T]:
    replica: Accumulator[T] | None = _replicas.get(number)
    if replica is None:
        replica = Accumulator.__new__(Accumulator)
        vars(replica).update(aid=number, accum_param=param, _zero=zero, _is_replica=True)
        replica._value = copy.deepcopy(zero)
        _replicas[number] = replica
    return replica


# Unpickling a class in the process that defined it makes cloudpickle overwrite the attributes of
# the live class. The two unpicklers of the driver avoid that.


class _OriginalUnpickler(pickle.Unpickler):
    """Gives instances of the program's own classes."""

    def find_class(self, module: str, name: str) -> Any:
        if name == "_class_setstate":
            return lambda cls, state: cls
        return super().find_class(module, name)


class _ReplicaUnpickler(pickle.Unpickler):
    """Gives copies of the program's classes."""

    def find_class(self, module: str, name: str) -> Any:
        found = super().find_class(module, name)
        if name not in ("_make_skeleton_class", "_make_skeleton_enum"):
            return found
        return lambda *args: found(*args[:-2], f"replica of {args[-2]}", args[-1])


_CloudPickler: Any = cloudpickle.Pickler


class _Pickler(_CloudPickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.shared: list[Any] = []
        connect = sys.modules.get("pyspark.sql.connect.session")
        self._driver_only = (SparkSession, SparkContext, DataFrame) + (
            (connect.SparkSession,) if connect else ()
        )

    def reducer_override(self, obj: Any) -> Any:
        if issubclass(type(obj), self._driver_only):
            raise TypeError(
                "the session, its context and DataFrames exist only in the driver. Collect what "
                "the function needs beforehand, or use a join"
            )
        if type(obj) in (Broadcast, Accumulator, pyspark.Broadcast):
            self.shared.append(obj)
        if type(obj) is pyspark.Broadcast:
            return _broadcast_replica, (_key_of(obj),)
        return super().reducer_override(obj)


def _dump(value: Any, description: str) -> tuple[bytes, list[Any]]:
    """The pickle, and the shared variables in it."""
    file = io.BytesIO()
    pickler = _Pickler(file)
    try:
        pickler.dump(value)
    except Exception as error:
        variable = _unpicklable_variable(value, "", {id(value)})
        place = f", which captures the variable `{variable}`" if variable else ""
        raise pickle.PicklingError(
            f"Could not serialize {description}{place}: {type(error).__name__}: {error}"
        ) from None
    return file.getvalue(), pickler.shared


def _unpicklable_variable(value: Any, path: str, seen: set[int]) -> str:
    """The innermost name under which `value` holds what cannot be pickled, such as `self.spark`."""
    for name, held in _variables(value, path):
        if id(held) in seen:
            continue
        seen.add(id(held))
        try:
            _Pickler(io.BytesIO()).dump(held)
        except Exception:
            if found := _unpicklable_variable(held, name, seen):
                return found
    return "" if isinstance(value, types.FunctionType) else path


def _variables(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, types.FunctionType):
        code = value.__code__
        for name, cell in zip(code.co_freevars, value.__closure__ or (), strict=True):
            if cell != types.CellType():
                yield name, cell.cell_contents
        yield from ((n, value.__globals__[n]) for n in _names(code) if n in value.__globals__)
        parameters = code.co_varnames[: code.co_argcount]
        yield from zip(reversed(parameters), reversed(value.__defaults__ or ()), strict=False)
        yield from (value.__kwdefaults__ or {}).items()
    elif isinstance(value, types.MethodType):
        yield from (("self", value.__self__), (path, value.__func__))
    elif isinstance(value, functools.partial):
        yield from ((path, value.func), *value.keywords.items())
    elif not type(value).__module__.startswith(("pyspark.", "broadhead.")):
        for name, held in getattr(value, "__dict__", {}).items():
            yield f"{path or 'self'}.{name}", held


def _names(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _names(constant)
