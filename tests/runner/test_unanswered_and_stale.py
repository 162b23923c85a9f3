"""What a run leaves unanswered or stale is reported, and a problem that it cannot fix is reported once."""

import gzip
import json
import socket
import sys

import pytest
from loopback import OK, Response, answers, openai

BAD = openai('{"ok": false}')
FAILURE = Response({"error": {"message": "overloaded"}}, 500)
STORED = [{"id": "c0", "output": OK}]
FUNCTION = '[arms.a]\nprovider = "python"\nfunction = "desk:answer"\n'
DESK = "def answer(prompt):\n    return '{\"ok\": true}'\n"


def rescored(grade, folder, *words):
    return grade("--rescore", folder, "--format", "json", *words)


def keys(gaps):
    return [(gap["id"], gap["repeat"]) for gap in gaps]


@pytest.mark.parametrize("top", ["", "repeats = 1\n"])
@pytest.mark.parametrize("in_flight", [False, True])
def test_a_failed_repeat_stays_unanswered_until_a_plain_run_retries_it(grade, server, suite, top, in_flight):
    folder = suite(top + server.arm(retries=0), cases=2)
    server.script(openai(), openai(), openai(), FAILURE, openai())
    assert grade("run", folder, "--repeats", "2", "--jobs", "1").code == 3
    if in_flight:
        lines = (folder / "ledger.jsonl").read_text().splitlines(keepends=True)
        (folder / "ledger.jsonl").write_text("".join(lines[:-1]))
    result = rescored(grade, folder)
    assert (result.code, keys(result.report["unanswered"])) == (3, [("c1", 1)])
    assert (grade("run", folder).code, len(server.seen), rescored(grade, folder).code) == (0, 5, 0)


def test_a_failed_repeat_of_an_old_request_is_not_owed(grade, server, suite):
    folder = suite(server.arm(retries=0))
    server.script(openai(), FAILURE, openai())
    grade("run", folder, "--repeats", "2", "--jobs", "1")
    (folder / "prompt.md").write_text("now {{ q }}")
    assert (grade("run", folder).code, len(server.seen)) == (0, 3)


@pytest.fixture
def edited(grade, server, suite):
    """Two repeats, of which the second is fatal, and then a new prompt."""
    folder = suite(server.arm())
    server.script(openai(), BAD, openai())
    assert grade("run", folder, "--repeats", "2", "--jobs", "1").code == 1
    (folder / "prompt.md").write_text("now {{ q }}")
    return folder


def test_a_plain_run_refreshes_every_stored_repeat(grade, server, edited):
    result = grade("run", edited, "--format", "json")
    assert (result.code, result.report["answers"], len(server.seen)) == (0, 2, 4)


def test_with_fewer_repeats_the_rest_stay_stale(grade, server, edited):
    for result in (grade("run", edited, "--repeats", "1", "--format", "json"), rescored(grade, edited)):
        assert (result.code, keys(result.report["stale"]), len(server.seen)) == (1, [("c0", 1)], 3)


def test_the_config_sets_stale_repeats_aside_with_a_note(grade, server, edited):
    config = edited / "grade.toml"
    config.write_text("repeats = 1\n" + config.read_text())
    result = grade("run", edited, "--format", "json")
    assert (result.code, result.report["answers"], len(server.seen)) == (0, 1, 3)
    assert "set aside, as beyond `repeats` in grade.toml: 1 stale answer in a" in result.report["notes"]


@pytest.mark.parametrize("name", ["y.jsonl.gz", "z.json", "y.csv", "Y.JSONL", "y.jsonl.old", "c0.txt"])
def test_answers_that_the_store_would_skip_are_an_error(grade, server, suite, name):
    folder = suite(server.arm(), files={"answers/a.jsonl": STORED})
    (folder / "answers" / name).write_bytes(gzip.compress(b"{}") if name.endswith(".gz") else b"{}")
    for result in (grade("--rescore", folder), grade("run", folder)):
        assert (result.code, name in result.err, "grade import" in result.err) == (2, True, True)
    assert not server.seen


def test_other_files_may_lie_in_the_store(grade, suite):
    others = dict.fromkeys((f"answers/{n}" for n in ("README.md", ".a.jsonl.torn", "a.jsonl.orig", "notes.txt")), "x")
    assert grade("--rescore", suite("", files={"answers/a.jsonl": STORED, **others})).code == 0


def test_a_folder_of_raw_answers_is_still_graded(grade, suite):
    assert grade("--rescore", suite("", files={"answers/c0.txt": OK})).code == 0


def test_a_renamed_store_is_neither_bought_again_nor_passed(grade, server, suite):
    grade("run", folder := suite(server.arm(), cases=2))
    (folder / "answers/a.jsonl").rename(folder / "answers/a.json")
    assert (grade("run", folder).code, grade("--rescore", folder).code, len(server.seen)) == (2, 2, 2)


def test_a_copy_of_a_store_is_fresh_while_the_prompt_is_the_same(grade, server, suite):
    grade("run", folder := suite(server.arm()))
    assert grade("import", folder / "answers/a.jsonl", folder, "--arm", "copy").code == 0
    assert rescored(grade, folder).code == 0
    (folder / "prompt.md").write_text("now {{ q }}")
    stale = rescored(grade, folder, "--arm", "copy").report["stale"]
    assert [gap["reason"] for gap in stale] == ["the prompt changed"]


@pytest.mark.parametrize(
    ("config", "files"),
    [
        (FUNCTION, {"desk.py": DESK}),
        (FUNCTION, {"desk.py": "from inner import answer\n", "inner.py": DESK}),
        (f'[arms.a]\nprovider = "command"\ncommand = {[sys.executable, "say.py"]}\n', {"say.py": f"print({OK!r})\n"}),
    ],
)
def test_an_edit_to_an_arms_code_is_a_warning(grade, suite, config, files):
    folder, name = suite(config, files=files), list(files)[-1]
    assert "depends_on" not in "".join(grade("run", folder)[1:])
    (folder / name).write_text(files[name] + "# edited\n")
    for result in (grade("--rescore", folder), grade("run", folder)):
        assert (result.code, f'depends_on = ["{name}"]' in result.out + result.err) == (0, True)
    assert len(answers(folder)) == 1


@pytest.mark.parametrize("words", [(), ("--dry-run",), ("--mock",)])
@pytest.mark.parametrize("field", ["{q}", "${q}", "$q"])
def test_a_field_in_another_template_language_is_refused(grade, server, suite, words, field):
    result = grade("run", suite(server.arm(), cases=2, files={"prompt.md": f"Extract from {field}"}), *words)
    assert (result.code, "write {{ q }}" in result.err, server.seen) == (2, True, [])


def test_a_prompt_that_reads_no_input_is_warned_of_first(grade, server, suite):
    result = grade("run", suite(server.arm(), cases=2, files={"prompt.md": "Extract."}))
    assert result.code == 0
    assert result.err.index("{{ q }}") < result.err.index("2 of 2 answered")


@pytest.mark.parametrize("words", [(), ("--only", "c1")])
def test_a_run_whose_calls_all_fail_is_incomplete_and_says_why(grade, server, suite, words):
    server.script(FAILURE)
    result = grade("run", suite(server.arm(retries=0), cases=3), *words)
    assert (result.code, result.err.count("HTTP 500: overloaded"), "no answer" in result.err) == (3, 1, False)


def test_a_wrong_address_is_said_once_and_ends_only_its_arm(grade, server, suite):
    server.respond = lambda seen: Response(b"", 404) if seen.body["model"] == "m" else openai()
    folder = suite(server.arm() + server.arm(name="b", model='"n"'), cases=8)
    result = grade("run", folder, "--jobs", "1")
    assert (result.code, len(server.seen), len(answers(folder, "b"))) == (3, 3 + 8, 8)
    assert result.err.count(f"HTTP 404 from {server.url}/chat/completions") == result.err.count("/v1") == 1


def test_a_server_that_is_down_is_not_tried_for_every_case(grade, server, suite):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        server.url = f"http://127.0.0.1:{unheard.getsockname()[1]}"
        result = grade("run", suite(server.arm(), cases=20), "--jobs", "1")
    assert (result.code, "3 calls failed" in result.err, "stopped asking the arm `a`" in result.err) == (3, True, True)


@pytest.mark.parametrize("reference", ["desk.answer", "desk:nothing"])
def test_a_dry_run_refuses_the_function_that_a_run_would(grade, suite, reference):
    folder = suite(FUNCTION.replace("desk:answer", reference), files={"desk.py": DESK})
    dry, real = grade("run", folder, "--dry-run"), grade("run", folder)
    assert (dry.code, dry.err) == (2, real.err)


def test_a_selection_does_not_change_when_the_first_answer_was_made(grade, server, suite):
    grade("lock", folder := suite(server.arm(), cases=2))
    grade("run", folder, "--only", "c0")
    notes = rescored(grade, folder, "--only", "c1").report["notes"]
    assert notes == rescored(grade, folder).report["notes"] != []


def test_mock_answers_carry_a_note_also_without_their_arm(grade, suite):
    grade("run", folder := suite('[arms.trial]\nprovider = "mock"\n'))
    assert "say nothing about a model" in grade("--rescore", folder).out
    (folder / "grade.toml").unlink()
    assert "say nothing about a model" in grade("--rescore", folder).out


def test_an_arm_with_no_provider_is_sent_to_import(grade, suite):
    result = grade("--rescore", suite("[arms.a]\n", cases=2, files={"answers/a.jsonl": STORED}))
    assert (result.code, "grade import" in result.out, "grade run" in result.out) == (3, True, False)


def test_a_copy_of_a_store_has_no_interim_answers(grade, server, suite):
    server.script(BAD, openai())
    folder = suite(server.arm(attempts=2))
    assert grade("run", folder).code == 0
    (folder / "copy.jsonl").write_text("".join(json.dumps(row) + "\n" for row in answers(folder)))
    result = rescored(grade, folder, "--answers", folder / "copy.jsonl")
    assert (result.code, result.report["answers"]) == (0, 1)
    assert "Imported 1 answer " in grade("import", folder / "copy.jsonl", folder, "--arm", "copy").out
