"""SQL text: types, expressions and queries."""

from datetime import date, timedelta
from decimal import Decimal

import pytest
from pyspark import errors
from pyspark.sql import functions as F
from pyspark.sql.types import DataType


@pytest.fixture
def sql(spark):
    sales = [(1, "a", 10), (2, "a", 30), (3, "b", 5), (4, None, None)]
    spark.createDataFrame(sales, "id int, shop string, amount int").createOrReplaceTempView("sales")
    shops = [("a", "Oslo"), ("c", "Rome")]
    spark.createDataFrame(shops, "shop string, city string").createOrReplaceTempView("shops")
    yield spark.sql
    spark.catalog.dropTempView("sales")
    spark.catalog.dropTempView("shops")


@pytest.mark.parametrize(
    ("text", "simple"),
    [
        (" LONG ", "bigint"),
        ("decimal(12, 3)", "decimal(12,3)"),
        ("numeric(5)", "decimal(5,0)"),
        ("array<map<string,array<short>>>", "array<map<string,array<smallint>>>"),
        ("a: byte, `b c` real, v void", "struct<a:tinyint,b c:float,v:void>"),
        ("date date, from string, order long", "struct<date:date,from:string,order:bigint>"),
        ("struct<t:timestamp, n:timestamp_ntz>", "struct<t:timestamp,n:timestamp_ntz>"),
        (
            "b binary, f boolean, d dec, l timestamp_ltz",
            "struct<b:binary,f:boolean,d:decimal(10,0),l:timestamp>",
        ),
        ("i interval day to second", "struct<i:interval day to second>"),
        ("interval year", "interval year"),
        ("struct<>", "struct<>"),
    ],
)
def test_types(text, simple):
    assert DataType.fromDDL(text).simpleString() == simple


def test_a_field_may_be_required_and_commented():
    [field] = DataType.fromDDL("a int not null comment 'why'")
    assert (field.nullable, field.metadata) == (False, {"comment": "why"})


@pytest.mark.parametrize(
    "text", ["", "nonsense", "a nonsense", "array<int", "array", "a int b int"]
)
def test_a_bad_type(text):
    with pytest.raises(errors.ParseException):
        DataType.fromDDL(text)


@pytest.mark.parametrize(
    ("text", "value", "data_type"),
    [
        ("-2147483648", -(2**31), "int"),
        ("2147483648", 2**31, "bigint"),
        ("9223372036854775808", Decimal(2**63), "decimal(19,0)"),
        ("0.050", Decimal("0.050"), "decimal(3,3)"),
        ("1e2", 100.0, "double"),
        ("-128Y", -128, "tinyint"),
        ("2L + 1.5D", 3.5, "double"),
        ("1.50BD", Decimal("1.50"), "decimal(3,2)"),
        ("'a\\tb' \"c\" || r'\\d'", "a\tbc\\d", "string"),
        ("""'it''s ""so"" \\'' || "a""b''" || ''""", """it's ""so"" 'a"b''""", "string"),
        ("x'6162'", b"ab", "binary"),
        ("date '2024-02-28' + interval 2 days", date(2024, 3, 1), "date"),
        ("interval 1 day 2 hours", timedelta(hours=26), "interval day to hour"),
        ("interval '-1 02:03' day to minute", -timedelta(1, 7380), "interval day to minute"),
        ("interval '1 week 5 milliseconds'", timedelta(7, 0, 5000), "interval day to second"),
        ("1 | 2 & 4", 1, "int"),
        ("1 + 1 << 2 ^ 1", 9, "int"),
        ("-1 >>> 28", 15, "int"),
        ("7 div 2 - 7 % 2", 2, "bigint"),
        ("cast(2.9 as int) + '1'::int", 3, "int"),
        ("try_cast('x' as int)", None, "int"),
        ("case 2 when 1 then 'a' when 2 then 'b' end", "b", "string"),
        ("if(null is null, 1, 2)", 1, "int"),
        ("2 not between 1 and 3 or 2 not in (1, 2)", False, "boolean"),
        ("null is distinct from 1 and true is not false and 1 <> 2", True, "boolean"),
        ("'a%' like 'a/%' escape '/' and 'ab' not like 'b%'", True, "boolean"),
        ("'Ab' ilike any ('x', 'a_') and 'ab' rlike '^a'", True, "boolean"),
        (
            "trim(leading 'x' from 'xax') || trim('x', 'xbx') || substring('cde' from 2 for 1)",
            "axbd",
            "string",
        ),
        ("extract(year from date '2024-02-28')", 2024, "int"),
        ("array(struct(1 as a), struct(2 as a))[1].a + map('k', 5)['k']", 7, "int"),
        ("transform(array(5, 6), (x, i) -> x * i + id)", [0, 6], "array<bigint>"),
    ],
)
def test_expressions(spark, text, value, data_type):
    df = spark.range(1).selectExpr(text)
    assert (df.first()[0], df.dtypes[0][1]) == (value, data_type)


def test_columns_are_named_as_in_spark(spark):
    names = {
        "id + 1": "(id + 1)",
        "-id": "(- id)",
        "+id": "(+ id)",
        "id != 1": "(NOT (id = 1))",
        "id is not null": "(id IS NOT NULL)",
        "pow(id, 2)": "pow(id, 2)",
        "ceiling(id)": "ceiling(id)",
        "nvl(id, 0)": "nvl(id, 0)",
        "cast(id as string)": "id",
        "1L": "1",
        "date '2024-01-02'": "DATE '2024-01-02'",
        "id `a b`": "a b",
    }
    assert spark.range(1).selectExpr(*names).columns == list(names.values())
    assert spark.range(1).selectExpr("count(*)", "count(distinct id)").columns == [
        "count(1)",
        "count(DISTINCT id)",
    ]


def test_a_long_condition(spark):
    assert spark.range(2000).filter(" or ".join(f"id = {n}" for n in range(1200))).count() == 1200


@pytest.mark.parametrize(
    "text",
    [
        "",
        "1 +",
        "'open",
        "1; 2",
        "(" * 5000 + "1" + ")" * 5000,
        "1 &",
        "1 in ()",
        "cast(1 as decimal(a))",
        "interval '1' day to",
        "1e400",
    ],
)
def test_a_bad_expression(spark, text):
    with pytest.raises(errors.ParseException):
        spark.range(1).selectExpr(text)


@pytest.mark.parametrize(
    ("query", "rows"),
    [
        ("select 1, 'a';", [(1, "a")]),
        ("values (1, 'a'), (2, null)", [(1, "a"), (2, None)]),
        ("select t.y from values (1, 2) as t(x, y)", [(2,)]),
        ("select * from range(1, 6, 2)", [(1,), (3,), (5,)]),
        ("select * except (shop) from sales where id = 1", [(1, 10)]),
        ("select distinct shop from sales order by 1 desc", [("b",), ("a",), (None,)]),
        ("select id from sales order by amount nulls last limit 2 offset 1", [(1,), (2,)]),
        ("select shop s, sum(amount) from sales group by s having count(*) > 1", [("a", 40)]),
        (
            "select shop, max(id) from sales group by all order by sum(amount) desc",
            [("a", 2), ("b", 3), (None, 4)],
        ),
        (
            "select shop, count(*) from shops group by rollup(shop) order by 1",
            [(None, 2), ("a", 1), ("c", 1)],
        ),
        (
            "select count(*) from shops group by grouping sets ((shop), ()) order by 1",
            [(1,), (1,), (2,)],
        ),
        ("select id % 2, count(*) from sales group by 1 order by all", [(0, 2), (1, 2)]),
        ("select count(*) filter (where amount > 5), count(shop) from sales", [(2, 3)]),
        (
            "select id, city from sales join shops using (shop) order by id",
            [(1, "Oslo"), (2, "Oslo")],
        ),
        ("select * from shops natural join sales where id = 2", [("a", "Oslo", 2, 30)]),
        ("select h.shop from shops h left anti join sales s on h.shop = s.shop", [("c",)]),
        ("select count(*) from sales s full outer join shops h on s.shop = h.shop", [(5,)]),
        ("select count(*) from sales a, sales b where a.id < b.id", [(6,)]),
        (
            "with big(n) as (select id from sales where amount > 5), "
            "pairs as (select a.n + b.n total from big a cross join big b) "
            "select max(total) from (select * from pairs) p",
            [(4,)],
        ),
        ("select shop from sales intersect select shop from shops", [("a",)]),
        ("select shop from shops except select shop from sales", [("c",)]),
        ("select 2 n union select 1 union all (select 1) order by n limit 2", [(1,), (1,)]),
        (
            "select sum(amount) over (order by id rows 1 preceding), rank() over w from sales "
            "window w as (partition by shop order by amount desc) order by id",
            [(10, 2), (40, 1), (35, 1), (5, 1)],
        ),
        (
            "select id, t.n from sales lateral view explode(array(7, 8)) t as n where id = 1",
            [(1, 7), (1, 8)],
        ),
    ],
)
def test_queries(sql, query, rows):
    assert sql(query).collect() == rows


def test_a_long_union(spark):
    df = spark.sql(" union all ".join(f"select {n} n" for n in range(600)))
    assert df.agg(F.sum(df.n)).first() == (179_700,)


def test_parameters_stay_values(spark, sql):
    query = "select id from sales where shop = :shop order by id limit :n"
    assert sql(query, args={"shop": "a", "n": 1}).collect() == [(1,)]
    assert sql(query, args={"shop": "' or true --", "n": 9}).collect() == []
    assert sql("with t as (select ? a) select ? - a from t", args=[1, 10]).first() == (9,)
    assert sql("select max({df.id}) from {df}", df=spark.range(4)).first() == (3,)
    with pytest.raises(errors.AnalysisException, match="UNBOUND_SQL_PARAMETER"):
        sql(query, args={"n": 1})


def test_a_registered_function(spark, sql):
    spark.udf.register("plus", lambda a, b=1: a + b, "int")
    assert sql("select PLUS(id), plus(id, b => 5) from sales where id = 2").first() == (3, 7)
    assert spark.range(1).select(F.call_udf("plus", F.col("id"))).first() == (1,)


@pytest.mark.parametrize(
    ("query", "name"),
    [
        ("select * from sales tablesample (bucket 1 out of 4 on id)", "TABLESAMPLE"),
        ("with recursive t as (select 1 union select * from t) select * from t", "recursive"),
    ],
)
def test_a_missing_feature_is_named(sql, query, name):
    with pytest.raises(NotImplementedError, match=name):
        sql(query)


def test_session_variables(spark):
    spark.sql("DECLARE OR REPLACE VARIABLE top INT DEFAULT 1 + 1")
    spark.sql("DECLARE since = TIMESTAMP'2024-01-02 03:04:05'")
    spark.sql("DECLARE id DECIMAL(3, 1)")
    query = "SELECT id, session.id AS v, top, hour(since) AS h FROM range(9) WHERE id = top"
    assert spark.sql(query).first().asDict() == {"id": 2, "v": None, "top": 2, "h": 3}
    spark.sql("SET VAR top = (SELECT max(id) FROM range(4)), id = greatest(top, :n);", {"n": 1})
    assert spark.sql(query).first() == (3, 2, 3, 3)
    spark.sql("SET VARIABLE top = DEFAULT")
    assert spark.sql("SELECT * FROM range(9) LIMIT top").count() == 2
    with pytest.raises(errors.AnalysisException, match="VARIABLE_ALREADY_EXISTS"):
        spark.sql("DECLARE top = 1")
    for name in ("top", "since", "id"):
        spark.sql(f"DROP TEMPORARY VARIABLE {name}")
    with pytest.raises(errors.AnalysisException, match="UNRESOLVED_VARIABLE"):
        spark.sql("SET VAR top = 1")
