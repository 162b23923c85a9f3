"""A database, and the data of a Python function, count wherever the criteria do."""

import sqlite3
from contextlib import closing

import pytest

import markscheme
from markscheme.grading.executors.dask import pack, unpack
from markscheme.review.watch import Snapshot
from markscheme.suite.dependencies import find_on_disk

CASE = {"id": "1", "input": "How many?", "db": "shop", "sql_database": "../data/shop.db", "expected": "select 1"}
READER = """
import pathlib, sqlite3
def rows(query):
    connection = sqlite3.connect(pathlib.Path(__file__).parent / "../data/shop.db")
    found = connection.execute(query).fetchall()
    connection.close()
    return found
"""
SUITES = {
    "constant": 'check "c" fatal require sql("../data/shop.db", text) == [[1]]',
    "built from the case": 'check "c" fatal require sql("../data/" + case.db + ".db", text) == [[1]]',
    "parameter": 'let rows(db) = sql(db, text)\ncheck "c" fatal require rows(case.sql_database) == [[1]]',
    "pack": 'use "std/sql"\nship when missed == 0',
    "function": 'check "c" fatal require rows(text) == [[1]]',
}


def change(repo, script):
    with closing(sqlite3.connect(repo.folder / "data/shop.db")) as connection:
        connection.executescript(script)


def load(repo):
    return markscheme.load(repo.folder / "s")._loaded


@pytest.fixture(params=SUITES)
def kind(request, repo):
    answer = {"id": "1", "output": "select count(*) from t"}
    repo.write({"s/2026-01-05-a.checks": SUITES[request.param], "s/cases.jsonl": [CASE], "s/answers/m.jsonl": [answer]})
    repo.write({"data/migration.sql": "drop table t"})
    if request.param == "function":
        config = 'depends_on = ["../data/*.db"]\n[functions]\nrows = "reader:rows"'
        repo.write({"s/reader.py": READER, "s/grade.toml": config})
    change(repo, "pragma journal_mode = wal; create table t(a); insert into t values (1)")
    return request.param


def test_a_change_moves_the_fingerprint_and_breaks_the_lock(repo, kind):
    before = load(repo).grader
    assert repo.grade("lock", "s").code == 0
    repo.write({"data/migration.sql": "drop table u"})
    assert load(repo).grader == before and repo.grade("--rescore", "s").code == 0
    change(repo, "create table u(a)")
    done = repo.grade("--rescore", "s")
    assert done.code == 2 and "shop.db" in done.err and "has changed" in done.err
    assert repo.grade("lock", "s", "--amend", "a new table").code == 0
    assert load(repo).grader != before


def test_the_review_page_notices_a_change(repo, kind):
    snapshot = Snapshot(load(repo).spec, [])
    assert not snapshot.is_outdated()
    change(repo, "create table u(a)")
    assert snapshot.is_outdated()


def test_it_is_a_dependency_and_goes_to_workers(repo, kind, tmp_path_factory):
    suite = load(repo)
    dependencies = find_on_disk(suite.layout)
    assert dependencies.includes((repo.folder / "data/shop.db").as_posix())
    if kind != "built from the case":
        assert not dependencies.includes((repo.folder / "data/migration.sql").as_posix())
    copy = unpack(pack(suite), str(tmp_path_factory.mktemp("worker")))
    assert copy.program.raw_findings({"output": "select count(*) from t"}, CASE) == []


def test_the_hook_and_since_see_a_change(repo, kind):
    repo.save()
    change(repo, "insert into t values (2)")
    repo.git("add", "data/shop.db")
    assert repo.grade("hook").code == 1
    if kind != "function":
        done = repo.grade("--rescore", "s", "--since", "HEAD")
        assert "clean →" in done.out, done.out
