CASES = '{"expected": 1}\n{"expected": \n{"expected": 3}\n{"id": 1, "expected": 9}\n'


def test_the_other_cases_are_still_graded(grade, write):
    answers = [{"id": 1, "output": "1"}, {"id": 3, "output": "4"}]
    checks = 'check "same" fatal require output == expected'
    folder = write({"a.checks": checks, "cases.jsonl": CASES, "answers/a.jsonl": answers})
    done = grade("--rescore", "--format", "json", cwd=folder)
    assert (done.code, done.report["answers"], [f["id"] for f in done.report["findings"]]) == (2, 2, ["3"])
    assert "cases.jsonl:2:" in done.err and "cases.jsonl:4:1: error: duplicate case id '1'" in done.err
    assert grade("run", "--mock", cwd=folder).code == 2
