import json
import shutil
from pathlib import Path

import pytest
from pyspark.errors import AnalysisException, ParseException, PySparkException
from pyspark.sql import SparkSession


@pytest.fixture
def warehouse(tmp_path):
    return tmp_path / "warehouse"


@pytest.fixture
def open_session(spark, warehouse):
    def open_session():
        spark.stop()
        if running := SparkSession.getActiveSession():
            running.stop()
        builder = SparkSession.builder.master("local[2]")
        return builder.config("spark.sql.warehouse.dir", str(warehouse)).getOrCreate()

    yield open_session
    if running := SparkSession.getActiveSession():
        running.stop()


@pytest.fixture
def session(open_session):
    return open_session()


@pytest.fixture
def sql(session):
    def run(*statements):
        results = [session.sql(statement).collect() for statement in statements]
        return sorted(map(tuple, results[-1]), key=repr)

    return run


def test_tables_and_views_last_across_sessions(open_session, warehouse):
    first = open_session()
    first.sql("create database Shop comment 'ours'")
    first.range(4).selectExpr("id % 2 k", "id").write.partitionBy("k").saveAsTable("shop.Sales")
    first.sql("use shop")
    first.sql("create view odd (n) as select id from sales where k = 1")
    second = open_session()
    assert (warehouse / "shop.db/sales/k=1").is_dir()
    assert second.table("spark_catalog.shop.sales").dtypes == [("id", "bigint"), ("k", "bigint")]
    assert sorted(row.n for row in second.table("shop.odd").collect()) == [1, 3]
    assert second.catalog.getDatabase("shop").description == "ours"
    listed = [(t.name, t.tableType) for t in second.catalog.listTables("shop")]
    assert listed == [("odd", "VIEW"), ("sales", "MANAGED")]
    assert [c.isPartition for c in second.catalog.listColumns("shop.sales")] == [False, True]


def test_the_stored_warehouse_of_format_1_opens(open_session, warehouse):
    shutil.copytree(Path(__file__).parent / "warehouse_v1", warehouse)
    session = open_session()
    assert sorted(map(tuple, session.table("shop.sales").collect())) == [(1, "a/b"), (2, "c")]
    assert [tuple(row) for row in session.table("shop.total").collect()] == [(3,)]
    assert [tuple(row) for row in session.table("notes").collect()] == [("x;y", 1.5)]


def test_a_newer_format_is_refused(sql, warehouse):
    sql("create table t (a int)")
    file = warehouse / ".catalog/default/t.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"format_version": 2}))
    for statement in ("select * from t", "drop table t", "create table t (b int)"):
        with pytest.raises(PySparkException, match="format version 2.*Upgrade"):  # noqa: RUF043
            sql(statement)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        ({"options": {"sep": 1}}, "`options` holds 1 in place of a str"),
        ({"partition_by": ["b"]}, "the partition column `b` is not in the schema"),
        ({"colour": "red"}, "the field `colour` is unknown"),
        ({"schema": {}}, "fields"),
    ],
)
def test_a_damaged_definition_is_named(sql, warehouse, damage, cause):
    sql("create table t (a int)")
    file = warehouse / ".catalog/default/t.json"
    stored = json.loads(file.read_text())
    file.write_text(json.dumps(stored | {"table": stored["table"] | damage}))
    with pytest.raises(PySparkException, match=f"t.json is damaged: .*{cause}"):
        sql("select * from t")


def test_save_modes(session, sql):
    def save(query, mode=None):
        session.sql(query).write.saveAsTable("t", mode=mode)

    save("select 1 a, 2 b")
    earlier = session.table("t")
    save("select 4 b, 3 a", "append")
    save("select 0 a, 0 b", "ignore")
    session.sql("select 5 b, 6 a").write.insertInto("t")
    assert sorted(map(tuple, earlier.collect())) == [(1, 2), (3, 4), (5, 6)]
    with pytest.raises(AnalysisException, match="TABLE_OR_VIEW_ALREADY_EXISTS"):
        save("select 1 a")
    with pytest.raises(PySparkException, match="DIVIDE_BY_ZERO"):
        save("select 1 / (a - 3) c from t", "overwrite")
    save("select string(sum(a)) c from t", "overwrite")
    assert sql("select c from t") == [("9",)]


def test_inserts_into_partitions(session, sql):
    sql(
        "create table t (a int, p string, q int) using csv partitioned by (p, q)",
        "insert into t values (1, 'x', 1), (2, 'x', 2), (3, 'y', 1), (4, null, 1)",
        "insert overwrite table t partition (p = 'x', q) select 5, 3",
        "insert into t partition (p = '007', q = 01) values (6)",
        "insert into t (q, a) values (2, 7)",
        "truncate table t partition (q = 2)",
    )
    assert sql("select * from t") == [(3, "y", 1), (4, None, 1), (5, "x", 3), (6, "007", 1)]
    sql("set spark.sql.sources.partitionOverwriteMode = dynamic")
    sql("insert overwrite t select a * 10, p, q from t where p = 'y'")
    sql("alter table t drop partition (p = 'x')")
    assert sql("select a from t") == [(30,), (4,), (6,)]
    assert sql("show partitions t")[0] == ("p=007/q=1",)
    assert sql("truncate table t", "select * from t") == []


def test_an_external_table_keeps_its_files(session, sql, tmp_path):
    folder = tmp_path / "outside"
    session.sql("select 1 a, 2 k").write.partitionBy("k").csv(str(folder), header=True)
    sql(f"create table t using csv options (header true, inferSchema 'true') location '{folder}'")
    assert sql("insert into t values (3, 4)", "select * from t") == [(1, 2), (3, 4)]
    sql("drop table t")
    assert session.catalog.createTable("u", str(folder), "csv", header="true").count() == 2


def test_a_cached_table_sees_inserts(session, sql):
    sql("create table t as select 1 a", "cache table t", "select * from t")
    assert sql("insert into t values (2)", "select * from t") == [(1,), (2,)]
    assert session.catalog.isCached("t")


def test_views_keep_their_columns_and_ignore_temporary_ones(sql):
    sql("create table t as select 1 a", "create view v as select * from t")
    sql("alter table t add columns (b int)", "create temp view t as select 9 a")
    assert sql("select * from v") == [(1,)]
    with pytest.raises(AnalysisException, match="RECURSIVE_VIEW"):
        sql("create or replace view v as select * from v")


def test_show_describe_rename_and_drop(sql, warehouse):
    sql("create schema d", "create table d.s (a int comment 'x') partitioned by (p string)")
    sql("insert into d.s values (1, 'a')", "alter table d.s rename to t")
    assert sql("show tables in d like 't*'") == [("d", "t", False)]
    assert sql("show databases") == [("d",), ("default",)]
    assert ("a", "int", "x") in sql("describe d.t")
    assert ("Type", "MANAGED", "") in sql("desc extended d.t")
    assert sql("select x.a from d.t x join d.t y on x.a = y.a") == [(1,)]
    sql("drop database d cascade")
    assert not (warehouse / "d.db").exists()


@pytest.mark.parametrize(
    ("statement", "condition"),
    [
        ("create table `../up` (a int)", "INVALID_SCHEMA_OR_RELATION_NAME"),
        ("create database `..`", "INVALID_SCHEMA_OR_RELATION_NAME"),
        ("create table `..`.up as select 1", "SCHEMA_NOT_FOUND"),
        ("alter table t rename to `/tmp/up`", "INVALID_SCHEMA_OR_RELATION_NAME"),
        ("drop table `..`", "TABLE_OR_VIEW_NOT_FOUND"),
        ("drop view t", "WRONG_COMMAND_FOR_OBJECT_TYPE"),
        ("create database default", "SCHEMA_ALREADY_EXISTS"),
        ("insert into t values ('1', 'a')", "CANNOT_SAFELY_CAST"),
        ("insert into t values (1)", "NOT_ENOUGH_DATA_COLUMNS"),
        ("insert into t values (5000000000, 'a')", "CAST_OVERFLOW"),
    ],
)
def test_refusals(sql, statement, condition):
    sql("create table t (a int) partitioned by (p string)", "set spark.sql.ansi.enabled=false")
    with pytest.raises(PySparkException, match=condition):
        sql(statement)


def test_a_malformed_statement_does_nothing(sql):
    sql("create table t (a int)")
    with pytest.raises(ParseException):
        sql("drop table t, u")
    assert sql("show tables") == [("default", "t", False)]


def test_partition_values_stay_in_the_table(sql, warehouse):
    sql("create table t (a int) partitioned by (p string)")
    assert sql("insert into t values (1, '../../up')", "select p from t") == [("../../up",)]
    assert [path.name for path in warehouse.parent.iterdir()] == ["warehouse"]


def test_a_folder_in_the_way_is_not_adopted(sql, warehouse):
    (warehouse / "t").mkdir(parents=True)
    (warehouse / "t/mine.txt").write_text("keep")
    with pytest.raises(PySparkException, match="LOCATION_ALREADY_EXISTS"):
        sql("create table t as select 1")


def test_altering_and_showing_definitions(sql):
    sql(
        "create database shop",
        "create table shop.t (id int, p int) partitioned by (p) tblproperties (a = 1, b = 2)",
        "with s as (select 7 n) insert into shop.t select n, 1 from s",
        "insert into shop.t values (default, 2)",
        "alter table shop.t unset tblproperties (a)",
        "alter table shop.t alter column id comment 'it\\'s'",
        "alter table shop.t add if not exists partition (p = 3)",
    )
    assert sql("select shop.t.id, spark_catalog.shop.t.p from shop.t") == [(7, 1), (None, 2)]
    assert sql("show partitions shop.t partition (p = 2)") == [("p=2",)]
    assert sql("show tblproperties shop.t ('b')") == [("b", "2")]
    [(definition,)] = sql("show create table shop.t")
    assert definition == (
        "CREATE TABLE spark_catalog.shop.t (\n  id INT COMMENT 'it\\'s',\n  p INT)\n"
        "USING parquet\nPARTITIONED BY (p)\nTBLPROPERTIES (\n  'b' = '2')\n"
    )
    assert sql("drop table shop.t", definition, "show create table shop.t") == [(definition,)]
    assert sql("create view v as select 1", "alter view v as select 2", "table v") == [(2,)]
    assert sql("alter table shop.t add column s struct<x: int>", "table shop.t") == []
    assert "s STRUCT<x: INT>" in sql("show create table shop.t")[0][0]
    assert sql("use shop", "select current_database()") == [("shop",)]
    assert "Scan parquet" in sql("explain select * from t")[0][0]
