"""Our lexer and LALR driver give the same trees as Lark's own, and reject the same texts."""

import random
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import NamedTuple

import lark
import pytest

from markscheme.diagnostics import Source
from markscheme.syntax.builders import BUILDERS
from markscheme.syntax.lalr import LalrParser, UnexpectedToken
from markscheme.syntax.lexer import Token, tokenize
from markscheme.syntax.parser import parse_leniently
from markscheme.syntax.tables import grammar_text

ROOT = Path(__file__).parents[2]
FOLDERS = ("benchmarks", "checks", "docs", "examples", "src", "tests")
SHIPPED = sorted(path for folder in FOLDERS for path in (ROOT / folder).rglob("*.checks") if path.is_file())
RULE_NAMES = [*BUILDERS, "file", "statement"]
RESERVED = {"and", "or", "not", "in", "is", "if", "else", "for", "true", "false", "null"}
SPELLINGS = {
    "NAME": ["a", "output", "r", "_x1", "수량", "checked", "android"],
    "NUMBER": ["0", "12", "1_000", "0.5", ".5", "1e-3", "0xff"],
    "STRING": ['"a"', "''", r'r"\d"', r'"\"#"', '"""two\nlines"""', '"{a.b} é"'],
}
GAPS = [" "] * 8 + ["\n", "\r\n  ", "\t", "\u00a0", ' # a "comment\n']


class Tree(NamedTuple):
    """A rule and its span. Each child is a Tree, a Leaf, or None for an optional part that was left out."""

    rule: str
    span: tuple | None
    children: tuple


class Leaf(NamedTuple):
    text: str
    start: int
    end: int


@cache
def lark_parser(lexer):
    return lark.Lark(grammar_text(), parser="lalr", lexer=lexer, start="file", propagate_positions=True)


def from_lark(node):
    if isinstance(node, lark.Token):
        return Leaf(str(node), node.start_pos, node.end_pos)
    if node is None:
        return None
    span = None if node.meta.empty else (node.meta.start_pos, node.meta.end_pos)
    return Tree(str(node.data), span, tuple(map(from_lark, node.children)))


def stock_lark_tree(text):
    return from_lark(lark_parser("contextual").parse(text))


def lark_tree(text):
    """Lark's tree, or the offset of the token that it rejects, under the keyword rule at the top of the grammar.

    Lark's contextual lexer is looser on invalid text: it takes `and` for a name, and `cutfatal` for two keywords.
    """
    parser = lark_parser("basic").parse_interactive()
    keywords = {terminal.name for terminal in lark_parser("basic").terminals if terminal.pattern.value.isalpha()}
    end = 0
    try:
        for token in lark_parser("basic").lex(text):
            if token.type in keywords and token not in RESERVED and token.type not in parser.choices():
                token = token.update(type="NAME")
            parser.feed_token(token)
            end = token.end_pos
    except lark.UnexpectedInput as error:
        return error.pos_in_stream
    try:
        return from_lark(parser.feed_eof())
    except lark.UnexpectedToken:
        return end


def our_tree(text):
    """Our driver's tree, or the offset of the token that it rejects."""

    def convert(child):
        return Leaf(child.text, child.start, child.end) if isinstance(child, Token) else child

    def builder(rule):
        def build(span, *children):
            return Tree(rule, (span.start, span.end) if span.text else None, tuple(map(convert, children)))

        return build

    parser = LalrParser(Source("a.checks", text), tokenize(text), {rule: builder(rule) for rule in RULE_NAMES}, "file")
    try:
        return parser.run()
    except UnexpectedToken:
        return parser.tokens[parser.position].start


class Generator:
    """Derives random files from the grammar, and records which of its productions were used."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.used = set()
        grammar = lark_parser("basic")
        self.spellings = {terminal.name: [terminal.pattern.value] for terminal in grammar.terminals} | SPELLINGS
        self.productions = defaultdict(list)
        self.shortest = {}  # for each symbol, the production that ends its derivation soonest
        for rule in grammar.rules:
            self.productions[rule.origin.name].append(rule)
        while len(self.shortest) < len(self.productions):
            finished = set(self.shortest)
            for rule in sorted(grammar.rules, key=lambda rule: len(rule.expansion)):
                if all(symbol.is_term or symbol.name in finished for symbol in rule.expansion):
                    self.shortest.setdefault(rule.origin.name, rule)
        self.routes = {"file": []}  # for each symbol, the productions that lead to it from `file`
        pending = ["file"]
        for name in pending:
            for rule in self.productions[name]:
                for symbol in rule.expansion:
                    if not symbol.is_term and symbol.name not in self.routes:
                        self.routes[symbol.name] = [*self.routes[name], rule]
                        pending.append(symbol.name)

    def file_with(self, rule):
        """The words of a random file that uses this production."""
        return self.derive("file", [*self.routes[rule.origin.name], rule], budget=3)

    def derive(self, name, route, budget):
        """The words of one derivation. It follows `route` first, and `budget` limits the depth of random choices."""
        if name in self.spellings:
            return [self.rng.choice(self.spellings[name])]
        if route and route[0].origin.name == name:
            rule = route.pop(0)
        elif budget > 0 and self.rng.random() < 0.15:
            rule, route, budget = self.rng.choice(self.productions[name]), [], budget - 1
        else:
            rule, route = self.shortest[name], []
        self.used.add(rule)
        return [word for symbol in rule.expansion for word in self.derive(symbol.name, route, budget)]

    def join(self, words, gaps=GAPS):
        return "".join(word + self.rng.choice(gaps) for word in words)


def test_the_shipped_files_are_found():
    assert {path.relative_to(ROOT).parts[0] for path in SHIPPED} >= {"checks", "examples", "tests"}


@pytest.mark.parametrize("path", SHIPPED, ids=lambda path: path.relative_to(ROOT).as_posix())
def test_a_shipped_file_gives_the_same_tree(path):
    text = path.read_text(encoding="utf-8")
    assert our_tree(text) == stock_lark_tree(text)


def test_generated_files_give_the_same_trees_and_use_every_production():
    generator = Generator(seed=1)
    for rule in lark_parser("basic").rules * 3:
        text = generator.join(generator.file_with(rule) + generator.file_with(rule))
        assert our_tree(text) == stock_lark_tree(text), text
    assert generator.used == set(lark_parser("basic").rules)


def test_mutated_files_give_the_same_tree_or_are_rejected_at_the_same_token():
    generator = Generator(seed=2)
    rng = generator.rng
    pieces = [spellings[0] for name, spellings in generator.spellings.items() if name not in ("COMMENT", "SPACE")]
    pieces += ["&", "!", "\\", "5kg"]
    accepted = 0
    for _ in range(1500):
        words = generator.file_with(rng.choice(lark_parser("basic").rules))
        index = rng.randrange(len(words) + 1)
        words[index : index + rng.randrange(3)] = rng.choices(pieces + words, k=rng.randrange(3))
        text = generator.join(words, [*GAPS, ""])
        expected = lark_tree(text)
        assert our_tree(text) == expected, text
        if isinstance(expected, Tree):
            accepted += 1
        else:
            _, errors = parse_leniently(Source("a.checks", text))
            assert errors, text
    assert 100 < accepted < 1400
