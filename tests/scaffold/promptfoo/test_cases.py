"""A config's tests become cases, with the ids that promptfoo's results get."""

import pytest
from support import write_files

IS_JSON = {"assert": [{"type": "is-json"}]}


def inputs(suite):
    assert suite.code == 0, suite.err
    return [case["input"] for case in suite.cases]


def results_of(tests, outputs):
    """What `promptfoo eval --output` writes for these tests."""
    results = [
        {
            "provider": {"id": "openai:gpt-4o-mini", "label": ""},
            "prompt": {"label": "p"},
            "promptIdx": 0,
            "testIdx": index,
            "testCase": test,
            "vars": test["vars"],
            "response": {"output": output},
        }
        for index, (test, output) in enumerate(zip(tests, outputs, strict=True))
    ]
    return {"results": {"results": results}}


def test_old_results_are_graded_at_once_and_can_be_imported(convert):
    tests = [
        {"description": "named", "vars": {"ticket": "a", "expected": "A"}},
        {"vars": {"ticket": "b", "expected": "B"}},
        {"description": "twice", "vars": {"ticket": "c", "expected": "C"}},
        {"description": "twice", "vars": {"ticket": "d", "expected": "D"}},
        {"vars": {"ticket": "e", "expected": "E", "id": "own"}},
        {"description": "2", "vars": {"expected": "F"}},
    ]
    asserting = [{**test, "assert": [{"type": "equals", "value": "{{expected}}"}]} for test in tests]
    tests.append({"description": "other", "vars": {"ticket": "g", "expected": "G"}})
    suite = convert(tests=[*asserting, {**tests[-1], **IS_JSON}])
    assert [case["id"] for case in suite.cases] == ["named", "#2", 3, 4, "own", "2", "other"]
    assert suite.failed(results_of(tests, ["A", "x", "C", "x", "E", "F", "1"])) == {"#2", "4"}
    imported = suite.grade("import", "answers.json", "suite")
    assert imported.code == 0, imported.err
    report = suite.grade("--rescore", "suite", "--format", "json").report
    assert {finding["id"] for finding in report["findings"]} == {"#2", "4"}


def test_results_that_go_by_number_are_refused_if_the_tests_have_moved(convert):
    tests = [{"vars": {"ticket": ticket, "expected": "x"}} for ticket in "ab"]
    suite = convert(tests=[{**tests[0], **IS_JSON}, tests[1]])
    assert suite.failed(results_of(tests, ["no", "no"])) == {"1"}
    write_files(suite.folder, {"moved.json": results_of(tests[::-1], ["no", "1"])})
    result = suite.grade("--rescore", "suite", "--answers", "moved.json")
    assert result.code == 2
    assert "test 1 has no name, and its `input.ticket` is not that of case '1'" in result.out + result.err


def test_results_match_cases_whose_variables_came_from_files_and_templates(convert):
    tests = [{"vars": {"ticket": "file://a.txt"}}, {"vars": {"ticket": "{{ tone }}!", "tone": "dry"}}]
    suite = convert(files={"a.txt": "Hello"}, tests=tests, defaultTest=IS_JSON)
    assert suite.failed(results_of(tests, ["no", "1"])) == {"1"}
    assert suite.grade("import", "answers.json", "suite").code == 0


def test_tests_come_from_files_and_patterns_and_inherit_the_default(convert):
    files = {
        "tests/a.yaml": "- vars: {ticket: file://ticket.txt}\n",
        "tests/b.jsonl": [{"vars": {"ticket": "b", "tone": "dry"}}],
        "ticket.txt": "from a file\n",
        "default.yaml": "vars: {tone: warm}\nassert: [{type: is-json}]\n",
    }
    suite = convert(
        files=files, tests=["file://tests/*", {"vars": {"ticket": "{{tone}}!"}}], defaultTest="file://default.yaml"
    )
    assert inputs(suite) == [
        {"tone": "warm", "ticket": "from a file"},
        {"tone": "dry", "ticket": "b"},
        {"tone": "warm", "ticket": "warm!"},
    ]
    assert "carried over 3 of 3" in suite.out


def test_a_list_of_texts_makes_a_case_for_each_item(convert):
    suite = convert(tests=[{"vars": {"ticket": ["a", "b"], "tone": ["x", "y"], "lines": [1, 2]}}])
    assert [(given["ticket"], given["tone"], given["lines"]) for given in inputs(suite)] == [
        (ticket, tone, [1, 2]) for ticket in "ab" for tone in "xy"
    ]


def test_scenarios_cross_their_settings_with_their_tests(convert):
    scenario = {
        "config": [{"vars": {"word": "Hola"}}, {"vars": {"word": "Salut"}}],
        "tests": [{"vars": {"ticket": "hi"}, "assert": [{"type": "contains", "value": "{{word}}"}]}],
    }
    suite = convert(tests=[], scenarios=[scenario])
    assert suite.failed([{"id": 1, "output": "Hola"}, {"id": 2, "output": "Hola"}]) == {"2"}


def test_a_reference_is_followed(convert):
    tests = [{"vars": {"ticket": "a"}, "assert": [{"$ref": "#/assertionTemplates/polite"}]}]
    suite = convert(tests=tests, assertionTemplates={"polite": {"type": "contains", "value": "please"}})
    assert suite.failed([{"id": 1, "output": "no"}]) == {"1"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("delimiter", [",", ";"])
def test_a_csv_gives_variables_and_assertions(convert, encoding, delimiter):
    rows = [
        ["ticket", "__expected1", "__expected2", "__description"],
        ["007", "Note: café", "", "plain"],
        ["b", '"contains-any: x, y"', "not-icontains:SORRY", "typed"],
        ["c", "levenshtein(1):abc", "grade: is kind", "scored"],
        ["", "", "", ""],
    ]
    content = "".join(delimiter.join(cells) + "\r\n" for cells in rows).encode(encoding)
    suite = convert(files={"tests.csv": content}, tests="file://tests.csv")
    assert inputs(suite) == [{"ticket": "007"}, {"ticket": "b"}, {"ticket": "c"}]
    assert "llm-rubric `is kind`" in suite.out
    good = {"plain": "Note: café", "typed": "y", "scored": "abd"}
    bad = {"plain": "café", "typed": "y, sorry", "scored": "a"}
    assert suite.failed([{"id": name, "output": output} for name, output in good.items()]) == set()
    assert suite.failed([{"id": name, "output": output} for name, output in bad.items()]) == set(bad)


def test_no_code_of_the_config_runs(convert, tmp_path):
    code = f"open({str(tmp_path / 'ran')!r}, 'w')\n"
    suite = convert(
        files={"code.py": code},
        prompts=["file://code.py:prompt", "{{ ticket }}"],
        providers=["file://code.py", "exec:python code.py"],
        extensions=["file://code.py:hook"],
        tests=[
            "file://code.py:tests",
            {"vars": {"ticket": "file://code.py"}, "assert": [{"type": "python", "value": "file://code.py"}]},
        ],
    )
    assert suite.code == 0
    assert not (tmp_path / "ran").exists()
    assert suite.config["arms"] == {name: {} for name in suite.config["arms"]}
    for said in ("`extensions`", "tests in code.py:tests were not read", "variable `ticket`", "it runs code"):
        assert said in suite.out


@pytest.mark.parametrize(
    ("text", "files", "said"),
    [
        ("prompts: [a\ntests: b", {}, "promptfooconfig.yaml:"),
        ("- a\n- b", {}, "the config is not a mapping"),
        ("description: only", {}, "no `prompts`, `providers` or `tests`"),
        ("tests: file://gone.csv", {}, "gone.csv"),
        ("tests: file://gone/*.yaml", {}, "no file matches"),
        ("tests: file://../outside.yaml", {}, "outside the repository"),
        ("tests: [{vars: 3}]", {}, "`vars` is not a mapping"),
        ("tests: [{assert: [contains]}]", {}, "an assertion is not a mapping"),
        ("prompts: [{label: a}]", {}, "a prompt has no text"),
        ("tests: t.csv", {"t.csv": "a,b\n1,2,3\n"}, "t.csv:2"),
        ("tests: t.csv", {"t.csv": "Our tests,\nticket,__expected\na,b\n"}, "this row looks like the header"),
    ],
)
def test_a_config_that_cannot_be_read_is_an_error_and_writes_nothing(convert, text, files, said):
    suite = convert(text, files)
    assert suite.code == 2
    assert said in suite.err
    assert not suite.suite.exists()


def test_a_suite_is_never_overwritten(convert):
    before = convert(defaultTest=IS_JSON).checks
    again = convert()
    assert again.code == 2
    assert "there is a suite here already" in again.err
    assert again.checks == before
