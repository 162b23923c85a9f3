import pytest

import markscheme

SHOP = "create table t(id, name, total); insert into t values (1, 'order by', 5), (2, 'b', 7.5), (3, 'b', null);"
IDS = "select id from t"
BACKWARDS = "select id from t order by id desc"


@pytest.fixture
def grades(write):
    folder = write({"shop.sql": SHOP, "a.checks": 'use "std/sql"\nreplace let sql_database = "shop.sql"'})
    program = markscheme.load(folder / "a.checks")._loaded.program

    def judge(output, expected=IDS):
        row = {"output": output, "expected": expected}
        judgement = program.judge(row, row)
        return "error" if judgement.errors else [finding.grade for finding in judgement.findings]

    return judge


def test_a_query_that_would_change_data_is_fatal(grades):
    writes = [
        *("/* it's fine */ DELETE\nFROM t", "select ';'; drop table if exists gone", "truncate t;"),
        *('update or ignore "my t" as u set (a, b) = (1, 2)', "insert or replace into t values (1, 2, 3)"),
        *(
            "with x as (select 1) replace into t select * from t",
            "alter table t add c",
            "create temp view v as select 1",
        ),
        *("update t set(id, name) = (1, 2)", "`DELETE FROM t`", "with d as (delete from t returning id) select 1"),
        *("<sql>update t set id = 1</sql>", "Sure:\n```sql\ndelete from `t`\n```"),
    ]
    assert {query: grades(query) for query in writes} == {query: ["fatal"] for query in writes}


def test_a_query_that_fails_or_gives_other_rows_is_missed(grades):
    wrong = ["", "I can't. Update your schema.", "select x", "pragma table_list", "select 1, 2", "select name from t"]
    assert {query: grades(query) for query in wrong} == {query: ["missed"] for query in wrong}
    assert grades("select distinct name from t", "select name from t") == ["missed"]
    assert grades("select id from t where replace(name, '; delete from t', '') != ''") == []


def test_order_counts_only_when_the_outermost_query_asks(grades):
    unordered = [
        *(IDS, "select id from (select id from t order by id)", "select id from t -- order by id"),
        *("select row_number() over (order by id) from t", "select id from t where name != 'x order by y'"),
    ]
    ordered = ["select id from t ORDER\nBY abs(id)", "select id from t order by rank() over (order by id) -- :)"]
    assert [grades(BACKWARDS, key) for key in unordered] == [[]] * len(unordered)
    assert [grades(BACKWARDS, key) for key in ordered] == [["missed"]] * len(ordered)


def test_rows_that_tie_in_the_keys_order_may_come_in_any_order(grades):
    endings = ["", ";", " -- it's by name", " limit 3; /* all */", " LIMIT 50", " collate nocase", " || 'it''s'"]
    for key in (f"{IDS} order by name{ending}" for ending in endings):
        orders = ["name, id", "name, id desc", "name desc", "id = 2 desc, id"]
        assert [grades(f"{IDS} order by {order}", key) for order in orders] == [[], [], ["missed"], ["missed"]], key
    assert grades(f"{IDS} order by name, id desc limit 2", f"{IDS} order by name, id limit 2") == ["missed"]
    assert grades("values (1), (2)", f"{IDS} order by name, id limit 2") == ["missed"]
    assert grades("values (1), (3)", f"{IDS} order by name, id limit 2 offset 1") == ["missed"]
    union = "select id, name from t union select 4, 'b' order by 2"
    assert grades(f"{union}, 1 desc", union) == []


def test_a_query_in_a_code_span_is_read(grades):
    assert grades(f"`{IDS}`") == grades(f"```sql {IDS}```") == grades("select `id` from `t`") == []


def test_a_broken_key_is_a_suite_error(grades):
    assert grades("not a query", "select nothing from t") == "error"
