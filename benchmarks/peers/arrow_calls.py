"""Turns a job's function into one over Arrow batches.

That is the peers' fastest way into Python, and for some of them the only one to pandas.
"""

from itertools import accumulate, pairwise

import pandas as pd
import pyarrow as pa

from peers.jobs import AggregateCalls, GroupCall, RowCall, SeriesCall


def takes_groups(call) -> bool:
    """If so, its batches have a row for each group, with the group's values in lists."""
    return isinstance(call, GroupCall | AggregateCalls)


def batch_type(call) -> pa.DataType:
    return pa.list_(call.returns) if isinstance(call, GroupCall) else call.returns


def split_groups(names, lists):
    lists = pa.table(lists, names).combine_chunks()
    rows = pd.DataFrame({name: lists[name].chunk(0).flatten().to_pandas() for name in names})
    offsets = lists[0].chunk(0).offsets.to_numpy()
    return rows, [slice(*ends) for ends in pairwise((offsets - offsets[0]).tolist())]


def over_batches(call):
    def by_row(*columns):
        values = (column.to_pylist() for column in columns)
        return pa.array(list(map(call.function, *values)), call.returns)

    def by_series(*columns):
        result = call.function(*(column.to_pandas() for column in columns))
        return pa.Array.from_pandas(result, type=call.returns)

    def by_aggregate(*lists):
        rows, groups = split_groups(call.inputs, lists)
        values = rows[call.inputs[0]]
        series = [values.iloc[group] for group in groups]
        fields = [pa.array(map(f, series), pa.float64(), from_pandas=True) for f in call.functions]
        return pa.StructArray.from_arrays(fields, type=call.returns)

    def by_group(*lists):
        rows, groups = split_groups(call.inputs, lists)
        results = [call.function(rows.iloc[group]) for group in groups]
        whole = pa.RecordBatch.from_pandas(pd.concat(results), pa.schema(call.returns), False)
        offsets = pa.array([0, *accumulate(map(len, results))], pa.int32())
        return pa.ListArray.from_arrays(offsets, whole.to_struct_array())

    ways = {
        RowCall: by_row,
        SeriesCall: by_series,
        AggregateCalls: by_aggregate,
        GroupCall: by_group,
    }
    return ways[type(call)]
