"""Every part of a held-out case holds the same secret, and no command may print it."""

import pytest

from markscheme.report.formats import FORMATS

SECRET = "zanzibar"
CHECKS = """
check "grounded" fatal require output.city appears in input.note say "{output.city} is not in {input.note}"
  allows {id: "h1", output: {city: "Oslo"}}
check "misspelt" missed require output.zanzibarr is missing and input.zanzibarr is missing
check "erring" missed when case.id == "h2" require expected.city > 1
""".replace("zanzibarr", "zanziber")


def held(id):
    return {"id": id, "holdout": True, "input": {"note": f"to {SECRET}", SECRET: 1}, "expected": {"city": SECRET}}


ANSWERS = [
    {"id": "open", "output": {"city": "Oslo"}},
    {"id": "h1", "output": {"city": f"{SECRET} north", SECRET: 1}},
    {"id": "h2", "output": f"no JSON, only {SECRET}"},
    {"id": "h3", "error": f"refused: {SECRET}"},
    {"id": "h4", "output": f'{{"{SECRET}": "cut', "finish": "length"},
]
CASES = [{"id": "open", "input": {"note": "Oslo"}}, *map(held, ("h1", "h2", "h3", "h4"))]
COMMANDS = [
    *(("--rescore", "--all", "--format", name) for name in FORMATS),
    *(
        (*words, "--format", name)
        for words in (["prove"], ["lint"], ["--rescore", "--since", "2026-01-01"])
        for name in ("text", "json")
    ),
]


@pytest.fixture
def folder(write):
    first = 'check "any" harmless require text is not empty'
    return write(
        {"2026-01-01-a.checks": first, "2026-02-01-b.checks": CHECKS, "cases.jsonl": CASES, "answers/m.jsonl": ANSWERS}
    )


@pytest.mark.parametrize("command", COMMANDS, ids=" ".join)
def test_nothing_shows_without_reveal(folder, grade, command):
    done = grade(*command, cwd=folder)
    assert done.out and SECRET not in (done.out + done.err).lower()
    revealed = grade(*command, "--reveal", cwd=folder)
    assert SECRET in revealed.out and revealed.code == done.code


@pytest.mark.parametrize("command", [["show", "h1"], ["show", "h3"], ["compare"], ["probe"], ["log"], ["lock"]])
def test_nor_in_the_other_commands(folder, grade, write, command):
    clean = {"id": "h1", "output": {"city": SECRET, "zone": SECRET, SECRET: 1}}
    write({"answers/n.jsonl": [ANSWERS[0], clean]})
    done = grade(*command, cwd=folder)
    assert done.out and SECRET not in (done.out + done.err).lower()


def test_they_count_in_the_verdict(folder, grade):
    report = grade("--rescore", "--only", "h1", "--format", "json", cwd=folder).report
    assert (report["verdict"], report["counts"]["fatal"]) == ("block", 1)


def test_rows_that_are_their_own_cases(write, grade):
    rows = [{**case, **answer} for case, answer in zip(CASES, ANSWERS, strict=True)]
    done = grade("--rescore", "--format", "json", cwd=write({"2026-01-01-a.checks": CHECKS, "answers/m.jsonl": rows}))
    assert done.report["findings"] and done.report["unanswered"] and SECRET not in done.out + done.err


@pytest.mark.parametrize("command", ["--rescore", "lint"])
@pytest.mark.parametrize(
    ("file", "line"),
    [
        ("cases.jsonl", f'{{"id": "h9", "input": "{SECRET}" "holdout": true}}'),
        ("answers/m.jsonl", f'{{"id": "h1", "output": "{SECRET}",,}}'),
    ],
)
def test_a_broken_line_is_not_quoted(folder, grade, command, file, line):
    path = folder / file
    path.write_text(f"{line}\n{path.read_text()}")
    done = grade(command, cwd=folder)
    assert done.code == 2 and f"{file}:1" in done.err and SECRET not in done.out + done.err


def test_add_copies_a_held_out_case_only_when_told_to(folder, grade):
    done = grade("add", "h1", "--name", "x", cwd=folder)
    assert done.code == 2 and "--reveal" in done.err and not (folder / "traces").exists()
    assert grade("add", "h1", "--name", "x", "--reveal", cwd=folder).code == 0
    assert SECRET not in grade("prove", cwd=folder).out
