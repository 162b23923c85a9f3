"""One builder for each rule of the grammar. A builder takes the rule's span and children, and returns its node."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from markscheme.diagnostics import MarkschemeError, Source, Span
from markscheme.syntax import nodes
from markscheme.syntax.lalr import Builders, LalrParser, UnexpectedToken, syntax_error
from markscheme.syntax.lexer import Token
from markscheme.syntax.literals import number_value, parse_message, string_value
from markscheme.syntax.nodes import Expr, Node

N = TypeVar("N", bound=Node)


def parse_expression_tokens(source: Source, tokens: list[Token]) -> Expr:
    """Parse tokens as one expression. Raises MarkschemeError if they are not one."""
    parser = LalrParser(source, tokens, BUILDERS, "lone_expression")
    try:
        expression: Expr = parser.run()
    except UnexpectedToken:
        from markscheme.syntax.errors.messages import explain

        raise MarkschemeError(explain(parser, 0)) from None
    return expression


def _of_type(node_type: type[N], parts: Iterable[Node]) -> tuple[N, ...]:
    return tuple(part for part in parts if isinstance(part, node_type))


def _heads(parts: Iterable[Node]) -> tuple[nodes.Head, ...]:
    return tuple(part for part in parts if isinstance(part, nodes.Head))


def _reject_duplicates(what: str, named: Iterable[tuple[str, Span]]) -> None:
    seen = set()
    for name, span in named:
        if name in seen:
            raise syntax_error(span, f"the {what} `{name}` is given twice", "remove or rename one of them")
        seen.add(name)


def _join_words(span: Span, *words: Token) -> str:
    return " ".join([word.text for word in words])


def _check(span: Span, name: str, grade: str, *parts: Node) -> nodes.Check:
    requires, examples = _of_type(nodes.Require, parts), _of_type(nodes.Example, parts)
    return nodes.Check(span, name, grade, _heads(parts), requires, examples, replaces=False)


def _rule(span: Span, name: str, *parts: Node) -> nodes.Rule:
    return nodes.Rule(
        span, name, _heads(parts), _of_type(nodes.Branch, parts), _of_type(nodes.Example, parts), replaces=False
    )


def _measure(span: Span, name: str, *parts: Node) -> nodes.Measure:
    (summary,) = _of_type(nodes.Summary, parts)
    return nodes.Measure(span, name, _heads(parts), summary, replaces=False)


def _parameters(span: Span, *names: Token) -> tuple[str, ...]:
    _reject_duplicates("parameter", ((name.text, Span(span.source, name.start, name.end)) for name in names))
    return tuple(name.text for name in names)


def _replace(span: Span, definition: nodes.Check | nodes.Rule | nodes.Measure | nodes.Let) -> Node:
    definition.span, definition.replaces = span, True
    return definition


def _exempt(span: Span, root: Token, *parts: str) -> nodes.Exempt:
    *steps, reason = parts
    return nodes.Exempt(span, root.text + "".join(steps), reason)


def _path_key(span: Span, key: str) -> str:
    from markscheme.model.paths import spell_path

    return spell_path((key,), root="")


def _path_index(span: Span, number: Token) -> str:
    if not (number.text.isascii() and number.text.isdigit() and len(number.text) < 20):
        raise syntax_error(
            span, "an index in a path is a whole number", "write `[0]` for the first item, or `[*]` for any"
        )
    return f"[{int(number.text)}]"


def _default(span: Span, left: Expr, right: Expr) -> nodes.Default:
    # An operand has no parentheses if its span starts or ends with the whole expression's.
    bare_left = isinstance(left, nodes.Arithmetic) and left.span.start == span.start
    bare_right = isinstance(right, nodes.Arithmetic) and right.span.end == span.end
    message = "`??` mixed with arithmetic needs parentheses"
    if bare_right:
        raise syntax_error(span, message, "write `(a ?? 0) + b` or `a ?? (0 + b)`")
    if bare_left:
        raise syntax_error(span, message, "write `a + (b ?? 0)`")
    return nodes.Default(span, left, right)


def _call(span: Span, function: nodes.Name, *arguments: Node) -> nodes.Call:
    positional, keywords = _of_type(Expr, arguments), _of_type(nodes.NamedValue, arguments)
    if keywords and positional and positional[-1].span.start > keywords[0].span.start:
        message = "an argument with no name cannot follow a named one"
        raise syntax_error(positional[-1].span, message, f"move it before `{keywords[0].name}=`")
    _reject_duplicates("argument", ((keyword.name, keyword.span) for keyword in keywords))
    return nodes.Call(span, function, positional, keywords)


def _object(span: Span, *entries: nodes.NamedValue) -> nodes.ObjectOf:
    _reject_duplicates("key", ((entry.name, entry.span) for entry in entries))
    return nodes.ObjectOf(span, entries)


_STATEMENTS: dict[str, Callable[..., Any]] = {
    "check": _check,
    "rule": _rule,
    "measure": _measure,
    "let": lambda span, name, parameters, value: nodes.Let(span, name.text, parameters, value, replaces=False),
    "parameters": _parameters,
    "replace": _replace,
    "retire": nodes.Retire,
    "retire_gate": nodes.RetireGate,
    "use": nodes.Use,
    "ship_when": nodes.ShipWhen,
    "on": nodes.On,
    "meaning": nodes.Meaning,
    "exempt": _exempt,
    "path_key": _path_key,
    "path_index": _path_index,
    "any_index": lambda span: "[*]",
    "because": nodes.Because,
    "when": nodes.When,
    "loop": lambda span, name, items, *conditions: nodes.For(span, name.text, items, conditions),
    "require": nodes.Require,
    "branch": lambda span, grade, message, condition=None: nodes.Branch(span, grade, message, condition),
    "pass_branch": lambda span, condition=None: nodes.Branch(span, None, None, condition),
    "summary": nodes.Summary,
    "example": lambda span, expectation, trace: nodes.Example(span, expectation == "catches", trace),
    "text": lambda span, token: string_value(token.text, span),
    "message": lambda span, token: parse_message(span, parse_expression_tokens),
}
_EXPRESSIONS: dict[str, Callable[..., Any]] = {
    "lone_expression": lambda span, expression: expression,
    "conditional": nodes.Conditional,
    "disjunction": lambda span, *operands: nodes.Logic(span, "or", operands),
    "conjunction": lambda span, *operands: nodes.Logic(span, "and", operands),
    "inversion": nodes.Not,
    "comparison": lambda span, *parts: nodes.Compare(span, parts[1::2], parts[::2]),
    "is_type": lambda span, operand, type_name: nodes.Is(span, operand, type_name, negated=False),
    "is_not_type": lambda span, operand, type_name: nodes.Is(span, operand, type_name, negated=True),
    "default": _default,
    "arithmetic": lambda span, left, operator, right: nodes.Arithmetic(span, operator, left, right),
    "negative": nodes.Negate,
    "field": nodes.Field,
    "index": nodes.Index,
    "slice_of": lambda span, base, start, stop, step=None: nodes.Slice(span, base, start, stop, step),
    "name": lambda span, token: nodes.Name(span, token.text),
    "string": lambda span, token: nodes.Literal(span, string_value(token.text, span)),
    "number": lambda span, token: nodes.Literal(span, number_value(token.text, span)),
    "true": lambda span: nodes.Literal(span, True),
    "false": lambda span: nodes.Literal(span, False),
    "null": lambda span: nodes.Literal(span, None),
    "call": _call,
    "generator": lambda span, element, *loops: nodes.Comprehension(span, element, loops, is_generator=True),
    "comprehension": lambda span, element, *loops: nodes.Comprehension(span, element, loops, is_generator=False),
    "list_of": lambda span, *items: nodes.ListOf(span, items),
    "object_of": _object,
    "entry": nodes.NamedValue,
}
_WORDS = dict.fromkeys(
    ["grade", "statistic", "event", "expectation", "comparator", "type_name", "plus", "times", "word"], _join_words
)
BUILDERS: Builders = {**_STATEMENTS, **_EXPRESSIONS, **_WORDS}


def file_builders(statements: list[nodes.Statement]) -> Builders:
    """Return builders for a whole file, which append each statement to `statements` as soon as it is complete.

    The statements before a syntax error are therefore kept.
    """
    return {**BUILDERS, "statement": lambda span, statement: statements.append(statement), "file": lambda *_: None}
