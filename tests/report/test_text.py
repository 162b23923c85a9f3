"""The text and JSON reports."""

import io
import re

import pytest

from markscheme.diagnostics import display_width
from markscheme.grading.options import GradingOptions
from markscheme.grading.rescore import report_on
from markscheme.report.formats import render
from markscheme.report.terminal import Style
from markscheme.suite.loaded import specs_for

CHECK = 'check "says yes" fatal require text == "yes" say "it says {text}"\n'


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def report_of(grade, write):
    def run(rows, *flags, checks=CHECK):
        return grade("--rescore", *flags, cwd=write({"a.checks": checks, "answers/a.jsonl": rows})).out

    return run


@pytest.mark.parametrize("name", ["text", "json"])
def test_output_matches_the_golden_file(grade, suite, golden, name):
    root = suite("fatal", "gate", "stale", "ungated", "failed", "suite-error", "unloadable")
    golden(f"golden/{name}.txt", grade("--rescore", "--format", name, cwd=root).out)


def test_the_verdict_is_last(grade, any_suite):
    outcome = grade("--rescore", cwd=any_suite)
    words = {0: "ship", 1: "do not ship", 2: "error", 3: "incomplete"}[outcome.code]
    assert outcome.out.splitlines()[-1].split(" → ")[1].split(",")[0] == words


def test_colour_is_for_a_terminal_only(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    assert Style.of(Terminal()).colour and not Style.of(io.StringIO()).colour
    monkeypatch.setenv("NO_COLOR", "1")
    assert not Style.of(Terminal()).colour


def test_colour_changes_no_word(suite):
    reports = [report_on(spec, GradingOptions()) for spec in specs_for([str(suite("fatal", "stale"))])]
    coloured = render("text", reports, Style(colour=True))
    assert "\x1b[1;31mFATAL\x1b[0m" in coloured
    assert re.sub(r"\x1b\[[\d;]+m", "", coloured) == render("text", reports, Style())


def test_wide_characters_are_aligned(report_of):
    out = report_of([{"id": id, "group": id, "output": "no"} for id in ("주문-1", "e\u0301", "abc")])
    assert {display_width(line.split("it says")[0]) for line in out.splitlines() if "it says" in line} == {12}
    assert len(set(map(display_width, re.search(r"^group.*\n.*\n.*\n.*", out, re.MULTILINE)[0].splitlines()))) == 1


def test_control_characters_are_escaped(report_of):
    assert r"it says \x1b[2J\r\u202e" in report_of([{"output": "\x1b[2J\r\u202e"}])


def test_all_shows_every_finding(report_of):
    rows = [{"output": "no"}] * 5
    assert report_of(rows).count("it says no") == 3 and "… and 2 more; --all shows them" in report_of(rows)
    assert report_of(rows, "--all").count("it says no") == 5 and "more;" not in report_of(rows, "--all")


def test_an_idle_check_is_named(report_of):
    out = report_of([{"output": "yes"}], checks=CHECK + 'check "idle" risky when text == "x" require text != ""')
    assert "warning: 'idle' applied to no answer · a.checks:2\n" in out and out.endswith("→ ship\n")
