"""The `urls` and `longer_id` functions, which find where an address or a code starts and ends in a text."""

from __future__ import annotations

from collections import defaultdict
from functools import lru_cache

from markscheme.engine.functions.appears import appears_in
from markscheme.engine.functions.folding import fold
from markscheme.engine.functions.registry import builtin, lazy_regex
from markscheme.engine.values import ABSENT, LIST, MISSING, STRING, Missing

# Chinese and Japanese put no space after a URL, so their characters end one, unless they start a part of its path.
_URL_CHARACTER = r"(?:(?![,;]https?:|'\W)[^\s<>\"`*|\\()\[\]{}\u2000-\U0010ffff]|(?<=[/=])[^\W\0-\u1fff]++)"
_url = lazy_regex(rf"(?<![A-Za-z\d])(?i:https?://|(?<![@.])www\.)(?:{_URL_CHARACTER}|\({_URL_CHARACTER}*+\))++")
_scheme = lazy_regex(r"\Ahttps?://")

# A capitalised word after the domain starts a sentence.
_EMAIL = r"(?<![\w.+-])(?:[A-Za-z]')?[\w.+-]++@[\w-]++\.[\w-]++(?:\.(?![A-Z][a-z])[\w-]++)*+"
# A word ends a code, unless it lies between digits. One or two small letters are no word.
_CODE_PART = r"(?:[A-Z\d]|(?<=\d)[a-z]{3,}+(?=\d)|(?<![a-z])[a-z]{1,2}(?![a-z]))+(?![A-Za-z])"
_email_or_code = lazy_regex(
    rf"(?a){_EMAIL}|(?<![A-Za-z\d])(?:[a-z]++[-_]?(?=\d{{2,4}}(?!\d)))?{_CODE_PART}(?:[-_]{_CODE_PART})*"
)
_digit_or_at = lazy_regex(r"[\d@]")
_quantity = lazy_regex(r"\d+-\d+[a-z]{0,3}|\d+(?:[a-z]{2,3}|[gkm])|(?:usd|eur|gbp|inr|rs)\d+")
_letters_or_digits = lazy_regex(r"[a-z]+|\d+")


@builtin(STRING, returns=LIST)
def urls(s: str) -> list[str]:
    """Each URL that starts with `http://`, `https://` or `www.`, without the punctuation or last slash after it."""
    return [url.rstrip(".,;:!?'_/»") for url in _url().findall(s)]


@builtin(STRING, STRING, STRING, returns=STRING | ABSENT)
def longer_id(id: str, s: str, source: str) -> str | Missing:
    """The id of `source` that `id`, which was found in `s`, is only a part of. Missing if there is none."""
    in_source, in_text = _find_ids(source), _find_ids(s)
    if id in in_source:
        return MISSING
    longer = in_source.containing(id)
    # The pattern that found `id` may have stopped short of what `s` says, as at the 40517 of "40517-B".
    if any(whole in in_text for whole in longer):
        if id not in in_text:
            return MISSING
    elif any(appears_in(whole, s) for whole in longer):
        return MISSING
    return next(iter(longer), MISSING)


class _Ids:
    """The URLs, email addresses and codes of a text, each whole: INV-2041-B, and not the INV-2041 in it."""

    def __init__(self, text: str) -> None:
        codes = filter(_digit_or_at().search, _email_or_code().findall(text))
        ids = [*urls(text), *(code for code in codes if not _quantity().fullmatch(code.lower()))]
        self._by_key = {_key(id): id for id in ids}
        self._by_piece: dict[str, list[str]] = defaultdict(list)
        for key, id in self._by_key.items():
            for piece in set(_letters_or_digits().findall(key)):
                self._by_piece[piece].append(id)

    def __contains__(self, id: str) -> bool:
        return _key(id) in self._by_key

    def containing(self, part: str) -> list[str]:
        """The ids that hold `part`. An id in a URL's path stands on its own, so a URL holds only URLs."""
        pieces = _letters_or_digits().findall(_key(part))
        candidates = min((self._by_piece.get(piece, []) for piece in pieces), key=len, default=[])
        return [id for id in candidates if _is_url(id) == _is_url(part) and appears_in(part, id)]


_find_ids = lru_cache(maxsize=4)(_Ids)  # every id of an answer is looked up in the same two texts


def _key(id: str) -> str:
    return _scheme().sub("", fold(id)).rstrip("/")


def _is_url(id: str) -> bool:
    return bool(_url().match(id))
