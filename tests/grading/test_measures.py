"""What `measure` reports, and that it never judges."""

import random
from fractions import Fraction

import pytest

from markscheme.grading import measures, shards

CHECK = 'check "c" missed require text is string\n'


@pytest.fixture
def rescore(rescore_files):
    return lambda text, rows, *flags: rescore_files(CHECK + text, {"a.jsonl": rows}, *flags)


@pytest.fixture
def measure(rescore):
    def rows_of(body, rows, *flags):
        found = rescore(f'measure "m" {body}', rows, *flags).report["arms"]["default"]["measures"]["m"]
        return [tuple(row.values()) for row in found]

    return rows_of


def answers(*values, **more):
    return [{"output": {"v": value}, **more} for value in values]


def test_what_is_undecided_adds_nothing_to_a_mean_and_is_counted(measure):
    rows = [*answers(3, True, "7", None, 10**200, k="x"), {"output": "no", "k": "x"}, *answers(0.5, k="y")]
    assert measure("mean output.v by case.k", rows) == [("x", 4 / 6, 6, 4), ("y", 0.5, 1, 0)]


def test_values_are_told_apart_as_json_tells_them(measure):
    found = measure("count output.v", answers(1.0, 1, True, "1", None, "", [1], {"a": 1, "b": 2}, {"b": 2, "a": 1}))
    assert {repr(value): times for _, value, times in found} == {
        **dict.fromkeys(["True", "'1'", "None", "''", "[1]"], 1),
        **dict.fromkeys(["1", "{'a': 1, 'b': 2}"], 2),
    }


def test_an_undecided_head_keeps_its_split_if_that_is_known(measure):
    rows = [{"output": '{"v": ["a", "b", "c', "k": "x"}, {"output": "no", "k": "y"}]
    assert measure("for v in output.v count v by case.k", rows) == [
        ("x", "a", 1),
        ("x", "b", 1),
        ("x", "(undecided)", 1),
        ("y", "(undecided)", 1),
    ]
    assert measure("for v in output.v let w = v count 1 by w", rows)[-1] == ("(undecided)", "(undecided)", 2)


def test_a_measure_changes_no_verdict_or_count(rescore):
    rows = [{"output": output} for output in ("no", '{"v": [1, ', "```json\n{}\n```")]
    plain, measured = (rescore(text, rows).report for text in ("", 'measure "m" mean len(output.v)'))
    for name in ("verdict", "clean", "repaired", "findings"):
        assert plain[name] == measured[name]
    assert (measured["verdict"], measured["clean"]) == ("ship", 3)


def test_a_gap_in_the_key_is_a_suite_error(rescore):
    result = rescore('measure "m" count output.v by expected.v', [{"output": "no", "expected": {}}])
    (error,) = result.report["errors"]
    assert (result.code, error["check"], result.report["clean"]) == (2, "m", 0)
    assert error["message"].startswith("expected.v is missing")


def test_held_out_cases_count_and_show_nothing_of_their_own(measure):
    rows = [*answers("a", k="a"), *answers("a", "secret", k="a", holdout=True), *answers("a", k="s", holdout=True)]
    body = "count output.v by case.k"
    assert measure(body, rows) == [("a", "a", 2), ("a", "(held out)", 1), ("(held out)", "a", 1)]
    assert ("a", "secret", 1) in measure(body, rows, "--reveal")


def test_figures_are_exact_however_the_answers_are_split(measure, rescore, monkeypatch):
    rng = random.Random(4)
    numbers = [rng.choice([1e17, -1e17, 0.1, rng.random()]) for _ in range(200)]
    mean = float(sum(map(Fraction, numbers)) / 200)
    rows = [{"id": str(n), **row} for n, row in enumerate(answers(*numbers))]
    monkeypatch.setattr(measures, "MAX_MEASURE_ROWS", 5)
    whole = measure("count output.v", rows)
    assert whole[0] == (None, 0.1, numbers.count(0.1))
    assert (len(whole), whole[-1][1], sum(times for *_, times in whole)) == (6, "(other)", 200)
    assert "passed its limit" in rescore('measure "m" count output.v', rows).report["warnings"][0]["message"]
    monkeypatch.setattr(shards, "SHARD_BYTES", 500)
    assert measure("count output.v", rows, "--workers", 1) == whole
    assert measure("mean output.v", rows, "--workers", 1) == [(None, mean, 200, 0)]


def test_measures_are_replaced_retired_logged_and_locked(grade, write):
    first = f'{CHECK}measure "m" mean 1 measure "gone" mean 1'
    later = 'replace measure "m" because "why" mean 2 retire "gone" because "no use"'
    folder = write({"2026-01-01-a.checks": first, "2026-02-01-b.checks": later, "answers/x.jsonl": answers(1, id="a")})
    found = grade("--rescore", "--format", "json", cwd=folder).report["arms"]["x"]["measures"]
    assert found == {"m": [{"by": None, "mean": 2, "n": 1, "undecided": 0}]}
    assert 'replaced measure "m" because why' in " ".join(grade("log", cwd=folder).out.split())
    assert grade("lock", cwd=folder).code == 0
    write({"2026-02-01-b.checks": later.replace("mean 2", "count 2")})
    assert "was locked" in grade("--rescore", cwd=folder).err


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('measure "c" mean 1', "`c` is the name of the check"),
        ('replace measure "c" mean 1', "`c` is the name of the check"),
        ('measure "m" mean 1 measure "m" mean 2', "`m` is already defined"),
        ('measure "m" mean text', "`mean` takes a number"),
        ('measure "m" count 1 by nothing', "unknown name `nothing`"),
    ],
)
def test_a_faulty_measure_does_not_load(rescore, text, message):
    assert message in rescore(text, answers(1)).report["errors"][0]["message"]


def test_the_new_words_are_still_names(rescore):
    text = """
        let measure = 1 let mean = 2 let by(count) = count let fields = [3] let pairs(x) = x let rate(x) = 1
        check "names" fatal for count in fields
          require by(count=count) == measure + mean and {by: 1}.by == pairs(1) and count("aa", "a") == 2 * rate(0)
        ship when rate("anything") == 1
        measure "m" let count = measure count count by by(mean)"""
    result = rescore(text, answers(1))
    assert (result.code, result.report["arms"]["default"]["measures"]) == (
        0,
        {"m": [{"by": 2, "value": 1, "count": 1}]},
    )
