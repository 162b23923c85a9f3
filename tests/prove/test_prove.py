import sys

import pytest
from support import EXAMPLES, run_program


@pytest.fixture
def prove(write, grade):
    def run(source, *flags, **files):
        folder = write({"s/2026-01-01-a.checks": source, **{f"s/{name}": text for name, text in files.items()}})
        return grade("prove", "s", *flags, cwd=folder)

    return run


POSITIVE = 'check "positive" fatal when input.on ?? true require output.n > 0 '


@pytest.mark.parametrize(
    ("example", "outcome", "holds"),
    [
        ("catches {output: {n: -1}}", "fatal", True),
        ("catches {output: {}}", "fatal", True),
        ("catches {output: {n: 1}}", "pass", False),
        ('catches {output: "no JSON"}', "blocked", False),
        ("""catches {output: '{"n": 2', finish: "length"}""", "blocked", False),
        ("catches {input: {on: 5}, output: {n: -1}}", "error", False),
        ("catches {input: {on: false}, output: {n: -1}}", "skipped", False),
        ("allows {output: {n: 1}}", "pass", True),
        ("allows {output: {n: -1}}", "fatal", False),
        ("allows {input: {on: false}, output: {n: 1}}", "skipped", False),
        ('allows {output: "no JSON"}', "blocked", False),
    ],
)
def test_an_example_holds_only_for_the_right_reason(prove, example, outcome, holds):
    done = prove(POSITIVE + example, "--format", "json")
    (trial,) = done.report["examples"]
    assert (trial["outcome"], trial["holds"], done.code) == (outcome, holds, 0 if holds else 1)


def test_another_checks_finding_or_error_does_not_count(prove):
    others = 'check "b" fatal require false check "c" fatal require expected.x == 1 '
    assert prove(others + POSITIVE + "catches {output: {n: 1}}").code == 1
    assert prove(others + POSITIVE + "allows {output: {n: 1}}").code == 0


def test_a_failure_says_where_and_with_which_values(prove):
    done = prove(POSITIVE + "\nallows {output: {n: -7}}")
    assert "s/2026-01-01-a.checks:2:1: failed" in done.out
    assert "-7" in done.out.partition("hint:")[2]


def test_unproven_checks_are_listed_and_fail_only_when_strict(prove):
    done = prove(POSITIVE)
    assert done.code == 0
    assert "UNPROVEN" in done.out and "no examples" in done.out and "nothing is proven" in done.out
    strict = prove(POSITIVE + "allows {output: {n: 1}}", "--strict", "--format", "json")
    assert (strict.code, strict.report["unproven"]) == (1, ["positive"])


def test_an_example_can_name_a_case(prove):
    source = 'check "key" fatal require output.n == expected.n catches {id: 7, output: {n: 2}} '
    source += 'allows {id: "7", output: {n: 1}} allows {id: 7, input: {}, expected: {n: 2}, output: {n: 2}}'
    assert prove(source, **{"cases.jsonl": [{"id": 7, "input": "x", "expected": {"n": 1}}]}).code == 0


def test_a_replaced_setting_leaves_a_packs_examples_alone(prove):
    done = prove('use "std/final" replace let final_marker = "^A:"', "--strict", "--format", "json")
    assert done.code == 0 and done.report["examples"]


@pytest.mark.parametrize("trace", ["{", "[]", '{"input": 1}'])
def test_a_bad_trace_is_an_error(prove, trace):
    done = prove(POSITIVE + 'catches "t.json"', **{"t.json": trace})
    assert done.code == 2 and "error:" in done.err


def test_as_of_and_loose_files(prove, grade, tmp_path):
    later = {"2026-02-01-b.checks": 'check "b" fatal require output.n > 0 catches {output: {n: 1}}'}
    assert prove(POSITIVE, **later).code == 1
    assert prove(POSITIVE, "--as-of", "2026-01-31").code == 0
    assert grade("prove", "--checks", "s/2026-02-01-b.checks", cwd=tmp_path).code == 1


def test_examples_that_hold_load_no_library_to_explain_them():
    code = "import sys; from markscheme.cli.main import main; main(sys.argv[1:]); print(*sys.modules)"
    modules = run_program(sys.executable, "-c", code, "prove", EXAMPLES / "orders").out.split()
    assert "markscheme.prove.examples" in modules
    assert "rapidfuzz" not in modules
