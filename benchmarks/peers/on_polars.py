"""The jobs on Polars: through `map_batches`, and rewritten in its expressions."""

import math
from functools import partial

import polars as pl
import pyarrow as pa

from peers.arrow_calls import batch_type, over_batches, takes_groups
from peers.driver import Driver, by_name
from peers.functions import TARIFFS, trained
from peers.jobs import GROUP_KEY, TEXT, GroupCall, fields_of

col = pl.col


def add_up(frame, column):
    return frame.select(column.sum()).collect().item()


def apply(call, frame):
    function = over_batches(call)
    returns = pl.from_arrow(pa.array([], batch_type(call))).dtype
    if takes_groups(call):
        frame = frame.group_by(GROUP_KEY).agg(call.inputs)
    result = pl.map_batches(
        call.inputs,
        lambda columns: pl.from_arrow(function(*(column.to_arrow() for column in columns))),
        returns,
        is_elementwise=True,
    )
    frame = frame.select(result=result.explode() if isinstance(call, GroupCall) else result)
    if pa.types.is_struct(call.returns):
        frame = frame.unnest("result")
    fields = fields_of(call).items()
    factors = [col(n).str.len_chars().cast(int) if kind == TEXT else col(n) for n, kind in fields]
    return add_up(frame, math.prod(factors[1:], start=factors[0]))


def row_score(frame):
    return add_up(frame, col("x").log1p() * col("y").sqrt())


def row_tax(frame):
    middle, top = (col("x") - 1000).clip(0, 4000), (col("x") - 5000).clip(0)
    return add_up(frame, middle * col("y") / 100 + top * 0.45)


def row_email(frame):
    return add_up(frame, col("email").str.strip_chars().str.to_lowercase().str.len_chars())


def row_regex(frame):
    digits = frame.select(digits=col("phone").str.replace_all("[^0-9]", ""))
    masked = pl.when(col("digits").str.len_bytes() > 6).then("***" + col("digits").str.tail(4))
    return add_up(digits, masked.str.len_chars())


def row_struct(frame):
    parts = frame.select(col("record").str.split_exact(",", 1)).unnest("record")
    return add_up(parts, col("field_1").cast(pl.Int64) * col("field_0").str.len_chars())


def row_date(frame):
    return add_up(frame, col("day").str.to_date("%Y-%m-%d", strict=False).dt.weekday() - 1)


def pandas_lookup(frame):
    return add_up(frame, col("code").replace_strict(TARIFFS, default=0.0, return_dtype=pl.Float64))


def group_stats(frame):
    sold = col("sold")
    size, weighted = sold.count(), (sold * sold.rank("ordinal")).sum()
    shops = frame.group_by("shop").agg(
        a=pl.when(size >= 2).then(2 * weighted / (size * sold.sum()) - 1 - 1 / size),
        b=sold.quantile(0.75, "linear") - sold.quantile(0.25, "linear"),
    )
    return add_up(shops, col("a") * col("b"))


def group_shares(frame):
    sold = col("sold")
    return add_up(frame, sold / sold.sum().over("shop") * sold.rank(descending=True).over("shop"))


def group_timeline(frame):
    nth = col("at").cum_count().over("shop")
    age = (col("at") - col("at").min().over("shop")) / 1000
    gap = (col("at").diff().fill_null(0) / 1000).cum_sum().over("shop") / nth
    return add_up(frame.sort("at"), age * nth * gap)


def model_linear(frame):
    model = trained(trees=False)
    (per_cost, per_sold), base = model.coef_[0], model.intercept_[0]
    odds = base + per_cost * col("cost").fill_null(0) + per_sold * col("sold").fill_null(0)
    return add_up(frame, 1 / (1 + (-odds).exp()))


def sql_filter_group(frame):
    cities = frame.filter(col("age") > 30).group_by("city").agg(col("paid").mean())
    return add_up(cities, col("paid"))


def sql_join(frame):
    both = frame.join(frame.group_by("user").agg(spent=col("paid").sum()), "user")
    return add_up(both, col("paid") / col("spent") * col("age"))


def sql_window(frame):
    paid = col("paid")
    return add_up(frame, (paid.fill_null(-1).rank("ordinal").over("user")) * paid)


def on_engine(engine, query, frame):
    with pl.Config(engine_affinity=engine):
        return query(frame)


def on_both_engines(query):
    return {engine: partial(on_engine, engine, query) for engine in ("streaming", "in-memory")}


class Polars(Driver):
    version = pl.__version__
    rewrites = by_name(
        *(row_score, row_tax, row_email, row_regex, row_struct, row_date, pandas_lookup),
        *(group_stats, group_shares, group_timeline, model_linear),
        *(sql_filter_group, sql_join, sql_window),
    ) | {"builtin_score": row_score, "pandas_score": row_score, "pandas_email": row_email}

    def read(self, path):
        return pl.scan_parquet(path)

    def load(self, path):
        return pl.read_parquet(path).lazy()

    def function_forms(self, call):
        return on_both_engines(partial(apply, call))

    def rewrite_forms(self, job):
        return on_both_engines(self.rewrites[job])
