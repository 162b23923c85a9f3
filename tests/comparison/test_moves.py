"""`grade compare` by check and by measure."""

import pytest

CHECKS = """\
check "total" fatal require output.total == expected.total
check "date" missed require output.date == expected.date
check "queue" missed require output.queue == expected.queue
"""
MEASURES = """\
measure "fields" for field in fields(output, expected) count field.outcome by field.path
measure "queues" count output.queue by expected.queue
measure "amount" mean output.total
measure "dates" count output.date
"""
KEY = {"total": 10, "date": "May", "queue": "billing"}


@pytest.fixture
def compare(grade, write):
    """Each arm gives what differs from the key in each case: a list of them for repeats, or else raw text."""

    def run(*flags, checks=CHECKS, files={}, **arms):  # noqa: B006
        size = max(map(len, arms.values()))
        suite = {"a.checks": checks, "cases.jsonl": [{"id": at, "expected": KEY} for at in range(size)]}
        for arm, cases in arms.items():
            suite[f"answers/{arm}.jsonl"] = [
                {"id": at, "repeat": repeat, "output": KEY | change if type(change) is dict else change}
                for at, tries in enumerate(cases)
                for repeat, change in enumerate(tries if type(tries) is list else [tries])
            ]
        return grade("compare", "--format", "json", *flags, cwd=write(suite | files))

    return run


def moved(done, kind, *names):
    (moves,) = done.report["moves"]
    return [tuple(move[name] for name in names) for move in moves[kind]]


def test_the_gravest_regression_comes_first_and_gains_come_last(compare):
    a = [{"queue": "x"}] * 7 + [{"date": "x"}, {}]
    b = [{"date": "x"}] * 7 + [{}, {"total": 0}]
    assert moved(compare("--arm=a", "--arm=b", a=a, b=b), "checks", "check", "worse", "better", "p") == [
        ("total", 1, 0, 1),
        ("date", 7, 1, 2 * 9 / 256),
        ("queue", 0, 7, 2 / 128),
    ]


@pytest.mark.parametrize(
    ("flags", "config", "before"),
    [
        ([], "", "b"),
        ([], "[arms.a]\n[arms.b]\n", "a"),
        (["--arm=b", "--arm=a"], "[arms.a]\n[arms.b]\n", "b"),
        (["answers/a.jsonl", "answers/b.jsonl"], "", "a"),
    ],
)
def test_the_first_side_named_is_before_and_otherwise_the_best(compare, flags, config, before):
    done = compare(*flags, a=[{"total": 0}], b=[{}], files={"grade.toml": config})
    assert done.report["moves"][0]["before"] == before


def test_an_unreadable_answer_fails_each_check_and_a_missing_one_is_left_out(compare):
    done = compare("--arm=a", "--arm=b", a=[{}, {"total": 0}], b=["Sorry."])
    rows = moved(done, "checks", "check", "worse", "better")
    assert rows == [("total", 1, 0), ("unreadable answer", 1, 0), ("date", 1, 0), ("queue", 1, 0)]


def test_repeats_count_as_one_case_by_their_share(compare):
    bad = {"total": 0}
    done = compare(
        "--arm=a", "--arm=b", a=[[bad, {}], [bad, {}], [{}, {}]], b=[[{}, bad, bad, {}], [bad, bad], [bad] * 3]
    )
    assert moved(done, "checks", "failed_before", "failed_after", "worse", "better") == [(2, 3, 2, 0)]


def test_measures_move_by_field_label_and_split(compare):
    a = [{}, {}, {}, {"queue": "x"}]
    b = [{"date": None}, {"date": "June"}, {"total": 4}, {}]
    done = compare("--arm=a", "--arm=b", a=a, b=b, checks=CHECKS + MEASURES)
    assert moved(done, "measures", "measure", "figure", "by", "value", "before", "after", "down", "up") == [
        ("fields", "right", "date", None, 1, 0.5, 2, 0),
        ("fields", "right", "total", None, 1, 0.75, 1, 0),
        ("amount", "mean", None, None, 10, 8.5, 1, 0),
        ("fields", "right", "queue", None, 0.75, 1, 0, 1),
        ("queues", "right", "billing", None, 0.75, 1, 0, 1),
        ("dates", "count", None, "May", 4, 2, 2, 0),
        ("dates", "count", None, "June", 0, 1, 0, 1),
        ("dates", "count", None, "null", 0, 1, 0, 1),
    ]
    for name, line in (("text", "right 100.0% → 50.0%"), ("markdown", "| `amount` | all | mean 10 → 8.5 | 1 | 0 |")):
        assert line in compare("--arm=a", "--arm=b", "--format", name, a=a, b=b, checks=CHECKS + MEASURES).out


def test_a_held_out_case_moves_a_measure_and_shows_no_label(compare):
    cases = {"cases.jsonl": [{"id": 0, "expected": KEY}, {"id": 1, "expected": KEY, "holdout": True}]}
    done = compare(a=[{}, {}], b=[{}, {"date": "secret", "secret": 1}], checks=CHECKS + MEASURES, files=cases)
    assert "secret" not in done.out
    assert ("fields", "(held out)", 1) in moved(done, "measures", "measure", "by", "down")


def test_losing_an_answer_makes_no_field_better(compare):
    done = compare("--arm", "a", "--arm", "b", checks=CHECKS + MEASURES, a=[{"total": 1}, {}], b=["Sorry.", {}])
    rows = moved(done, "measures", "measure", "by", "down", "up")
    assert [row for row in rows if row[0] == "fields"] == [("fields", "(undecided)", 1, 0)]
