"""What `grade init` makes up never stands in for what is real."""

import json

import pytest

CHECKS = 'check "says ok" fatal require output.ok == true\n'
CASE = {"id": "c-1", "input": {"q": "why"}}
BLOCKING = '{"ok": false}'


@pytest.mark.parametrize(
    "files",
    [
        {"s/cases.jsonl": [CASE], "s/answers/x.jsonl": [{"id": "c-1", "output": BLOCKING}]},
        {"s/answers/x.jsonl": [{**CASE, "output": BLOCKING}]},
        {"s/cases.jsonl": [CASE], "s/answers/c-1.txt": BLOCKING},
    ],
)
@pytest.mark.parametrize("words", [(), ("--from", "other.jsonl")])
def test_stored_answers_go_on_blocking(grade, write, files, words):
    other = [{"id": "c-2", "input": {"q": "how"}, "output": '{"ok": true}'}]
    other = [{**other[0], **CASE}] if "s/cases.jsonl" in files else other
    folder = write({"s/prompt.md": "{{ q }}", "s/2026-01-01-ok.checks": CHECKS, "other.jsonl": other, **files})
    assert grade("init", "s/prompt.md", *words, cwd=folder).out.endswith("next: grade --rescore s\n")
    assert grade("run", "s", cwd=folder).code != 0
    assert grade("--rescore", "s", cwd=folder).code == 1


@pytest.mark.parametrize("has_run", [False, True])
def test_an_import_takes_the_place_of_the_made_up_case_and_arm(grade, write, has_run):
    folder = write({"s/prompt.md": "{{ q }}", "saved.jsonl": [{**CASE, "output": "because"}]})
    grade("init", "s", cwd=folder)
    assert not has_run or grade("run", "s", cwd=folder).code == 0
    assert "the case example-1 and the arm mock" in grade("import", "saved.jsonl", "s", "--arm", "x", cwd=folder).out
    result = grade("--rescore", "s", cwd=folder)
    assert (result.code, "example-1" in result.out + result.err) == (0, False)
    assert json.loads((folder / "s/cases.jsonl").read_text()) == CASE


@pytest.mark.parametrize(("given", "code"), [("an example q", 0), ("my own", 3)])
def test_the_made_up_case_needs_no_answer_beside_real_ones(grade, write, given, code):
    cases = [{"id": "example-1", "input": {"q": given}}, CASE]
    stored = [{"id": "c-1", "output": '{"ok": true}'}, {"id": "gone", "output": "x"}]
    result = grade("--rescore", write({"a.checks": CHECKS, "cases.jsonl": cases, "answers/x.jsonl": stored}))
    assert (result.code, "delete their lines" in result.out + result.err) == (code, True)


def test_a_tables_key_is_read_as_the_answers_have_it(grade, write):
    rows = (
        f'{n},q{n},{n}.50,{n % 2 == 0},"{{""total"": {n}.5, ""paid"": {json.dumps(n % 2 == 0)}}}"' for n in range(4)
    )
    folder = write({"x.csv": "\n".join(["id,input,expected.total,expected.paid,output", *rows])})
    grade("init", "s", "--from", "x.csv", cwd=folder)
    text = next(folder.glob("s/*.checks")).read_text()
    assert "\n  require output.total == number(expected.total)" in text
    assert '\n  require output.paid == (lower(expected.paid) == "true")' in text
    assert (grade("--rescore", "s", cwd=folder).code, grade("prove", "s", cwd=folder).code) == (0, 0)
