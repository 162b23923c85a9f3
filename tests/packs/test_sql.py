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


def test_a_broken_key_is_a_suite_error(grades):
    assert grades("not a query", "select nothing from t") == "error"
