"""Lark compiles the grammar; this copies its result into plain data."""

from __future__ import annotations

import sys
from typing import Any

from lark import Lark
from lark.grammar import Rule
from lark.lexer import TerminalDef
from lark.parsers.lalr_analysis import Shift

from markscheme.syntax.tables import PASS, SPLICE, Production, Tables

STARTS = ["file", "lone_expression"]


def build_tables(grammar: str) -> Tables:
    lark = Lark(grammar, parser="lalr", lexer="basic", start=STARTS, maybe_placeholders=True)
    table: Any = lark.parse_interactive("", start=STARTS[0]).parser_state.parse_conf.parse_table
    keys = {terminal.name: _key(terminal) for terminal in lark.terminals} | {"$END": "<end>"}
    numbers = {rule: number for number, rule in enumerate(lark.rules)}
    rows = [table.states[state].items() for state in range(len(table.states))]
    words = [keys[rule.expansion[0].name] for rule in lark.rules if rule.origin.name == "word"]
    return Tables(
        actions=[
            {keys[name]: to if action is Shift else ~numbers[to] for name, (action, to) in row if name in keys}
            for row in rows
        ],
        gotos=[{_plain(name): to for name, (_, to) in row if name not in keys} for row in rows],
        productions=[_production(rule) for rule in lark.rules],
        starts={start: (table.start_states[start], table.end_states[start]) for start in STARTS},
        patterns={t.name.lower(): t.pattern.to_regexp() for t in lark.terminals if t.pattern.type == "re"},
        literals=[_key(terminal) for terminal in lark.terminals if terminal.pattern.type == "str"],
        reserved=[word for word in words if word != "<name>"],
    )


def _plain(text: str) -> str:
    """Lark's names are subclasses of str, which cannot be stored."""
    return sys.intern("".join(text))


def _key(terminal: TerminalDef) -> str:
    return _plain(terminal.pattern.value if terminal.pattern.type == "str" else f"<{terminal.name.lower()}>")


def _production(rule: Rule) -> Production:
    symbols = iter(enumerate(rule.expansion))
    kept = []
    for is_absent in rule.options.empty_indices or [False] * len(rule.expansion):
        place, symbol = (-1, None) if is_absent else next(symbols)
        if rule.options.keep_all_tokens or not getattr(symbol, "filter_out", False):
            kept.append(place)
    splices = any(not symbol.is_term and symbol.name.startswith("_") for symbol in rule.expansion)
    builder = rule.alias or rule.origin.name
    if builder.startswith("_"):
        builder = SPLICE
    elif rule.options.expand1 and not rule.alias and len(kept) == 1 and not splices:
        builder = PASS
    return _plain(rule.origin.name), _plain(builder), len(rule.expansion), tuple(kept), splices
