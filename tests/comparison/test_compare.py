"""`grade compare`. An answer here names the grade that it is to get."""

import random

import pytest
from support import EXAMPLES

CHECKS = """\
rule "graded"
  fatal    "f" when text == "F"
  risky    "r" when text == "R"
  missed   "m" when text == "M"
  harmless "h" when text == "H"
check "errs" fatal when text == "E" require expected.absent == 1
"""
KEYED = 'check "label" fatal require output.label == expected'


def rows_of(cases, **more):
    """A word for each case and a letter for each repeat: `.` is clean, `-` is absent, `?` failed and `S` is stale."""
    special = {"?": {"error": "timed out"}, "S": {"output": ".", "request": "old"}}
    return [
        {"id": f"c{at}", "repeat": repeat, **special.get(letter, {"output": letter}), **more}
        for at, word in enumerate(cases.split())
        for repeat, letter in enumerate(word)
        if letter != "-"
    ]


@pytest.fixture
def compare(grade, write):
    def run(*flags, files={}, **arms):  # noqa: B006
        cases = [{"id": f"c{at}", "input": "x"} for at, _ in enumerate(next(iter(arms.values())).split())]
        stored = {f"answers/{arm}.jsonl": rows_of(words) for arm, words in arms.items()}
        root = write({"a.checks": CHECKS, "prompt.md": "hi", "cases.jsonl": cases, **stored, **files})
        return grade("compare", "--format", "json", *flags, cwd=root)

    return run


def ranks(outcome):
    return {arm["name"]: arm["rank"] for arm in outcome.report["arms"]}


def test_no_number_of_lighter_findings_outweighs_a_worse_one(compare):
    outcome = compare(a="F . . .", b="R . . .", c="M M M M", d="H H H H", e=". R . .")
    assert ranks(outcome) == {"d": 1, "c": 2, "b": 3, "e": 3, "a": 5}
    assert outcome.code == 0


def test_an_arm_that_can_ship_ranks_above_one_that_cannot(compare):
    outcome = compare(a="H H", b="M .", files={"gate.checks": "ship when harmless < 2"})
    assert ranks(outcome) == {"b": 1, "a": 2} and "a does not meet ship when" in outcome.report["notes"][0]


@pytest.mark.parametrize(("gap", "code"), [("-", 3), ("?", 3), ("S", 3), ("E", 2)])
def test_a_gap_does_not_make_an_arm_look_better(compare, gap, code):
    outcome = compare(a=f". . {gap}", b="R R R")
    (_, gapped), test = outcome.report["arms"], outcome.report["tests"][0]
    assert (outcome.code, ranks(outcome)) == (code, {"b": 1, "a": 2})
    assert (gapped["clean"], gapped["fatal_rate_bound"], sum(gapped["open"].values())) == (2, None, 1)
    assert (test["wins"], test["losses"], test["left_out"]) == (0, 2, 1)


def test_losing_an_answer_never_raises_an_arm(compare):
    dice = random.Random(5)
    for _ in range(20):
        a, b = (" ".join("".join(dice.choices("FRMH..", k=2)) for _ in range(3)) for _ in "ab")
        at = dice.choice([0, 1, 3, 4, 6, 7])
        before, after = ranks(compare(a=a, b=b)), ranks(compare(a=a[:at] + dice.choice("?SE") + a[at + 1 :], b=b))
        assert after["a"] - after["b"] >= before["a"] - before["b"]


@pytest.mark.parametrize(
    ("a", "b", "p"),
    [
        (". . . . . . -", "F F F F F F .", 0.125),  # as for 6 to 1
        (". . . . . . .", "F F F F F F -", 0.03125),
        (". - - - - - -", "F - - - - - -", 1),
    ],
)
def test_gaps_never_make_a_lead_significant(compare, a, b, p):
    test = compare(a=a, b=b).report["tests"][0]
    assert (test["leader"], test["losses"], test["p"]) == ("a", 0, p)


def test_repeats_are_paired_by_case(compare):
    report = compare(a="...... ...... ......", b="MMMMMM ..F... ......").report
    assert [report["tests"][0][name] for name in ("wins", "losses", "ties", "p")] == [2, 0, 1, 0.5]
    assert report["arms"][0]["fatal_rate_bound"] == pytest.approx(1 - 0.05 ** (1 / 3))
    assert [arm["flaky"] for arm in report["arms"]] == [[], ["c1"]]
    assert [(case["id"], case["arms"]["b"]["passes"]) for case in report["cases"]] == [("c1", 5), ("c0", 0), ("c2", 6)]


@pytest.mark.parametrize("name", ["text", "markdown", "json"])
def test_output_matches_the_golden_file(compare, golden, name):
    priced = {"answers/large.jsonl": rows_of(".. .. H. MM ..", cost=0.004)}
    outcome = compare("--format", name, small="F. RR .. MM .?", tiny=".. M. .. MM FF", files=priced)
    golden(f"golden/{name}.txt", outcome.out)


@pytest.mark.parametrize(
    ("costs", "total", "shown"),
    [
        ([0.25, "0.5"], 0.75, "$0.75 ($0.375 each)"),
        ([0, 0], 0, "$0.00 ($0.00 each)"),
        ([0.00002, None], None, "unknown (at least $0.00002)"),
        ([True, 10**400], None, "unknown\n"),
        ([-1, "nan"], None, "unknown\n"),
    ],
)
def test_cost_is_known_only_when_every_answer_has_one(compare, costs, total, shown):
    files = {"answers/a.jsonl": [{**row, "cost": cost} for row, cost in zip(rows_of(". ."), costs, strict=True)]}
    assert compare(a=". .", files=files).report["arms"][0]["cost"] == total
    assert shown in compare("--format", "text", a=". .", files=files).out


@pytest.mark.parametrize(
    ("case", "outputs", "suspect"),
    [
        ({}, ['{"label": "no", "why": "one"}', 'So: {"why": "two", "label": "no"}'], True),
        ({"rule_decidable": True}, ['{"label": "no"}'] * 2, False),
        ({"holdout": True}, ['{"label": "no"}', '{"label": "maybe"}'], False),
        ({}, ['{"label": "no"}', '{"label": "maybe"}'], False),
        ({}, ['{"label": "yes"}'] * 2, False),
        ({}, ["no JSON"] * 2, False),
        ({}, ['{"label": "no"}'], False),
    ],
)
def test_the_key_is_suspect_when_all_give_one_wrong_answer(grade, write, case, outputs, suspect):
    rows = [{"id": 1, "arm": f"a{at}", "output": output} for at, output in enumerate(outputs)]
    root = write({"a.checks": KEYED, "cases.jsonl": [{"id": 1, "expected": "yes", **case}], "answers/a.jsonl": rows})
    assert ("Suspect the answer key" in grade("compare", cwd=root).out) == suspect


@pytest.mark.parametrize(
    ("arms", "names"),
    [((None, None), ["new.jsonl", "old.jsonl"]), (("m", "m"), ["new.jsonl", "old.jsonl"]), (("x", "y"), ["y", "x"])],
)
def test_sides_from_two_files_are_named_apart(grade, write, arms, names):
    root = write(
        {"a.checks": CHECKS, "old.jsonl": rows_of("F .", arm=arms[0]), "new.jsonl": rows_of(". H", arm=arms[1])}
    )
    for files in (["old.jsonl", "new.jsonl"], ["--answers", "old.jsonl", "--answers", "new.jsonl"]):
        assert list(ranks(grade("compare", "--checks", "a.checks", *files, "--format", "json", cwd=root))) == names


def test_files_that_do_not_line_up_say_so(grade, write):
    root = write({"a.checks": CHECKS, "a.jsonl": rows_of(".. .", input="p"), "b.jsonl": rows_of(". -", input="q")})
    outcome = grade("compare", "--checks", "a.checks", "a.jsonl", "b.jsonl", cwd=root)
    assert outcome.code == 3
    assert "inputs or keys differ in 1 case" in outcome.out and "unequal repeats in 1 case" in outcome.out


def test_ungated_arms_are_compared_too(compare):
    outcome = compare(a="F", b=".", files={"grade.toml": "[arms.a]\ngate = false\n[arms.b]\ngate = false\n"})
    assert (outcome.code, ranks(outcome)) == (0, {"b": 1, "a": 2})


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--arm", "carful"], "did you mean `careful`?"),
        (["answers/hasty.jsonl", "answers/careful.jsonl", "--arm", "carful"], "did you mean `careful`?"),
        (["answers/hasty.jsonl", "nowhere.jsonl"], "nowhere.jsonl"),
        (["answers/hasty.jsonl", "./answers/hasty.jsonl"], "named twice"),
        (["--output", "cases.jsonl"], "would overwrite"),
    ],
)
def test_bad_arguments_are_explained(grade, example, arguments, words):
    outcome = grade("compare", *arguments, cwd=example("orders"))
    assert (outcome.code, outcome.out) == (2, "") and words in outcome.err


def test_a_comparison_goes_to_a_file(grade, tmp_path):
    assert grade("compare", EXAMPLES / "orders", "--output", tmp_path / "out.txt").out == ""
    assert (tmp_path / "out.txt").read_text(encoding="utf-8").endswith("careful ranks first → ship\n")
