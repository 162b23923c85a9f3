"""`--output`, and the arguments that commands share."""

import pytest

SUITE = {
    "s/2026-01-01-a.checks": """use "../lib/more.checks"
check "a" missed require ok(output.n) and output conforms to "schema.json" and len(table("t.csv")) > 0
  catches "traces/bad.json"
""",
    "lib/more.checks": 'let rates = table("../data/rates.csv")',
    "data/rates.csv": "a\n1\n",
    "s/grade.toml": """functions = {ok = "rx:ok"}
[arms.m]
[arms.bot]
provider = "command"
command = "python3 bot.py"
tools = "tools.json"
gate = false
""",
    "s/rx.py": "import helper\ndef ok(n): return n > 0",
    "s/helper.py": "",
    "s/bot.py": "",
    "s/tools.json": "[]",
    "s/schema.json": {"$ref": "parts/inner.json"},
    "s/parts/inner.json": {"type": "object"},
    "s/t.csv": "a\n1\n",
    "s/traces/bad.json": {"output": {"n": 0}},
    "s/prompt.md": '{% include "rules.txt" %}',
    "s/rules.txt": "Be brief.",
    "s/cases.jsonl": [{"id": "x", "input": "q"}],
    "s/answers/m.jsonl": [{"id": "x", "output": {"n": 1}}],
}


@pytest.mark.parametrize("path", SUITE)
@pytest.mark.parametrize("broken", [{}, {"s/2026-01-02-b.checks": "check"}])
def test_no_file_of_the_suite_is_overwritten(grade, write, path, broken):
    folder = write({**SUITE, **broken})
    before = (folder / path).read_bytes()
    result = grade("--rescore", "s", "--format", "text", "--output", path, cwd=folder)
    assert (result.code, (folder / path).read_bytes()) == (2, before)
    assert "would overwrite" in result.err


def test_nor_through_a_link_or_loose_checks(grade, write):
    folder = write(SUITE)
    (folder / "link.txt").hardlink_to(folder / "data/rates.csv")
    result = grade("lint", "--checks", "lib/more.checks", "--output", "link.txt", cwd=folder)
    assert "would overwrite" in result.err


@pytest.mark.parametrize("command", ["--rescore", "compare", "prove", "lint", "probe"])
def test_a_report_is_replaced_in_the_format_of_its_ending(grade, write, command):
    folder = write({**SUITE, "s/report.json": "old"})
    assert grade(command, "s", "--output", "s/report.json", cwd=folder).out == ""
    assert (folder / "s/report.json").read_text().startswith('{"format"')


def test_the_format_flag_wins_and_an_ending_must_fit(grade, write):
    folder = write(SUITE)
    grade("--rescore", "--output", "a.html", cwd=folder)
    grade("--rescore", "--output", "b.html", "--format", "text", cwd=folder)
    assert ["<html" in (folder / name).read_text() for name in ("a.html", "b.html")] == [True, False]
    assert "`grade lint` does not have" in grade("lint", "--output", "c.html", cwd=folder).err


def test_the_suite_may_come_first(grade, write):
    folder = write({**SUITE, "bad.json": {"input": "r", "output": "{}"}})
    shown = grade("show", "s", "x", "--arm", "m", cwd=folder)
    assert (shown.code, shown) == (0, grade("show", "x", "s", "--arm", "m", cwd=folder))
    assert grade("add", "s", "bad.json", "--name", "empty", cwd=folder).code == 0
    assert (folder / "s/traces/empty.json").exists()
