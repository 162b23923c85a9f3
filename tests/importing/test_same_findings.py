"""A file gives the same findings through `--answers` and after `grade import`."""

import json
import random
from unittest import mock

import pytest
from support import run_grade, write_files
from trace_exports import EXPORTS, agent_steps, ask, result, say

from markscheme.store.journal import Journal

# Each check fails, and its message shows a value that an import could change.
CHECKS = "\n".join(
    f'let v{number} = {value}\ncheck "{number}" missed because "{{v{number}}}" require v{number} != v{number}'
    for number, value in enumerate(
        [
            *("text", "input", 'expected ?? "none"', 'case.human ?? "none"', 'case.meta.score ?? "none"'),
            *('case.model ?? "none"', 'case.repeat ?? "none"', 'answer.finish ?? "none"', "len(case.messages ?? [])"),
            *("[[t.role, t.text] for t in turns]", '[[c.name, c.arguments, c.result ?? "none"] for c in calls]'),
            "[s.name for s in steps]",
        ]
    )
)


def conversation(rng):
    order = rng.choice([7, 8])
    messages = [say("user", rng.choice(["Refund it.", "I want my money back."]))]
    if rng.random() < 0.7:
        messages += [say("assistant", "Shall I?"), say("user", rng.choice(["Yes.", "No."]))]
    if rng.random() < 0.7:
        messages += [ask(("a", "refund", {"order": order})), result("a", "ok")]
    return [*messages, say("assistant", "Done.")]


def plain_fields(rng):
    return {"input": rng.choice(["q", "q", {"ticket": "q"}]), "output": rng.choice(["x", "y"])}


def loose_fields(rng):
    return {"ticket": rng.choice(["q", "r"]), "output": rng.choice(["x", "y"])}


def transcript_fields(rng):
    return {"messages": conversation(rng)}


def prompt_and_output_fields(rng):
    return {"messages": conversation(rng)[:-1], "output": "Done."}


def any_fields(rng):
    return rng.choice([plain_fields, loose_fields, transcript_fields, lambda rng: {"output": "x"}])(rng)


def random_rows(rng, fields):
    rows = []
    for id, model, repeat in [(id, model, repeat) for id in ("a", 2) for model in "mn" for repeat in range(2)]:
        columns = {
            "expected": rng.choice([1, 1.5, True, "1"]),
            "human": rng.choice(["ok", "bad"]),
            "meta.score": rng.choice([0, 1]),
            "finish_reason": "stop",
            "toolCallNames": rng.choice([[], ["cancel"]]),
        }
        kept = {name: value for name, value in columns.items() if rng.random() < 0.7}
        rows.append({"id": id, "model": model, "repeat": repeat, **fields(rng), **kept})
    rng.shuffle(rows)
    return rows


def findings(folder, *arguments):
    outcome = run_grade("--rescore", *arguments, "--format", "json", cwd=folder)
    found = [[each[key] for key in ("id", "arm", "repeat", "check", "because")] for each in outcome.report["findings"]]
    return outcome.code, sorted(found)


def assert_same_findings(folder, *files):
    paths = {f"{number}.jsonl": rows for number, rows in enumerate(files)}
    write_files(folder, {"s/a.checks": CHECKS, **paths})
    direct = findings(folder, "--checks", "s/a.checks", *(word for path in paths for word in ("--answers", path)))
    for path in [*paths, *paths]:
        assert run_grade("import", path, "s", cwd=folder).code == 0
    assert direct[1] and findings(folder, "s") == direct


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "fields", [plain_fields, loose_fields, transcript_fields, prompt_and_output_fields, any_fields]
)
def test_rows(tmp_path, fields, seed):
    assert_same_findings(tmp_path, random_rows(random.Random(seed), fields))


@pytest.mark.parametrize("export", EXPORTS[::2])
def test_traces(tmp_path, export):
    rng = random.Random(export.__name__)
    assert_same_findings(tmp_path, [row for trace in (1, 2) for row in export(agent_steps(conversation(rng)), trace)])


def test_arms_in_files_of_their_own(tmp_path):
    def rows(model, human, words):
        messages = [say("user", words), say("assistant", "Shall I?"), say("user", "Yes."), say("assistant", "Done.")]
        return [{"id": "a", "model": model, "human": human, "messages": messages}]

    assert_same_findings(tmp_path, rows("m", "ok", "Refund it."), rows("n", "bad", "Money back, please."))


KEYED = 'check "key" fatal require text == expected'
ROWS = [{"id": "a", "repeat": n, "input": "q", "output": "x", "expected": key} for n, key in enumerate("xy")]


def test_a_stored_answer_keeps_its_own_key_until_the_case_is_edited(tmp_path):
    own = {"expected": {"value": "y", "instead_of": "ba2df4903a2c14e8"}}
    stored = {"format": 1, "id": "a", "arm": "m", "output": "x", "imported": {"file": "f", "own": own}}
    write_files(tmp_path, {"a.checks": KEYED, "answers/m.jsonl": [stored]})
    for key, shown in (("x", '"y"'), ("z", '"z"')):
        write_files(tmp_path, {"cases.jsonl": [{"id": "a", "input": "q", "expected": key}]})
        [finding] = run_grade("--rescore", "--format", "json", cwd=tmp_path).report["findings"]
        assert shown in finding["message"]


def test_init_keeps_each_answers_own_key(tmp_path):
    write_files(tmp_path, {"f.jsonl": ROWS})
    assert run_grade("init", "s", "--from", "f.jsonl", cwd=tmp_path).code == 0
    write_files(tmp_path, {"s/2020-01-01-key.checks": KEYED})
    assert findings(tmp_path, "s") == (1, [["a", "default", 1, "key", ""]])


def test_the_suites_own_key_wins_with_a_warning(tmp_path):
    write_files(tmp_path, {"a.checks": KEYED, "cases.jsonl": [{"id": "a", "input": "q", "expected": "x"}], "f": ROWS})
    assert "`expected` differs from the case's in 1 answer" in run_grade("import", "f", cwd=tmp_path).err
    assert findings(tmp_path) == findings(tmp_path, "--answers", "f") == (0, [])


def test_a_further_repeat_with_the_same_text_is_no_duplicate(tmp_path):
    write_files(tmp_path, {"a.checks": KEYED})
    for row in ROWS:
        assert "Imported 1 answer" in run_grade("import", "-", cwd=tmp_path, stdin=json.dumps(row)).out
    assert findings(tmp_path)[0] == 1


def test_a_failed_write_leaves_the_suite_as_it_was(tmp_path):
    rows = [{**row, "arm": arm} for row, arm in zip(ROWS, "mn", strict=True)]
    write_files(tmp_path, {"a.checks": KEYED, "grade.toml": '[arms.old]\nprovider = "mock"\n', "f": rows})
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    append = Journal.append

    def append_until_full(journal, rows):
        if journal.path.endswith("n.jsonl"):
            raise OSError(28, "No space left on device", journal.path)
        append(journal, rows)

    with mock.patch.object(Journal, "append", append_until_full):
        assert "No space left" in run_grade("import", "f", cwd=tmp_path).err
    assert {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()} == before
    assert "Imported 2 answers" in run_grade("import", "f", cwd=tmp_path).out
