"""The jobs on DuckDB: through Arrow UDFs, and rewritten in SQL."""

from functools import partial
from itertools import count

import duckdb
import pyarrow as pa

from peers.arrow_calls import batch_type, over_batches, takes_groups
from peers.driver import Driver
from peers.functions import TARIFFS, trained
from peers.jobs import GROUP_KEY, TEXT, GroupCall, fields_of

SCORE = "SELECT sum(ln(1 + x) * sqrt(y)) FROM input"
EMAIL = "SELECT sum(length(lower(trim(email)))) FROM input"
REWRITES = {
    "builtin_score": SCORE,
    "row_score": SCORE,
    "pandas_score": SCORE,
    "row_tax": """
        SELECT sum(least(greatest(x - 1000, 0), 4000) * y / 100 + greatest(x - 5000, 0) * 0.45)
        FROM input""",
    "row_email": EMAIL,
    "pandas_email": EMAIL,
    "row_regex": """
        SELECT sum(CASE WHEN length(digits) > 6 THEN length('***' || right(digits, 4)) END)
        FROM (SELECT regexp_replace(phone, '[^0-9]+', '', 'g') AS digits FROM input)""",
    "row_struct": """
        SELECT sum(length(parts[1]) * parts[2]::BIGINT)
        FROM (SELECT string_split(record, ',') AS parts FROM input)""",
    "row_date": "SELECT sum(isodow(try_cast(day AS DATE)) - 1) FROM input",
    "pandas_lookup": "SELECT sum(coalesce(tariff, 0)) FROM input LEFT JOIN tariffs USING (code)",
    "group_stats": """
        SELECT sum((2 * weighted / (size * total) - 1 - 1 / size) * (quartiles[2] - quartiles[1]))
        FROM (
            SELECT count(*) AS size, sum(sold) AS total, sum(sold * nth) AS weighted,
                quantile_cont(sold, [0.25, 0.75]) AS quartiles
            FROM (
                SELECT shop, sold, row_number() OVER (PARTITION BY shop ORDER BY sold) AS nth
                FROM input WHERE sold IS NOT NULL)
            GROUP BY shop HAVING size >= 2)""",
    "group_shares": """
        SELECT sum(share * place) FROM (
            SELECT sold / sum(sold) OVER (PARTITION BY shop) AS share,
                rank() OVER (PARTITION BY shop ORDER BY sold DESC) AS place
            FROM input)""",
    "group_timeline": """
        SELECT sum(age * nth * gap) FROM (
            SELECT age, nth, avg(step) OVER (PARTITION BY shop ORDER BY nth) AS gap FROM (
                SELECT shop, ("at" - first("at") OVER shops) / 1000 AS age,
                    row_number() OVER shops AS nth,
                    coalesce("at" - lag("at") OVER shops, 0) / 1000 AS step
                FROM input WINDOW shops AS (PARTITION BY shop ORDER BY "at")))""",
    "sql_filter_group": """
        SELECT sum(mean) FROM (SELECT avg(paid) AS mean FROM input WHERE age > 30 GROUP BY city)""",
    "sql_join": """
        SELECT sum(paid / spent * age)
        FROM input JOIN (SELECT user, sum(paid) AS spent FROM input GROUP BY user) USING (user)""",
    "sql_window": """
        SELECT sum(nth * paid) FROM (
            SELECT paid, row_number() OVER (PARTITION BY user ORDER BY paid NULLS FIRST) AS nth
            FROM input)""",
}


def ask(query, table):
    return table.query("input", query).fetchall()[0][0]


def model_linear(table):
    model = trained(trees=False)
    (per_cost, per_sold), base = model.coef_[0], model.intercept_[0]
    odds = f"{base:.17e} + {per_cost:.17e} * ifnull(cost, 0) + {per_sold:.17e} * ifnull(sold, 0)"
    return ask(f"SELECT sum(1 / (1 + exp(-({odds})))) FROM input", table)


def query_through(name, call):
    inputs, rows = [f'"{column}"' for column in call.inputs], "input"
    if takes_groups(call):
        lists = ", ".join(f"list({column}) AS {column}" for column in inputs)
        rows = f"(SELECT {lists} FROM input GROUP BY {GROUP_KEY})"
    result = f"{name}({', '.join(inputs)})"
    if isinstance(call, GroupCall):
        result = f"unnest({result})"
    prefix = "result." if pa.types.is_struct(call.returns) else ""
    factors = [
        f"length({prefix}{field})" if kind == TEXT else prefix + field
        for field, kind in fields_of(call).items()
    ]
    return f"SELECT sum({' * '.join(factors)}) FROM (SELECT {result} AS result FROM {rows})"


class DuckDB(Driver):
    version = duckdb.__version__
    rewrites = {job: partial(ask, query) for job, query in REWRITES.items()} | {
        "model_linear": model_linear
    }

    def __init__(self):
        self.duck = duckdb.connect(config={"autoinstall_known_extensions": False})
        self.names = (f"name_{number}" for number in count())
        tariffs = pa.table({"code": list(TARIFFS), "tariff": list(TARIFFS.values())})
        self.duck.from_arrow(tariffs).create("tariffs")

    def read(self, path):
        return self.duck.read_parquet(path)

    def load(self, path):
        self.read(path).create(name := next(self.names))
        return self.duck.table(name)

    def function_forms(self, call):
        function, name = over_batches(call), next(self.names)
        returns = self.duck.from_arrow(pa.table({"result": pa.array([], batch_type(call))})).types[
            0
        ]
        self.duck.create_function(
            name, function, None, returns, type="arrow", null_handling="special"
        )
        return {"": partial(ask, query_through(name, call))}
