import asyncio
import contextvars
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from markscheme import MarkschemeError
from markscheme.loop import Accepted, Answer, Blocked, Decision, Failed, GaveUp, Loop

CHECKS = """
check "order id comes from the ticket" fatal
  because "the right id was 77777"
  require output.order_id appears in input.ticket
check "no note" harmless require output.note is missing
"""
TICKET = {"ticket": "Order 88213"}
GOOD, WRONG = {"order_id": "88213"}, {"order_id": "82813"}


@pytest.fixture
def suite(write):
    return write({"desk/desk.checks": CHECKS}) / "desk"


def learner(task):
    return GOOD if task.feedback else WRONG


def test_a_retry_is_told_the_findings_but_not_the_because(suite):
    tasks = []
    result = Loop(lambda task: tasks.append(task) or learner(task), suite).run(TICKET)
    assert (result.output, result.findings, result.trace.attempts) == (GOOD, (), 2)
    assert [(task.attempt, task.previous) for task in tasks] == [(1, None), (2, WRONG)]
    assert tasks[1].feedback.splitlines()[1:] == [
        '- order id comes from the ticket: "82813" is not in "Order 88213" (closest: "88213")'
    ]
    assert "77777" not in repr(tasks)


def test_a_retry_is_told_a_bounded_number_of_findings(write):
    folder = write({"a.checks": 'check "small" missed for n in output require n < 0'})
    told = Loop(lambda task: list(range(25)), folder, attempts=2).run({}).trace.steps[2]["input"].splitlines()
    assert (len(told), told[-1]) == (22, "- and 5 more")


@pytest.mark.parametrize(
    "keyed",
    [
        'check "k" fatal require output.a == expected.a',
        'check "k" fatal require output.a == case.gold',
        'check "k" fatal require output.a == 2 say "it should be {expected.a}"',
        'check "k" fatal when expected is not missing require output.a == 2',
        'check "k" fatal for want in expected require output.a == want',
        'let a = expected let b(x) = x == a check "k" fatal require b(output.a)',
        'let a = 1 check "k" fatal require output.a == a replace let a = expected',
        'let same(x, y) = x == expected check "k" fatal require without([1], [1], by=same) == []',
        'check "k" fatal require output.a == table("cases.csv")[0]["expected.a"]',
        'rule "k" let gold = case["expected"] fatal "no" when output.a != gold',
    ],
)
def test_a_check_that_reaches_the_key_is_left_out_and_named(write, keyed):
    folder = write(
        {"a.checks": f'check "plain" fatal require output.a == 1\n{keyed}', "cases.csv": "id,expected.a\n1,2\n"}
    )
    result = Loop(lambda task: {"a": 1}, folder).run({})
    assert (type(result), result.left_out) == (Accepted, ("k",))
    assert "left out, as they need the answer key: k" in str(result.trace)


def test_a_check_that_only_mentions_the_key_runs(write):
    checks = (
        'let gold = expected check "a" fatal require output.expected == input.case catches {output: 1, expected: 2}'
    )
    result = Loop(lambda task: {"expected": 1}, write({"a.checks": checks})).run({"case": 2})
    assert (type(result), result.left_out) == (GaveUp, ())


def test_which_grades_force_a_retry_is_a_setting(suite):
    noted = {**GOOD, "note": "hi"}
    result = Loop(lambda task: noted, suite).run(TICKET)
    assert (type(result), [finding.grade for finding in result.findings]) == (Accepted, ["harmless"])
    assert str(Loop(lambda task: noted, suite, retry_on=["harmless"]).run(TICKET)) == "gave up after 3 attempts"


@pytest.mark.parametrize("output", [GOOD, WRONG])
def test_a_result_has_no_truth_value(suite, output):
    result = Loop(lambda task: output, suite).run(TICKET)
    with pytest.raises(TypeError, match="isinstance"):
        bool(result)


def test_nothing_that_a_stage_keeps_can_change_the_record(suite):
    request, kept = dict(TICKET), dict(WRONG)

    def work(task):
        request["ticket"] = task.input["ticket"] = "82813"
        if task.attempt == 2:
            task.previous["order_id"] = kept["order_id"] = "88213"
        return kept

    result = Loop(work, suite).run(request)
    kept["order_id"] = result.output["order_id"] = result.trace.steps[0]["output"]["order_id"] = "changed"
    assert result.reason == "accepted on attempt 2"
    assert [result.trace.row(attempt=n)["output"] for n in (1, 2)] == [WRONG, GOOD]
    assert result.trace.row()["input"] == TICKET


def test_a_decision_sees_the_findings_and_may_change_its_action(suite):
    def decide(task):
        return Decision("ask" if task.feedback else "refund", 1, arguments={"attempt": task.attempt})

    result = Loop(learner, suite, decide=decide, actions=["refund", "ask"]).run(TICKET)
    assert (result.action, result.arguments) == ("ask", {"attempt": 2})


def test_a_tool_call_cannot_outgrow_the_action_that_was_allowed(suite):
    def limit(task):
        return task.arguments["amount"] <= 100

    def run(amount):
        calls = [{"function": {"name": "refund", "arguments": json.dumps({"amount": amount})}}]
        decision = Decision("refund", 1, arguments={"amount": 5})
        settings = {"decide": lambda task: decision, "actions": ["refund"], "guardrails": [limit]}
        return Loop(lambda task: Answer(GOOD, tool_calls=calls), suite, **settings).run(TICKET)

    assert run(5).tool_calls[0]["arguments"] == {"amount": 5}
    assert (type(run(900)), run(900).guardrail, run(900).action) == (Blocked, "limit", "refund")


def test_the_spend_cap_adds_up_as_on_paper(suite):
    budgets = []

    def work(task):
        budgets.append(task.budget)
        return Answer(WRONG, cost=[0.1, 0.7][task.attempt - 1])

    result = Loop(work, suite, spend=0.8).run(TICKET)
    assert (type(result), budgets, result.trace.cost) == (GaveUp, [0.8, 0.7], 0.8)


def test_what_was_paid_for_stays_in_the_trace_of_a_failed_run(suite):
    assert Loop(lambda task: Answer(object(), cost=0.5), suite).run(TICKET).trace.cost == 0.5
    assert Loop(lambda task: Answer(GOOD, cost=-1), suite).run(TICKET).trace.steps[0]["output"] == GOOD


def test_a_failed_run_holds_the_exception(suite):
    result = Loop(lambda task: {}["x"], suite).run(TICKET)
    assert (type(result), result.stage, type(result.error)) == (Failed, "work", KeyError)


def test_an_interrupt_passes_through(suite):
    def work(task):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Loop(work, suite).run(TICKET)


def test_a_run_can_be_cancelled(suite):
    with pytest.raises(TimeoutError):
        asyncio.run(asyncio.wait_for(Loop(lambda task: asyncio.Event().wait(), suite).run_async(TICKET), 0.01))


@pytest.mark.parametrize("inside_an_event_loop", [False, True])
def test_a_sync_caller_gives_async_stages_one_event_loop_and_its_context(suite, inside_an_event_loop):
    user, seen = contextvars.ContextVar("user"), set()

    async def work(task):
        await asyncio.sleep(0)
        seen.add((asyncio.get_running_loop(), user.get()))
        return learner(task)

    def call():
        user.set("ann")
        return Loop(work, suite).run(TICKET)

    async def cell():
        return call()

    assert (asyncio.run(cell()) if inside_an_event_loop else call()).output == GOOD
    [(event_loop, name)] = seen
    assert event_loop.is_closed() and name == "ann"


def test_a_sync_stage_does_not_hold_up_an_async_caller(suite):
    both = threading.Barrier(2, timeout=30)
    loop = Loop(lambda task: both.wait() * 0 or GOOD, suite)

    async def two():
        return await asyncio.gather(loop.run_async(TICKET), loop.run_async(TICKET))

    assert [result.output for result in asyncio.run(two())] == [GOOD, GOOD]


def test_one_loop_serves_many_threads(suite):
    loop = Loop(lambda task: {"order_id": task.input["ticket"] if task.feedback else "x"}, suite)
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(loop.run, ({"ticket": str(n)} for n in range(200))))
    assert [(r.output["order_id"], r.trace.attempts) for r in results] == [(str(n), 2) for n in range(200)]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"work": None}, "cannot be called"),
        ({"suite": learner}, "`suite` is a function"),
        ({"guardrails": learner}, "not a list"),
        ({"retry_on": "fatal"}, "not a list"),
        ({"attempts": True}, "whole number"),
        ({"turns": 0}, "whole number"),
        ({"spend": float("nan")}, "dollars"),
        ({"decide": learner}, "needs the names of the actions"),
        ({"decide": learner, "actions": ["a"], "threshold": 80}, "from 0 to 1"),
        ({"decide": learner, "actions": ["a"], "escalate": learner}, "needs a `threshold`"),
        ({"escalate": learner}, "without `decide`"),
    ],
)
def test_bad_settings_are_refused_before_any_run(suite, settings, words):
    with pytest.raises(MarkschemeError, match=words):
        Loop(**{"work": learner, "suite": suite, **settings})
