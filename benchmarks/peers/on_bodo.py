"""The jobs on Bodo: compiled whole by its JIT, or where that fails, with the function in CPython.

Each core has an MPI rank that runs this module and holds a share of the table. In Bodo's other
mode, where a driver spawns the workers, each call would compile these functions again.
"""

import math

import bodo
import bodo.decorators
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from mpi4py.MPI import COMM_WORLD
from numba.core.errors import NumbaError

from peers import functions as f
from peers.arrow_calls import over_batches, takes_groups
from peers.driver import BATCH_ROWS, Driver, by_name
from peers.jobs import GROUP_KEY, TEXT, AggregateCalls, GroupCall, RowCall, SeriesCall, fields_of

SLOWER_COMPILED = (f.scores, f.clean_email, f.clean_emails, f.masked, f.tariffs)


@bodo.jit(distributed=["frame"])
def load(path):
    frame = pd.read_parquet(path)
    return frame


def jit_source(call) -> str:
    """Bodo needs the names of columns and functions as constants."""
    fields = fields_of(call)
    groups = f"frame[{[GROUP_KEY, *call.inputs]}].groupby({GROUP_KEY!r})"
    match call:
        case RowCall(inputs=[column]):
            result = f"frame[{column!r}].map(lambda value: function(value))"
        case RowCall():
            arguments = ", ".join(f"row[{column!r}]" for column in call.inputs)
            result = f"frame.apply(lambda row: function({arguments}), axis=1)"
        case SeriesCall():
            result = f"function({', '.join(f'frame[{column!r}]' for column in call.inputs)})"
        case GroupCall():
            result = f"{groups}.apply(lambda group: function(group))"
        case AggregateCalls():
            values = ", ".join(f"{name}(group[{call.inputs[0]!r}])" for name in fields)
            row = f"pd.Series(({values}), {tuple(fields)})"
            result = f"{groups}.apply(lambda group: {row})"
    if takes_groups(call):
        field = "result[{!r}]"
    else:
        is_record = pa.types.is_struct(call.returns)
        field = "result.map(lambda record: record[{!r}])" if is_record else "result"
    factors = [field.format(name) + ".str.len()" * (kind == TEXT) for name, kind in fields.items()]
    return f"def job(frame):\n    result = {result}\n    return ({' * '.join(factors)}).sum()"


def compiled(call):
    if isinstance(call, AggregateCalls):
        functions = {function.__name__: function for function in call.functions}
    else:
        functions = {"function": call.function}
    options = {} if isinstance(call, SeriesCall) else {"distributed": False}
    names = {name: bodo.jit(function, **options) for name, function in functions.items()}
    names["pd"] = pd
    exec(jit_source(call), names)
    return bodo.jit(names["job"], distributed=["frame"])


def answer_in_python(call, frame):
    """A rank's share of the answer."""
    keys = [GROUP_KEY] * takes_groups(call)
    table = pa.Table.from_pandas(frame[keys + call.inputs], preserve_index=False)
    # Without this, columns would come back from Arrow in Bodo's types, not NumPy's.
    table = table.replace_schema_metadata()
    if takes_groups(call):
        lists = [(name, "list") for name in call.inputs]
        table = table.group_by(GROUP_KEY, use_threads=False).aggregate(lists).drop(GROUP_KEY)
    function, total = over_batches(call), 0.0
    for batch in table.to_batches(BATCH_ROWS):
        result = function(*batch.columns)
        result = result.flatten() if isinstance(call, GroupCall) else result
        fields = result.flatten() if pa.types.is_struct(call.returns) else [result]
        factors = [pc.utf8_length(field) if field.type == TEXT else field for field in fields]
        total += np.nansum(math.prod(x.to_numpy(zero_copy_only=False) * 1.0 for x in factors))
    return total


@bodo.jit(distributed=["frame", "together"])
def gather_groups(frame):
    together = frame.sort_values(GROUP_KEY)
    return together


def interpreted(call, frame):
    if takes_groups(call):
        frame = gather_groups(frame[[GROUP_KEY, *call.inputs]])
    return COMM_WORLD.allreduce(answer_in_python(call, frame))


def builtin_score(frame):
    return (np.log1p(frame.x) * np.sqrt(frame.y)).sum()


def sql_filter_group(path):
    frame = pd.read_parquet(path)
    return frame[frame.age > 30].groupby("city").paid.mean().sum()


def sql_join(path):
    frame = pd.read_parquet(path)
    both = frame.merge(frame.groupby("user", as_index=False).agg(spent=("paid", "sum")), on="user")
    return (both.paid / both.spent * both.age).sum()


def sql_window(path):
    frame = pd.read_parquet(path)
    return (
        frame.groupby("user")
        .paid.apply(lambda paid: (paid.rank(method="first") * paid).sum())
        .sum()
    )


class Bodo(Driver):
    version = bodo.__version__
    rewrites = by_name(builtin_score, sql_filter_group, sql_join, sql_window)

    def read(self, path):
        return path

    def load(self, path):
        return load(path)

    def rewrite_forms(self, job):
        return {"": bodo.jit(self.rewrites[job], distributed=["frame"])}

    def function_forms(self, call):
        job = compiled(call)
        is_slower = getattr(call, "function", None) in SLOWER_COMPILED
        self.refusal = "it compiles, but runs faster in CPython" if is_slower else ""

        def query(frame):
            if not self.refusal:
                try:
                    return job(frame)
                except NumbaError as error:
                    self.refusal = str(error)
            return interpreted(call, frame)

        return {"": query}

    def why_not_compiled(self, call, table):
        return self.refusal
