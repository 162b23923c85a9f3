"""`grade show`, and the marks in a raw answer."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import EXAMPLES

from markscheme.model.report import Graded
from markscheme.report.highlights import split_answer
from markscheme.suite.loaded import LoadedSuite, SuiteSpec


@pytest.fixture(scope="module")
def marks(tmp_path_factory):
    path = tmp_path_factory.mktemp("marks") / "a.checks"
    path.write_text(
        'check "qty" fatal for line in output.lines require line.qty == 1\n'
        'check "note" missed require (output["the note"] ?? "ok") == "ok" and output["the note"] is not list\n'
    )
    program = LoadedSuite(SuiteSpec(checks=(str(path),))).program

    def of(raw, **more):
        row = {"output": raw, **more}
        found = split_answer(Graded("1", "a", 0, row, row, program.judge(row, row)))
        assert "".join(piece.text for piece in found) == raw
        return [(piece.text, piece.mark) for piece in found if piece.mark]

    return of


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        ('{"qty": 2, "lines": [{"qty": 1}, {"sku": "😀 2 ]", "qty": 2.0}]}', [("2.0", "fatal")]),
        ('{"lines": [{"qty": 2, "qty": 3}]}', [("3", "fatal")]),
        ('{"lines": [{"q\\u0074y": [1, 2]}]}', [("[", "fatal"), ("]", "fatal")]),
        ("{lines: [{'qty': 'two', /* 'qty': 1 */},]}", [("'two'", "fatal")]),
        ('See {"lines": [{"qty": 2}]} ok', [("See ", "aside"), ("2", "fatal"), (" ok", "aside")]),
        ('{"lines": [{"qty": 2}], "the note": "unfini', [("2", "fatal"), ('"unfini', "cut")]),
        ('{"lines": [{"qty": 1},', [("", "cut")]),
        ('{"lines": [{"sku": "no qty"}]}', []),
        ("no JSON", []),
    ],
)
def test_offending_values_and_cuts_are_marked(marks, raw, expected):
    assert marks(raw) == expected


def test_cut_prose_is_marked_at_its_end(marks):
    assert marks("Let me thi", finish="length") == [("", "cut")]


@given(st.lists(st.dictionaries(st.sampled_from(["qty", "x"]), st.integers() | st.text())), st.integers(0, 200))
def test_marks_lose_nothing_and_fall_on_wrong_values(marks, lines, cut):
    raw = json.dumps({"lines": lines}, ensure_ascii=False)
    marks(raw[:cut])
    wrong = [line["qty"] for line in lines if line.get("qty", 1) != 1]
    assert [json.loads(text) for text, _ in marks(raw)] == wrong


def test_output_matches_the_golden_file(grade, suite, write, golden):
    row = {"id": "b", "output": 'Sure:\n{\'amount\': 70, "reason": "la', "finish": "length", "cost": 0.00042}
    suite("fatal")
    root = write({"fatal/answers/cut.jsonl": [{**row, "tool_calls": [{"name": "refund", "arguments": "{}"}]}]})
    outcome = grade("show", "b", cwd=root)
    assert outcome.code == 0
    golden("golden/show.txt", outcome.out)


@pytest.mark.parametrize(
    ("name", "arguments", "code", "words"),
    [
        ("unanswered", ["b"], 3, '"amount": 7\n  │ }\n\nUNANSWERED'),
        ("failed", ["b"], 3, "timed out"),
        ("stale", ["b"], 3, "STALE: the request changed"),
        ("suite-error", ["b"], 2, "ERROR     the amount is right"),
        ("ungated", ["b", "--arm", "old"], 0, "b [old] · FATAL"),
        ("clean", ["zzz"], 2, "there is no answer with the id 'zzz'"),
        ("clean", ["a", "--repeat", "3"], 2, "has no repeat 3"),
        ("unloadable", ["a"], 2, "main.checks:1"),
    ],
)
def test_exit_codes(grade, suite, name, arguments, code, words):
    outcome = grade("show", *arguments, cwd=suite(name))
    assert outcome.code == code and words in outcome.out + outcome.err


def test_of_several_suites_the_one_with_the_case_is_shown(grade):
    assert "order id comes from the ticket" in grade("show", "t-01", EXAMPLES / "triage").out
    assert "nothing else is confirmed" in grade("show", "q-02", EXAMPLES / "triage", EXAMPLES / "orders").out
    assert "name one" in grade("show", "t-01", EXAMPLES / "triage", EXAMPLES / "orders").err


def test_an_unanswered_held_out_case_shows_nothing(grade, suite, write):
    suite("held-out")
    outcome = grade("show", "b", cwd=write({"held-out/answers/main.jsonl": [{"id": "a", "output": ""}]}))
    assert outcome.code == 3 and "SECRET" not in outcome.out and "UNANSWERED" in outcome.out


def test_a_held_out_case_shows_only_outcomes(grade, suite):
    root = suite("held-out")
    out = grade("show", "b", cwd=root).out
    assert "SECRET" not in out and "FATAL     the amount is right" in out
    assert all(f"SECRET {part}" in grade("show", "b", "--reveal", cwd=root).out for part in ("input", "key", "answer"))


def test_an_answer_stays_text(grade, hostile, hostile_texts):
    for text in hostile_texts:
        outcome = grade("show", text, hostile)
        assert outcome.code == 0 and "##[" not in outcome.out
        assert all(line.isprintable() and not line.lstrip().startswith("::") for line in outcome.out.split("\n"))
