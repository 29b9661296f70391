"""Calls a function on rows, a batch, whole groups or window frames. It needs no session."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from broadhead.worker import failures
from broadhead.worker.failures import CallFailed
from broadhead.worker.library import Slicer, library_for
from broadhead.worker.native import Field, Table, call_on_rows
from broadhead.worker.request import (
    BATCHED_GROUP_KINDS,
    GROUPED_MAP_KINDS,
    ROW_KINDS,
    SCALAR_KINDS,
    Request,
    Site,
)
from broadhead.worker.results import (
    FrameResults,
    finish_column,
    iterate,
    scalar_result,
    spark_error,
)

Function = Callable[..., Any]
# A table, and the offsets of the groups in it.
Side = tuple[Table, list[int]]


def run_call(request: Request, function: Function) -> list[Table]:
    site, (first, *rest) = request.site, request.tables
    if request.verb == b"window":
        offsets, *frames = map(_positions, rest)
        return [aggregate_frames(site, function, (first, offsets), zip(*frames, strict=True))]
    if site.kind in ROW_KINDS:
        return [map_rows(site, function, first)]
    if site.kind in SCALAR_KINDS:
        return [map_batch(site, function, batch) for batch in request.tables]
    sides = list(zip(rest[::2], map(_positions, rest[1::2]), strict=True))
    if site.kind in GROUPED_MAP_KINDS:
        return map_groups(site, function, first, sides)
    return [aggregate_groups(site, function, first, sides[0])]


def map_rows(site: Site, function: Function, args: Table) -> Table:
    builder = site.new_builder(site.result)
    try:
        call_on_rows(function, args, site.keywords, builder)
    except BaseException as error:
        raise CallFailed(failures.describe_row(site, function, args, len(builder))) from error
    return finish_column(builder)


def map_batch(site: Site, function: Function, args: Table) -> Table:
    library = library_for(site)
    arguments = [library.batch_argument(column, args.rows) for column in args.columns]
    try:
        result = scalar_result(site, library, _with_keywords(site, function)(*arguments))
        if result.rows != args.rows:
            mismatch = spark_error(
                "RESULT_ROWS_MISMATCH", output_length=result.rows, input_length=args.rows
            )
            mismatch.add_note("Spark 4.1 calls this error SCHEMA_MISMATCH_FOR_PANDAS_UDF.")
            raise mismatch
    except BaseException as error:
        raise CallFailed(failures.describe_batch(site, function, args)) from error
    return result


def map_groups(site: Site, function: Function, keys: Table, sides: Sequence[Side]) -> list[Table]:
    """The rows, and the offsets of each group's."""
    offsets = [0]
    library = library_for(site)
    results = FrameResults(site, library, allow_extra_columns=False)
    in_batches = site.kind in BATCHED_GROUP_KINDS
    slicers: list[Slicer]
    if in_batches:
        slicers = [lambda group: map(library.batch_frame, _batches(site, sides[0], group))]
    else:
        slicers = [library.frame_slicer(*side) for side in sides]
    if len(failures.positional_parameters(function)) > len(sides):
        parts = [library.key_slicer(column, keys.rows) for column in keys.columns]
        slicers.insert(0, lambda group: tuple([part(group) for part in parts]))

    def call(group: int) -> None:
        result = function(*[slicer(group) for slicer in slicers])
        for frame in iterate(library, result, library.frame_name) if in_batches else (result,):
            results.add(frame)
        offsets.append(results.rows)

    _for_each_group(call, keys, sides)
    positions = site.new_builder(Field.from_json('"integer"'))
    positions.extend(offsets)
    return [results.finish(), finish_column(positions)]


def aggregate_groups(site: Site, function: Function, keys: Table, side: Side) -> Table:
    library = library_for(site)
    builder = site.new_builder(site.result)
    table, offsets = side

    def arguments(batch: Table) -> Any:
        whole = (0, batch.rows)
        return one_or_tuple([library.column_slicer(column, whole)(0) for column in batch.columns])

    slicers: list[Slicer]
    if site.kind in BATCHED_GROUP_KINDS:
        slicers = [lambda group: map(arguments, _batches(site, side, group))]
    else:
        slicers = [library.column_slicer(column, offsets) for column in table.columns]
        function = _with_keywords(site, function)

    def call(group: int) -> None:
        library.append(builder, function(*[slicer(group) for slicer in slicers]))

    _for_each_group(call, keys, [side])
    return finish_column(builder)


def aggregate_frames(
    site: Site, function: Function, partitions: Side, frames: Iterable[tuple[int, ...]]
) -> Table:
    """Each frame is the number of its partition, its first row and its end."""
    library = library_for(site)
    builder = site.new_builder(site.result)
    table, offsets = partitions
    slicers = [library.column_slicer(column, offsets) for column in table.columns]
    call = _with_keywords(site, function)
    current, columns = -1, []
    for partition, begin, end in frames:
        if partition != current:
            current, columns = partition, [slicer(partition) for slicer in slicers]
        first = offsets[partition]
        try:
            frame = [library.window_frame(values, begin - first, end - first) for values in columns]
            library.append(builder, call(*frame))
        except BaseException as error:
            args = table.slice(begin, end)
            raise CallFailed(failures.describe_batch(site, function, args)) from error
    return finish_column(builder)


def one_or_tuple(arguments: Sequence[Any]) -> Any:
    """An item of the iterator that a function of several columns reads."""
    return arguments[0] if len(arguments) == 1 else tuple(arguments)


def _for_each_group(call: Callable[[int], None], keys: Table, sides: Sequence[Side]) -> None:
    for group in range(keys.rows):
        try:
            call(group)
        except BaseException as error:
            rows = sum(offsets[group + 1] - offsets[group] for _, offsets in sides)
            raise CallFailed(failures.describe_group(keys, group, rows)) from error


def _batches(site: Site, side: Side, group: int) -> Iterator[Table]:
    table, offsets = side
    stop = offsets[group + 1]
    for start in range(offsets[group], stop, site.batch_rows):
        yield table.slice(start, min(start + site.batch_rows, stop))


def _with_keywords(site: Site, function: Function) -> Function:
    count = len(site.keywords)
    if not count:
        return function
    return lambda *args: function(
        *args[:-count], **dict(zip(site.keywords, args[-count:], strict=True))
    )


def _positions(table: Table) -> list[int]:
    return table.columns[0].to_list()
