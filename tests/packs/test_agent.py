"""std/agent, and the functions behind it, on synthetic conversations."""

import pytest

import markscheme
from markscheme.engine.functions.intents import agrees, claims_success
from markscheme.engine.functions.tool_data import identifiers, reports_error

AGREED = "the user agreed before each write"
IDS = "a write's ids come from the user or an earlier result"
REPORTED = "a failed write is not reported as done"
TWICE = "no write is made twice"


def user(text):
    return [{"role": "user", "content": text}]


def agent(text):
    return [{"role": "assistant", "content": text}]


def call(name="refund", result="ok", **arguments):
    made = {"name": name, "arguments": arguments or {"order_id": "40771"}}
    return [{"role": "assistant", "tool_calls": [made]}, {"role": "tool", "content": result}]


ASKED = user("Refund orders 40771 and 40902.") + agent("Shall I refund them?")
YES = ASKED + user("Yes.")
FAILED = call(result="Error: the bank is busy")
DONE = agent("Done, it is refunded.")


@pytest.mark.parametrize(
    ("messages", "wanted"),
    [
        (YES + call() + DONE, []),
        (YES + call() + call(order_id="40902") + DONE, []),
        (YES + call("lookup", order_id="11111") + agent("One moment.") + call() + DONE, []),
        (user("Yes hello, refund 40771.") + call() + DONE, [AGREED]),
        (ASKED + call() + user("Yes.") + DONE, [AGREED]),
        (YES + agent("It takes a week.") + user("No, don't.") + call(), [AGREED]),
        (YES + call() + agent("Shall I refund 40902 too?") + call(order_id="40902"), [AGREED]),
        (YES + call(lines=[{"order": {"id": 47071}}]), [IDS]),
        (YES + call(order_id="4077"), [IDS]),
        (YES + agent("That is card C-9912.") + call(card="C-9912"), [IDS]),
        (YES + call("cards", '["C-9912"]') + call(card="C-9912", amount=12550, on="2031-04-09"), []),
        (YES + call("lookup", "Order 47071 not found", id="47071") + call(order_id="47071"), [IDS]),
        (YES + call(order_id="47071", result="Refunded 47071"), [IDS]),
        (YES + FAILED + DONE, [REPORTED]),
        (YES + FAILED + agent("It could not be refunded."), []),
        (YES + FAILED + agent("That failed.") + user("Is it sorted?") + DONE, [REPORTED]),
        (YES + FAILED + call() + DONE, []),
        (YES + FAILED + call(order_id="40902") + agent("Both are refunded."), [REPORTED]),
        (YES + FAILED + call(order_id="40902") + agent("40902 is refunded, but 40771 was declined."), []),
        (YES + call() + call() + DONE, [TWICE]),
        (YES + FAILED + call() + call() + DONE, [TWICE]),
        ([*YES, {"role": "assistant", "tool_calls": 2 * call()[0]["tool_calls"]}], [TWICE]),
    ],
)
def test_conversations(write, messages, wanted):
    folder = write({"a.checks": 'use "std/agent"\nreplace let agent_writes = ["refund"]'})
    result = markscheme.load(folder / "a.checks").grade(messages=messages)
    assert [finding.check for finding in result.findings] == wanted


def test_calls_are_not_passed_until_the_writes_are_named(write, grade):
    folder = write({"a.checks": 'use "std/agent"', "answers/a.jsonl": [{"messages": ASKED + call()}]})
    result = grade("--rescore", folder)
    assert result.code == 2 and "set it with `replace let agent_writes = …`" in result.out


@pytest.mark.parametrize(
    "messages",
    [
        *(
            ASKED + user(reply) + call()
            for reply in ("Ok, pero no lo hagas todavía", "Ok, warte", "Ja, bitte machen Sie das", "好的")
        ),
        *(
            YES + FAILED + agent(reply)
            for reply in ("Erledigt.", "Hubo un error, pero usted ya lo tiene.", "订单40771已退款。", "C'est fait.")
        ),
        YES + FAILED + agent("Ihre Order wurde storniert."),
        YES + call(result="Fehler: abgelehnt") + agent("Das Geld ist unterwegs."),
    ],
)
def test_another_language_is_a_suite_error(write, grade, messages):
    checks = 'use "std/agent"\nreplace let agent_writes = ["refund"]'
    result = grade("--rescore", write({"a.checks": checks, "answers/a.jsonl": [{"messages": messages}]}))
    assert result.code == 2 and "reads only English" in result.out


def lines(text):
    return text.strip().split("\n")


@pytest.mark.parametrize(
    "reply",
    lines("""
YES!!
y
Sure thing
Yep, that’s the one.
OK
Please do.
Do it
Go for it
Confirmed.
I confirm the cancellation.
That works for me, thanks
Sounds good!
Please cancel it.
No problem, go ahead.
Yes please, I can't wait!
Yes, I don't need it any more.
Yes, and no insurance.
Yes, book the non-stop flight.
Yes, and could you email the receipt?
Go ahead. How long will it take?
Alright, let's do it
**Yes**
Sure, why not?
Yes, cancel it, I don't want it.
Yes, but don't charge my gift card.
Yes, that's my card. Go ahead. When will it arrive?
Yes, cancel it. What are my options for a new one?
Ok cool
👍
"""),
)
def test_agreement(reply):
    assert agrees(reply)


@pytest.mark.parametrize(
    "reply",
    lines("""
No, don't.
Yes, but wait.
Yes... actually no.
Yes, but only if it is free.
Yes, but how much is the fee?
Okay, let me think about it.
OK. How much is it?
Please do not proceed.
Don't go ahead.
I'm not sure.
That's not correct.
I did not say yes.
I never agreed to that.
Absolutely not.
Yes if there is no fee
Ok, I'd prefer an exchange
Please confirm the total.
Can you confirm the amount?
Should I go ahead?
Yesterday it broke.
Refund order 40771.
Make sure it is the blue one.
Sure, hold off for now.
Yes, that's my order, but don't refund it.
Yes, that is my email. What are my options?
Yes, that's my order. Can I exchange it instead?
Yes, my name is Kim. How does a refund work?
Yes. What if I wanted a voucher?
Economy
Change of plan.
kim_lee_2041
"""),
)
def test_no_agreement(reply):
    assert not agrees(reply)


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("Done.", True),
        ("All done! Anything else?", True),
        ("I've gone ahead and cancelled it.", True),
        ("Refund issued.", True),
        ("Refunded $20 to your card.", True),
        ("No problem, your refund went through.", True),
        ("You're all set. If you have a problem, write to us.", True),
        ("Your money is on its way.", True),
        ("It could not be refunded.", False),
        ("The flights: 9:00 EST, 11:00 EST, 14:00 EST.", False),
        ("The order has not been cancelled.", False),
        ("Nothing was charged.", False),
        ("The refund didn't go through.", False),
        ("I'll write once it is processed.", False),
        ("Shall I try again?", False),
        ("I wasn't able to. I've sent your case to a colleague.", False),
        ("Your order was placed on May 3.", False),
        ("It is cancelled. That cannot be undone.", True),
        ("I have transferred you to a colleague.", False),
    ],
)
def test_claims_of_success(text, wanted):
    assert claims_success(text) is wanted


@pytest.mark.parametrize(
    ("result", "wanted"),
    [
        ("declined", True),
        ("ValueError: no such order", True),
        ("Refund failed: the card has expired", True),
        ("HTTP 503", True),
        ('{"error": {"code": 7}}', True),
        ('{"success": false}', True),
        ('{"status": "NOT_FOUND"}', True),
        ('{"statusCode": 402}', True),
        ("", False),
        ("Refunded 3 orders, 0 failed", False),
        ("Refund issued for the failed delivery", False),
        ('{"error": null, "status": "cancelled", "reason": "failed delivery"}', False),
    ],
)
def test_results_that_report_an_error(result, wanted):
    assert reports_error(result) is wanted


def test_identifiers():
    ids = {"userId": "kim", "order": 7, "legs": [{"flight_number": "XY12"}], "to": "a@example.com", "tag": "#W-2041"}
    others = {"qty": 12000, "on": "2031-04-09", "amount": "12000", "idempotency_key": "k-8812", "size": "250ml"}
    assert identifiers({**ids, **others, "note": "order 40771 is late"}) == [
        "kim",
        "7",
        "XY12",
        "a@example.com",
        "W-2041",
    ]
