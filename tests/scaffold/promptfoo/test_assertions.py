"""Each converted assertion fails the answers that promptfoo's would."""

import pytest

SCHEMA = {"type": "object", "required": ["id"]}
# The assertion's type and other keys, an answer that passes it, and one that fails it.
ASSERTIONS = [
    ("contains", {"value": "Tea"}, "Steam and Tea", "tea"),
    ("contains", {"value": 52.5}, "It is 52.5", "It is 52"),
    ("contains", {"value": 'a "{b}" \\ c\n'}, 'a "{b}" \\ c\n', "a"),
    ("contains", {"value": "{{ ticket | upper }}"}, "LATE", "late"),
    ("contains", {"value": "plan"}, "<think>plan</think>Done", "Done"),
    ("icontains", {"value": "ÉCOLE"}, "une école", "ecole"),
    ("contains-all", {"value": ["a", 2]}, "2 a", "a"),
    ("contains-all", {"value": 'x, "y, z"'}, "x y, z", "x y z"),
    ("contains-any", {"value": ["a", "b"]}, "b", "c"),
    ("icontains-all", {"value": ["A", "b"]}, "a B", "a"),
    ("icontains-any", {"value": "A, b"}, "B", "c"),
    ("equals", {"value": "yes"}, "yes", "yes\n"),
    ("equals", {"value": 4}, "4", "4.0"),
    ("equals", {"value": True}, "true", "True"),
    ("equals", {"value": {"a": [1]}}, '{ "a": [1.0] }', 'Sure: {"a": [1]}'),
    ("starts-with", {"value": "Dear"}, "Dear Kim", " Dear Kim"),
    ("regex", {"value": r"^\d{4}$"}, "2041", "2041\n"),
    ("regex", {"value": r"\d"}, "7", "٧"),
    ("regex", {"value": r"\bcaf\b[^\w-]"}, "café", "cafe"),
    ("regex", {"value": r'"(?<q>\w+)":\s*\k<q>'}, '"a":\xa0a', '"a": b'),
    ("is-json", {}, "[1]", "```json\n[1]\n```"),
    ("is-json", {"value": SCHEMA}, '{"id": 1}', "{}"),
    ("is-json", {"value": "required: [id]"}, '{"id": 1}', '{"id": 1'),
    ("contains-json", {}, 'Here: {"a": 1}', "Here: [1]"),
    ("contains-json", {"value": SCHEMA}, '{"a": 1} and {"id": 1}', 'Here: {"a": 1}'),
    ("levenshtein", {"value": "kitten", "threshold": 1}, "mitten", "sitting"),
    ("levenshtein", {"value": "abcdefgh"}, "abc", "ab"),
    ("word-count", {"value": 2}, "a  b", "a"),
    ("word-count", {"value": {"min": 2}}, "a b c", "a"),
    ("word-count", {"value": {"max": 2}}, "a", "a b c"),
    ("cost", {"threshold": 0.01}, {"cost": 0.01}, {"cost": 0.02}),
    ("latency", {"threshold": 1500}, {"seconds": 1.5}, {"seconds": 2}),
    ("finish-reason", {"value": "stop"}, {"finish": "stop"}, {"finish": "tool_calls"}),
]


def row(case_id, answer):
    if type(answer) is str:
        return {"id": case_id, "output": answer}
    return {"id": case_id, "output": "Done", **answer}


def named(*names, **keys):
    return [{"description": name, "vars": {"ticket": "late"}, **keys} for name in names]


@pytest.mark.parametrize(("prefix", "failing"), [("", "bad"), ("not-", "good")])
@pytest.mark.parametrize("is_shared", [True, False], ids=["in the check", "in the key"])
@pytest.mark.parametrize(("name", "keys", "good", "bad"), ASSERTIONS)
def test_an_assertion_fails_the_same_answer(convert, name, keys, good, bad, prefix, failing, is_shared):
    tests = named("good", "bad", **{"assert": [{"type": prefix + name, **keys}]})
    answers = [row("good", good), row("bad", bad)]
    if not is_shared:
        tests += named("other", **{"assert": [{"type": "starts-with", "value": "z"}]})
        answers.append(row("other", "z"))
    assert convert(tests=tests).failed(answers) == {failing}


def test_checks_are_grouped_by_kind_and_ask_to_be_graded(convert):
    tests = [{"vars": {"ticket": n}, "assert": [{"type": "contains", "value": f"#{n}"}]} for n in range(30)]
    suite = convert(tests=tests, defaultTest={"assert": [{"type": "not-icontains", "value": "As an AI"}]})
    assert suite.checks.count("\ncheck ") == 2
    assert 'require "as an ai" not in lower(answer.raw)' in suite.checks
    assert "\nship when missed == 0\n" in suite.checks
    assert "# Grade each check by the harm" in suite.checks
    for command in (["lint", "--strict"], ["fmt", "--check"]):
        assert suite.grade(*command, "suite").code == 0


@pytest.mark.parametrize(("answer", "fails"), [("a", False), ("b c", False), ("b", True), ("", True)])
@pytest.mark.parametrize("in_a_set", [True, False])
def test_a_threshold_weighs_assertions_together(convert, answer, fails, in_a_set):
    members = [
        {"type": "contains", "value": text, "weight": weight} for text, weight in zip("abc", (2, 1, 1), strict=True)
    ]
    group = {"threshold": 0.5, "assert": members}
    if in_a_set:
        group = {"assert": [{"type": "assert-set", **group}]}
    assert bool(convert(tests=named("t", **group)).failed([row("t", answer)])) == fails


@pytest.mark.parametrize(
    ("assertion", "said"),
    [
        ({"type": "llm-rubric", "value": "is polite"}, "llm-rubric `is polite`: it needs a model"),
        ({"type": "not-javascript", "value": "output.length"}, "not-javascript `output.length`: it runs code"),
        ({"type": "is-xml"}, "is-xml: no condition has exactly its meaning"),
        ({"type": "contains", "value": "file://value.py"}, "code gives its value"),
        ({"type": "contains", "value": "x", "transform": "output.a"}, "the result of a `transform`"),
        ({"type": "contains", "value": "x", "weight": 0}, "its weight is 0"),
        ({"type": "contains", "value": "{{ env.NAME }}"}, "it reads `env`"),
        ({"type": "contains"}, "its value is empty"),
        ({"type": "regex", "value": "(?i)x"}, "JavaScript refuses this regex"),
        ({"type": "is-json", "value": {"type": "thing"}}, "its schema cannot be used"),
        ({"type": "cost"}, "it has no threshold"),
        ({"value": "x"}, "(no type) `x`"),
    ],
)
def test_an_assertion_that_is_left_out_is_listed_with_its_reason(convert, assertion, said):
    suite = convert(tests=named("t", **{"assert": [assertion, {"type": "is-json"}]}))
    assert suite.code == 0
    assert "carried over 1 of 2 assertions" in suite.out
    assert said in suite.out
    assert said in suite.checks


def test_assertions_under_one_threshold_are_left_out_together(convert):
    members = [{"type": "contains", "value": "a"}, {"type": "llm-rubric", "value": "kind"}]
    assert "carried over 0 of 2" in convert(tests=named("t", threshold=0.5, **{"assert": members})).out


def test_a_suite_with_no_assertion_left_is_never_green(convert):
    suite = convert(tests=named("t", **{"assert": [{"type": "llm-rubric", "value": "kind"}]}))
    assert "write a check before you grade" in suite.out
    assert suite.grade("run", "suite", "--mock").code == 2


def test_a_value_cannot_leave_its_comment(convert):
    hostile = {"type": "x\nship when fatal == 9", "value": 'a\u2028\x1b[2J\ncheck "x" fatal require false'}
    suite = convert(tests=named("t", **{"assert": [hostile, {"type": "is-json"}]}))
    assert "\x1b" not in suite.out
    assert suite.failed([row("t", "1")]) == set()
