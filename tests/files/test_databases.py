import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from markscheme import limits
from markscheme.diagnostics import MarkschemeError
from markscheme.files.databases import Database
from markscheme.files.options import ReadContext
from markscheme.files.sql_guard import DatabaseFault, SqlFailed

DUMP = """
PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
create table t(id integer primary key, day text default current_timestamp, word text);
insert into t values (1, '2031-04-09', 'now'), (2, date('2031-04-09', '+1 month'), 'a;b');
create index by_year on t(strftime('%Y', day));
create view today as select date('now');
create view dice as select random();
create virtual table notes using fts5(body);
insert into notes values ('green tea');
create virtual table places using rtree(id, west, east);
COMMIT;
VACUUM;
"""
FOREVER = "with recursive n(i) as (select 1 union all select i + 1 from n) "


def opened(path):
    return Database(str(path), ReadContext())


@pytest.fixture(scope="module", params=["dump", "file", "file in memory"])
def database(request, tmp_path_factory):
    path = tmp_path_factory.mktemp("a #1 50% é") / "shop.sql"
    if request.param == "dump":
        path.write_text(DUMP)
        return opened(path)
    path = path.with_suffix(".db")
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(f"pragma journal_mode = wal; {DUMP}")
    database = opened(path)
    if request.param == "file in memory":
        database.hold_in_memory()
    return database


ROWS = {
    "; /* a; */ select id from t where word = 'a;b';; -- done": [[2]],
    "select date(day, '+1 day'), strftime('%m', day) from t where id = 2": [["2031-05-10", "05"]],
    "select julianday('2031-01-02') - julianday('2031-01-01'), date(null), date('nonsense')": [[1, None, None]],
    "select * from places": [],
    "select value from json_each('[7]')": [[7]],
    "select body from notes where notes match 'tea'": [["green tea"]],
    "select x'00ff', 1e999, -1e999, 0.0 / 0": [[{"blob": "00ff"}, {"real": "inf"}, {"real": "-inf"}, None]],
    "select cast(x'ff' as text)": [["\\xff"]],
}
REFUSED = {
    "only read": [
        *("delete from t returning id", "update t set id = 3", "create temp table u(a)", "drop table t", "begin"),
        *("attach 'other.db' as other", "pragma table_info(t)", "pragma data_version", "analyze"),
        "with x as (select 1) delete from places_node",
        "select * from pragma_database_list",
    ],
    "clock": [
        *("select date()", "select date('NOW')", "select strftime('%s')", "select current_timestamp"),
        *("select * from today", "select time(word) from t", "select julianday('n' || 'ow')"),
        *("select date(x'6e6f77')", "select date('now' || char(0))"),
    ],
    "time zone": ["select datetime(day, 'localtime') from t"],
    "chance": ["select RANDOM()", "select * from dice", "select randomblob(2)"],
    "loads code": ["select load_extension('x')"],
    "more than one": ["select 1; select 2"],
    "no query": ["", "-- nothing"],
    "no such column: x": ["select x from t"],
    "not text|null char": ["select '\ud800'", "select '\0'"],
    "too big": ["select zeroblob(2000000)"],
    "steps": [FOREVER + "select max(i) from n"],
    "9 rows": [FOREVER + "select i from n"],
    "": ["vacuum into 'other.db'", "update sqlite_master set name = 'x'", "select ?"],
}


def test_rows(database):
    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(database.rows, ROWS)) == list(ROWS.values())


@pytest.mark.parametrize("reason", REFUSED)
def test_a_refused_query_leaves_no_trace(database, reason, monkeypatch, tmp_path):
    monkeypatch.setattr(limits, "MAX_SQL_STEPS", 50_000)
    monkeypatch.setattr(limits, "MAX_SQL_ROWS", 9)
    monkeypatch.chdir(tmp_path)
    for query in REFUSED[reason]:
        with pytest.raises(SqlFailed, match=reason or None):
            database.rows(query)
    assert database.rows("select count(*) from t") == [[2]]
    assert not list(tmp_path.iterdir())
    assert not list(tmp_path.parent.glob("a #1*/*.db-*"))


def test_running_out_of_time_is_not_the_querys_fault(database, monkeypatch):
    monkeypatch.setattr(limits, "MAX_SQL_SECONDS", 0)
    with pytest.raises(DatabaseFault):
        database.rows(FOREVER + "select max(i) from n")


@pytest.mark.parametrize(
    ("dump", "reason"),
    [
        ("attach 'other.db' as other", "another file"),
        ("attach 'other' || '.db' as other", "another file"),
        ("create table t(a); vacuum into 'other.db'", "another file"),
        ("create table t(a, b default current_timestamp); insert into t(a) values (1)", "clock"),
        ("create table t as select random()", "chance"),
        ("begin; create table t(a);", "before its COMMIT"),
        ("create tabel t(a)", "syntax error"),
        ("", "neither"),
        ("SQLite format 3\0" + "x" * 200, "cannot be opened"),
    ],
)
def test_a_bad_file_is_an_error(write, monkeypatch, dump, reason):
    monkeypatch.chdir(folder := write({"shop.sql": dump}))
    with pytest.raises(MarkschemeError) as error:
        opened(folder / "shop.sql").verify()
    assert reason in error.value.diagnostics[0].message
    assert not (folder / "other.db").exists()


def test_changes_that_are_still_in_the_log_are_not_overlooked(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as connection:
        connection.executescript("pragma journal_mode = wal; create table t(a)")
        with pytest.raises(MarkschemeError) as error:
            opened(tmp_path / "shop.db").verify()
    assert "-wal" in error.value.diagnostics[0].message
