"""Responses with the status 200 that hold no finished answer."""

import pytest
from loopback import OK, answers, gemini, ledger, openai

BROKEN = [
    ("openai", openai("We will", "abort")),
    ("openai", openai("We will", "insufficient_system_resource")),
    ("openai", {"choices": [{"message": {"content": "We"}, "error": {"code": 502, "message": "upstream"}}]}),
    ("openai", {"error": {"code": "503", "message": "busy"}}),
    ("anthropic", {"type": "error", "error": {"type": "overloaded_error", "message": "busy"}}),
    ("gemini", gemini("We will", "OTHER")),
]


@pytest.mark.parametrize(("provider", "body"), BROKEN)
def test_a_provider_that_broke_off_is_retried_and_then_unanswered(grade, server, suite, provider, body):
    server.script(body)
    folder = suite(server.arm(provider, retries=1))
    assert (grade("run", folder).code, len(server.seen), answers(folder)) == (3, 2, [])
    assert all(line["response"] for line in ledger(folder, "settle"))


@pytest.mark.parametrize(
    ("usage", "output_tokens"),
    [
        ({"total_tokens": 115, "completion_tokens_details": {"reasoning_tokens": 100}}, 105),
        ({"total_tokens": 115}, 105),
        ({"completion_tokens_details": {"reasoning_tokens": 100}}, 105),
        ({"total_tokens": 15, "completion_tokens_details": {"reasoning_tokens": 3}}, 5),
    ],
)
def test_reasoning_tokens_are_billed_once(grade, server, suite, usage, output_tokens):
    body = openai(OK)
    body["usage"] |= usage
    server.script(body)
    folder = suite(server.arm())
    grade("run", folder)
    assert answers(folder)[0]["cost"] == (10 + output_tokens) / 1000


@pytest.mark.parametrize(("reason", "finishes"), [("MAX_TOKENS", ["length"]), ("abort", [])])
def test_a_function_may_say_how_its_answer_ended(grade, suite, reason, finishes):
    code = f"def f(prompt): return {{'output': 'We will', 'finish_reason': '{reason}'}}"
    grade("run", folder := suite('[arms.a]\nprovider = "python"\nfunction = "app:f"\n', {"app.py": code}))
    assert [row["finish"] for row in answers(folder)] == finishes
