"""JUnit, Markdown, GitHub annotations and CSV, each read back with a parser."""

import csv
import io
import re
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from markscheme.model.report import Report
from markscheme.report.formats import FORMATS, render
from markscheme.report.terminal import Style

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def junit_is_red(text):
    root = ElementTree.fromstring(text)
    red = len(root.findall(".//failure")) + len(root.findall(".//error"))
    assert red == int(root.get("failures")) + int(root.get("errors"))
    return red > 0


IS_RED = {
    "text": lambda text: not text.endswith("→ ship\n"),
    "junit": junit_is_red,
    "markdown": lambda text: not text.startswith("## ✅ Ship"),
    "github": lambda text: bool(re.search("^::error ", text, re.MULTILINE)),
    "csv": lambda text: any(row["blocks"] == "true" for row in rows_of(text)),
    "html": lambda text: "<h1>Ship</h1>" not in text,
}


@pytest.mark.parametrize("name", IS_RED)
def test_a_format_is_red_exactly_when_the_exit_is_not_zero(grade, any_suite, name):
    expected = grade("--rescore", "--format", "json", cwd=any_suite).code
    outcome = grade("--rescore", "--format", name, cwd=any_suite)
    assert outcome.code == expected
    assert IS_RED[name](outcome.out) == (expected != 0)
    assert "the text report says why" not in outcome.out


@pytest.mark.parametrize("name", IS_RED)
def test_one_broken_suite_among_good_ones_is_red(grade, suite, name):
    outcome = grade("--rescore", "--format", name, cwd=suite("clean", "unloadable", "missed"))
    assert outcome.code == 2
    assert IS_RED[name](outcome.out)
    assert "unloadable" in outcome.out and "no reason" in outcome.out


@pytest.mark.parametrize("name", IS_RED)
@pytest.mark.parametrize("verdict", ["block", "incomplete", "error"])
def test_a_verdict_with_no_listed_cause_is_still_red(name, verdict):
    assert IS_RED[name](render(name, [Report("s", verdict)], Style()))


@pytest.mark.parametrize("name", FORMATS)
def test_held_out_content_shows_only_with_reveal(grade, suite, name):
    root = suite("held-out")
    hidden = grade("--rescore", "--format", name, cwd=root)
    assert hidden.code == 1 and "SECRET" not in hidden.out + hidden.err
    assert "SECRET" in grade("--rescore", "--format", name, "--reveal", cwd=root).out


@pytest.mark.parametrize("name", FORMATS)
def test_no_format_passes_control_characters_on(grade, hostile, name):
    outcome = grade("--rescore", hostile, "--format", name)
    assert (outcome.code, outcome.err) == (1, "")
    assert not re.search("[\x00-\x08\x0b-\x1f\x85]", outcome.out)


@pytest.mark.parametrize("name", ["junit", "markdown", "github", "csv"])
def test_output_matches_the_golden_file(grade, suite, golden, monkeypatch, name):
    monkeypatch.delenv("GITHUB_WORKSPACE", raising=False)
    root = suite("fatal", "gate", "stale", "ungated", "failed", "suite-error")
    golden(f"golden/{name}.txt", grade("--rescore", "--format", name, cwd=root).out)


def test_junit_fails_only_what_blocks(grade, suite):
    root = ElementTree.fromstring(grade("--rescore", "--format", "junit", cwd=suite("fatal", "missed", "ungated")).out)
    assert root.keys() == ["name", "tests", "failures", "errors"]
    marked = {(test.get("classname"), test.get("name"), child.tag) for test in root.iter("testcase") for child in test}
    assert marked == {
        ("fatal [main]", "b", "failure"),
        ("missed [main]", "b", "system-out"),
        ("ungated [old]", "a", "skipped"),
        ("ungated [old]", "b", "skipped"),
    }


def test_junit_keeps_rows_with_one_id_apart(grade, write):
    root = write({"a.checks": 'check "c" fatal require text == "y"', "a.jsonl": [{"id": 1, "output": t} for t in "ny"]})
    out = grade("--rescore", "--checks", "a.checks", "--answers", "a.jsonl", "--format", "junit", cwd=root).out
    assert [test.get("name") for test in ElementTree.fromstring(out).iter("testcase")] == ["1", "1 (2)"]


def test_junit_keeps_text_as_text(grade, hostile, hostile_texts):
    failures = ElementTree.fromstring(grade("--rescore", hostile, "--format", "junit").out).findall(".//failure")
    assert len(failures) == len(hostile_texts) and not any(map(len, failures))
    assert any("]]> &amp; <b>bold</b>" in failure.text for failure in failures)


def test_annotations_cannot_be_forged(grade, hostile, hostile_texts):
    out = grade("--rescore", hostile, "--format", "github").out
    lines = out.splitlines()
    assert len(lines) == len(hostile_texts) + 1 and "##[" not in out and "100%250A" in out
    for line in lines[1:]:
        assert re.match(
            r"::error file=[^,:]*main.checks,line=1,title=FATAL · echo <i>@team</i>%2C 50%25%3A a\|b::", line
        )


def test_annotations_name_files_from_the_checkouts_root(grade, suite, monkeypatch):
    root = suite("fatal")
    monkeypatch.setenv("GITHUB_WORKSPACE", str(root))
    assert (
        grade("--rescore", "--format", "github", cwd=root / "fatal")
        .out.splitlines()[1]
        .startswith("::error file=fatal/main.checks,line=3,")
    )


def test_the_verdicts_are_the_first_annotations(grade, suite):
    lines = grade("--rescore", "--format", "github", cwd=suite("fatal", "missed")).out.splitlines()
    assert lines[0].startswith("::error title=fatal → ") and lines[1].startswith("::notice title=missed → ship")


@pytest.mark.parametrize("command", ["--rescore", "compare"])
def test_a_ci_log_holds_no_command(grade, hostile, command):
    assert not re.search(r"^\s*::|##\[", grade(command, hostile).out, re.MULTILINE)


def test_csv_holds_no_formula(grade, hostile, hostile_texts):
    rows = rows_of(grade("--rescore", hostile, "--format", "csv").out)
    assert len(rows) == len(hostile_texts)
    assert not [cell for row in rows for cell in row.values() if cell.lstrip().startswith(tuple("=+-@"))]
    assert {"'" + hostile_texts[3], hostile_texts[1], hostile_texts[6]} <= {row["output"] for row in rows}


@pytest.mark.parametrize("command", ["--rescore", "compare"])
def test_markdown_keeps_text_as_text(grade, hostile, hostile_texts, command):
    blocks = MARKDOWN.parse(grade(command, hostile, "--format", "markdown").out)
    inline = [token for block in blocks for token in block.children or ()]
    assert not {"html_block", "fence", "code_block"} & {block.type for block in blocks}
    assert {token.type for token in inline} <= {"text", "code_inline", "strong_open", "strong_close"}
    assert not [token for token in inline if token.type == "text" and re.search(r"[@#]\w", token.content)]
    assert hostile_texts[5] in {token.content for token in inline if token.type == "code_inline"}


@pytest.mark.parametrize("suites", [1, 20])
def test_markdown_fits_a_comment(grade, write, suites):
    checks = "".join(f'check "c{n}" fatal require text == "" say "{{text}}"\n' for n in range(60 // suites))
    rows = [{"output": "漢" * 1000}] * 10
    for n in range(suites):
        root = write({f"s{n}/a.checks": checks, f"s{n}/answers/a.jsonl": rows})
    out = grade("--rescore", "--format", "markdown", "--all", cwd=root).out
    assert 30_000 < len(out.encode()) < 65_536
    assert out.startswith("## ❌ Do not ship") and "more than a comment holds" in out
