"""`grade run --dry-run` and `--pilot`."""

import pytest
from loopback import OK, Response, answers, everything_in, openai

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
def test_a_pilot_warns_when_the_arm_expected_to_win_loses(grade, server, suite, settings, word):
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
