"""`grade agree` on the labels of `grade review`, and the warning that `--rescore` gives about them."""

import json

import pytest

from markscheme.store.labels import undo_label

CHECKS = 'check "polite" risky require "please" in text\ncheck "short" harmless require len(text) < 20\n'
OUTPUTS = {"a": "please", "b": "please do", "c": "no", "d": "never", "e": "please, " + "very " * 5, "f": "please go"}


def rows(**changed):
    return [{"id": id, "input": f"ask {id}", "output": output} for id, output in (OUTPUTS | changed).items()]


def ids(items):
    return [item["id"] for item in items]


@pytest.fixture(autouse=True)
def suite(write):
    return write({"my.checks": CHECKS, "answers/default.jsonl": rows()})


def test_the_figures(agree, label):
    for id, word in {"a": "clean", "b": "missed", "c": "risky", "d": "clean", "e": "clean", "f": "fatal"}.items():
        label(id, word)
    result = agree()
    report = result.report
    assert (result.code, report["verdict"], report["labelled"]) == (1, "fail", 6)
    assert (ids(report["escapes"]), ids(report["false_alarms"])) == (["f", "b"], ["d", "e"])
    assert report["kappa"] == pytest.approx((2 / 6 - 1 / 2) / (1 / 2))
    assert report["checks"] == {
        "polite": {"flagged": 2, "confirmed": 1, "precision": 0.5},
        "short": {"flagged": 1, "confirmed": 0, "precision": 0},
    }
    assert {"label": "clean", "grade": "harmless", "count": 1} in report["grades"]


def test_a_milder_escape_does_not_fail(agree, label):
    label("a", "risky")
    assert agree().code == 0


def test_no_labels_is_an_error(agree):
    result = agree()
    assert result.code == 2
    assert "no answer has a label" in result.err


def test_kappa_is_undefined_when_all_are_on_one_side(agree, label, grade, suite):
    label("a", "clean")
    assert agree().report["kappa"] is None
    assert "kappa is undefined" in grade("agree", suite).out


def test_the_gravest_label_counts_where_people_differ(agree, label):
    label("a", "fatal", by="first")
    label("a", "clean", by="second")
    result = agree()
    assert (result.code, result.report["labelled"]) == (1, 1)
    assert [each["by"] for each in result.report["disputed"][0]["labels"]] == ["first", "second"]


def test_a_wrong_key_is_listed_and_not_compared(agree, label):
    label("c", "key-wrong")
    result = agree()
    assert (result.code, result.report["compared"], ids(result.report["wrong_keys"])) == (3, 0, ["c"])


def test_an_undone_label_does_not_count(agree, label, suite):
    label("a", "clean")
    undo_label(str(suite / "labels.jsonl"), label("a", "fatal").entry, "first")
    assert agree().code == 0


def test_a_label_does_not_pass_to_a_new_answer(agree, label, write):
    label("a", "fatal")
    write({"answers/default.jsonl": rows(a="please stay")})
    assert "1 labelled answer has changed or gone" in agree().err
    label("b", "clean")
    result = agree()
    assert (result.code, result.report["labelled"], result.report["outdated"]) == (0, 1, 1)
    assert agree("--only", "b").report["outdated"] == 0


def test_an_answer_with_a_suite_error_is_left_out(agree, label, write):
    label("a", "fatal")
    write({"my.checks": 'check "keyed" fatal require text == expected.word'})
    result = agree()
    assert (result.code, result.report["compared"], result.report["escapes"]) == (2, 0, [])
    assert ids(result.report["errors"]) == ["a"]


def test_a_broken_label_is_an_error_here_and_a_warning_in_rescore(agree, label, grade, suite):
    label("a", "clean")
    with open(suite / "labels.jsonl", "a") as file:
        file.write("{oops\n")
    assert agree().code == 2
    result = grade("--rescore", suite, "--format", "json")
    assert (result.code, result.report["warnings"][0]["line"]) == (0, 2)


@pytest.mark.parametrize("format", ["text", "json"])
def test_held_out_answers_count_and_show_nothing(grade, label, write, suite, format):
    secret = {"input": "SECRET", "expected": "SECRET", "holdout": True}
    hidden = [{"id": "g", "output": "please SECRET", **secret}, {"id": "h", "output": "SECRET", **secret}]
    write({"answers/default.jsonl": rows() + hidden})
    label("a", "clean")
    label("g", "fatal", note="SECRET")
    label("h", "clean", note="SECRET")
    result = grade("agree", suite, "--format", format)
    assert result.code == 1
    assert "SECRET" not in result.out + result.err
    assert "SECRET" in grade("agree", suite, "--format", format, "--reveal").out


def test_several_suites_give_the_worst_code(grade, write, suite):
    for name, word in (("one", "clean"), ("two", "fatal")):
        write({f"all/{name}/my.checks": CHECKS, f"all/{name}/answers/x.jsonl": [rows()[0] | {"human": word}]})
    assert grade("agree", "all", "--labels", "human", "--output", "out.json", cwd=suite).code == 1
    assert [json.loads(line)["verdict"] for line in (suite / "out.json").read_text().splitlines()] == ["pass", "fail"]


@pytest.mark.parametrize("before", [0, 1200])
def test_rescore_warns_of_a_fatal_label_and_keeps_its_verdict(grade, label, write, suite, before):
    write({"saved.jsonl": [{"id": f"n{number}", "output": "please"} for number in range(before)] + rows()})
    for id, word in {"a": "fatal", "b": "missed", "c": "fatal"}.items():
        label(id, word, answers=["saved.jsonl"])
    result = grade("--rescore", ".", "--answers", "saved.jsonl", "--format", "json", cwd=suite)
    assert result.code == 0
    assert [warning["message"] for warning in result.report["warnings"]] == [
        "1 answer labelled fatal is graded clean: a [default]"
    ]


def test_a_stale_labelled_answer_makes_it_incomplete(agree, grade, label, write, suite):
    (suite / "answers/default.jsonl").unlink()
    write({"prompt.md": "Answer {{input}}", "in/a.jsonl": rows()})
    assert grade("import", "in/a.jsonl", ".", cwd=suite).code == 0
    label("a", "clean")
    write({"prompt.md": "Please answer {{input}}"})
    result = agree()
    assert (result.code, result.report["stale"], result.report["outdated"]) == (3, 1, 0)
