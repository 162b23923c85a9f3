"""The tables of docs/functions.md and docs/migrating.md, run as checks."""

import re

from support import ROOT

import markscheme
from markscheme.engine.functions.catalog import BUILTINS

TRACE = {"output": "", "steps": [{"name": "extract", "output": '{"sku": "CUP-8"}'}]}
CLOSE = "let close(a, b) = abs(a - b) < 1"


def table_rows(page):
    lines = (ROOT / "docs" / page).read_text(encoding="utf-8").splitlines()
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines if line.startswith("|")]


def as_checks(cells):
    conditions = [cell.strip("`") for cell in cells if cell.startswith("`")]
    return [f'check "{n}" missed require {condition}' for n, condition in enumerate(conditions)]


def test_every_function_is_listed_with_its_parameters():
    listed = dict(re.findall(r"`(\w+)\((.*)\)`", "\n".join(row[0] for row in table_rows("functions.md"))))
    assert listed.keys() == BUILTINS.keys() | {"any", "all", "step", "table", "sql"}
    for name, function in BUILTINS.items():
        assert listed[name].replace("?", "") == ", ".join(function.parameters)
        assert listed[name].count("?") == len(function.defaults)


def test_every_example_is_true(write):
    checks = as_checks(row[-1] for row in table_rows("functions.md"))
    folder = write({"all.checks": "\n".join([CLOSE, *checks]), "items.csv": "sku\nCUP-8\n"})
    outcomes = markscheme.load(folder / "all.checks")._loaded.program.judge(TRACE, TRACE).outcomes
    assert [check for n, check in enumerate(checks) if outcomes[str(n)] != "pass"] == []


def test_every_migrated_spelling_loads(write):
    checks = as_checks(row[1] for row in table_rows("migrating.md"))
    folder = write({"all.checks": "\n".join(['use "std/safety"', *checks]), "shop.sql": "CREATE TABLE items (sku);"})
    assert len(markscheme.load(folder / "all.checks")._loaded.program.checks) >= len(checks) > 25
