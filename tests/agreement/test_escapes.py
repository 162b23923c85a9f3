"""What `grade agree` offers for escapes: checks to paste, or a `grade add` command."""

import json
import shlex

import pytest

CHECKS = 'check "has a total" fatal require output.total is number\n'
FROM_FILE = ("--checks", "my.checks", "--answers", "a.jsonl", "--labels", "human")


def order(number, total, human, **more):
    case = {"id": f"o{number}", "input": f"order {number}", "expected": {"total": number}}
    return {**case, "output": json.dumps({"total": total}), "human": human, **more}


def orders():
    return [order(n, n, "clean") for n in range(1, 10)] + [order(n, n + 1, "risky") for n in range(10, 16)]


def test_an_offer_is_tried_on_labels_set_aside_and_works_when_pasted(agree, write):
    write({"my.checks": CHECKS, "a.jsonl": orders()})
    report = agree(*FROM_FILE).report
    [offer] = report["offers"]
    assert offer["chosen_on"] == {"escapes": 4, "caught": 4, "clean": 6}
    assert offer["set_aside"] == {"escapes": 2, "caught": 2, "clean": 3}
    assert {escape["command"] for escape in report["escapes"]} == {None}
    write({"my.checks": CHECKS + offer["text"]})
    after = agree(*FROM_FILE).report
    assert (after["escapes"], after["false_alarms"], after["kappa"]) == ([], [], 1)
    assert {"label": "risky", "grade": "risky", "count": 6} in after["grades"]


def test_a_check_that_fails_a_clean_answer_set_aside_is_not_offered(agree, write):
    write({"my.checks": CHECKS, "a.jsonl": [*orders(), order(20, 21, "clean", holdout=True)]})
    report = agree(*FROM_FILE).report
    assert report["offers"] == []


def test_an_offer_says_when_every_clean_answer_was_needed_to_choose_it(agree, write):
    write({"my.checks": CHECKS, "a.jsonl": [*orders(), order(20, "20", "clean", holdout=True)]})
    [offer] = agree(*FROM_FILE).report["offers"]
    assert "number(output.total) == number(expected.total)" in offer["text"]
    assert offer["set_aside"] == {"escapes": 2, "caught": 2, "clean": 0}


def test_no_offer_reads_the_label_itself(agree, write):
    rows = [{"id": n, "input": n, "output": {"total": 1, "ok": True}, "human": n > 3} for n in range(12)]
    write({"my.checks": CHECKS, "a.jsonl": rows})
    assert agree(*FROM_FILE).report["offers"] == []


@pytest.mark.parametrize("id", ["t-1", "it's $(x) `y`", "-x", "주문"])
def test_the_command_for_a_stored_answer_works(agree, grade, write, label, id):
    answers = [{"id": id, "arm": "my arm", "repeat": n, "input": "ask", "output": f'{{"total": {n}}}'} for n in (0, 1)]
    folder = write({"my.checks": CHECKS, "answers/a.jsonl": answers})
    label(id, "risky", note='-it\'s\n"$HOME"')
    _, *words = shlex.split(agree().report["escapes"][0]["command"])
    result = grade(*words, cwd=folder)
    assert result.code == 0, result.err
    [trace] = folder.glob("traces/*.json")
    assert json.loads(trace.read_text())["output"] == '{"total": 0}'
    [check] = folder.glob("*escape*.checks")
    assert ' risky\n  because "-it\'s \\"$HOME\\""' in check.read_text()


def test_every_command_for_a_file_of_answers_works(agree, grade, write):
    folder = write(
        {"my.checks": CHECKS, "a b.csv": 'id,input,reply,human\nA,x,{"total": 1},fail\na,y,{"total": 2},fail\n'}
    )
    flags = ("--checks", "my.checks", "--answers", "a b.csv", "--map", "output=reply", "--labels", "human")
    for escape in agree(*flags).report["escapes"]:
        result = grade(*shlex.split(escape["command"])[1:], cwd=folder)
        assert result.code == 0, result.err
    assert len(list(folder.glob("traces/*.json"))) == 2
    assert not (folder / "cases.jsonl").exists()
