"""What a call is booked at, and what counts against the cap."""

import pytest
from loopback import Response, answers, anthropic, ledger, openai

HOUR = {"cache_creation_input_tokens": 1000, "cache_creation": {"ephemeral_1h_input_tokens": 1000}}


def listed(server, provider, model, parameters="{}"):
    return server.arm(provider, model=f'"{model}"', price=None, parameters=parameters)


@pytest.mark.parametrize(
    ("asked", "served", "micro_dollars"),
    [
        ("auto", "default", 10 * 2.5 + 5 * 10),
        ("auto", "priority", 10 * 4.25 + 5 * 17),
        ("priority", None, 10 * 4.25 + 5 * 17),
        ("priority", "default", 10 * 2.5 + 5 * 10),
    ],
)
def test_the_list_price_is_that_of_the_tier_that_served(grade, server, suite, asked, served, micro_dollars):
    server.script({**openai(), "service_tier": served})
    grade("run", folder := suite(listed(server, "openai", "gpt-4o", f'{{ service_tier = "{asked}" }}')))
    assert answers(folder)[0]["cost"] == pytest.approx(micro_dollars / 1e6)


def test_an_option_with_no_list_price_needs_a_price(grade, server, suite):
    result = grade("run", suite(listed(server, "openai", "gpt-4o", '{ service_tier = "golden" }')))
    assert (result.code, server.seen) == (2, []) and 'with service_tier = "golden"' in result.err


@pytest.mark.parametrize("price", [None, "{ input = 5, output = 25, cache_write = 6.25, cache_write_1h = 10 }"])
def test_an_hour_in_the_cache_costs_more(grade, server, suite, price):
    server.script(anthropic(**HOUR))
    grade("run", folder := suite(server.arm("anthropic", model='"claude-opus-5"', price=price)))
    assert answers(folder)[0]["cost"] == pytest.approx((10 * 5 + 1000 * 10 + 5 * 25) / 1e6)


def test_a_lost_ledger_does_not_reset_the_cap(grade, server, suite):
    grade("run", folder := suite(server.arm(), cases=9, cap=0.12))
    (folder / "ledger.jsonl").unlink()
    for _ in range(2):
        result = grade("run", folder)
        assert (result.code, len(server.seen)) == (3, 3)
        assert "the ledger lacks the calls of 3 stored answers" in result.out + result.err
    assert "$0.045 of the $0.12 cap" in grade("run", folder, "--dry-run").out


def test_a_proxy_that_cannot_be_used_costs_nothing(grade, server, suite, monkeypatch):
    monkeypatch.setattr("markscheme.runner.providers.http._LOOPBACK", ())
    for name in ("all_proxy", "http_proxy", "https_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    monkeypatch.setenv("ALL_PROXY", server.url.replace("http://", "gopher://me:hidden@"))
    result = grade("run", folder := suite(server.arm()))
    assert (result.code, ledger(folder, "reserve")) == (2, [])
    assert "cannot use the proxy" in result.err and "hidden" not in result.err


@pytest.mark.parametrize(
    "body", [{"error": {"message": "Request blocked: prompt injection patterns detected"}}, b"<h1>Access denied</h1>"]
)
def test_one_prompts_403_does_not_stop_the_run(grade, server, suite, body):
    server.respond = lambda seen: Response(body, 403) if seen.prompt == "q0" else openai()
    result = grade("run", folder := suite(server.arm(), cases=4), "--jobs", 1)
    assert (result.code, len(answers(folder))) == (3, 3)


@pytest.mark.parametrize(
    ("body", "code", "calls"),
    [
        ({"error": {"type": "permission_error", "message": "no"}}, 2, 1),
        ({"error": {"message": "Guardrail spent", "metadata": {"limit_source": "openrouter_key_limit"}}}, 2, 1),
        (b"<h1>Access denied</h1>", 3, 3),
    ],
)
def test_a_403_for_every_prompt_stops_the_asking(grade, server, suite, body, code, calls):
    server.script(Response(body, 403))
    result = grade("run", suite(server.arm(), cases=9), "--jobs", 1)
    assert (result.code, len(server.seen)) == (code, calls)


def test_a_passing_402_is_retried(grade, server, suite):
    server.script(Response({"error": {"metadata": {"limit_source": "openrouter_in_flight_budget"}}}, 402), openai())
    assert grade("run", suite(server.arm())).code == 0
