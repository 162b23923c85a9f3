import datetime
import json

import pytest

ANSWERS = [
    {
        "id": f"t-{n}",
        "model": "small",
        "input": {"ticket": f"Where is order {88210 + n}? It was due on Monday."},
        "expected": {"urgency": urgency},
        "output": json.dumps({"order_id": str(88210 + n), "urgency": urgency, "lines": [{"qty": n}], "note": None}),
    }
    for n, urgency in enumerate(["low", "high"] * 4)
]


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def assert_sound(grade, folder, *run):
    for words in (run, ("prove", "--strict"), ("lint", "--strict"), ("fmt", "--check")):
        result = grade(*words, cwd=folder)
        assert result.code == 0, result.out + result.err


def drafted(folder):
    (path,) = folder.glob("*-drafted.checks")
    return path.read_text()


@pytest.mark.parametrize("run", [["run"], ["run", "--mock"]])
def test_two_commands_from_nothing_to_a_graded_run(grade, tmp_path, run):
    assert grade("init", cwd=tmp_path).code == 0
    assert (tmp_path / f"{datetime.date.today()}-first.checks").exists()
    assert_sound(grade, tmp_path, *run)


@pytest.mark.parametrize(
    ("prompt", "given"),
    [
        ("{{ ticket }} from {{ user.name }}", {"ticket": "an example ticket", "user": {"name": "an example name"}}),
        ("{% for l in lines %}{{ loop.index }}{{ l.sku }}{% endfor %}", {"lines": [{"sku": "an example sku"}]}),
        ("{% if n > 2 %}{{ input.text.strip() }}{% endif %}", {"n": 1, "text": "an example text"}),
        ("{% for k, v in tags.items() %}{{ k }}{% endfor %}{% set a = 1 %}{{ a }}", {"tags": {}}),
        ('{% include "parts/rules.md" %}', {"rule": "an example rule"}),
        ("{{ input }}", "an example input"),
        ("No variables.", {}),
    ],
)
def test_the_prompts_variables_become_the_input(grade, write, prompt, given):
    folder = write({"p/system.md": prompt, "p/parts/rules.md": "{{ rule }}"})
    assert grade("init", "p/system.md", cwd=folder).err == ""
    assert json.loads((folder / "p/cases.jsonl").read_text())["input"] == given
    assert_sound(grade, folder, "run", "p")


def test_a_prompt_that_is_not_jinja_gets_a_warning(grade, write):
    result = grade("init", cwd=write({"prompt.md": 'Answer as {{"a": 1}}'}))
    assert (result.code, result.err[:12]) == (0, "prompt.md:1:")


def test_prompts_that_share_a_folder_get_a_suite_each(grade, write):
    folder = write({"reply.md": "{{ a }}", "reply.txt": "{{ b }}", "triage.md": "{{ c }}"})
    for name in ("reply.md", "reply.txt", "triage.md"):
        grade("init", name, cwd=folder)
        assert grade("run", grade("init", name, cwd=folder).out.split()[-1], cwd=folder).code == 0
    assert sorted(path.name for path in folder.glob("*.toml")) == [
        f"{name}.grade.toml" for name in ("reply-txt", "reply", "triage")
    ]
    assert_sound(grade, folder, "--rescore")


def test_nothing_is_overwritten(grade, write):
    folder = write({"prompt.md": "{{ a }}", "cases.csv": "id,a\n1,b\n", ".gitattributes": "*.png binary"})
    grade("init", cwd=folder)
    assert (folder / ".gitattributes").read_text().startswith("*.png binary\n*answers/")
    assert not (folder / "cases.jsonl").exists()
    before = contents(folder)
    assert "nothing was changed" in grade("init", "prompt.md", cwd=folder).out
    assert contents(folder) == before


def test_two_branches_answers_merge(repo):
    repo.grade("init", "a")
    repo.grade("run", "a")
    repo.save()
    for branch, repeats in (("one", 2), ("two", 3)):
        repo.git("switch", "-q", "-c", branch, "main")
        repo.grade("run", "a", "--repeats", repeats)
        repo.save()
    repo.git("merge", "-q", "--no-edit", "one")
    assert repo.grade("--rescore", "--format", "json").report["answers"] == 3


def test_drafts_hold_and_ground_the_ids(grade, write):
    folder = write({"saved.jsonl": ANSWERS})
    assert grade("init", "a", "--from", "saved.jsonl", cwd=folder).code == 0
    for condition in (
        "output.order_id appears in input.ticket",
        'output.urgency in ["high", "low"]',
        "output.urgency == expected.urgency",
        "item.qty is number",
    ):
        assert f"\n  require {condition}\n" in drafted(folder / "a")
    assert_sound(grade, folder, "--rescore")
    assert grade("--rescore", "--format", "json", cwd=folder).report["clean"] == len(ANSWERS)
    write({"wrong.jsonl": [{**ANSWERS[0], "output": ANSWERS[1]["output"]}]})
    assert grade("--rescore", "a", "--answers", "wrong.jsonl", cwd=folder).code == 1


@pytest.mark.parametrize("output", [ANSWERS[0]["output"].replace("88210", "82810"), "Sorry, I cannot."])
def test_a_draft_that_fails_on_one_answer_is_only_offered(grade, write, output):
    folder = write({"saved.jsonl": [{**ANSWERS[0], "output": output}, *ANSWERS[1:]]})
    assert "it fails on t-0" in grade("init", "--from", "saved.jsonl", cwd=folder).out
    assert "# Left out, since it fails on t-0." in drafted(folder)
    assert grade("--rescore", "--format", "json", cwd=folder).report["clean"] == len(ANSWERS)


def test_dropping_an_optional_field_that_the_key_has_is_caught(grade, write):
    rows = [{"id": n, "input": "x", "expected": value, "output": value} for n, value in enumerate([{"a": 1}, {}])]
    folder = write({"saved.jsonl": rows, "dropped.jsonl": [{**row, "output": "{}"} for row in rows]})
    grade("init", "--from", "saved.jsonl", cwd=folder)
    report = grade("--rescore", "--answers", "dropped.jsonl", "--format", "json", cwd=folder).report
    assert [(finding["id"], finding["check"]) for finding in report["findings"]] == [("0", "a is as expected")]


def test_odd_keys_prose_and_held_out_cases(grade, write):
    odd = [{"input": "x", "output": {'a "b" {c}\n': "\u2028\\", "if": 1.5, "": True}}] * 2
    prose = [{"id": 1, "q": "2+2", "expected": 4, "reply": "It is 4."}] * 2
    folder = write(
        {"odd.jsonl": odd, "prose.jsonl": prose, "held.jsonl": [{**ANSWERS[0], "holdout": True}, ANSWERS[1]]}
    )
    for name, flags in (("odd", []), ("prose", ["--map", "output=reply"]), ("held", [])):
        assert grade("init", name, "--from", f"{name}.jsonl", *flags, cwd=folder).code == 0
        assert grade("--rescore", name, "--format", "json", cwd=folder).report["clean"] == 2
    assert "expected appears in text" in drafted(folder / "prose")
    assert "88210" not in drafted(folder / "held")
    assert grade("prove", "--strict", cwd=folder).code == 0


def test_drafting_again_adds_no_check_twice(grade, write):
    folder = write({"saved.jsonl": ANSWERS})
    grade("init", "a", "--from", "saved.jsonl", cwd=folder)
    before = contents(folder)
    assert "drafted 0 checks" in grade("init", "a", "--from", "saved.jsonl", cwd=folder).out
    assert contents(folder) == before


@pytest.mark.parametrize(
    "saved", ["", "{broken\n", [{"text_of": "x"}], [{"id": 1, "input": n, "output": "x"} for n in (1, 2)]]
)
def test_bad_answers_leave_nothing_behind(grade, write, saved):
    folder = write({"saved.jsonl": saved})
    result = grade("init", "a", "--from", "saved.jsonl", cwd=folder)
    assert (result.code, "itself failed" in result.err, (folder / "a").exists()) == (2, False, False)


def test_an_agent_that_ends_on_a_call_gets_a_check_on_its_tools(grade, write):
    def conversation(tool):
        return [
            {"role": "user", "content": "Hi"},
            {"role": "assistant", "tool_calls": [{"name": tool, "arguments": {}}]},
        ]

    saved = [{"id": tool, "messages": conversation(tool)} for tool in ("refund", "find")]
    folder = write({"saved.jsonl": saved, "new.jsonl": [{"id": "find", "messages": conversation("erase")}]})
    assert grade("init", "--from", "saved.jsonl", cwd=folder).code == 0
    assert '# use "std/agent"' in drafted(folder)
    assert_sound(grade, folder, "--rescore")
    report = grade("--rescore", "--answers", "new.jsonl", "--format", "json", cwd=folder).report
    assert [finding["check"] for finding in report["findings"]] == ["only known tools are called"]
