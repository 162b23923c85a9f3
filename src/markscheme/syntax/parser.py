"""A check file's text to its tree, or to all of its syntax faults."""

from __future__ import annotations

from markscheme.diagnostics import Diagnostic, MarkschemeError, Source, Span
from markscheme.limits import MAX_CHECK_FILE_BYTES
from markscheme.syntax.builders import BUILDERS, expression_from
from markscheme.syntax.lalr import LalrParser, UnexpectedToken
from markscheme.syntax.lexer import Token, tokenize
from markscheme.syntax.nodes import Expr, File, Statement

MAX_FAULTS = 50


def parse(source: Source) -> File:
    """Raises MarkschemeError with the first fault of every statement that has one."""
    file, faults = parse_leniently(source)
    if faults:
        raise MarkschemeError(*faults)
    return file


def parse_leniently(source: Source) -> tuple[File, list[Diagnostic]]:
    """The statements that parse, and the faults of those that do not."""
    if faults := _unreadable(source):
        return File(source, ()), faults
    tokens = tokenize(source.text)
    statements: list[Statement] = []
    start: int | None = 0
    while start is not None:
        if len(faults) == MAX_FAULTS:
            here = Span(source, tokens[start].start, tokens[start].end)
            faults.append(Diagnostic.at(here, f"stopped reading after {MAX_FAULTS} faults", "mend those above first"))
            break
        start = _parse_from(start, source, tokens, statements, faults)
    return File(source, tuple(statements)), faults


def parse_expression(source: Source) -> Expr:
    if faults := _unreadable(source):
        raise MarkschemeError(*faults)
    return expression_from(source, tokenize(source.text))


def _parse_from(
    start: int, source: Source, tokens: list[Token], statements: list[Statement], faults: list[Diagnostic]
) -> int | None:
    """Add statements up to the next fault, and say at which token to go on."""
    collectors = {"statement": lambda span, statement: statements.append(statement), "file": lambda *_: None}
    automaton = LalrParser(source, tokens, {**BUILDERS, **collectors}, "file")
    try:
        automaton.run(start)
    except (UnexpectedToken, MarkschemeError) as error:
        from markscheme.syntax.errors.recovery import recover

        return recover(automaton, error, start, statements, faults)
    return None


def _unreadable(source: Source) -> list[Diagnostic]:
    try:
        size = len(source.text[: MAX_CHECK_FILE_BYTES + 1].encode())
    except UnicodeEncodeError as error:
        here = Span(source, error.start, error.end)
        return [Diagnostic.at(here, "this is not valid Unicode text", "save the file as UTF-8")]
    if size <= MAX_CHECK_FILE_BYTES:
        return []
    message = f"this file is larger than {MAX_CHECK_FILE_BYTES:,} bytes, the limit for a check file"
    hint = 'split it, and keep long lists in a file that `table("items.csv")` reads'
    return [Diagnostic.at(Span(source, 0, 0), message, hint)]
