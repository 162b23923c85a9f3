import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest
from lark import Lark
from lark.common import ParserConf
from lark.exceptions import GrammarError
from lark.parsers.lalr_analysis import LALR_Analyzer

from markscheme.bundle import bundled
from markscheme.diagnostics import Source
from markscheme.model.finding import GRADES
from markscheme.syntax import tables
from markscheme.syntax.builders import BUILDERS
from markscheme.syntax.errors.context import STATEMENT_FORMS
from markscheme.syntax.lexer import END, tokenize
from markscheme.syntax.nodes import TYPE_NAMES, Statement
from markscheme.syntax.parser import parse
from markscheme.syntax.tables import START_SYMBOLS

EXTENSION = Path(bundled("grammar"), "vscode")
TABLES = tables.load_tables()
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs owners and modes")


def refuse_conflicts(grammar):
    rules = Lark(grammar, parser="lalr", start=START_SYMBOLS).rules
    assert not any(rule.options.priority for rule in rules)
    LALR_Analyzer(ParserConf(rules, {}, START_SYMBOLS), strict=True).compute_lalr()


def test_the_grammar_has_no_conflicts():
    refuse_conflicts(tables.grammar_text())


def test_a_shift_reduce_conflict_would_be_seen():
    with pytest.raises(GrammarError, match="Shift/Reduce"):
        refuse_conflicts(tables.grammar_text().replace("require+", "require*"))


def test_every_statement_has_a_form_for_hints():
    first_state, _ = TABLES.starts["file"]
    assert set(STATEMENT_FORMS) == set(TABLES.actions[first_state]) - {END}


def test_the_sample_holds_every_statement_and_each_is_in_the_statement_type():
    """The formatter's and the canonical text's tests read this sample, and mypy checks dispatch over the type."""
    text = Path(__file__).with_name("untidy.checks").read_text(encoding="utf-8")
    statements = parse(Source("a.checks", text)).statements
    assert {tokenize(statement.span.text)[0].text for statement in statements} == set(STATEMENT_FORMS)
    assert {type(statement) for statement in statements} == set(get_args(Statement))


def test_every_rule_has_a_builder():
    wanted = {production.builder for production in TABLES.productions} - {tables.PASS, tables.SPLICE}
    assert wanted == {*BUILDERS, "file", "statement"}


def test_the_grammar_and_the_nodes_agree_on_grades_and_kinds():
    for rule, words in (("grade", GRADES), ("type_name", TYPE_NAMES)):
        [line] = re.findall(rf"(?m)^!{rule}:.*", tables.grammar_text())
        assert tuple(re.findall(r'"(\w+)"', line)) == words


def patterns_in(value):
    if isinstance(value, dict):
        if "match" in value:
            yield value["match"]
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from patterns_in(item)


def test_the_editor_grammar_highlights_exactly_the_keywords():
    contributes = json.loads((EXTENSION / "package.json").read_text())["contributes"]
    assert json.loads((EXTENSION / contributes["languages"][0]["configuration"]).read_text())["comments"]
    grammar = json.loads((EXTENSION / contributes["grammars"][0]["path"]).read_text())
    assert grammar["scopeName"] == contributes["grammars"][0]["scopeName"]
    words = set(re.findall("[a-z]{2,}", re.sub(r"\\.", " ", " ".join(patterns_in(grammar)))))
    readable = {"output", "text", "answer", "steps", "turns", "calls", "input", "expected", "case"}
    assert words - readable == {literal for literal in TABLES.literals if literal.isalpha()}


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Loads the tables through a cache under tmp_path, and says whether they had to be built."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    builds = []
    monkeypatch.setattr("markscheme.syntax.tables.build_tables", lambda text: builds.append(text) or TABLES)

    def was_built():
        builds.clear()
        assert tables.load_tables.__wrapped__() == TABLES
        return bool(builds)

    return was_built


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-9], lambda data: data[:-2] + b"zz"])
def test_a_damaged_cache_is_rebuilt(load, tmp_path, damage):
    assert [load(), load()] == [True, False]
    [path] = (tmp_path / "markscheme").iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert [load(), load()] == [True, False]


@pytest.mark.parametrize(
    ("name", "value"), [("grammar_text", lambda: "other"), ("_lark_release", lambda: b"2"), ("sys.version", "4")]
)
def test_the_cache_is_keyed_by_grammar_and_versions(load, monkeypatch, name, value):
    load()
    monkeypatch.setattr(f"markscheme.syntax.tables.{name}", value)
    assert load()


def test_larks_version_is_found_without_importing_it():
    assert sys.modules["lark"].__version__.encode() in tables._lark_release()


def test_it_works_with_no_cache_folder(load, tmp_path):
    (tmp_path / "markscheme").write_text("in the way")
    assert [load(), load()] == [True, True]


@posix_only
def test_a_cache_that_others_could_write_is_not_read(load, tmp_path, monkeypatch):
    folder = tmp_path / "markscheme"
    load()
    assert folder.stat().st_mode & 0o777 == 0o700
    folder.chmod(0o777)
    assert load()
    folder.chmod(0o700)
    monkeypatch.setattr(os, "getuid", lambda: folder.stat().st_uid + 1)
    assert load()


def test_a_warm_start_imports_nothing_slow():
    program = (
        "import sys; from markscheme.syntax.parser import Source, parse; parse(Source('a', 'let a = 1'));"
        "print(*{'lark', 'dataclasses', 'markscheme.syntax.errors'} & set(sys.modules))"
    )
    runs = [subprocess.run([sys.executable, "-c", program], capture_output=True, check=True) for _ in range(2)]
    assert runs[1].stdout.strip() == b""
