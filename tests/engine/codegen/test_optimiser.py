"""The optimiser changes only the speed: random rules give the same results with it and without it."""

import json
import random

import pytest

import markscheme
from markscheme.engine.program import Program
from markscheme.engine.runtime.context import EvalContext
from markscheme.engine.runtime.undecided import BadOperand

# Python takes several of these for equal where JSON does not, and the other way round.
VALUES = ["a", "b", "A", "1", "", 0, 1, 1.0, 2, 2.5, True, False, None, 1e23, 10**23, [1], [True], [1.0], {"k": 1}]
PRELUDE = """
let rows = table("whole.json")
let codes = [row.k for row in rows]
let kept = [line for line in output.lines if line.k != "b"]
let key(x) = x.k
let same(x, y) = x == y
let itself(x) = x
let amounts(lines, k) = [line.n for line in lines if key(line) == k]
let wanted = expected.lines
let keys_of(lines) = [line.k for line in lines]
let found(k) = [row.n for row in rows if row.k == k]
"""
CONSTANT_LISTS = ["rows", "rows", 'table("whole.json")', 'table("ragged.json")', "rows[:0]", "(rows + rows)", "rows[0]"]
OTHER_LISTS = ["output.lines", "output.lines", "kept", "expected.lines", "input.lines", "case.expected.lines"]


class Generator:
    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.pick = self.rng.choice

    def lines(self, count, flaws):
        lines = [{"k": self.pick(VALUES), "n": self.pick([0, 1, 1, 2, 0.1, 1.0])} for _ in range(count)]
        for index, line in enumerate(lines):
            if self.rng.random() < flaws:
                lines[index] = self.pick(
                    [{"k": line["k"]}, {"n": 1}, {**line, "n": True}, {**line, "n": "1"}, None, "k"]
                )
        return lines

    def record(self):
        record = {"k": self.pick(VALUES), "lines": self.lines(self.pick([0, 1, 2, 3, 3, 3, 22]), 0.1)}
        return self.pick([record] * 12 + [{}, {"lines": "text"}, {"lines": {"k": 1}}])

    def row(self):
        text = json.dumps(self.record())
        output = self.pick([text] * 5 + [text[: self.rng.randrange(len(text))]] * 2 + ["no"])
        return {"input": self.record(), "expected": self.record(), "output": output}

    def loop(self, names, depth):
        """Return a `for` clause, and the names inside it."""
        name = f"x{len(names)}"
        inner = [*names, name]
        search = self.search(name, names)
        condition = self.pick(["", "", f"if {search}", f"if {search}", f"if {self.condition(inner, depth - 1)}"])
        return f"for {name} in {self.pick(CONSTANT_LISTS + OTHER_LISTS)} {condition}", inner

    def search(self, name, names):
        sides = [self.pick([f"{name}.k", f"{name}.n", f"key({name})", f"lower({name}.k)"]), self.value(names, 0)]
        self.rng.shuffle(sides)
        before = self.pick(["", "", f"{name}.n > 0 and ", f"{name}.k is string and ", "output.k != 1 and "])
        return before + " == ".join(sides) + self.pick(["", "", f" and {name}.n < 2", f" or {name}.n == 2"])

    def items(self, names, depth):
        if depth <= 0:
            shared = f"keys_of({self.pick(['kept', 'wanted'])})"
            return self.pick(
                [shared, shared, "codes", "rows[1].k", json.dumps(self.rng.sample(VALUES, 6)), '"a1"', "output.k"]
            )
        clauses, inner = self.loop(names, depth)
        if self.rng.random() < 0.15:
            more, inner = self.loop(inner, 0)
            clauses += f" {more}"
        return f"[{self.pick([f'{inner[-1]}.k', f'{inner[-1]}.n', self.value(inner, depth - 1)])} {clauses}]"

    def value(self, names, depth):
        name = self.pick([*names, *names, "output", "expected", "input"])
        if depth <= 0:
            return self.pick([f"{name}.k", f"{name}.k", f"{name}.n", f"key({name})", json.dumps(self.pick(VALUES))])
        return self.pick(
            [
                lambda: self.value(names, 0),
                lambda: f"{self.pick(['sum', 'len', 'first', 'unique'])}({self.items(names, depth)})",
                lambda: f"sum(amounts({self.pick(CONSTANT_LISTS + OTHER_LISTS)}, {self.value(names, 0)}))",
                lambda: f"found({self.value(names, 0)})",
                lambda: f"[itself({self.value(names, 0)}), itself({self.value(names, 0)})]",
                lambda: f"({self.value(names, depth - 1)} {self.pick(['+', '/', '??'])} {self.value(names, 0)})",
            ]
        )()

    def condition(self, names, depth):
        def value():
            return self.value(names, self.rng.randint(0, max(depth, 0)))

        def search():
            clause, inner = self.loop(names, depth)
            element = self.pick([self.search(inner[-1], names), self.condition(inner, depth - 1)])
            return f"{self.pick(['any', 'any', 'all'])}({element} {clause})"

        simple = [
            lambda: f"{value()} {self.pick(['==', '==', '!=', '<'])} {value()}",
            lambda: f"{value()} {self.pick(['in', 'not in'])} {self.items(names, self.pick([0, depth]))}",
            lambda: f"{self.items(names, depth)} contains {value()}",
            lambda: f"{self.items(names, depth)} is {self.pick(['', 'not '])}empty",
            lambda: f"{value()} is {self.pick(['', 'not '])}integer",
            lambda: f"same({value()}, {value()})",
        ]
        return f"({self.pick(simple + [search] * 2 * (depth > 0))()})"

    def statement(self, number):
        names, heads = [], []
        for _ in range(self.pick([0, 1, 1, 2])):
            head, names = self.loop(names, 0)
            heads.append(head)
        if self.rng.random() < 0.4:
            heads.append(f"let own = {{k: {self.value(names, 1)}, n: 1}}")
            names = [*names, "own"]
        conditions = [self.condition(names, self.pick([1, 1, 2])) for _ in range(2)]
        keyword, body = self.pick(
            [
                ("check", f"require {conditions[0]}"),
                ("check", f"require {conditions[0]} say 'saw {{len(codes)}}'"),
                ("rule", f'pass when {conditions[0]} risky "b" when {conditions[1]} missed "c" otherwise'),
                ("measure", f"count {conditions[0]} by {self.value(names, 1)}"),
            ]
        )
        return f'{keyword} "s{number}" {"fatal" * (keyword == "check")} {" ".join(heads)} {body}'


def describe(cause):
    if type(cause) is BadOperand:
        return cause.operand, repr(getattr(cause.value, "arrived", cause.value)), cause.problem
    return type(cause), str(cause)


def run(program, row):
    """Return all that the fast build makes of an answer."""
    context = EvalContext(row, row)
    applied = program.run(context)
    events = [(event.check.name, event.clause, list(map(describe, event.causes))) for event in context.events or ()]
    return applied, events, context.reading, program.measured(row, row)


def both_programs(path):
    loaded = markscheme.load(path)._loaded.program
    return [Program(loaded.criteria, loaded.references, loaded.functions, optimised) for optimised in (True, False)]


@pytest.mark.parametrize("seed", range(12))
def test_optimising_changes_no_result(seed, write):
    generator = Generator(seed)
    source = PRELUDE + "\n".join(generator.statement(number) for number in range(8))
    ragged = [*generator.lines(3, 0), generator.pick([{"n": 1}, {"k": "a"}]), *generator.lines(2, 0)]
    tables = {"whole.json": json.dumps(generator.lines(6, 0)), "ragged.json": json.dumps(ragged)}
    optimised, plain = both_programs(write({"a.checks": source, **tables}) / "a.checks")
    for number in range(24):
        row = generator.row()
        assert run(optimised, row) == run(plain, row), (row, source)
        if number < 4:  # explaining is slow
            assert optimised.judge(row, row) == plain.judge(row, row), (row, source)


class CountedRow(dict):
    """A table's row that counts how often its fields are read."""

    reads = 0

    def __getitem__(self, key):
        CountedRow.reads += 1
        return super().__getitem__(key)


@pytest.mark.parametrize(
    "condition",
    [
        'output.sku in [row.sku for row in table("t.csv")]',
        'any(row.sku == output.sku for row in table("t.csv"))',
        '[row for row in table("t.csv") if row.sku != "" and output.sku == row.sku] is not empty',
    ],
)
def test_a_table_is_not_searched_again_for_each_answer(condition, write):
    table = "sku\n" + "".join(f"S{number}\n" for number in range(50))
    folder = write({"a.checks": f'check "c" fatal require {condition}', "t.csv": table})
    program, _ = both_programs(folder / "a.checks")
    [rows] = program.analysis.prepared.values()
    rows[:-1] = map(CountedRow, rows[:-1])
    known, unknown = {"output": {"sku": "S49"}}, {"output": {"sku": "S50"}}
    CountedRow.reads = 0
    assert program.raw_findings(known, known) == []
    reads = CountedRow.reads
    assert [finding.grade for finding in program.raw_findings(unknown, unknown)] == ["fatal"]
    assert CountedRow.reads == reads > 0


def test_a_python_function_is_called_as_often_as_it_is_written(write):
    files = {
        "grade.toml": '[functions]\ntick = "clock:tick"\n',
        "clock.py": "import itertools\nticks = itertools.count()\ndef tick(): return next(ticks)\n",
        "2026-01-01-a.checks": 'check "c" fatal require len(unique([tick() + 1 for x in output])) == 3',
    }
    suite = markscheme.load(write(files))
    assert [suite.grade("[1, 2, 3]").worst for _ in range(2)] == [None, None]


def test_a_constant_that_fails_is_an_error_only_where_it_is_reached(write):
    source = 'check "c" fatal for x in output require x in [1 / n for n in [1, 0]]'
    program, _ = both_programs(write({"a.checks": source}) / "a.checks")
    rows = [{"output": output} for output in ("[]", "[1]", "[]", "[1]")]
    assert [[finding.grade for finding in program.raw_findings(row, row)] for row in rows] == [[], ["error"]] * 2


@pytest.mark.parametrize(
    "source",
    [
        'check "c" fatal require all(' + "true " + " ".join(f"for x{n} in output" for n in range(9)) + ")",
        "let f0(x) = x\n"
        + "".join(f"let f{n + 1}(x) = f{n}(x) and f{n}(x)\n" for n in range(40))
        + 'check "c" fatal require f40(output is list)',
    ],
    ids=["short loops", "calls"],
)
def test_the_time_limit_holds_without_a_long_list(source, write, monkeypatch):
    monkeypatch.setattr("markscheme.engine.runtime.context.MAX_CHECK_SECONDS", 0.01)
    program, _ = both_programs(write({"a.checks": source}) / "a.checks")
    row = {"output": json.dumps([0] * 15)}
    [finding] = program.raw_findings(row, row)
    assert "work limit" in str(finding.events[0].cause)
