"""How alike two texts are."""

from __future__ import annotations

from collections import Counter

from markscheme.engine.functions.folding import fold
from markscheme.engine.functions.lazy_regex import lazy_regex
from markscheme.engine.functions.registry import GraderFault, builtin
from markscheme.engine.runtime.values import NUMBER, STRING

_MAX_CELLS = 2 * 10**10  # of the edit table: about a second

# Chinese and Japanese have no spaces, so each character is a token.
_IDEOGRAPHS = r"\u3040-\u30ff\u3400-\u9fff"
_token = lazy_regex(rf"[{_IDEOGRAPHS}]|[^ {_IDEOGRAPHS}]+")
_punctuation = lazy_regex(r"(?<!\d)[.,]|[.,](?!\d)|[!-&(-+\-/:-@\[-`{-~¡¿।、。「」『』،؟]")


@builtin(STRING, STRING, returns=NUMBER)
def distance(a: str, b: str) -> int:
    from rapidfuzz.distance import Levenshtein

    if len(a) * len(b) <= _MAX_CELLS:
        return Levenshtein.distance(a, b)
    # Only a band of the table is filled in, so long texts are still measured when they are alike.
    reach = _MAX_CELLS // (2 * max(len(a), len(b)))
    edits = Levenshtein.distance(a, b, score_cutoff=reach)
    if edits > reach:
        raise GraderFault(f"texts of {len(a):,} and {len(b):,} characters are too long and too unlike to compare")
    return edits


@builtin(STRING, STRING, returns=NUMBER)
def similarity(a: str, b: str) -> float:
    longer = max(len(a), len(b))
    return (longer - distance(a, b)) / longer if longer else 1


@builtin(STRING, STRING, returns=NUMBER)
def token_f1(a: str, b: str) -> float:
    """The F1 score of two bags of words, folded and without punctuation."""
    ours, theirs = _tokens(a), _tokens(b)
    total = ours.total() + theirs.total()
    return 2 * (ours & theirs).total() / total if total else int(fold(a) == fold(b))


def _tokens(text: str) -> Counter[str]:
    return Counter(_token().findall(_punctuation().sub(" ", fold(text).replace("'", ""))))
