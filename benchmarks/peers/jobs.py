"""The jobs, described apart from any system.

A job applies its function to a table, and answers with one number: the sum, over the rows of the
result, of the product of their fields. Text counts as its length.
"""

from collections.abc import Callable
from dataclasses import dataclass

import pyarrow as pa

from peers import functions as f
from peers.tables import contacts, readings, sales, visits

DOUBLE, LONG, TEXT = pa.float64(), pa.int64(), pa.string()
GROUP_KEY = "shop"


@dataclass
class Call:
    function: Callable
    inputs: list[str]
    returns: pa.DataType


class RowCall(Call):
    """Values in, a value out."""


class SeriesCall(Call):
    """A batch of rows as Series in, a Series out."""


class GroupCall(Call):
    """A group as a DataFrame in, a DataFrame out."""


@dataclass
class AggregateCalls:
    """For each function, a group as a Series in and a float out."""

    functions: list[Callable]
    inputs: list[str]

    @property
    def returns(self):
        return pa.struct({function.__name__: DOUBLE for function in self.functions})


def fields_of(call) -> dict[str, pa.DataType]:
    if pa.types.is_struct(call.returns):
        return {field.name: field.type for field in call.returns}
    return {"result": call.returns}


@dataclass
class Job:
    about: str
    table: Callable
    rows: int
    # Lazy, since a model has to be trained. None for a job without Python.
    make_call: Callable[[], Call | AggregateCalls] | None = None
    can_be_rewritten: bool = True

    def rows_at(self, scale: float) -> int:
        return max(round(self.rows * scale), 1)


M = 1_000_000
RECORD = pa.struct({"name": TEXT, "count": LONG})
STANDINGS = pa.struct({"share": DOUBLE, "place": DOUBLE})
HISTORY = pa.struct({"age": DOUBLE, "nth": LONG, "gap": DOUBLE})
FORECAST = pa.struct({"forecast": DOUBLE})


def scoring(trees):
    return lambda: SeriesCall(f.chances_by(f.trained(trees)), ["cost", "sold"], DOUBLE)


JOBS = {
    "row_score": Job(
        "A formula, by row", readings, 10 * M, lambda: RowCall(f.score, ["x", "y"], DOUBLE)
    ),
    "pandas_score": Job(
        "The formula, on Series", readings, 10 * M, lambda: SeriesCall(f.scores, ["x", "y"], DOUBLE)
    ),
    "row_tax": Job(
        "Branches, by row", readings, 10 * M, lambda: RowCall(f.tax, ["x", "y"], DOUBLE)
    ),
    "builtin_score": Job("The formula, in built-ins", readings, 10 * M),
    "row_email": Job(
        "Cleaning text, by row", contacts, 2 * M, lambda: RowCall(f.clean_email, ["email"], TEXT)
    ),
    "pandas_email": Job(
        "Cleaning text, on Series",
        contacts,
        2 * M,
        lambda: SeriesCall(f.clean_emails, ["email"], TEXT),
    ),
    "row_regex": Job(
        "A regular expression", contacts, 2 * M, lambda: RowCall(f.masked, ["phone"], TEXT)
    ),
    "row_struct": Job(
        "Text to a struct", contacts, 2 * M, lambda: RowCall(f.parse_record, ["record"], RECORD)
    ),
    "row_date": Job(
        "Parsing dates", contacts, 2 * M, lambda: RowCall(f.day_of_week, ["day"], LONG)
    ),
    "pandas_lookup": Job(
        "A look-up in a dict", contacts, 2 * M, lambda: SeriesCall(f.tariffs, ["code"], DOUBLE)
    ),
    "python_series": Job(
        "Hashing with pandas",
        contacts,
        2 * M,
        lambda: SeriesCall(f.buckets, ["email"], LONG),
        can_be_rewritten=False,
    ),
    "python_row": Job(
        "Parsing mail addresses",
        contacts,
        M // 5,
        lambda: RowCall(f.address, ["email"], TEXT),
        can_be_rewritten=False,
    ),
    "group_stats": Job(
        "Two aggregates per group",
        sales,
        M,
        lambda: AggregateCalls([f.inequality, f.middle_half], ["sold"]),
    ),
    "group_shares": Job(
        "Shares and ranks per group", sales, M, lambda: GroupCall(f.standings, ["sold"], STANDINGS)
    ),
    "group_timeline": Job(
        "Running means per group", sales, M, lambda: GroupCall(f.history, ["at"], HISTORY)
    ),
    "model_linear": Job("Logistic regression", sales, M, scoring(trees=False)),
    "model_trees": Job(
        "Gradient-boosted trees", sales, M, scoring(trees=True), can_be_rewritten=False
    ),
    "python_groups": Job(
        "Training a tree per group",
        sales,
        M // 10,
        lambda: GroupCall(f.fit_tree, ["cost", "sold"], FORECAST),
        can_be_rewritten=False,
    ),
    "sql_filter_group": Job("A filter and an aggregate", visits, 10 * M),
    "sql_join": Job("A join with an aggregate", visits, 10 * M),
    "sql_window": Job("Row numbers per user", visits, 10 * M),
}
