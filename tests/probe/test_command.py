"""Flags, faults, held-out cases and the two reports."""

import json
from random import Random

import pytest
from support import ROOT

ANYTHING = 'check "is JSON" missed require answer.readable'
ROWS = [{"input": f"Order {id}", "output": {"id": id}} for id in ("48213", "90771", "15604")]


@pytest.mark.parametrize("format", ["text", "json"])
def test_the_report_matches_its_golden_file(grade, golden, format):
    result = grade(
        "probe", "examples/orders", "--arm", "careful", "--as-of", "2026-05-04", "--format", format, cwd=ROOT
    )
    golden(f"golden/orders.{format}", result.out)
    assert result.code == 1


def test_a_seed_gives_the_same_report_in_any_process(probe, grade_process):
    result = probe(ANYTHING, ROWS)
    outs = {grade_process("probe", cwd=result.folder, env={"PYTHONHASHSEED": seed}).out for seed in "12"}
    assert outs == {result.run("probe").out}
    assert len({json.dumps(probe(ANYTHING, ROWS, "--seed", seed).spots) for seed in range(4)}) > 1


def test_probing_changes_no_file(grade, example):
    folder = example("orders")
    before = {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}
    assert grade("probe", cwd=folder).code == 0
    assert {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()} == before


def test_loose_files_with_mapped_columns(grade, write):
    files = {
        "my.checks": ANYTHING,
        "c.csv": "id,ticket\n1,Order 48213\n",
        "a.jsonl": [{"id": 1, "r": '{"id": "48213"}'}],
    }
    flags = ["--checks", "my.checks", "--answers", "a.jsonl", "--cases", "c.csv", "--map", "output=r"]
    result = grade("probe", *flags, cwd=write(files))
    assert (result.code, "require output.id appears in input.ticket" in result.out) == (1, True)


def test_arm_probes_the_named_arm(probe):
    rows = [{"arm": "a", "output": {"x": 1}}, {"arm": "b", "output": {"y": 1}}]
    assert list(probe(ANYTHING, rows, "--arm", "b").spots) == ["output.y"]


def test_several_suites_give_the_worst_exit_code(grade, example, tmp_path):
    example("orders")
    (tmp_path / "empty").mkdir()
    (tmp_path / "empty/2026-01-01-a.checks").write_text(ANYTHING)
    result = grade("probe", "orders", "empty", cwd=tmp_path)
    assert (result.code, result.out.splitlines()[-1]) == (2, "the checks hold in 1 of 2 suites")


@pytest.mark.parametrize(
    ("checks", "rows", "flags", "message"),
    [
        (ANYTHING, [], [], "there are no stored answers"),
        (ANYTHING, [{"output": "prose"}], [], "nothing to damage"),
        (ANYTHING + ' allows {output: "prose"}', [], [], "no `allows` example passes"),
        (ANYTHING, [{"output": {}}], [], "nothing to damage"),
        (ANYTHING + " allows {output: {x: 1}}", ROWS, ["--arm", "nobody"], "no answers in arm 'nobody'"),
        ('check "keyed" fatal require output.id == expected.id', ROWS, [], "`keyed` errs on a0"),
        ('check "broken" fatal require', ROWS, [], "2026-01-01-first.checks:1"),
    ],
)
def test_what_cannot_be_probed_is_an_error(probe, checks, rows, flags, message):
    result = probe(checks, rows, *flags)
    assert (result.code, result.report["verdict"], message in result.err) == (2, "error", True)


def test_held_out_answers_count_and_show_nothing(probe):
    held = [
        {"holdout": True, "input": {"hush": "55555"}, "output": {"id": "55555", "tone": "secret", "private": 1}}
    ] * 4
    result = probe(ANYTHING, [{**row, "output": {**row["output"], "tone": "warm"}} for row in ROWS] + held)
    assert "output.(held out)" in result.spots
    for format in ("text", "json"):
        out = result.run("probe", "--format", format).out
        assert not [word for word in ("5555", "secret", "private", "hush") if word in out.lower()]
    revealed = result.run("probe", "--format", "json", "--reveal").report
    assert "output.private" in [spot["path"] for spot in revealed["blind_spots"]]
    assert revealed["damaged"] == result.report["damaged"]


def test_control_characters_in_answers_are_escaped(probe):
    out = probe(ANYTHING, [{"id": "\x1b[1m", "output": {"k\x9b\u202e": "\x1b[2J\x9b 12"}}]).run("probe").out
    assert "BLIND SPOT" in out
    assert out.replace("\n", "").isprintable()


def any_value(random, depth=0):
    scalars = [
        None,
        True,
        0,
        -7,
        0.5,
        1e300,
        1e-300,
        10**40,
        "",
        " ",
        "007",
        "1,200",
        "٣٤",
        "a b c d 5",
        "\ud800",
        "{x}",
    ]
    shape = random.random() if depth < 3 else 1
    if shape < 0.4:
        keys = random.sample(["id", "lines", "for", "a b", "", "ins", "é"], random.randrange(4))
        return {key: any_value(random, depth + 1) for key in keys}
    return [any_value(random, depth + 1) for _ in range(random.randrange(3))] if shape < 0.6 else random.choice(scalars)


@pytest.mark.parametrize("seed", range(5))
def test_on_any_answers_the_suggestions_keep_the_clean_ones_clean(probe, seed):
    random = Random(seed)
    values = [any_value(random) for _ in range(5)]
    rows = [{"input": any_value(random), "expected": random.choice([v, values[0]]), "output": v} for v in values]
    result = probe('check "any" missed when answer.readable require output is not missing', rows)
    assert result.code == 1
    assert result.pasted().report["clean"] == result.report["clean"] == 5
