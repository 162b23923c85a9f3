"""The tables of rates and measures, in text and Markdown."""

import pytest

from markscheme.report.figures import percent

CHECK = 'check "c" missed require text is string\n'


@pytest.fixture
def report(grade, write):
    def render(text, pairs, form="text"):
        rows = [{"output": {"v": given}, "expected": wanted} for wanted, given in pairs]
        folder = write({"a.checks": CHECK + text, "a.jsonl": rows})
        out = grade("--rescore", "--checks", "a.checks", "--answers", "a.jsonl", "--format", form, cwd=folder).out
        return [" ".join(line.split()) for line in out.splitlines()]

    return render


def test_only_all_and_none_are_rounded_to_the_ends():
    shares = [0, 0.0001, 0.875, 0.9999, 1, None]
    assert list(map(percent, shares)) == ["0.0%", "<0.1%", "87.5%", ">99.9%", "100.0%", "–"]


def test_many_labels_stay_short_with_the_worst_first(report):
    pairs = [(f"l{n}", f"l{n}") for n in range(40)] + [("l7", "l8")] * 3
    lines = report('measure "m" count output.v by expected', pairs)
    assert lines[:3] == [
        "m · 40 labels",
        "expected right wrong precision recall most often given instead",
        "l7 1 3 100.0% 25.0% l8 (3)",
    ]
    assert len(lines) < 20


def test_a_count_split_by_the_answer_is_no_confusion_table(report):
    lines = report('measure "m" count expected by output.v', [("a", "a"), ("a", "b")])
    assert lines[1:4] == ["by value count share", "a a 1 100.0%", "b a 1 100.0%"]


def test_a_label_stays_text_in_markdown(report):
    lines = report('measure "m" count output.v by expected', [("a", "a"), ("a", "<b>|@x\ny")], "markdown")
    assert "| expected ↓ given → | `a` | `<b>\\|@x\\ny` | precision | recall |" in lines


def test_several_arms_share_a_short_field_table_that_counts_lost_answers(grade, write):
    key = {f"f{n}": n for n in range(20)}
    rows = [{"id": "1", "arm": arm, "output": key | {"f7": 0}, "expected": key} for arm in "abc"]
    rows.append({"id": "2", "arm": "b", "output": "Sorry.", "expected": key})
    measure = 'measure "m" for f in fields(output, expected) count f.outcome by f.path'
    folder = write({"a.checks": CHECK + measure, "a.jsonl": rows})
    out = grade("--rescore", "--checks", "a.checks", "--answers", "a.jsonl", cwd=folder).out
    lines = [" ".join(line.split()) for line in out.splitlines()]
    assert lines[2:5] == [f"f7 {arm} 0 1 0 0 0.0% 0.0%" for arm in "abc"]
    assert lines[14].startswith("… and 16 more")
    assert lines[15] == "b: this leaves out 1 cut-off or unreadable answer, so the true recall may be lower"


def test_all_shows_every_row_and_each_arms_confusion_table(grade, write):
    key = {f"f{n}": n for n in range(20)} | {"v": "x"}
    rows = [{"id": "1", "arm": arm, "output": key, "expected": key} for arm in "ab"]
    rows.append({"id": "1", "arm": "c", "output": key | {"f7": 0}, "expected": key})
    rows += [{"id": "2", "arm": arm, "output": {"v": "y"}, "expected": {"v": "y"}} for arm in "abc"]
    measures = """
measure "m" for f in fields(output, expected) count f.outcome by f.path
measure "q" count output.v by expected.v
measure "n" for n in keys(expected) mean 1 by n
"""
    folder = write({"a.checks": CHECK + measures, "a.jsonl": rows})
    words = ["--rescore", "--checks", "a.checks", "--answers", "a.jsonl"]
    short = grade(*words, cwd=folder).out
    assert short.count("--all shows them") == 2 and "given →" not in short
    assert [line.split()[1] for line in short.splitlines() if line.startswith("f7 ")] == ["a", "b", "c"]
    for form in ("text", "markdown"):
        whole = grade(*words, "--all", "--format", form, cwd=folder).out
        assert "more" not in whole and whole.count("f19") == 6 and whole.count("given →") == 3
