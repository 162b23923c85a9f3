"""The `appears in` operator, which finds a word, number or phrase as a reader would."""

from __future__ import annotations

from functools import lru_cache

from markscheme.engine.functions.folding import fold
from markscheme.engine.functions.numerals import CURRENCIES, each_number, number_spans
from markscheme.engine.functions.registry import BadArgument, GraderError, lazy_regex
from markscheme.engine.functions.text import distance
from markscheme.engine.values import comparable

_LONG_TEXT = 2000  # from here up, a text is prepared once for all the needles that are looked for in it
_MAX_SEARCH_WORK = 10**9  # characters compared
_WORK_PER_TRY = 300
_MAX_CLOSEST_HAYSTACK = 200_000  # characters that an explanation looks through
_MAX_CLOSEST_NEEDLE = 300
_MIN_CLOSEST_SCORE = 60  # out of 100

# Scripts in which a word may end at any letter:
# Thai, Lao, Tibetan, Myanmar, Khmer, the Tai scripts, Balinese, Javanese, Yi, Chinese, Japanese and Korean.
_unspaced_script = lazy_regex(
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
    """Whether the text holds the needle whole, not as part of a longer word or number. Both are folded first."""
    if isinstance(needle, str) and _has_exact_copy(needle, haystack):
        return True
    try:
        if not isinstance(needle, str):
            return comparable(needle) in _numbers_in(haystack)
        if len(haystack) < _LONG_TEXT:
            return _has_phrase(fold(needle), fold(haystack))
        return _has_phrase(fold(needle), _fold_cached(haystack))
    except BadArgument as error:  # only the haystack is read for numbers
        raise BadArgument(1, error.problem) from None


def _has_exact_copy(needle: str, haystack: str) -> bool:
    """Whether ASCII text holds the needle between spaces or plain punctuation. This usual case needs no folding."""
    if not haystack.isascii():
        return False
    start = haystack.find(needle)
    if start < 0 or not (needle[:1].isalnum() and needle[-1].isalnum()):
        return False
    end = start + len(needle)
    following = haystack[end : end + 2]
    return haystack[start - 1 : start] in ' \n"#(' and (
        following[:1] in ' \n"):;!?' or following in (".", ". ", ".\n", ", ")
    )


_fold_cached = lru_cache(maxsize=2)(fold)


@lru_cache(maxsize=2)
def _numbers_in(text: str) -> frozenset[int | float]:
    return frozenset(map(comparable, each_number(text)))


def _has_phrase(phrase: str, text: str) -> bool:
    """Whether folded text holds the phrase with a boundary at each end."""
    if not phrase:
        return False
    start = text.find(phrase)
    work = 0
    while start >= 0:
        resume = start + 1
        if not _is_boundary(text, start):
            rest = _rest_of_word().match(text, start)
            if rest and text[start - 1].isalnum() == text[start].isalnum():
                resume = rest.end()
        elif _is_boundary(text, start + len(phrase)):
            return True
        work += len(phrase) + _WORK_PER_TRY
        if work > _MAX_SEARCH_WORK:
            raise GraderError("`appears in` gave up: the text repeats the phrase inside longer words too many times")
        start = text.find(phrase, resume)
    return False


def _is_boundary(text: str, index: int) -> bool:
    """Whether cutting folded text here leaves every word and number whole."""
    if index == 0 or index == len(text):
        return True
    left, right = text[index - 1], text[index]
    if left == " " or right == " ":
        return True
    if left.isdecimal() and right.isdecimal():
        return False
    if _is_letter(left) and _is_letter(right):
        return not (left + right).isascii() and bool(_unspaced_script().search(left + right))
    if "'" in (left, right) and _negation().match(text, index):
        return False
    return not (_maybe_in_number().match(text, index) and _inside_numbers(text)[index])


def _is_letter(char: str) -> bool:
    if char.isascii():
        return char.isalpha()
    from unicodedata import category

    return category(char)[0] in "LM"


@lru_cache(maxsize=2)
def _inside_numbers(text: str) -> bytearray:
    """For each index of the text, 1 if cutting there would split a number."""
    inside = bytearray(len(text))
    for start, end, _ in number_spans(text):
        inside[start + 1 : end] = b"\1" * (end - start - 1)
    return inside


def find_closest(needle: str, haystack: str) -> tuple[int, int] | None:
    """The span of the word, number or phrase in `haystack` that is most like `needle`, if any is close."""
    from rapidfuzz import fuzz, process

    wanted = fold(needle[:_MAX_CLOSEST_NEEDLE])
    if not wanted:
        return None
    start, end = _likeliest_region(wanted, haystack)
    spans = _candidates(wanted, haystack, start, end)
    choices = [fold(haystack[a:b]) for a, b in spans]
    close = process.extract(wanted, choices, scorer=fuzz.ratio, score_cutoff=_MIN_CLOSEST_SCORE)
    ranks = {index: (score, -distance(wanted, choice)) for choice, score, index in close}
    if not ranks:
        return None
    return spans[max(ranks, key=ranks.__getitem__)]


def _likeliest_region(wanted: str, haystack: str) -> tuple[int, int]:
    """The span to search: all of a short text, or the surroundings of the best rough match in a long one."""
    if len(haystack) <= 10 * _LONG_TEXT:
        return 0, len(haystack)
    from rapidfuzz import fuzz

    center = haystack.find(wanted)
    if center < 0:
        rough = fuzz.partial_ratio_alignment(wanted, haystack[:_MAX_CLOSEST_HAYSTACK].lower())
        center = rough.dest_start if rough else 0
    return max(center - _LONG_TEXT, 0), center + _LONG_TEXT


def _candidates(wanted: str, haystack: str, start: int, end: int) -> list[tuple[int, int]]:
    """The spans of about as many words as are wanted. A word is tried whole, and as its letters and digits."""
    spans: list[tuple[int, int]] = []
    for unit in (_chunk(), _token()):
        words = [word.span() for word in unit.finditer(haystack, start, end)]
        count = max(len(unit.findall(wanted)), 1)
        for size in range(max(count - 1, 1), count + 2):
            spans += [(left, right) for (left, _), (_, right) in zip(words, words[size - 1 :], strict=False)]
    if _unspaced_script().search(wanted):
        spans += [(index, index + len(wanted)) for index in range(start, min(end, len(haystack)) - len(wanted) + 1)]
    return [(a, b) for a, b in spans if b - a <= 3 * len(wanted) + 10]
