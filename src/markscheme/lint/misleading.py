"""Lint rules about conditions that do not mean what they seem to."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from markscheme.diagnostics import Diagnostic
from markscheme.engine.check.analysis import Analysis
from markscheme.engine.program import Program
from markscheme.extraction.reasoning_forms import FORMS, any_mark, may_hold_reasoning
from markscheme.syntax import nodes as n

# `{name}` or `{name.path}`, but not a template's `{{name}}` or a pattern's `\p{L}`.
_PLACEHOLDER = re.compile(r"(?<!\{)(?<!\\[pPN])\{(?P<value>(?P<name>[^\W\d]\w*)(?P<path>(?:\.\w+|\[\w+\])*))\}(?!\})")
# The `<think` of `<think(ing)?>`, or of a search for the start of the tag.
_UNFINISHED_TAG = re.compile(r"(</?[\w:]++)(?!>)")
_ROOTS = ("input", "expected", "output", "case", "answer")
_MIRRORED = {">": "<", ">=": "<="}


def find_literal_braces(program: Program) -> Iterator[Diagnostic]:
    """A warning for each string that has one of the check's own names in braces, which only a message fills in.

    Other names are left alone, since a check may be looking for a placeholder that a prompt left unfilled.
    """
    lets = program.criteria.lets
    for statement in _own_statements(program):
        nodes = _nodes_outside_examples(statement)
        names = {*lets, *(name for node in (statement, *nodes) for name in _names_defined_by(node))}
        for node in nodes:
            if isinstance(node, n.Literal) and (value := _placeholder_in(str(node.value), names)):
                message = f"`{{{value}}}` is plain text here: braces are filled in only in a message"
                yield Diagnostic.at(node.span, message, f'join the parts, as in "[" + string({value}) + "]"')


def _own_statements(program: Program) -> list[n.Node]:
    statements: list[n.Node] = [check.node for check in program.checks if not check.statement.in_pack]
    return statements + [let.node for let in program.criteria.lets.values() if not let.statement.in_pack]


def _nodes_outside_examples(statement: n.Node) -> list[n.Node]:
    return [node for part in statement.children() if not isinstance(part, n.Example) for node in part.walk()]


def _names_defined_by(node: n.Node) -> tuple[str, ...]:
    if isinstance(node, n.For):
        return (node.name,)
    if isinstance(node, n.Let):
        return (node.name, *(node.parameters or ()))
    return ()


def _placeholder_in(text: str, names: set[str]) -> str | None:
    """What stands between the first braces that hold one of `names` or a path such as `input.id`."""
    for found in _PLACEHOLDER.finditer(text):
        if found["name"] in names or (found["name"] in _ROOTS and found["path"]):
            return found["value"]
    return None


def find_reasoning_sought_in_text(program: Program) -> Iterator[Diagnostic]:
    """A warning for each comparison or call that seeks a mark of reasoning in `text`, which leaves reasoning out."""
    analysis = program.analysis
    for statement in _own_statements(program):
        for node in _nodes_outside_examples(statement):
            if isinstance(node, n.Compare):
                operands = node.operands
            elif isinstance(node, n.Call):
                operands = node.arguments
            else:
                continue
            if any(_is_text(operand, analysis) for operand in operands) and (
                mark := _reasoning_mark(
                    node, [value for operand in operands for value in _values_of(operand, analysis)]
                )
            ):
                message = f"`text` leaves out the reasoning at the start of an answer, and with it `{mark}`"
                yield Diagnostic.at(
                    node.span, message, "to look at the reasoning, write `answer.raw` in place of `text`"
                )


def _is_text(node: n.Expr, analysis: Analysis) -> bool:
    """Whether the expression is `text`, perhaps inside calls such as `lower(text)`."""
    node = analysis.origin(node)
    while isinstance(node, n.Call) and len(node.arguments) == 1:
        node = analysis.origin(node.arguments[0])
    return analysis.root(node) == "text"


def _values_of(operand: n.Expr, analysis: Analysis) -> Sequence[n.Expr]:
    """The expressions that an operand stands for: for a loop's variable, each item of the list that is written out."""
    operand = analysis.origin(operand)
    if isinstance(operand, n.Name):
        for loop, variable in analysis.loop_variables.items():
            if variable is analysis.bindings.get(operand) and isinstance(
                items := analysis.origin(loop.items), n.ListOf
            ):
                return items.items
    return [operand]


def _reasoning_mark(node: n.Expr, operands: list[n.Expr]) -> str | None:
    """The first mark of reasoning in the literal operands, which may be regexes or the name of a tag."""
    for operand in operands:
        if not (isinstance(operand, n.Literal) and isinstance(operand.value, str)):
            continue
        sought = operand.value.replace("\\", "").replace("</?", "<")
        if isinstance(node, n.Call) and node.function.name in ("tag", "tags"):
            sought = f"<{sought}>"
        sought = _UNFINISHED_TAG.sub(r"\1>", sought).replace("<|channel|>", "<|channel|>analysis")
        if not may_hold_reasoning(sought.lstrip("^") + " "):  # spares most suites the compiling of the marks
            continue
        if mark := any_mark().search(sought):
            return mark[0]
        if any(re.match(form.opening, sought.lstrip("^") + " ") for form in FORMS if form.is_plain_words):
            return sought.lstrip("^")
    return None


def find_fatal_allowances(program: Program) -> Iterator[Diagnostic]:
    """A warning for each comparison in a `ship when` that seems to allow some fatal findings."""
    for gate in program.criteria.gates:
        for node in gate.walk():
            if isinstance(node, n.Compare) and _allows_fatals(node, program):
                message = "this cannot let a fatal finding through: one always blocks shipping"
                hint = "to allow a few, grade those checks `risky`, and put the limit on `risky`"
                yield Diagnostic.at(node.span, message, hint)


def _allows_fatals(comparison: n.Compare, program: Program) -> bool:
    """Whether it sets a limit above zero on the count of fatal findings, or on their share."""
    operands = comparison.operands
    for left, operator, right in zip(operands, comparison.operators, operands[1:], strict=False):
        if operator in _MIRRORED:
            left, operator, right = right, _MIRRORED[operator], left
        if operator in ("<", "<=", "==") and _names_in(left) in ({"fatal"}, {"fatal", "answers"}):
            limit = _resolve(right, program)
            if isinstance(limit, n.Literal) and isinstance(limit.value, int | float):
                means_none = limit.value == 0 or (isinstance(left, n.Name) and (operator, limit.value) == ("<", 1))
                if not means_none:
                    return True
            elif _names_in(limit) == {"answers"}:
                return True
    return False


def _names_in(expression: n.Expr) -> set[str]:
    return {node.name for node in expression.walk() if isinstance(node, n.Name)}


def _resolve(expression: n.Expr, program: Program) -> n.Expr:
    """The value of the `let` that the expression names, or else the expression itself."""
    if isinstance(expression, n.Name) and expression.name in program.criteria.lets:
        return program.criteria.lets[expression.name].node.value
    return expression
