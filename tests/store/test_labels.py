"""The file of labels."""

import random
from pathlib import Path

import pytest

from markscheme.diagnostics import MarkschemeError
from markscheme.model.answer import Answer
from markscheme.store.labels import add_label, read_labels, undo_label

FROZEN = Path(__file__).with_name("labels-format-1.jsonl")
CASE = {"id": "t-1", "input": {"ticket": "refund 5"}, "expected": {"amount": 5}}
ANSWER = Answer("t-1", "small", 0, {"output": '{"amount": 50}', "cost": 0.01}, CASE)
SUITE = {
    "s/a.checks": 'check "amount" fatal require output.amount == expected.amount\n',
    "s/cases.jsonl": [CASE],
    "s/answers/small.jsonl": [{"id": "t-1", **ANSWER.row}],
}


@pytest.fixture
def path(tmp_path):
    return str(tmp_path / "labels.jsonl")


def standing(path, answer=ANSWER):
    labels = read_labels(str(path))
    assert not labels.errors
    return {label.by: label.label for label in labels.of(answer)}


def test_format_1_opens():
    assert standing(FROZEN) == {"first": "fatal", "second": "key-wrong"}


def test_undo_brings_back_the_earlier_label(path):
    first = add_label(path, ANSWER, "clean", "me")
    second = add_label(path, ANSWER, "fatal", "me", "ten times too much")
    assert read_labels(path).of(ANSWER) == [second]
    undo_label(path, second.entry, "me")
    assert read_labels(path).of(ANSWER) == [first]
    undo_label(path, first.entry, "me")
    assert standing(path) == {} and len(Path(path).read_text().splitlines()) == 4


@pytest.mark.parametrize(
    ("changes", "stands"),
    [
        ({"row": {"output": '{"amount": 5}'}}, False),
        ({"row": {**ANSWER.row, "tool_calls": [{"name": "refund"}]}}, False),
        ({"case": {**CASE, "input": "another ticket"}}, False),
        ({"arm": "large"}, False),
        ({"repeat": 1}, False),
        ({"row": {**ANSWER.row, "cost": 2, "tool_calls": []}}, True),
        ({"case": {**CASE, "expected": 50, "group": "refunds"}}, True),
    ],
)
def test_a_label_is_tied_to_the_content(path, changes, stands):
    add_label(path, ANSWER, "fatal", "me")
    assert bool(standing(path, ANSWER._replace(**changes))) == stands


def test_the_key_is_wrong_only_until_it_changes():
    assert standing(FROZEN, ANSWER._replace(case={**CASE, "expected": 50})) == {"first": "fatal"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_order_repeats_and_encoding_do_not_matter(path, encoding):
    lines = FROZEN.read_text().splitlines() * 2
    random.Random(encoding).shuffle(lines)
    Path(path).write_bytes("\r\n".join(lines).encode(encoding))
    assert standing(path) == standing(FROZEN)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"format":1', '"format":2', "this label has format 2"),
        ('"fatal"', '"fatl"', "'fatl' is not a label"),
        ('"time":"', '"time":"x', "this line has no valid `time`"),
        ('"repeat":0', '"repeat":[]', "this line has no valid `repeat`"),
    ],
)
def test_a_broken_line_is_an_error_and_the_rest_is_read(path, old, new, message):
    Path(path).write_text(FROZEN.read_text().replace(old, new, 1))
    labels = read_labels(path)
    assert [(error.message, error.line) for error in labels.errors] == [(message, 1)]
    assert [label.by for label in labels.of(ANSWER)] == ["second"]


def test_a_users_own_file_of_that_name_is_left_alone(path):
    Path(path).write_text('{"id": "t-1", "label": "spam"}\n')
    assert standing(path) == {}
    with pytest.raises(MarkschemeError, match="not labels"):
        add_label(path, ANSWER, "clean", "me")


def test_labels_are_neither_answers_nor_overwritten(grade, write):
    folder = write({"a.jsonl": [{"output": "x"}], "labels.jsonl": FROZEN.read_text()})
    write({"c/a.checks": 'check "x" fatal require text == "x"\n'})
    command = ["--rescore", "--checks", "c", "--answers", "."]
    assert grade(*command, "--format", "json", cwd=folder).report["answers"] == 1
    assert "would overwrite" in grade(*command, "--output", "labels.jsonl", cwd=folder).err


def test_two_branches_labels_merge_after_init(repo):
    repo.write({"s/prompt.md": "{{ ticket }}", **SUITE})
    assert repo.grade("init", "s/prompt.md").code == 0
    path = str(repo.folder / "s/labels.jsonl")
    repo.save()
    repo.git("checkout", "-q", "-b", "other")
    add_label(path, ANSWER, "fatal", "first")
    repo.save()
    repo.git("checkout", "-q", "-")
    add_label(path, ANSWER, "clean", "second")
    repo.save()
    repo.git("merge", "-q", "--no-verify", "--no-edit", "other")
    assert standing(path) == {"first": "fatal", "second": "clean"}


@pytest.mark.parametrize("config", ["", 'checks = ["."]\n'])
def test_the_hook_lets_a_failing_suites_labels_through(repo, config):
    repo.write({**SUITE, "s/grade.toml": config})
    repo.save()
    repo.stage({"s/labels.jsonl": FROZEN.read_text()})
    assert repo.grade("hook").code == 0
    repo.stage({"s/a.checks": SUITE["s/a.checks"] + "\n"})
    assert repo.grade("hook").code == 1
