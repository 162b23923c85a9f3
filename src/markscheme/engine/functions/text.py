"""Functions on strings, and measures of how alike two strings are."""

from __future__ import annotations

from collections import Counter
from typing import Any

from markscheme.diagnostics import MarkschemeError
from markscheme.engine.functions.folding import fold
from markscheme.engine.functions.registry import (
    BadArgument,
    GraderError,
    builtin,
    format_value,
    lazy_regex,
    require_items,
    require_nonempty,
    require_size,
)
from markscheme.engine.values import ABSENT, ANY, BOOLEAN, LIST, MISSING, NUMBER, OBJECT, STRING, Missing, equal

_MAX_CELLS = 2 * 10**10  # of the edit table: about a second

# Chinese and Japanese have no spaces, so each character is a token.
_IDEOGRAPHS = r"\u3040-\u30ff\u3400-\u9fff"
_token = lazy_regex(rf"[{_IDEOGRAPHS}]|[^ {_IDEOGRAPHS}]+")
_punctuation = lazy_regex(r"(?<!\d)[.,]|[.,](?!\d)|[!-&(-+\-/:-@\[-`{-~¡¿।、。「」『』،؟]")


@builtin(STRING | LIST | OBJECT, returns=NUMBER)
def len_(x: Any) -> int:
    """The number of characters, items or keys."""
    return len(x)


@builtin(STRING, returns=STRING)
def lower(s: str) -> str:
    """The text in lower case."""
    return s.lower()


@builtin(STRING, returns=STRING)
def upper(s: str) -> str:
    """The text in upper case."""
    return s.upper()


@builtin(STRING, STRING, returns=STRING)
def trim(s: str, chars: str | None = None) -> str:
    """The text without white space, or without any of `chars`, at its ends."""
    return s.strip(chars)


@builtin(STRING, STRING, returns=LIST)
def split(s: str, sep: str) -> list[str]:
    """The pieces of the text between each `sep`."""
    require_nonempty(sep, 1)
    return s.split(sep)


@builtin(LIST, STRING, returns=STRING)
def join(list: list[Any], sep: str) -> str:
    """The strings of a list, with `sep` between them."""
    require_items(list, STRING)
    require_size(sum(map(len, list)) + len(sep) * (len(list) - 1), "join")
    return sep.join(list)


@builtin(STRING, STRING, STRING, returns=STRING)
def replace(s: str, old: str, new: str) -> str:
    """The text with every `old` replaced by `new`."""
    require_nonempty(old, 1)
    if len(new) > len(old):
        require_size(len(s) + s.count(old) * (len(new) - len(old)), "replace")
    return s.replace(old, new)


@builtin(STRING, returns=LIST)
def lines(s: str) -> list[str]:
    """The lines of the text, without their ends."""
    return s.splitlines()


@builtin(STRING, returns=LIST)
def words(s: str) -> list[str]:
    """The pieces of the text between white space."""
    return s.split()


@builtin(STRING, STRING, returns=BOOLEAN)
def startswith(s: str, p: str) -> bool:
    """Whether the text starts with `p`."""
    return s.startswith(p)


@builtin(STRING, STRING, returns=BOOLEAN)
def endswith(s: str, p: str) -> bool:
    """Whether the text ends with `p`."""
    return s.endswith(p)


@builtin(STRING | LIST, ANY, returns=NUMBER)
def count(s: str | list[Any], x: Any) -> int:
    """How often `x` occurs in a string or a list."""
    if isinstance(s, list):
        return sum(equal(item, x) for item in s)
    if type(x) is not str:
        raise BadArgument(1, f"is {format_value(x)}, which is not a string")
    require_nonempty(x, 1)
    return s.count(x)


@builtin(ANY, returns=STRING)
def string(x: Any) -> str:
    """A string as it is, and any other value as JSON."""
    if type(x) is str:
        return x
    from markscheme.model import json_text as strict

    return strict.dumps(x)


@builtin(STRING, returns=ANY)
def json(s: str) -> Any:
    """The value that a JSON text holds."""
    from markscheme.model import json_text as strict

    try:
        return strict.loads(s)
    except ValueError as error:
        raise BadArgument(0, f"is not valid JSON: {error}") from None


@builtin(STRING, returns=BOOLEAN)
def is_json(s: str) -> bool:
    """Whether the text is valid JSON."""
    try:
        json(s)
    except BadArgument:
        return False
    return True


@builtin(STRING, returns=ANY | ABSENT)
def yaml(s: str) -> Any:
    """The value that a YAML text holds, read as a YAML file is. Missing if it holds none."""
    from markscheme.files.yaml_rows import parse_yaml

    try:
        documents = parse_yaml(s, "")
    except UnicodeError:
        raise BadArgument(0, "cannot be read as YAML: it holds a character that is not text") from None
    except MarkschemeError as error:
        problem = error.diagnostics[0]
        reason = problem.message.removeprefix("this is not valid YAML: ")
        if problem.line:
            reason += f", on line {problem.line}"
        raise BadArgument(0, f"cannot be read as YAML: {reason}") from None
    if len(documents) > 1:
        raise BadArgument(0, f"holds {len(documents)} YAML documents, not one")
    return next(iter(documents), MISSING)


@builtin(STRING, STRING, returns=STRING | ABSENT)
def after(s: str, marker: str) -> str | Missing:
    """The text after the last `marker`. Missing if there is none."""
    require_nonempty(marker, 1)
    _, found, rest = s.rpartition(marker)
    if not found:
        return MISSING
    return rest


@builtin(STRING, STRING, returns=STRING | ABSENT)
def before(s: str, marker: str) -> str | Missing:
    """The text before the first `marker`. Missing if there is none."""
    require_nonempty(marker, 1)
    lead, found, _ = s.partition(marker)
    if not found:
        return MISSING
    return lead


@builtin(STRING, STRING, returns=NUMBER)
def distance(a: str, b: str) -> int:
    """The number of single-character edits that turn one text into the other."""
    from rapidfuzz.distance import Levenshtein

    if len(a) * len(b) <= _MAX_CELLS:
        return Levenshtein.distance(a, b)
    # Only a band of the table is filled in, so long texts are still measured when they are alike.
    max_edits = _MAX_CELLS // (2 * max(len(a), len(b)))
    edits = Levenshtein.distance(a, b, score_cutoff=max_edits)
    if edits > max_edits:
        raise GraderError(f"texts of {len(a):,} and {len(b):,} characters are too long and too unlike to compare")
    return edits


@builtin(STRING, STRING, returns=NUMBER)
def similarity(a: str, b: str) -> float:
    """One minus the edit distance as a share of the longer text: 1 for equal texts."""
    longer = max(len(a), len(b))
    if not longer:
        return 1
    return (longer - distance(a, b)) / longer


@builtin(STRING, STRING, returns=NUMBER)
def token_f1(a: str, b: str) -> float:
    """The F1 score of two bags of words, folded and without punctuation."""
    a_tokens, b_tokens = _tokens(a), _tokens(b)
    total = a_tokens.total() + b_tokens.total()
    if not total:
        return int(fold(a) == fold(b))
    return 2 * (a_tokens & b_tokens).total() / total


def _tokens(text: str) -> Counter[str]:
    return Counter(_token().findall(_punctuation().sub(" ", fold(text).replace("'", ""))))
