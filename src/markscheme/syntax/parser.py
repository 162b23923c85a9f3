"""The parser's entry points, which turn a check file's text into its tree or into all of its syntax errors."""

from __future__ import annotations

from markscheme.diagnostics import Diagnostic, MarkschemeError, Source, Span
from markscheme.limits import MAX_CHECK_FILE_BYTES
from markscheme.syntax.builders import file_builders, parse_expression_tokens
from markscheme.syntax.lalr import LalrParser, UnexpectedToken
from markscheme.syntax.lexer import Token, tokenize
from markscheme.syntax.nodes import Expr, File, Statement

MAX_ERRORS = 50


def parse(source: Source) -> File:
    """Return the tree of a check file. Raises MarkschemeError with the first error of each broken statement."""
    file, errors = parse_leniently(source)
    if errors:
        raise MarkschemeError(*errors)
    return file


def parse_leniently(source: Source) -> tuple[File, list[Diagnostic]]:
    """Return the statements that parse, and the errors of those that do not."""
    if errors := _find_text_errors(source):
        return File(source, ()), errors
    tokens = tokenize(source.text)
    statements: list[Statement] = []
    start: int | None = 0
    while start is not None:
        if len(errors) == MAX_ERRORS:
            here = Span(source, tokens[start].start, tokens[start].end)
            errors.append(Diagnostic.at(here, f"stopped reading after {MAX_ERRORS} errors", "fix those above first"))
            break
        start = _parse_from(start, source, tokens, statements, errors)
    return File(source, tuple(statements)), errors


def parse_expression(source: Source) -> Expr:
    """Return the tree of a text that is one expression. Raises MarkschemeError if it is not."""
    if errors := _find_text_errors(source):
        raise MarkschemeError(*errors)
    return parse_expression_tokens(source, tokenize(source.text))


def _parse_from(
    start: int, source: Source, tokens: list[Token], statements: list[Statement], errors: list[Diagnostic]
) -> int | None:
    """Add statements up to the next error. Return the token at which to resume, or None at the end."""
    parser = LalrParser(source, tokens, file_builders(statements), "file")
    try:
        parser.run(start)
    except (UnexpectedToken, MarkschemeError) as error:
        from markscheme.syntax.recovery import recover

        return recover(parser, error, start, statements, errors)
    return None


def _find_text_errors(source: Source) -> list[Diagnostic]:
    """Return the error of a text that is too large or is not valid Unicode."""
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
