"""`grade preflight` and `grade audit`."""

from loopback import OK, everything_in, openai

from markscheme.runner.spending_cap import SpendingCap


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
    monkeypatch.setattr("markscheme.runner.pool._worst_grade", lambda *_: "harmless")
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
