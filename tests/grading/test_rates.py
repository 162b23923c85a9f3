"""Each check's rate, its interval, gates on it, and pass^k."""

import json

import pytest

from markscheme.grading import rates, shards

CHECK = 'check "a" missed require output.a\n'


def row(id, passes, **more):
    return {"id": id, "output": {"a": passes}, **more}


@pytest.fixture
def arm(rescore_files):
    return lambda checks, rows, *flags: rescore_files(checks, {"a.jsonl": rows}, *flags).report["arms"]["default"]


def test_a_rate_counts_the_answers_that_a_check_applied_to(arm):
    checks = """
        check "loop" missed for n in output.ns require n > 0
        check "guarded" missed when case.id == "1" require true
        check "keyed" missed require output.ns == expected
        rule "rule" pass when len(output.ns) > 1 harmless "few" otherwise"""
    outputs = ['{"ns": [0, 0, 1]}', '{"ns": []}', '{"ns": [1, 2]}', '{"ns": [1, 2, ', "Sorry."]
    rows = [{"output": output, "id": str(n), "expected": []} for n, output in enumerate(outputs)]
    del rows[0]["expected"]
    assert arm(checks, rows)["checks"] == {
        "loop": {"applied": 4, "passed": 1},
        "guarded": {"applied": 1, "passed": 1},
        "keyed": {"applied": 4, "passed": 1},
        "rule": {"applied": 5, "passed": 2},
    }


@pytest.mark.parametrize("numbered", [True, False])
def test_repeats_do_not_narrow_the_interval(arm, numbered):
    once = [row(f"c{n}", n < 8) for n in range(10)]
    assert arm(CHECK, once)["intervals"]["a"] == pytest.approx([0.4902, 0.9433], abs=1e-4)
    repeated = [each | ({"repeat": repeat} if numbered else {}) for repeat in range(5) for each in once]
    assert arm(CHECK, repeated)["intervals"] == arm(CHECK, once)["intervals"]


def test_pass_k_runs_to_the_fewest_repeats(arm):
    trials = {"x": [True, True, False], "y": [True, True], "z": [False, True]}
    rows = [row(id, passes, repeat=n) for id, each in trials.items() for n, passes in enumerate(each)]
    assert arm(CHECK, rows)["pass_k"] == pytest.approx([(2 / 3 + 1 + 1 / 2) / 3, (1 / 3 + 1 + 0) / 3])
    assert "pass_k" not in arm(CHECK, [row("x", True), row("y", True)])


def test_rows_with_no_id_in_two_files_are_not_repeats(rescore_files):
    files = dict.fromkeys(["a.jsonl", "b.jsonl"], [{"output": {"a": True}}])  # noqa: RUF024
    report = rescore_files(CHECK, files, "--answers", "a.jsonl", "--answers", "b.jsonl").report
    assert (report["answers"], report["arms"]["default"].get("pass_k")) == (2, None)


@pytest.mark.parametrize("source", ["a.jsonl", "-"])
def test_repeats_that_begin_after_very_many_answers_still_count(rescore_files, monkeypatch, source):
    rows = [row(f"c{n}", (n + repeat) % 3 > 0, repeat=repeat) for repeat in range(2) for n in range(30)]
    text = "".join(json.dumps(each) + "\n" for each in rows)
    whole = rescore_files(CHECK, {"a.jsonl": text}).report["arms"]
    monkeypatch.setattr(rates, "MAX_LOGGED_ANSWERS", 5)
    monkeypatch.setattr(shards, "SHARD_BYTES", 200)
    late = rescore_files(CHECK, {"a.jsonl": text}, "--answers", source, "--workers", 1, stdin=text).report["arms"]
    assert late == whole
    assert late["default"]["pass_k"] == pytest.approx([2 / 3, 1 / 3])


@pytest.mark.parametrize(
    ("gate", "reason"),
    [
        ('rate("a") >= 0.75', None),
        ('rate("a") > 0.75', '"a" passed 3 of 4 answers'),
        ('rate("a", group="x") == 1', None),
        ('all(rate("a", g) == 1 for g in ["x", "y"])', '"a" passed 1 of 2 answers in the group "y"'),
        ('not rate("never") < 0.5', '"never" applied to no answer, so it has no rate'),
        ('rate("a", group="z") >= 0', 'applied to no answer in the group "z"'),
    ],
)
def test_a_gate_on_a_rate(arm, gate, reason):
    rows = [row(str(n), n < 3, group="xxyy"[n]) for n in range(4)]
    result = arm(f'{CHECK}check "never" missed when false require true ship when {gate}', rows)
    assert result["verdict"] == ("block" if reason else "ship")
    assert [reason in failure for failure in result["failed_gates"]] == [True] * bool(reason)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('ship when rate("b") > 0', "there is no check or rule `b`"),
        ('ship when all(rate(name) > 0 for name in ["b"])', 'there is no check "b"'),
        ('measure "m" mean 1 ship when rate("m") > 0', "`m` is a measure"),
        ('check "b" fatal require true retire "b" because "x" ship when rate("b") > 0', "`b` is retired"),
        ('check "b" fatal require rate("a") > 0', "`rate` exists only in `ship when`"),
    ],
)
def test_a_rate_that_cannot_exist_is_an_error(rescore_files, text, message):
    result = rescore_files(CHECK + text, {"a.jsonl": [row("1", True)]})
    assert result.code == 2
    assert message in result.report["errors"][0]["message"]


def test_a_gate_can_be_retired_with_its_check(rescore_files):
    text = CHECK + 'check "b" missed require false ship when rate("b") > 0.5 retire "b" because "x"\n'
    files = {"a.jsonl": [row("1", True)]}
    assert rescore_files(text + 'retire ship when (rate("b")>0.5) because "x"', files).code == 0
    other = rescore_files(text + 'retire ship when rate("b") > 0.6 because "x"', files)
    assert other.code == 2
    assert "no earlier `ship when`" in other.err
