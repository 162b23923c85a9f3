"""Hints point at the real cause."""

import pytest

import markscheme

CUT = '{"city": "Par'


@pytest.fixture
def message(write):
    def run(condition, *args, **named):
        suite = markscheme.load(write({"a.checks": f'check "a" missed require {condition}'}) / "a.checks")
        return str(suite.grade(*args, **named).findings[0]._asdict())

    return run


def test_an_answer_that_is_only_a_tool_call_points_to_its_arguments(message):
    said = message("output.city == 1", "", tool_calls=[{"name": "f", "arguments": "{}"}])
    assert "answer.tool_calls[0].arguments" in said
    assert "is empty" not in said
    assert "ask for JSON" not in said


@pytest.mark.parametrize("text", ["", "One moment.", '{"a": 1}'])
def test_a_cut_is_quoted_where_it_fell(message, text):
    call = message("answer.tool_calls[0].arguments.city == 1", text, finish="length", tool_calls=[{"arguments": CUT}])
    step = message("steps[0].output.city == 1", text, steps=[{"name": "s", "output": CUT}])
    assert "answer.tool_calls[0].arguments was cut off" in call
    assert "steps[0].output was cut off" in step
    assert "Par" in call
    assert "Par" in step


@pytest.mark.parametrize("condition", ["expected.total == 1", 'expected["total"] == 1', "len(keys(expected)) == 1"])
def test_text_that_holds_json_suggests_the_json_function(message, condition):
    with pytest.raises(markscheme.MarkschemeError, match=r"json\(expected\)"):
        message(condition, "{}", expected='{"total": 1}')


@pytest.mark.parametrize("change", ['replace check "a" missed require text == ""', 'retire "a" because "x"'])
def test_files_of_one_day_load_by_name(write, change):
    folder = write({"2026-12-25-loosen.checks": change, "2026-12-25-money.checks": 'check "a" fatal require true'})
    with pytest.raises(markscheme.MarkschemeError) as raised:
        markscheme.load(folder)
    [diagnostic] = raised.value.diagnostics
    assert "files of one day load by name" in diagnostic.hint


def test_since_before_the_first_file_names_the_first_date(grade, write):
    folder = write({"2026-03-01-a.checks": 'check "a" missed require text != ""', "answers/m.jsonl": [{"output": "a"}]})
    result = grade("--rescore", "--since", "2026-01-01", cwd=folder)
    assert result.code == 2
    assert "the next check file is dated 2026-03-01" in result.err


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ('let a = "x" "y"', "with `+`"),
        ('let a = ("x" "y")', "with `+`"),
        ('let a = ["x" "y"]', "with `+`, or part them with a comma"),
        ('check "a" fatal because "x"\n "y" require true', "write them as one"),
        ('check "a" fatal require true say "x" "y"', "write them as one"),
        ("let a = (1, 2)", "`[a, b]`"),
        ("let a = 1, 2", "`[a, b]`"),
        ("let a = ()", "`[]`"),
        ("let a = [x for (x, y) in input]", "`pair[0]`"),
    ],
)
def test_adjacent_strings_and_tuples_get_a_hint(write, text, hint):
    with pytest.raises(markscheme.MarkschemeError) as raised:
        markscheme.load(write({"a.checks": text}) / "a.checks")
    assert hint in raised.value.diagnostics[0].hint
