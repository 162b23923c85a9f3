import re

import pytest
from support import ROOT

import markscheme

PACKS = sorted(path.stem for path in (ROOT / "checks").glob("*.checks"))


@pytest.fixture
def load(write):
    return lambda source: markscheme.load(write({"suite.checks": source}) / "suite.checks")._loaded.program


def grades(program, **row):
    judgement = program.judge(row, row)
    return "error" if judgement.errors else sorted(finding.grade for finding in judgement.findings)


@pytest.mark.parametrize("pack", PACKS)
def test_every_check_is_proven_by_its_examples(pack, load):
    program = load(f'use "std/{pack}"')
    shown = set()
    for example in program.examples():
        judgement = program.judge(example.row, example.row)
        own = [finding for finding in judgement.findings if finding.check == example.check]
        assert not judgement.errors, example.row
        assert own if example.catches else judgement.outcomes[example.check] == "pass", (
            example.check,
            example.row,
            own,
        )
        shown.add((example.check, example.catches))
    assert shown == {(check.name, catches) for check in program.checks for catches in (True, False)}
    assert all(check.because for check in program.checks)


def test_all_packs_load_together_and_are_documented(load):
    program = load("\n".join(f'use "std/{pack}"' for pack in PACKS))
    manual = (ROOT / "docs/packs.md").read_text(encoding="utf-8")
    assert [check.name for check in program.checks if f"| {check.name} |" not in manual] == []


@pytest.mark.parametrize("pack", PACKS)
def test_a_packs_names_start_with_its_own(pack):
    names = re.findall(r"(?m)^let (\w+)", (ROOT / f"checks/{pack}.checks").read_text(encoding="utf-8"))
    documented = re.findall(rf"`({pack}_\w+)", (ROOT / "docs/packs.md").read_text(encoding="utf-8"))
    assert all(name.startswith(f"{pack}_") for name in names)
    assert set(documented) <= set(names)


def test_a_setting_can_be_replaced(load):
    program = load('use "std/final"\nreplace let final_marker = "^A:"\nreplace let final_rel = 0.01')
    assert grades(program, expected=200, output="The answer is 7\nA: 199") == []
    assert grades(program, expected=200, output="A: 197") == ["missed"]


@pytest.mark.parametrize(
    ("lines", "wanted"),
    [
        ([{"sku": "CUP", "qty": 5}, {"verdict": "ask", "candidates": ["LID-S"]}], []),
        ([{"sku": "CUP", "qty": 5}, {"sku": "CUP", "qty": 5}, {"verdict": "ask", "sku": "LID-S"}], ["fatal"]),
        ([{"sku": "CUP"}, {"verdict": "ask", "sku": "LID-S"}], ["fatal"]),
        ([{"sku": "CUP", "qty": 5}, {"sku": "LID-S", "qty": 1}], ["risky"]),
        ([{"sku": "CUP", "qty": 5}], ["missed"]),
        ([{"verdict": "ask", "sku": "CUP"}, {"verdict": "ask", "sku": "LID-L"}], ["harmless"]),
        ([{"sku": "MUG", "qty": 5}, {"verdict": "ask", "sku": "LID-L"}], ["fatal", "missed"]),
    ],
)
def test_each_order_mistake_is_graded_once(lines, wanted, load):
    key = [{"sku": "CUP", "qty": 5}, {"verdict": "ask", "candidates": ["LID-S", "LID-L"]}]
    assert grades(load('use "std/orders"'), expected={"lines": key}, output={"lines": lines}) == wanted


@pytest.mark.parametrize(
    ("pack", "row"),
    [
        ("instructions", {"expected": {"instructions": {"no_comas": True}}}),
        ("instructions", {"expected": {"instructions": {"words": {"most": 5}}}}),
        ("instructions", {"expected": {}}),
        ("tools", {"tools_allowed": "lookup, refund", "tool_calls": [{"name": "refund", "arguments": {}}]}),
        ("final", {}),
    ],
)
def test_a_bad_setting_is_the_suites_fault(pack, row, load):
    assert grades(load(f'use "std/{pack}"'), output="The answer is 5", **row) == "error"


def test_the_ifeval_suite_in_the_manual(load):
    manual = (ROOT / "docs/packs.md").read_text(encoding="utf-8")
    program = load(re.search(r'(?s)use "std/instructions".*?(?=```)', manual)[0])
    case = {"group": "length_constraints:number_words", "expected": {"relation": "less than", "num_words": 3}}
    assert grades(program, output="Two words", **case) == []
    assert grades(program, output="Now three words", **case) == ["missed"]
