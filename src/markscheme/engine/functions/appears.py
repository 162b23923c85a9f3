"""`appears in`: finding a word, number or phrase as a reader would."""

from __future__ import annotations

from functools import lru_cache

from markscheme.engine.functions.folding import fold
from markscheme.engine.functions.fuzzy import distance
from markscheme.engine.functions.lazy_regex import lazy_regex
from markscheme.engine.functions.numerals import CURRENCIES, each_number, number_spans
from markscheme.engine.functions.registry import BadArgument, GraderFault
from markscheme.engine.runtime.values import comparable

_LONG_TEXT = 2000  # from here up, a text is prepared once for all the needles that are looked for in it
_SEARCH_BUDGET = 10**9  # characters compared
_COST_OF_A_TRY = 300
_CLOSEST_REACH = 200_000  # characters that an explanation looks through
_CLOSEST_NEEDLE = 300
_CLOSE_ENOUGH = 60  # out of 100

# Thai, Lao, Tibetan, Myanmar, Khmer, the Tai scripts, Balinese, Javanese, Yi, Chinese, Japanese and Korean.
_edgeless = lazy_regex(
    r"[\u0e00-\u109f\u1100-\u11ff\u1780-\u17ff\u1950-\u19ff\u1a20-\u1aaf\u1b00-\u1b7f\u2e80-\ua4cf\ua960-\ua9ff"
    r"\uaa60-\uaadf\uac00-\ud7ff\uf900-\ufaff\U0001aff0-\U0001b2ff\U00020000-\U0003ffff]"
)
# Matches at every place inside a number that is not between two digits, and at some others.
_maybe_in_number = lazy_regex(
    rf"(?<=\d)(?:[.,/']|e[-+]?)\d|(?<=\d[,/'])\d|(?<=[-.])\d|(?<=\de)[-+]?\d|(?<=\de\+)\d"
    rf"|(?<=-[{CURRENCIES}])\.?\d|(?<=-)[.{CURRENCIES}]+\d"
)
_negation = lazy_regex(r"(?<=n)'t\b|(?<=n')t\b")  # "can" is not in "can't"
_rest_of_word = lazy_regex(r"[a-z]+|\d+|.")
_token = lazy_regex(r"\d+(?:[.,]\d+)*|[^\W\d_]+")
_chunk = lazy_regex(r"\w(?:\S*\w)?")


def appears_in(needle: str | int | float, haystack: str) -> bool:
    if isinstance(needle, str) and _stands_clear(needle, haystack):
        return True
    try:
        if isinstance(needle, str):
            return _has_phrase(fold(needle), fold(haystack) if len(haystack) < _LONG_TEXT else _folded(haystack))
        return comparable(needle) in _numbers_in(haystack)
    except BadArgument as refusal:  # only the haystack is read for numbers
        raise BadArgument(1, refusal.problem) from None


def _stands_clear(needle: str, haystack: str) -> bool:
    """The usual case, which needs no folding: an exact copy between spaces or plain punctuation."""
    start = haystack.find(needle) if haystack.isascii() else -1
    if start < 0 or not (needle[:1].isalnum() and needle[-1].isalnum()):
        return False
    end = start + len(needle)
    following = haystack[end : end + 2]
    return haystack[start - 1 : start] in ' \n"#(' and (
        following[:1] in ' \n"):;!?' or following in (".", ". ", ".\n", ", ")
    )


_folded = lru_cache(maxsize=2)(fold)


@lru_cache(maxsize=2)
def _numbers_in(text: str) -> frozenset[int | float]:
    return frozenset(map(comparable, each_number(text)))


def _has_phrase(phrase: str, text: str) -> bool:
    start = text.find(phrase) if phrase else -1
    work = 0
    while start >= 0:
        if not _is_edge(text, start):
            rest = _rest_of_word().match(text, start)
            resume = rest.end() if rest and text[start - 1].isalnum() == text[start].isalnum() else start + 1
        elif _is_edge(text, start + len(phrase)):
            return True
        else:
            resume = start + 1
        work += len(phrase) + _COST_OF_A_TRY
        if work > _SEARCH_BUDGET:
            raise GraderFault("`appears in` gave up: the text repeats the phrase inside longer words too many times")
        start = text.find(phrase, resume)
    return False


def _is_edge(text: str, at: int) -> bool:
    """Whether cutting folded text here leaves every word and number whole."""
    if at == 0 or at == len(text):
        return True
    left, right = text[at - 1], text[at]
    if left == " " or right == " ":
        return True
    if left.isdecimal() and right.isdecimal():
        return False
    if _is_letter(left) and _is_letter(right):
        return not (left + right).isascii() and bool(_edgeless().search(left + right))
    if "'" in (left, right) and _negation().match(text, at):
        return False
    return not (_maybe_in_number().match(text, at) and _inside_numbers(text)[at])


def _is_letter(char: str) -> bool:
    if char.isascii():
        return char.isalpha()
    from unicodedata import category

    return category(char)[0] in "LM"


@lru_cache(maxsize=2)
def _inside_numbers(text: str) -> bytearray:
    inside = bytearray(len(text))
    for start, end, _ in number_spans(text):
        inside[start + 1 : end] = b"\1" * (end - start - 1)
    return inside


def closest(needle: str, haystack: str) -> tuple[int, int] | None:
    """The span of the word, number or phrase in `haystack` that is most like `needle`, if any is close."""
    from rapidfuzz import fuzz, process

    wanted = fold(needle[:_CLOSEST_NEEDLE])
    if not wanted:
        return None
    start, end = _likeliest_region(wanted, haystack)
    spans = _candidates(wanted, haystack, start, end)
    choices = [fold(haystack[a:b]) for a, b in spans]
    close = process.extract(wanted, choices, scorer=fuzz.ratio, score_cutoff=_CLOSE_ENOUGH)
    best = max(close, key=lambda match: (match[1], -distance(wanted, match[0])), default=None)
    return spans[best[2]] if best else None


def _likeliest_region(wanted: str, haystack: str) -> tuple[int, int]:
    """All of a short text. In a long one, the surroundings of the best rough match."""
    if len(haystack) <= 10 * _LONG_TEXT:
        return 0, len(haystack)
    from rapidfuzz import fuzz

    exact = haystack.find(wanted)
    if exact < 0:
        rough = fuzz.partial_ratio_alignment(wanted, haystack[:_CLOSEST_REACH].lower())
        exact = rough.dest_start if rough else 0
    return max(exact - _LONG_TEXT, 0), exact + _LONG_TEXT


def _candidates(wanted: str, haystack: str, start: int, end: int) -> list[tuple[int, int]]:
    """Stretches of about as many words as are wanted. A word is tried whole, and as its letters and digits."""
    spans: list[tuple[int, int]] = []
    for unit in (_chunk(), _token()):
        words = [word.span() for word in unit.finditer(haystack, start, end)]
        count = max(len(unit.findall(wanted)), 1)
        for size in range(max(count - 1, 1), count + 2):
            spans += [(first[0], last[1]) for first, last in zip(words, words[size - 1 :], strict=False)]
    if _edgeless().search(wanted):
        spans += [(at, at + len(wanted)) for at in range(start, min(end, len(haystack)) - len(wanted) + 1)]
    return [(a, b) for a, b in spans if b - a <= 3 * len(wanted) + 10]
