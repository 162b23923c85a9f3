"""Random checks over random answers: the fast build, the traced build and the tally give one verdict."""

import json
import random

import pytest

import markscheme
from markscheme.diagnostics import MarkschemeError

GRADES = ["fatal", "risky", "missed", "harmless"]
SCALARS = [0, 1, 2, -1, 2.5, 10**22, "", " ", "a", "A", "5", "a b 5", True, False, None]
ROOTS = ["output", "output", "output", "expected", "input", "text", "answer.values", "answer.tool_calls", "steps"]
UNARY = [
    "len",
    "lower",
    "sum",
    "first",
    "last",
    "keys",
    "number",
    "string",
    "unique",
    "sorted",
    "leaves",
    "min",
    "twin",
]
COMPARISONS = ["==", "!=", "<", ">=", "in", "not in", "contains", "appears in"]
TAILS = ['matches "a+"', 'conforms to {type: "string"}', "<= 1 < 3"]
TYPES = ["missing", "null", "empty", "string", "number", "integer", "list", "object"]
PRELUDE = """
let twin(x) = [x, x]
let same(x, y) = x == y
let shared = output.a ?? expected.a
"""


class Generator:
    def __init__(self, rng):
        self.rng = rng

    def data(self, depth=2):
        roll = self.rng.random()
        if not depth or roll < 0.4:
            return self.rng.choice(SCALARS)
        if roll < 0.65:
            return [self.data(depth - 1) for _ in range(self.rng.randrange(4))]
        return self.record(depth)

    def record(self, depth=3):
        return {key: self.data(depth - 1) for key in "abc" if self.rng.random() < 0.85}

    def value(self, names, depth):
        pick = self.rng.choice
        if depth <= 0:
            return pick([json.dumps(pick(SCALARS)), pick(names), *[f"{pick(names)}.{pick('abc')}"] * 4])

        def inner():
            return self.value(names, depth - self.rng.randint(1, 3))

        return pick(
            [
                inner,
                inner,
                lambda: f"({inner()})[{pick(['0', '-1', ':1', inner()])}]",
                lambda: f"({inner()} {pick(['+', '-', '/', '??', '??'])} {inner()})",
                lambda: f"{pick(UNARY)}({inner()})",
                lambda: f"[{inner()}, {{a: {inner()}}}]",
                lambda: f"without({inner()}, {inner()}, by=same)",
                lambda: f"({inner()} if {self.condition(names, depth - 1)} else {inner()})",
                lambda: f"[{self.value([*names, 'x'], 0)} for x in {inner()} if {self.condition([*names, 'x'], 0)}]",
            ]
        )()

    def condition(self, names, depth):
        pick = self.rng.choice

        def value():
            return self.value(names, depth - 1)

        simple = [
            lambda: f"{value()} {pick(COMPARISONS)} {value()}",
            lambda: f"{value()} {pick(COMPARISONS)} {value()}",
            lambda: f"{value()} is {pick(['', 'not '])}{pick(TYPES)}",
            lambda: f"{value()} {pick(TAILS)}",
            lambda: f"same({value()}, {value()})",
        ]
        compound = [
            lambda: f"not {self.condition(names, depth - 1)}",
            lambda: f"{self.condition(names, depth - 1)} {pick(['and', 'or'])} {self.condition(names, depth - 1)}",
            lambda: f"{pick(['any', 'all'])}({self.condition([*names, 'x'], depth - 1)} for x in {value()})",
            lambda: f"{pick(['any', 'all'])}([{self.condition([*names, 'x'], depth - 1)} for x in {value()}])",
        ]
        return f"({pick(simple + compound * (depth > 0))()})"

    def statement(self, number):
        pick, names, heads = self.rng.choice, [*ROOTS, "shared"], []
        for name in ("p", "q")[: self.rng.randrange(3)]:
            head = pick([f"when {self.condition(names, 0)}", f"for {name} in", f"let {name} ="])
            heads.append(head if head.startswith("when") else f"{head} {self.value(names, 0)}")
            names = names if head.startswith("when") else [*names, name, name]
        say = f"'saw {{{pick(names)}.a}}'"
        if self.rng.random() < 0.5:
            body = f"require {self.condition(names, 2)} {pick(['', 'say ' + say])}"
            return f'check "c{number}" {pick(GRADES)} {" ".join(heads)} {body}'
        branches = [
            f"{pick(['pass', *(g + ' ' + say for g in GRADES)])} when {self.condition(names, 1)}" for _ in "abc"
        ]
        return " ".join([f'rule "c{number}"', *heads, *branches, pick(["", 'missed "rest" otherwise'])])

    def row(self, number):
        text = json.dumps(self.record())
        output = self.rng.choice([text] * 4 + [text[: self.rng.randrange(len(text))], f"So: {text}", "no"])
        return {
            "id": f"r{number}",
            "input": self.record(),
            "expected": self.record(),
            "output": output,
            "finish": self.rng.choice(["stop", "stop", "length", None]),
            "steps": [{"name": "a", "output": output}],
            "tool_calls": [{"name": "a", "arguments": output}] * self.rng.randrange(2),
        }


@pytest.mark.parametrize("seed", range(40))
def test_the_builds_agree(seed, write):
    generator = Generator(random.Random(seed))
    rows = [generator.row(number) for number in range(40)]
    source = PRELUDE + "\n".join(generator.statement(number) for number in range(8))
    folder = write({"2026-01-01-a.checks": source, "answers/a.jsonl": rows})
    try:
        suite = markscheme.load(folder)
    except MarkschemeError as error:
        pytest.fail(f"{error}\n{source}")
    program, report = suite._loaded.program, suite.rescore()
    for row in rows:
        fast = sorted((raw.grade, raw.check) for raw in program.raw_findings(row, row))
        judgement = program.judge(row, row)
        traced = [(f.grade, f.check) for f in judgement.findings] + [("error", e.check) for e in judgement.errors]
        tallied = [
            (getattr(f, "grade", "error"), f.check) for f in (*report.findings, *report.errors) if f.id == row["id"]
        ]
        assert fast == sorted(traced) == sorted(tallied), (row, source)
        for item in (*judgement.findings, *judgement.errors):
            assert item.message and "markscheme itself" not in item.message, (item, row, source)
    assert report.findings
