"""--dry-run, --pilot, preflight and audit."""

import pytest
from loopback import OK, Response, answers, everything_in, openai

from markscheme.runner.caller import Caller
from markscheme.runner.spending_cap import SpendingCap

GROUPED = [{"id": f"c{n}", "group": "rare" if n == 7 else "usual", "input": {"q": f"q{n}"}} for n in range(100)]
HELD_OUT = [{"id": "c0", "holdout": True, "input": {"q": "SECRET"}}, {"id": "c1", "input": {"q": "open"}}]


def test_a_dry_run_counts_and_calls_nothing(grade, server, suite):
    folder = suite(server.arm(api_key_env='"UNSET_KEY"'), cases=5)
    before, result = everything_in(folder), grade("run", folder, "--dry-run", "--repeats", 2)
    assert (result.code, server.seen, everything_in(folder)) == (0, [], before)
    assert "10 calls, for about $0.10" in result.out and "$0.86" in result.out and "UNSET_KEY" in result.err


def test_a_pilot_is_spread_projected_and_reused(grade, server, suite):
    folder = suite(server.arm() + server.arm(name="b"), {"cases.jsonl": GROUPED})
    result = grade("run", folder, "--pilot")
    piloted = {row["id"] for row in answers(folder)}
    assert len(piloted) == 5 and "c7" in piloted and piloted == {row["id"] for row in answers(folder, "b")}
    assert result.code == 3 and "in full: $3.00, with $2.85 to go" in result.out
    assert result.out.count("all pass: says ok") == 2 and result.out.count(f"│ {OK}") == 10
    assert "loses" not in result.out
    assert (grade("run", folder, "--pilot").code, len(server.seen)) == (3, 10)
    assert (grade("run", folder).code, len(server.seen)) == (0, 200)


@pytest.mark.parametrize(
    ("settings", "word"),
    [({"strongest": "true"}, "strongest"), ({"price": "{ input = 9e3, output = 9e3 }"}, "dearest")],
)
def test_a_pilot_warns_when_the_favourite_loses(grade, server, suite, settings, word):
    server.respond = lambda seen: openai("```\x1b[2Jprose" if seen.body["model"] == "big" else OK)
    result = grade("run", suite(server.arm() + server.arm(name="b", model='"big"', **settings), cases=9), "--pilot")
    assert f"the {word} arm, b, loses to a" in result.out
    assert "all fail: says ok" in result.out and "│ ```\\x1b[2Jprose" in result.out


def test_held_out_cases_stay_hidden(grade, server, suite):
    folder = suite(server.arm(), {"cases.jsonl": HELD_OUT})
    server.respond = lambda seen: Response({"error": {"message": seen.prompt}}, 400)
    results = [grade(*words.split(), folder) for words in ("run --dry-run", "run", "ledger", "audit")]
    server.respond = lambda seen: openai(seen.prompt)
    results += [grade(*words.split(), folder) for words in ("run", "run --pilot --only c0", "audit")]
    assert "SECRET" not in repr(results) and "SECRET" in grade("audit", folder, "--reveal").out


def states(result):
    return {line[8:]: line[:8].strip() for line in result.out.splitlines() if line[7:8] == " " and line[:8].strip()}


def test_preflight_performs_the_list_and_touches_nothing(grade, server, suite):
    folder = suite(server.arm(), cases=4)
    before, result = everything_in(folder), grade("preflight", folder)
    assert (result.code, server.seen, everything_in(folder)) == (3, [], before)
    assert states(result)["a pilot done"] == "to do" and "killed mid-call with 4 of 8 stored" in result.out
    grade("run", folder, "--pilot")
    result = grade("preflight", folder)
    assert result.code == 0 and "8 ok · 0 failed · 0 to do · 3 open" in result.out


def test_preflight_can_fail(grade, server, suite, monkeypatch):
    monkeypatch.setattr(SpendingCap, "_fits", lambda *_: True)
    monkeypatch.setattr(Caller, "_worst_grade", lambda *_: "harmless")
    monkeypatch.setattr("os.fsync", lambda _: None)
    result = grade("preflight", suite(server.arm(), {"2999-01-01-late.checks": 'check "x" missed require text == ""'}))
    failed = [title for title, state in states(result).items() if state == "FAILED"]
    assert (result.code, failed) == (1, ["a cap near zero", "a replay from raw text", "criteria dated before results"])


def test_the_audit_holds_the_config_the_criteria_and_ten_samples(grade, server, suite):
    server.respond = lambda seen: openai("```\nrare" if seen.prompt == "q3" else OK)
    grade("run", folder := suite(server.arm(), cases=30))
    out = grade("audit", folder).out
    assert out.count("The raw answer:") == 10 and "````\n```\nrare\n````" in out
    for part in ("max_tokens = 20", 'check "says ok"', "{{ q }}", "Code and API", "Harness and criteria", "THE KEY"):
        assert part in out
