import json

import pytest
from support import run_grade, write_files

CHECKS = 'check "grounded" fatal require text appears in input.ticket'
CASES = [{"id": "a", "input": {"ticket": "order 1"}}, {"id": "b", "input": {"ticket": "order 2"}}]
SAVED = "id,output,reviewer\na,1,x\nb,2,y\n"


class Suite:
    def __init__(self, folder):
        self.folder = folder
        self.write({".git/HEAD": "", "my.checks": CHECKS, "prompt.md": "Read {{ ticket }}", "cases.jsonl": CASES})

    def write(self, files):
        write_files(self.folder, files)

    def add(self, content, *flags):
        self.write({"saved": content})
        return run_grade("import", "saved", *flags, cwd=self.folder)

    def rescore(self):
        return run_grade("--rescore", "--format", "json", cwd=self.folder)

    def stored(self):
        files = sorted(self.folder.glob("answers/*.jsonl"))
        return [json.loads(line) for file in files for line in file.read_text().splitlines()]


@pytest.fixture
def suite(tmp_path):
    return Suite(tmp_path)


@pytest.fixture
def caseless(suite):
    (suite.folder / "cases.jsonl").unlink()
    return suite


def test_imported_answers_are_fresh_until_the_prompt_changes(suite):
    assert suite.add(SAVED, "--arm", "old").code == 0
    assert suite.rescore().code == 0
    assert suite.stored()[0]["imported"] == {"file": "saved", "fields": {"reviewer": "x"}}
    suite.write({"prompt.md": "Study {{ ticket }}"})
    assert [gap["id"] for gap in suite.rescore().report["stale"]] == ["a", "b"]


def test_importing_again_adds_nothing_even_after_the_prompt_changed(suite):
    suite.add(SAVED, "--arm", "old")
    before = suite.stored()
    assert "Already stored: 2" in suite.add(SAVED, "--arm", "old").out
    suite.write({"prompt.md": "Study {{ ticket }}"})
    assert "--again" in suite.add([{"id": "b", "output": "2"}, {"id": "a", "output": "1"}], "--arm", "old").out
    assert suite.stored() == before and suite.rescore().code == 3
    for _ in range(2):
        suite.add(SAVED, "--arm", "old", "--again")
    assert len(suite.stored()) == 4 and suite.rescore().code == 0


def test_every_answer_to_a_case_is_kept_as_a_repeat(suite):
    for _ in range(2):
        suite.add("id,output\na,9\na,1\na,1\nb,2\n", "--arm", "old")
    report = suite.rescore().report
    assert (report["answers"], report["counts"]["fatal"], len(suite.stored())) == (4, 1, 4)


@pytest.mark.parametrize("column", ["ticket", "input.ticket", "input"])
def test_an_answer_to_another_input_is_refused(suite, column):
    outcome = suite.add(f"id,{column},output\na,order 1,1\nb,order 22,2\n", "--arm", "old")
    assert outcome.code == 2 and "'b' was given to another" in outcome.err
    assert [row["id"] for row in suite.stored()] == ["a"]
    assert suite.add(f"id,{column},output\nb,order two,2\n", "--arm", "old", "--ignore-input").code == 0
    assert suite.rescore().code == 0


def test_the_filled_in_prompt_counts_as_the_input(suite):
    messages = [{"role": "user", "content": "Read order 1"}, {"role": "assistant", "content": "1"}]
    assert suite.add([{"id": "a", "messages": messages}], "--arm", "old").code == 0


def test_the_files_cases_are_kept_also_where_the_call_failed(caseless):
    rows = [{**CASES[0], "expected": 1, "output": "1"}, {**CASES[1], "error": "timeout"}]
    for _ in range(2):
        assert caseless.add(rows, "--arm", "old").code == 0
    written = [json.loads(line) for line in (caseless.folder / "cases.jsonl").read_text().splitlines()]
    assert written == [{**CASES[0], "expected": 1}, CASES[1]] and len(caseless.stored()) == 2
    outcome = caseless.rescore()
    assert (outcome.code, outcome.report["stale"], outcome.report["unanswered"][0]["id"]) == (3, [], "b")


def test_answers_that_carry_no_case_need_none(caseless):
    caseless.write({"prompt.md": "Say one", "my.checks": 'check "one" fatal require text == "1"'})
    assert caseless.add("output\n1\n", "--arm", "old").code == 0
    assert caseless.rescore().code == 0 and not (caseless.folder / "cases.jsonl").exists()


def test_nothing_is_written_when_the_prompt_cannot_be_filled_in(caseless):
    outcome = caseless.add("id,output\na,1\n", "--arm", "old")
    assert outcome.code == 2 and "--map input.NAME" in outcome.err and not caseless.stored()


def test_a_new_case_is_added_only_on_request(suite):
    saved = "id,input.ticket,output\nc,order 3,3\n"
    assert "--add-cases" in suite.add(saved, "--arm", "old").err and not suite.stored()
    assert suite.add(saved, "--arm", "old", "--add-cases").code == 0
    assert suite.rescore().report["clean"] == 1


def test_the_arm_counts_beside_those_of_the_config(suite):
    suite.write({"grade.toml": '[arms.small]\nprovider = "mock"'})
    assert '[arms."gpt/4.1"]' in suite.add("id,output\na,9\nb,2\n", "--arm", "gpt/4.1").out
    outcome = suite.rescore()
    assert (outcome.code, outcome.report["stale"]) == (1, [])


def test_a_config_that_cannot_be_extended_is_left_alone(suite):
    suite.write({"grade.toml": (config := 'arms = { small = { provider = "mock" } }\n')})
    assert "does not count" in suite.add(SAVED, "--arm", "old").out
    assert (suite.folder / "grade.toml").read_text() == config


def test_rival_arms_are_never_merged(suite):
    saved = "id,model,output\na,x,1\na,y,9\n"
    assert "several arms: x, y" in suite.add(saved, "--arm", "old").err
    assert suite.add(saved).code == 0 and [row["arm"] for row in suite.stored()] == ["x", "y"]


def test_a_row_of_another_store_keeps_its_stamp(suite):
    suite.add([{"id": "a", "output": "1", "request": "f00", "request_parts": {"prompt": "ba4"}}], "--arm", "old")
    assert [gap["id"] for gap in suite.rescore().report["stale"]] == ["a"]


def test_a_broken_line_is_reported_and_the_rest_imported(suite):
    outcome = suite.add('{"id": "a", "output": "1"}\n{"id": "b", "outp', "--arm", "old")
    assert outcome.code == 2 and "saved:2" in outcome.err and len(suite.stored()) == 1


def test_no_id_or_arm_becomes_a_path(caseless):
    caseless.add([{"id": "../../id", "arm": "../../arm", "input": {"ticket": "1"}, "output": "1"}])
    assert caseless.rescore().code == 0
    assert [file.parent.name for file in caseless.folder.rglob("*arm*")] == ["answers"]


def test_a_folder_with_only_checks_can_take_an_import(caseless):
    (caseless.folder / "prompt.md").unlink()
    assert caseless.add("ticket,output\norder 1,1\n", "--arm", "old").code == 0
    assert caseless.rescore().code == 0


def test_the_suite_may_come_before_the_file(grade, write):
    folder = write({"s/a.checks": 'check "x" missed require text is string\n', "f.jsonl": [{"id": "1", "output": "a"}]})
    assert "Imported 1 answer" in grade("import", "s", "f.jsonl", cwd=folder).out


@pytest.mark.parametrize("ticket", ["Dear {{ name }}", "file://b.txt"])
def test_a_plain_row_whose_input_looks_like_a_template_must_still_match_its_case(grade, write, ticket):
    folder = write(
        {
            "a.checks": 'check "a" fatal require text is not empty',
            "cases.jsonl": [{"id": 1, "input": {"ticket": "Hello"}}],
            "saved.jsonl": [{"id": 1, "input": {"ticket": ticket}, "output": "x"}],
        }
    )
    result = grade("import", "saved.jsonl", cwd=folder)
    assert result.code == 2
    assert "another `input.ticket`" in result.err
