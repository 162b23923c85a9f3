"""`grade agree --labels FIELD`."""

import pytest

SAVED = ("--checks", "my.checks", "--answers")


@pytest.fixture(autouse=True)
def suite(write):
    return write({"my.checks": 'check "polite" risky require "please" in text'})


def labels_of(report):
    return {(each["id"], each["arm"]): each["label"] for each in report["escapes"] + report["false_alarms"]}


@pytest.mark.parametrize(
    ("value", "label"), [(False, "bad"), (" FAIL ", "bad"), (0, "bad"), ("Fatal", "fatal"), ("harmless", "harmless")]
)
def test_the_words_for_a_bad_answer(agree, write, value, label):
    write({"a.jsonl": [{"id": "a", "output": "please", "review": {"verdict": value}}]})
    result = agree(*SAVED, "a.jsonl", "--labels", "review.verdict")
    assert labels_of(result.report) == {("a", "default"): label}
    assert result.code == (label == "fatal")


def test_a_table_has_text_and_blanks(agree, write):
    write({"a.csv": "id,output,Human verdict\na,please,FALSE\nb,no,TRUE\nc,no,\nd,please,pass\n"})
    report = agree(*SAVED, "a.csv", "--labels", "Human verdict").report
    assert (report["answers"], report["labelled"]) == (4, 3)
    assert labels_of(report) == {("a", "default"): "bad", ("b", "default"): "clean"}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "id,output,human\na,please,pass\nb,no,maybe\n"),
        ("a.jsonl", '{"id":"a","output":"x","human":true}\n\n{"id":"b","output":"x","human":"maybe"}\n'),
    ],
)
def test_an_unknown_word_is_an_error_with_its_place(agree, write, name, content):
    write({name: content})
    result = agree(*SAVED, name, "--labels", "human")
    assert result.code == 2
    assert f"{name}:3:1: error: 'maybe' is not a label" in result.err


def test_an_unknown_word_is_reported_once_with_the_words_to_use(agree, write):
    write({"a.jsonl": [{"id": n, "output": "x", "human": word} for n, word in enumerate(["good", "good", "so-so"])]})
    result = agree(*SAVED, "a.jsonl", "--labels", "human")
    assert result.code == 2
    assert result.err.count("is not a label") == result.err.count("use true or false") == 2


def test_an_unknown_word_of_a_held_out_answer_is_not_shown(agree, write):
    write({"a.jsonl": [{"id": "a", "output": "x", "holdout": True, "human": "SECRET"}]})
    result = agree(*SAVED, "a.jsonl", "--labels", "human")
    assert result.code == 2
    assert "SECRET" not in result.out + result.err


@pytest.mark.parametrize(("column", "said"), [("humn", "did you mean `human`?"), ("human", "blank in every answer")])
def test_a_column_with_no_labels_is_an_error(agree, write, column, said):
    write({"a.jsonl": [{"id": "a", "output": "x", "human": None}]})
    result = agree(*SAVED, "a.jsonl", "--labels", column)
    assert result.code == 2
    assert said in result.err


def test_imported_answers_keep_their_own_labels_and_take_no_other(agree, grade, write, suite):
    def row(arm, **label):
        return {"id": "a", "arm": arm, "input": "ask", "output": f"please, {arm}", **label}

    imports = [
        [row("one", human="risky"), row("two", human="missed"), row("none")],
        [row("same", human="risky"), row("other", human="harmless"), row("later")],
    ]
    for rows in imports:
        write({"in/a.jsonl": rows})
        assert grade("import", "in/a.jsonl", ".", cwd=suite).code == 0
    found = {arm: label for (_, arm), label in labels_of(agree("--labels", "human").report).items()}
    assert found == {"one": "risky", "two": "missed", "same": "risky", "other": "harmless"}
