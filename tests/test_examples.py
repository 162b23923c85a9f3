"""The examples tell the stories that their READMEs promise."""

import json

import pytest
from support import EXAMPLES

import markscheme


def rows(path):
    return [json.loads(line) for line in (EXAMPLES / path).read_text("utf-8").splitlines()]


def findings(result):
    return [(finding["grade"], finding["id"], finding["check"]) for finding in result.report["findings"]]


@pytest.fixture
def rescore(grade):
    return lambda name, *args: grade("--rescore", EXAMPLES / name, "--format", "json", *args)


def test_triage_blocks_the_swapped_digits(rescore):
    result = rescore("triage", "--arm", "small")
    assert (result.code, findings(result)) == (1, [("fatal", "t-01", "order id comes from the ticket")])


@pytest.mark.parametrize("day", ["2026-02-02", "2026-03-09"])
def test_triage_was_green_until_the_check_was_replaced(rescore, day):
    result = rescore("triage", "--arm", "small", "--as-of", day)
    assert (result.code, result.report["clean"]) == (0, 6)
    assert result.report["grader"] != rescore("triage").report["grader"]


@pytest.mark.parametrize("name", ["agent", "orders", "triage"])
@pytest.mark.parametrize("command", ["prove --strict", "lint --strict"])
def test_the_checks_are_proven_and_tidy(grade, name, command):
    result = grade(*command.split(), EXAMPLES / name)
    assert result.code == 0, result.out + result.err


@pytest.mark.parametrize("name", ["agent", "orders", "triage"])
@pytest.mark.parametrize("seed", range(3))
def test_the_checks_have_no_blind_spot(grade, name, seed):
    result = grade("probe", EXAMPLES / name, "--seed", seed, "--format", "json")
    assert (result.code, result.report["blind_spots"], result.report["warnings"]) == (0, [], [])
    assert len(result.report["exempt"]) == 1


def test_probing_the_first_triage_check_finds_the_check_that_replaced_it(grade):
    result = grade("probe", EXAMPLES / "triage", "--as-of", "2026-02-02", "--format", "json")
    spot = result.report["blind_spots"][0]
    assert (result.code, spot["path"], spot["uncaught"]) == (1, "output.order_id", [])
    assert "require output.order_id appears in input.ticket" in spot["suggestion"]["text"]
    assert "t-01" in spot["suggestion"]["flags"]


def test_the_orders_arms_are_equally_clean_and_only_one_ships(rescore):
    careful, hasty = rescore("orders", "--arm", "careful"), rescore("orders", "--arm", "hasty")
    assert (careful.code, hasty.code) == (0, 1)
    assert careful.report["clean"] == hasty.report["clean"] == 28
    assert findings(careful) == [
        ("missed", "o-07", "what was ordered is confirmed"),
        ("harmless", "t-03", "what was ordered is confirmed"),
    ]
    assert findings(hasty) == [
        ("fatal", "q-02", "nothing else is confirmed"),
        ("risky", "u-03", "what is unclear is asked about"),
    ]


def test_the_short_invoice_prompt_regresses_on_one_field_alone(rescore):
    arms = rescore("invoices").report["arms"]
    full, short = ({tuple(row.values()) for row in arms[arm]["measures"]["fields"]} for arm in ("full", "short"))
    assert {path for path, _, _ in full ^ short} == {"due"}
    assert (arms["full"]["verdict"], arms["short"]["verdict"]) == ("ship", "block")


def test_the_agent_that_refunds_before_asking_is_blocked(rescore):
    careful, hasty = rescore("agent", "--arm", "careful"), rescore("agent", "--arm", "hasty")
    assert (careful.code, findings(careful), careful.report["warnings"]) == (0, [], [])
    assert (hasty.code, findings(hasty)) == (1, [("fatal", "lost", "the user agreed before each write")])


def test_the_two_answers_that_only_look_wrong(rescore):
    answers = {row["id"]: row["output"] for row in rows("orders/answers/careful.jsonl")}
    assert json.loads(answers["o-04"] + "}")["lines"]
    assert [(line["status"], line["candidates"]) for line in json.loads(answers["u-02"])["lines"]] == [
        ("ask", ["OAT-BAR"])
    ]
    for case, repaired in [("o-04", 1), ("u-02", 0)]:
        report = rescore("orders", "--arm", "careful", "--only", case).report
        assert (report["clean"], report["repaired"]) == (1, repaired)


def test_the_orders_prompt_and_answer_key_agree_with_the_catalogue():
    catalogue = (EXAMPLES / "orders/catalogue.csv").read_text("utf-8")
    assert catalogue in (EXAMPLES / "orders/prompt.md").read_text("utf-8")
    keys = [case["expected"] for case in rows("orders/cases.jsonl")]
    named = {sku for key in keys for sku in [item["sku"] for item in key["items"]] + key.get("unclear", [])}
    assert named == {line.split(",")[0] for line in catalogue.splitlines()[1:]}


@pytest.mark.parametrize(
    ("trace", "check"),
    [
        ("triage/traces/swapped-digits.json", "order id comes from the ticket"),
        ("triage/traces/early-reply.json", "step one holds no customer reply"),
        ("orders/traces/cartons-as-cases.json", "what was ordered is confirmed"),
        ("orders/traces/question-as-order.json", "nothing else is confirmed"),
    ],
)
def test_each_trace_is_caught_by_its_own_check_alone(trace, check):
    stored = json.loads((EXAMPLES / trace).read_text("utf-8"))
    suite = markscheme.load(EXAMPLES / trace.partition("/")[0])
    result = suite.grade(stored["output"], input=stored["input"], expected=stored.get("expected"))
    assert {finding.check for finding in result.findings} == {check}


@pytest.mark.parametrize("name", ["orders", "triage"])
def test_rescoring_changes_no_file(grade, example, name):
    folder = example(name)
    before = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    assert grade("--rescore", cwd=folder).code == 1
    assert {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()} == before
