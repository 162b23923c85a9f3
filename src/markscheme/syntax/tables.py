"""The grammar as LALR tables. Lark builds them once, and later runs read them from a cache without importing Lark."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from functools import cache
from importlib.machinery import PathFinder
from typing import TYPE_CHECKING, Any, NamedTuple

from markscheme.bundle import bundled
from markscheme.user_cache import cached

if TYPE_CHECKING:
    from lark.grammar import Rule
    from lark.lexer import TerminalDef

_CACHE_VERSION = b"2"  # raise it when the meaning of Tables changes

START_SYMBOLS = ["file", "lone_expression"]
PASS = "<pass>"  # the builder of a `?rule` with one child, which stands for that child
SPLICE = "<splice>"  # the builder of a `_rule`, whose children go to its parent
ABSENT = -1  # in `Production.kept`: an `[optional]` part that was left out


class Production(NamedTuple):
    """One alternative of a grammar rule, and how to build its value."""

    symbol: str
    builder: str  # a key of `builders.BUILDERS`, or PASS or SPLICE
    size: int  # how many symbols it takes from the stack
    kept: tuple[int, ...]  # which of those the builder gets
    splices: bool  # whether any of them is a `_rule`


class Tables(NamedTuple):
    """The parse tables and terminals of the grammar.

    Keywords and punctuation are keyed by their text, and other terminals as `<name>`, `<string>` and so on.
    """

    actions: list[dict[str, int]]  # for each state and token: shift to state n, or reduce by production ~n
    gotos: list[dict[str, int]]  # for each state and reduced symbol: the next state
    productions: list[Production]
    starts: dict[str, tuple[int, int]]  # a start symbol's first and last state
    patterns: dict[str, str]  # the regex of each terminal that has one
    literals: list[str]  # keywords and punctuation
    reserved: list[str]  # the keywords that can never be a name


def grammar_text() -> str:
    """Return the text of grammar/markscheme.lark."""
    with open(os.path.join(bundled("grammar"), "markscheme.lark"), encoding="utf-8") as file:
        return file.read()


@cache
def load_tables() -> Tables:
    """Return the tables from the cache, or build them if the cache is missing, stale or damaged."""
    grammar = grammar_text()

    def build() -> tuple[Any, ...]:
        # The cache holds plain tuples only.
        tables = build_tables(grammar)
        fields = tables._asdict() | {"productions": [tuple(production) for production in tables.productions]}
        return tuple(fields.values())

    stored = Tables(*cached("grammar", [_CACHE_VERSION, _lark_release(), grammar.encode()], build))
    return stored._replace(productions=[Production(*fields) for fields in stored.productions])


def build_tables(grammar: str) -> Tables:
    """Compile the grammar with Lark, and copy the result into plain data."""
    from lark import Lark
    from lark.parsers.lalr_analysis import Shift

    lark = Lark(grammar, parser="lalr", lexer="basic", start=START_SYMBOLS, maybe_placeholders=True)
    table: Any = lark.parse_interactive("", start=START_SYMBOLS[0]).parser_state.parse_conf.parse_table
    keys = {terminal.name: _terminal_key(terminal) for terminal in lark.terminals} | {"$END": "<end>"}
    rule_numbers = {rule: number for number, rule in enumerate(lark.rules)}
    actions: list[dict[str, int]] = [{} for _ in table.states]
    gotos: list[dict[str, int]] = [{} for _ in table.states]
    for state, row in table.states.items():
        for name, (action, target) in row.items():
            if name not in keys:
                gotos[state][_plain_str(name)] = target
            elif action is Shift:
                actions[state][keys[name]] = target
            else:
                actions[state][keys[name]] = ~rule_numbers[target]
    words = [keys[rule.expansion[0].name] for rule in lark.rules if rule.origin.name == "word"]
    regexes = [terminal for terminal in lark.terminals if terminal.pattern.type == "re"]
    return Tables(
        actions=actions,
        gotos=gotos,
        productions=[_convert_rule(rule) for rule in lark.rules],
        starts={start: (table.start_states[start], table.end_states[start]) for start in START_SYMBOLS},
        patterns={terminal.name.lower(): terminal.pattern.to_regexp() for terminal in regexes},
        literals=[_terminal_key(terminal) for terminal in lark.terminals if terminal.pattern.type == "str"],
        reserved=[word for word in words if word != "<name>"],
    )


def _plain_str(text: str) -> str:
    """Copy one of Lark's subclasses of str, which marshal cannot store."""
    return sys.intern("".join(text))


def _terminal_key(terminal: TerminalDef) -> str:
    if terminal.pattern.type == "str":
        return _plain_str(terminal.pattern.value)
    return _plain_str(f"<{terminal.name.lower()}>")


def _convert_rule(rule: Rule) -> Production:
    symbols = iter(enumerate(rule.expansion))
    kept = []
    for is_absent in rule.options.empty_indices or [False] * len(rule.expansion):
        if is_absent:
            kept.append(ABSENT)
            continue
        index, symbol = next(symbols)
        if rule.options.keep_all_tokens or not getattr(symbol, "filter_out", False):
            kept.append(index)
    splices = any(not symbol.is_term and symbol.name.startswith("_") for symbol in rule.expansion)
    builder = rule.alias or rule.origin.name
    if builder.startswith("_"):
        builder = SPLICE
    elif rule.options.expand1 and not rule.alias and len(kept) == 1 and not splices:
        builder = PASS
    return Production(_plain_str(rule.origin.name), _plain_str(builder), len(rule.expansion), tuple(kept), splices)


def _lark_release() -> bytes:
    """Return Lark's short `__init__.py`, which names its version and is far quicker to read than to import."""
    spec = PathFinder.find_spec("lark")
    if spec and spec.origin:
        with suppress(OSError), open(spec.origin, "rb") as file:
            return file.read()
    return b""
