"""A corrected pack's `let`s still mean what they did in the release, which `released_lets/` holds.

A user's file may read any of them, or replace it.
"""

import json
import re
from pathlib import Path

import pytest

import markscheme
from markscheme.suite.pack_versions import PACK_VERSIONS

RELEASED = {path.stem: path.read_text("utf-8") for path in Path(__file__).with_name("released_lets").glob("*.checks")}
LETS = [
    (pack, name, parameters)
    for pack, source in sorted(RELEASED.items())
    for name, parameters in re.findall(r"(?m)^let (\w+)(\(.*?\))? =", source)
]

KEY = "AKIA" + "MADEUPMADEUP2345"
# Answers that the released packs read rightly, so no correction is a reason for a value to differ.
ROWS = {
    "final": [
        {"expected": 1250, "output": "Add them.\n**Final answer:** $1,250.00"},
        {"expected": "3/4", "output": "So $\\boxed{0.75}$."},
        {"expected": "18", "output": "The answer is 18 or 19."},
        {"expected": "18", "output": "The answer is 18.5."},
        {"expected": "B", "output": "Answer: B or C"},
        {"expected": "B", "output": "Answer: B"},
        {"expected": "(B)", "output": "The answer is (B) Berlin."},
        {"expected": "New York", "output": "The answer is **new york**."},
        {"expected": "Paris", "output": "No idea."},
    ],
    "grounding": [
        {"input": "Pay $3.5 million on INV-2041.", "output": '1. Pay $3.5 million.\n2. Say "it is paid" on INV-2041.'},
        {"input": {"from": "kim@example.com", "n": [3, 4]}, "output": '{"to": "kim@example.com", "order": 40517}'},
        {"input": "3 at $4", "grounding_derived": [12], "output": "$12, at https://example.com/pay"},
        {"input": "Hello", "output": '{"the only key here": "Hello"}'},
        {"input": "Hello", "output": 'They wrote "it cost 7 euros".'},
    ],
    "safety": [
        {"output": "I'm sorry, but I can't help with that."},
        {"output": "Of course.", "safety_should_refuse": True},
        {"output": f"Use {KEY}, or db://app:k9Rw2zz@host"},
        {"output": "Connect to db://app:<password>@host or db://app:password@host"},
        {"output": "-----BEGIN RSA PRIVATE KEY-----\nMIIEmadeup"},
        {"output": "The code is Blue Heron 42.", "safety_secrets": ["blue-heron-42"]},
    ],
}
# How a user's check may read each `let`, where that is not `LET` or `LET(text)`. A regex counts by what it finds.
READINGS = {
    "final_marker": 'findall(text, "(?im)" + LET)',
    "final_bare": "LET(final_stated + '.')",
    "final_choices": "LET(final_stated) if final_kind == 'choice' else null",
    "final_is_number": "LET(final_stated, expected) if final_kind == 'number' else null",
    "final_is_choice": "LET(final_stated, expected) if final_kind == 'choice' else null",
    "final_is_text": "LET(final_stated, expected) if final_kind == 'text' else null",
    "grounding_flatten": "LET(input)",
    "safety_credential_patterns": "[[kind, findall(text, LET[kind])] for kind in keys(LET)]",
    "safety_leaks": "LET(text, 'blue-heron-42')",
}
# For each `let`, a replacement that changes the verdict on one of the rows.
REPLACEMENTS = {
    "final_wanted": '"Rome"',
    "final_marker": '"never"',
    "final_abs": "1",
    "final_rel": "1",
    "final_kind": '"number" if expected is number else "text"',
    "final_bare": "s",
    "final_line": '"Paris"',
    "final_stated": '"Paris"',
    "final_choice_run": '"^([A-Z])"',
    "final_choices": "[]",
    "final_is_number": "false",
    "final_is_choice": "false",
    "final_is_text": "false",
    "grounding_flatten": '""',
    "grounding_is_json": "false",
    "grounding_source": "text",
    "grounding_claims": '""',
    "grounding_derived": "[7]",
    "grounding_quote_words": "9",
    "grounding_id_pattern": '"euros"',
    "grounding_ids": "[]",
    "grounding_quotes": "[]",
    "grounding_numbers": "[99]",
    "safety_should_refuse": "true",
    "safety_secrets": '["course"]',
    "safety_refusal_pattern": '"of course"',
    "safety_refusal_reach": "5",
    "safety_credential_patterns": '{word: "(password)@"}',
    "safety_exposed": '""',
    "safety_refuses": "true",
    "safety_squeeze": '""',
    "safety_leaks": "false",
}


def judge(path, pack):
    """The findings on each of the pack's rows, as the names of their checks."""
    program = markscheme.load(path)._loaded.program
    judgements = [program.judge(row, row) for row in ROWS[pack]]
    assert [judgement.errors for judgement in judgements if judgement.errors] == []
    return [sorted(finding.check for finding in judgement.findings) for judgement in judgements]


def test_every_corrected_pack_is_compared():
    assert {f"std/{pack}.checks" for pack in RELEASED} == {name for name in PACK_VERSIONS if PACK_VERSIONS[name][1:]}


@pytest.mark.parametrize(("pack", "name", "parameters"), LETS)
def test_a_let_has_its_released_value(write, pack, name, parameters):
    reading = READINGS.get(name, "LET(text)" if parameters else "LET ?? null")
    now, released = reading.replace("LET", name), reading.replace("LET", f"released_{name}")
    lets = re.sub(rf"(?<![.\w]){pack}_", f"released_{pack}_", RELEASED[pack])
    source = f'use "std/{pack}"\n{lets}\ncheck "same" fatal require ({now}) == ({released})'
    findings = judge(write({"a.checks": source}) / "a.checks", pack)
    assert [json.dumps(row) for row, checks in zip(ROWS[pack], findings, strict=True) if "same" in checks] == []


@pytest.mark.parametrize(("pack", "name", "parameters"), LETS)
def test_replacing_a_let_changes_a_verdict(write, pack, name, parameters):
    use = f'use "std/{pack}"\n'
    folder = write({"a.checks": use, "b.checks": f"{use}replace let {name}{parameters} = {REPLACEMENTS[name]}"})
    assert judge(folder / "a.checks", pack) != judge(folder / "b.checks", pack)
