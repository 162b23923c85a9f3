"""One builder for each rule of the grammar: it takes the rule's span and children, and gives its node."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from markscheme.diagnostics import MarkschemeError, Source, Span
from markscheme.syntax import nodes
from markscheme.syntax.interpolation import parse_message
from markscheme.syntax.lalr import Builders, LalrParser, UnexpectedToken, refusal
from markscheme.syntax.lexer import Token
from markscheme.syntax.literals import number_value, string_value
from markscheme.syntax.nodes import Expr, Node

N = TypeVar("N", bound=Node)


def expression_from(source: Source, tokens: list[Token]) -> Expr:
    automaton = LalrParser(source, tokens, BUILDERS, "lone_expression")
    try:
        expression: Expr = automaton.run()
    except UnexpectedToken:
        from markscheme.syntax.errors.messages import explain

        raise MarkschemeError(explain(automaton, 0)) from None
    return expression


def _only(kind: type[N], parts: Iterable[Node]) -> tuple[N, ...]:
    return tuple(part for part in parts if isinstance(part, kind))


def _heads(parts: Iterable[Node]) -> tuple[nodes.Head, ...]:
    return tuple(part for part in parts if isinstance(part, nodes.Head))


def _refuse_repeats(what: str, named: Iterable[tuple[str, Span]]) -> None:
    seen = set()
    for name, span in named:
        if name in seen:
            raise refusal(span, f"the {what} `{name}` is given twice", "remove or rename one of them")
        seen.add(name)


def _spelling(span: Span, *words: Token) -> str:
    return " ".join([word.text for word in words])


def _check(span: Span, name: str, grade: str, *parts: Node) -> nodes.Check:
    requires, examples = _only(nodes.Require, parts), _only(nodes.Example, parts)
    return nodes.Check(span, name, grade, _heads(parts), requires, examples, False)


def _rule(span: Span, name: str, *parts: Node) -> nodes.Rule:
    return nodes.Rule(span, name, _heads(parts), _only(nodes.Branch, parts), _only(nodes.Example, parts), False)


def _parameters(span: Span, *names: Token) -> tuple[str, ...]:
    _refuse_repeats("parameter", ((name.text, Span(span.source, name.start, name.end)) for name in names))
    return tuple(name.text for name in names)


def _replace(span: Span, definition: nodes.Check | nodes.Rule | nodes.Let) -> Node:
    definition.span, definition.replaces = span, True
    return definition


def _path_key(span: Span, key: str) -> str:
    from markscheme.model.paths import spell_path

    return spell_path((key,), root="")


def _path_index(span: Span, number: Token) -> str:
    if not (number.text.isascii() and number.text.isdigit() and len(number.text) < 20):
        raise refusal(span, "an index in a path is a whole number", "write `[0]` for the first item, or `[*]` for any")
    return f"[{int(number.text)}]"


def _default(span: Span, left: Expr, right: Expr) -> nodes.Default:
    # An operand in parentheses does not reach the edge of the whole.
    bare_left = isinstance(left, nodes.Arithmetic) and left.span.start == span.start
    bare_right = isinstance(right, nodes.Arithmetic) and right.span.end == span.end
    if bare_left or bare_right:
        hint = "write `(a ?? 0) + b` or `a ?? (0 + b)`" if bare_right else "write `a + (b ?? 0)`"
        raise refusal(span, "`??` mixed with arithmetic needs parentheses", hint)
    return nodes.Default(span, left, right)


def _call(span: Span, function: nodes.Name, *arguments: Node) -> nodes.Call:
    plain, keywords = _only(Expr, arguments), _only(nodes.Entry, arguments)
    if keywords and plain and plain[-1].span.start > keywords[0].span.start:
        message = "an argument with no name cannot follow a named one"
        raise refusal(plain[-1].span, message, f"move it before `{keywords[0].name}=`")
    _refuse_repeats("argument", ((keyword.name, keyword.span) for keyword in keywords))
    return nodes.Call(span, function, plain, keywords)


def _object(span: Span, *entries: nodes.Entry) -> nodes.ObjectOf:
    _refuse_repeats("key", ((entry.name, entry.span) for entry in entries))
    return nodes.ObjectOf(span, entries)


_STATEMENTS: dict[str, Callable[..., Any]] = {
    "check": _check,
    "rule": _rule,
    "let": lambda span, name, parameters, value: nodes.Let(span, name.text, parameters, value, False),
    "parameters": _parameters,
    "replace": _replace,
    "retire": nodes.Retire,
    "use": nodes.Use,
    "ship_when": nodes.ShipWhen,
    "on": nodes.On,
    "meaning": nodes.Meaning,
    "exempt": lambda span, root, *rest: nodes.Exempt(span, root.text + "".join(rest[:-1]), rest[-1]),
    "path_key": _path_key,
    "path_index": _path_index,
    "any_index": lambda span: "[*]",
    "because": nodes.Because,
    "when": nodes.When,
    "loop": lambda span, name, items, *conditions: nodes.For(span, name.text, items, conditions),
    "require": nodes.Require,
    "arm": lambda span, grade, message, condition=None: nodes.Branch(span, grade, message, condition),
    "pass_arm": lambda span, condition=None: nodes.Branch(span, None, None, condition),
    "example": lambda span, expectation, trace: nodes.Example(span, expectation == "catches", trace),
    "text": lambda span, token: string_value(token.text, span),
    "message": lambda span, token: parse_message(span, expression_from),
}
_EXPRESSIONS: dict[str, Callable[..., Any]] = {
    "lone_expression": lambda span, expression: expression,
    "conditional": nodes.Conditional,
    "disjunction": lambda span, *operands: nodes.Logic(span, "or", operands),
    "conjunction": lambda span, *operands: nodes.Logic(span, "and", operands),
    "inversion": nodes.Not,
    "comparison": lambda span, *parts: nodes.Compare(span, parts[1::2], parts[::2]),
    "is_kind": lambda span, operand, kind: nodes.Is(span, operand, kind, False),
    "is_not_kind": lambda span, operand, kind: nodes.Is(span, operand, kind, True),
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
    "generator": lambda span, element, *loops: nodes.Comprehension(span, element, loops, True),
    "comprehension": lambda span, element, *loops: nodes.Comprehension(span, element, loops, False),
    "list_of": lambda span, *items: nodes.ListOf(span, items),
    "object_of": _object,
    "entry": nodes.Entry,
}
_WORDS = dict.fromkeys(["grade", "event", "expectation", "comparator", "kind", "plus", "times", "word"], _spelling)
BUILDERS: Builders = {**_STATEMENTS, **_EXPRESSIONS, **_WORDS}
