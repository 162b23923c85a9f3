"""Each HTTP provider against a loopback server that speaks its contract."""

import json
import socket
import threading
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import pytest
from loopback import BODIES, OK, Response, answers, anthropic, everything_in, gemini, ledger, openai

from markscheme.runner.providers.http_errors import classify_http_error

each_provider = pytest.mark.parametrize("provider", BODIES)
KEY = "synthetic-key-0123456789"
SCHEMA = {"type": "object"}
USER = {"role": "user", "content": "q0"}
CONTENTS = [{"role": "user", "parts": [{"text": "q0"}]}]


@pytest.mark.parametrize(
    ("provider", "path", "header", "body"),
    [
        ("openai", "/chat/completions", "authorization", {"model": "m", "messages": [USER], "max_tokens": 20}),
        ("anthropic", "/v1/messages", "x-api-key", {"model": "m", "messages": [USER], "max_tokens": 20}),
        (
            "gemini",
            "/v1beta/models/m:generateContent",
            "x-goog-api-key",
            {"contents": CONTENTS, "generationConfig": {"maxOutputTokens": 20}},
        ),
    ],
)
def test_only_what_the_user_set_is_sent(grade, server, suite, monkeypatch, provider, path, header, body):
    monkeypatch.setenv("MY_KEY", f" {KEY}\n")
    server.script(BODIES[provider]())
    folder = suite(server.arm(provider, api_key_env='"MY_KEY"'))
    assert grade("run", folder).code == 0
    [seen], [row] = server.seen, answers(folder)
    assert (seen.path, seen.body, seen.headers[header].removeprefix("Bearer ")) == (path, body, KEY)
    assert (row["output"], row["finish"], row["cost"]) == (OK, "stop", 0.015)
    assert row["usage"] == {"input_tokens": 10, "output_tokens": 5}
    assert row["grader"] == grade("--rescore", folder, "--format", "json").report["grader"]


@pytest.mark.parametrize(
    ("provider", "wanted"),
    [
        (
            "openai",
            {
                "messages": [{"role": "system", "content": "About q0"}, USER],
                "tools": [{"type": "function", "function": {"name": "refund", "parameters": SCHEMA}}],
                "response_format": {"type": "json_schema", "json_schema": {"name": "answer", "schema": SCHEMA}},
                "temperature": 0,
                "stop": "END",
            },
        ),
        (
            "anthropic",
            {
                "system": "About q0",
                "tools": [{"name": "refund", "input_schema": SCHEMA}],
                "output_config": {"format": {"type": "json_schema", "schema": SCHEMA}},
                "temperature": 0,
                "stop_sequences": ["END"],
            },
        ),
        (
            "gemini",
            {
                "systemInstruction": {"parts": [{"text": "About q0"}]},
                "tools": [{"functionDeclarations": [{"name": "refund", "parametersJsonSchema": SCHEMA}]}],
                "generationConfig": {
                    "maxOutputTokens": 20,
                    "temperature": 0,
                    "stopSequences": ["END"],
                    "topK": 3,
                    "responseMimeType": "application/json",
                    "responseJsonSchema": SCHEMA,
                },
            },
        ),
    ],
)
def test_settings_pass_through(grade, server, suite, provider, wanted):
    server.script(BODIES[provider]())
    settings = {"system": '"About {{ q }}"', "tools": '"tools.json"', "response_schema": '{ type = "object" }'}
    settings |= {"temperature": 0, "stop": '"END"', "parameters": "{ own = [1], generationConfig.topK = 3 }"}
    tools = json.dumps([{"name": "refund", "parameters": SCHEMA}])
    assert grade("run", suite(server.arm(provider, **settings), {"tools.json": tools})).code == 0
    body = server.seen[0].body
    assert ({name: body[name] for name in wanted}, body["own"]) == (wanted, [1])


def test_the_limit_keeps_its_name_and_each_repeat_has_its_own_seed(grade, server, suite):
    grade("run", suite(server.arm(max_tokens=None, max_completion_tokens=9, seed=7)), "--repeats", 2)
    sent = [(seen.body["seed"], seen.body["max_completion_tokens"], "max_tokens" in seen.body) for seen in server.seen]
    assert sorted(sent) == [(7, 9, False), (8, 9, False)]


@pytest.mark.parametrize(
    ("provider", "body", "output", "finish", "check"),
    [
        ("openai", openai('{"ok": tr', "length"), '{"ok": tr', "length", "cut-off answer"),
        ("anthropic", anthropic('{"ok": tr', "max_tokens"), '{"ok": tr', "length", "cut-off answer"),
        ("gemini", gemini('{"ok": tr', "MAX_TOKENS"), '{"ok": tr', "length", "cut-off answer"),
        ("openai", openai(None), "", "stop", "unreadable answer"),
        ("anthropic", anthropic(None), "", "stop", "unreadable answer"),
        ("gemini", gemini(None, "MAX_TOKENS", [{"text": OK, "thought": True}]), "", "length", "cut-off answer"),
        ("openai", openai(None, refusal="No."), "", "stop", "unreadable answer"),
        ("anthropic", anthropic(None, "refusal"), "", "refusal", "unreadable answer"),
        ("gemini", {"promptFeedback": {"blockReason": "SAFETY"}}, "", "content_filter", "cut-off answer"),
    ],
)
def test_cuts_nulls_and_refusals_are_answers(grade, server, suite, provider, body, output, finish, check):
    server.script(body)
    folder = suite(server.arm(provider))
    result = grade("run", folder, "--format", "json")
    assert [(row["output"], row["finish"]) for row in answers(folder)] == [(output, finish)]
    assert (result.code, [finding["check"] for finding in result.report["findings"]]) == (1, [check])


@pytest.mark.parametrize(
    ("provider", "body"),
    [
        ("openai", openai(None, "tool_calls", tool_calls=[{"function": {"name": "f", "arguments": '{"n":1}'}}])),
        ("anthropic", anthropic(None, "tool_use", [{"type": "tool_use", "name": "f", "input": {"n": 1}}])),
        ("gemini", gemini(None, parts=[{"functionCall": {"name": "f", "args": {"n": 1}}}])),
    ],
)
def test_tool_calls_are_kept(grade, server, suite, provider, body):
    server.script(body)
    grade("run", folder := suite(server.arm(provider)))
    assert answers(folder)[0]["tool_calls"] == [{"name": "f", "arguments": '{"n":1}'}]


@pytest.mark.parametrize(
    ("provider", "body", "cost"),
    [
        ("anthropic", anthropic(cache_read_input_tokens=10, cache_creation_input_tokens=1), 0.018),
        ("gemini", gemini(thoughtsTokenCount=7), 0.022),
        ("openai", {**openai(), "usage": None}, 0.002 * (2 + 64) + 0.020),
    ],
)
def test_hidden_tokens_are_paid_for_and_unknown_usage_is_the_worst_case(grade, server, suite, provider, body, cost):
    server.script(body)
    price = "{ input = 1000, output = 1000, cached_input = 100, cache_write = 2000 }"
    grade("run", folder := suite(server.arm(provider, price=price)))
    assert ledger(folder, "settle")[0]["cost"] == pytest.approx(cost)


@each_provider
@pytest.mark.parametrize("body", [b"<html>paid for</html>", b'{"paid for": []}', b'\xff{"choices": [ paid for'])
def test_a_body_that_holds_no_answer_is_kept_and_asked_again_later(grade, server, suite, provider, body):
    server.respond = lambda seen: body if seen.prompt == "q1" else BODIES[provider]()
    folder = suite(server.arm(provider), cases=2)
    result = grade("run", folder, "--format", "json")
    assert (result.code, result.report["findings"], len(server.seen)) == (3, [], 2)
    assert [gap["id"] for gap in result.report["unanswered"]] == ["c1"]
    [failed] = [line for line in ledger(folder, "settle") if "error" in line]
    assert "paid for" in failed["response"] and failed["cost"] > 0.015
    assert "c1 · a · the response" in grade("ledger", folder).out
    server.script(BODIES[provider]())
    assert (grade("run", folder).code, len(server.seen)) == (0, 3)
    assert "failed, and" not in grade("ledger", folder).out


@each_provider
def test_a_transient_error_is_retried_and_every_try_is_in_the_ledger(grade, server, suite, provider):
    errors = [Response({"error": {"message": "wait"}}, code, (("retry-after", 0),)) for code in (429, 529, 408)]
    server.script(*errors, None, BODIES[provider]())
    folder = suite(server.arm(provider, retries=4))
    assert grade("run", folder).code == 0
    assert [line["cost"] for line in ledger(folder, "settle")] == [0, 0, 0, 0.086, 0.015]
    assert len(ledger(folder, "reserve")) == len(server.seen) == 5


@pytest.mark.parametrize(
    ("status", "headers", "tries"),
    [
        (500, {}, 4),
        (400, {}, 1),
        (400, {"x-should-retry": "true"}, 4),
        (503, {"x-should-retry": "false"}, 1),
        (429, {"retry-after": 3600}, 1),
        (307, {"location": "/elsewhere"}, 1),
    ],
)
def test_retries_have_a_cap(grade, server, suite, status, headers, tries):
    server.script(Response(b"no", status, tuple(headers.items())))
    result = grade("run", suite(server.arm()))
    assert len(server.seen) == tries and f"c0 · a · HTTP {status}" in result.err


def test_a_retry_waits_as_long_as_the_provider_asks(grade, server, suite, monkeypatch):
    waits, wait = [], threading.Event.wait
    monkeypatch.setattr(threading.Event, "wait", lambda self, t=None: waits.append(t) if t == 7 else wait(self, t))
    server.script(Response(b"", 429, (("retry-after", 7),)), openai())
    assert (grade("run", suite(server.arm())).code, waits) == (0, [7])


def test_retry_after_is_read_in_every_format():
    later = format_datetime(datetime.now(UTC) + timedelta(hours=1), usegmt=True)
    assert 3000 < classify_http_error(429, {"retry-after": later}, None, "").retry_after <= 3600
    assert classify_http_error(429, {"retry-after-ms": "250", "retry-after": "9"}, None, "").retry_after == 0.25
    assert classify_http_error(429, {}, {"error": {"details": [{"retryDelay": "12s"}]}}, "").retry_after == 12
    assert [
        classify_http_error(429, {"retry-after": text}, None, "").retry_after for text in ("soon", "nan", "-1")
    ] == [None, None, 0]


@each_provider
def test_a_timeout_counts_at_its_worst_case(grade, server, suite, provider):
    server.respond = lambda seen: server.ended.wait() and None
    folder = suite(server.arm(provider, timeout=0.2, retries=0))
    assert "timed out after 0.2 seconds" in grade("run", folder).err
    assert [line["cost"] for line in ledger(folder, "settle")] == [ledger(folder, "reserve")[0]["reserved"]]


def test_a_call_that_never_left_is_free(grade, server, suite):
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        server.url = f"http://127.0.0.1:{unheard.getsockname()[1]}"
        result = grade("run", folder := suite(server.arm(retries=1)))
    assert "cannot connect" in result.err and [line["cost"] for line in ledger(folder, "settle")] == [0, 0]


@pytest.mark.parametrize(
    ("provider", "status", "error", "hint"),
    [
        ("openai", 401, {"message": f"Incorrect API key provided: {KEY}"}, "key was refused"),
        ("gemini", 400, {"details": [{"reason": "API_KEY_INVALID"}]}, "key was refused"),
        ("openai", 429, {"type": "insufficient_quota"}, "quota"),
        ("openai", 429, {"code": "project_spend_limit_exceeded"}, "quota"),
        ("anthropic", 402, {}, "quota"),
        ("anthropic", 400, {"message": "You have reached your specified API usage limits."}, "quota"),
        ("anthropic", 429, {"details": {"error_code": "enforced_spend_limit_reached"}}, "quota"),
        ("gemini", 429, {"details": [{"violations": [{"quotaId": "RequestsPerDayPerProject"}]}]}, "quota"),
    ],
)
def test_a_bad_key_or_a_spent_quota_stops_the_run(grade, server, suite, monkeypatch, provider, status, error, hint):
    monkeypatch.setenv("MY_KEY", KEY)
    server.script(BODIES[provider](f"{OK} {KEY}"), Response({"error": error}, status))
    folder = suite(server.arm(provider, api_key_env='"MY_KEY"'), cases=5)
    result = grade("run", folder, "--jobs", 1)
    assert (result.code, len(server.seen), len(answers(folder))) == (2, 2, 1)
    assert hint in result.err
    assert KEY not in result.out + result.err + repr(everything_in(folder))


def test_the_usual_key_is_not_sent_to_another_host(grade, server, suite, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    grade("run", suite(server.arm()))
    assert KEY not in repr(server.seen[0])


@pytest.mark.parametrize(
    ("settings", "cap", "message"),
    [
        ({}, None, "without a budget cap"),
        ({"price": None}, 1, "no known price"),
        ({"max_tokens": None}, 1, "no `max_tokens`"),
        ({"api_key_env": '"UNSET_KEY"'}, 1, "UNSET_KEY is not set"),
    ],
)
def test_an_arm_that_is_not_ready_starts_nothing_but_can_be_mocked(grade, server, suite, settings, cap, message):
    folder = suite(server.arm(name="ready", price="{ input = 0, output = 0 }") + server.arm(**settings), cap=cap)
    before, result = everything_in(folder), grade("run", folder)
    assert result.code == 2 and message in result.err and "grade.toml:" in result.err
    assert grade("run", folder, "--mock", "--format", "json").report["answers"] == 2
    assert (server.seen, everything_in(folder)) == ([], before)


def test_a_list_price_stands_in_for_a_missing_one(grade, server, suite):
    pytest.importorskip("genai_prices")
    grade("run", folder := suite(server.arm(model='"gpt-4o-mini"', price=None)))
    assert answers(folder)[0]["cost"] == pytest.approx((10 * 0.15 + 5 * 0.60) / 1e6)


def test_the_timeout_bounds_headers_that_never_end(grade, server, suite):
    def trickle():
        connection, _ = listener.accept()
        with connection, suppress(OSError):
            connection.send(b"HTTP/1.1 200 OK\r\nX-A: ")
            while not server.ended.wait(0.02):
                connection.send(b"a")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=trickle, daemon=True).start()
        server.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        result = grade("run", folder := suite(server.arm(timeout=0.3, retries=0)))
    assert (result.code, ledger(folder, "settle")[0]["error"]) == (3, "timed out after 0.3 seconds")


def test_strict_is_sent_and_makes_the_answers_stale(grade, server, suite):
    for strict in (None, "false", "true"):
        grade("run", suite(server.arm(response_schema='{ type = "object" }', strict=strict)))
    assert [seen.body["response_format"]["json_schema"].get("strict") for seen in server.seen] == [None, True]


@pytest.mark.parametrize("name", ["gpt-4.1", "llama-3.1-8b.q4.0"])
def test_an_arms_name_with_a_dot_needs_quotes(grade, server, suite, name):
    assert f'[arms."{name}"]' in grade("run", suite(server.arm(name=name))).err
