"""The table of bad input in docs/loop.md, run as it is written."""

import asyncio
import contextlib
import re

import pytest
from support import ROOT
from test_docs import Script

from markscheme import MarkschemeError
from markscheme.loop import Loop

PAGE = (ROOT / "docs/loop.md").read_text("utf-8")
SECTION = PAGE.split("## Bad input")[1].split("\n## ")[0]
ROWS = [[cell.strip(" `") for cell in line.split("|")[1:-1]] for line in re.findall(r"^\|.*", SECTION, re.M)[2:]]
REQUEST = {"ticket": "Order 88213"}


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    script = Script(tmp_path_factory.mktemp("page"))
    script.run(PAGE.split("\n## ")[0] + SECTION)
    return script


@pytest.mark.parametrize("caller", ["sync", "async"])
@pytest.mark.parametrize("row", ROWS, ids=lambda row: row[0])
def test_the_table_predicts_the_loop(page, row, caller):
    _, changes, kind, calls, reason = row
    settings = {**page.names["settings"], **eval(f"dict({changes})", page.names)}
    work, tasks = settings["work"], []
    settings["work"] = lambda task: tasks.append(task) or work(task)
    try:
        with contextlib.chdir(page.folder):
            loop = Loop(**settings)
    except MarkschemeError as error:
        result = error
    else:
        result = loop.run(REQUEST) if caller == "sync" else asyncio.run(loop.run_async(REQUEST))
        assert str(result.trace).splitlines()[-1].startswith(result.reason)
    assert (type(result).__name__, len(tasks)) == (kind, int(calls))
    assert reason in str(result)


def test_the_table_shows_every_ending():
    assert {row[2] for row in ROWS} == {"Accepted", "GaveUp", "Blocked", "Failed", "MarkschemeError"}
