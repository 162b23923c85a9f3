"""The `number` and `numbers` functions, which read numbers as people write them."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Any

from markscheme import limits
from markscheme.engine.functions.arithmetic import Number, as_ratio, quotient
from markscheme.engine.functions.folding import invisible
from markscheme.engine.functions.registry import BadArgument, builtin, format_value, lazy_regex
from markscheme.engine.values import ABSENT, LIST, MISSING, NUMBER, STRING

NumberSpan = tuple[int, int, Number]
"""The start, end and value of a number. A plain tuple, since one is built for every number in every text."""

CURRENCIES = "$€£¥₩₹₽₺₪₫฿₦₱₴₸₡₵＄￥￡"
_CURRENCY_CODES = (
    "USD|EUR|GBP|JPY|CNY|INR|CHF|CAD|AUD|BRL|MXN|SEK|NOK|DKK|PLN|ZAR|KRW|NZD|SGD|HKD|TWD|RMB|AED|SAR|ILS|TRY|RUB|UAH"
    "|CZK|HUF|RON|IDR|MYR|THB|VND|PKR|NGN|KES|EGP|ARS|CLP|COP"
)
_CURRENCY = rf"(?:[A-Z]{{0,3}}\\?[{CURRENCIES}]|{_CURRENCY_CODES}|R[sp]\.?|RM|kr\.?|Fr\.|zł|Kč)[ \xa0]?"
_DASHES = "\\-−–‐‑‒"
_LONGEST_SIGN = 7  # as in "-USD$ "
_LOOK_BACK = 20  # enough to see what stands before a bracket
_FRACTIONS = "¼½¾⅐⅑⅒⅓⅔⅕⅖⅗⅘⅙⅚⅛⅜⅝⅞"
_SAFE_DIGITS = 600  # int() takes this many, whatever Python's own limit is set to
_SMALLEST_EXPONENT = -300
_LIST_SAMPLE = 80  # enough of a list to see how it separates its items

# A run is digits with the marks that may join them. Its shape says whether it is one number or several.
_DIGIT_RUN = (
    r"(?P<digits>(?:(?<![\w.,)\]%])\.)?\d++(?:[.,/]\d++|['’\xa0\u2009\u202f]\d{3}(?!\d))*+)"
    r"(?:[eE](?P<exponent>[-+−]?\d{1,3})(?!\w|[.,]\d))?"
    rf"(?P<fraction>[{_FRACTIONS}])?|(?P<alone>[{_FRACTIONS}])"
)
_digit_run = lazy_regex(rf"(?=[\d.{_FRACTIONS}])(?:{_DIGIT_RUN})")
_bracketed = lazy_regex(r"\[[-−+\d.,\seE]++\]|\([-−+\d.,\s]++\)|(?<!\w)\{[-−+\d.,\s]++\}")
# A hyphen after a word, a number or another hyphen joins: "B-250", "3-5", "3%-5%". Chinese, Japanese
# and Thai put no space before a sign.
_minus = lazy_regex(
    rf"(?:(?<![^\W_]|[{_DASHES})\]%°])(?<!\d[{CURRENCIES}])|(?<=[\u0e01-\u0e4e\u3040-\u30ff\u4e00-\u9fff]))"
    rf"[{_DASHES}](?:{_CURRENCY})?\Z"
)
# Accounts write a negative amount as "45.00-" or "(45.00)". Prose has brackets too, so the place matters.
_trailing_minus = lazy_regex(rf"[{_DASHES}](?![\w{_DASHES}{CURRENCIES}]| ?[{CURRENCIES}]?\d|,? (?:and|or|to)\b| [a-z])")
_opening_bracket = lazy_regex(rf"(?P<outside>[{CURRENCIES}] ?)?\((?P<inside>{_CURRENCY})?\Z")
_closing_bracket = lazy_regex(
    rf"(?P<inside> ?(?:[{CURRENCIES}]|{_CURRENCY_CODES}))?(?: ?(?:[mb]illion|bn)|[kKmMB])?\)(?!\$)"
    r"(?P<ends_cell>[*_]*+(?:[ \r]*+(?:[\n\t|]|\Z)|  ))?"
)
_after_label = lazy_regex(r"(?:[:=|\t]|  |\b(?:is|was|were|of))[ *_]*+\Z")
_starts_line = lazy_regex(r"(?:\A|\n)[ *_]*+\Z")
_cents = lazy_regex(r"[.,]\d\d\Z")
_thousands = lazy_regex(r"\d[.,'’\xa0\u2009\u202f]\d{3}(?!\d)")
_spreadsheet_error = lazy_regex(r"#¡?[^\W\d]{3,4}/0!|\bErr:5\d\d\b")
_latex_comma = lazy_regex(r"(?<=\d)(?:\{,\}|,\\!)")
_latex_space = lazy_regex(r"(?<=\d)\\,(?=\d{3}(?!\d))")
_decimal_mark = lazy_regex(r"(?<=\d)[.,](?=\d)")
_point_decimal = lazy_regex(r"(\d*)(?:\.(\d+))?")
_comma_decimal = lazy_regex(r"(\d+),(\d+)")
_comma_groups = lazy_regex(r"((?!0)\d+(?:,\d{3})+)(?:\.(\d+))?")
_indian_groups = lazy_regex(r"((?!0)\d{1,2}(?:,\d\d)+,\d{3})(?:\.(\d+))?")
_point_groups = lazy_regex(r"((?!0)\d{1,3}(?:\.\d{3})+)(?:,(\d+))?")
_other_groups = lazy_regex(r"((?!0)\d{1,3}(?:['’\xa0\u2009\u202f]\d{3})+)(?:[.,](\d+))?")
_ratio = lazy_regex(r"(0|(?!0)\d+)/((?!0)\d+)")
_spaced_comma = lazy_regex(r",\s")
_not_digit = lazy_regex(r"\D")
_wide_mark = lazy_regex(r"(?<=[０-９])[，．／](?=[０-９])|[－﹣⁄٫٬]")
_OTHER_MARK = {".": ",", ",": "."}
_NARROW = dict(zip("，．／－﹣⁄٫٬", ",./--/.,", strict=True))


@builtin(STRING, STRING, returns=LIST)
def numbers(s: str, decimal: str = ".") -> list[Number]:
    """Every number in the text, in order. `decimal` is the mark that "1.250" and "1,250" are read by."""
    return list(each_number(s, decimal))


@builtin(STRING | NUMBER, STRING, returns=NUMBER | ABSENT)
def number(x: Any, decimal: str = ".") -> Any:
    """The one number in a text, or a number itself. Missing if the text has none or several."""
    if type(x) is not str:
        return x
    if len(x) <= _MAX_CELL_CHARS:
        return _number_in_cell(x, decimal)
    return _only_number(x, decimal)


def _only_number(text: str, decimal: str) -> Any:
    found = list(islice(each_number(text, decimal), 2))
    if len(found) != 1:
        return MISSING
    return found[0]


# A table's cells are text, and the same ones are read for answer after answer.
_MAX_CELL_CHARS = 24
_number_in_cell = lru_cache(maxsize=4096)(_only_number)


def each_number(text: str, decimal: str = ".") -> Iterator[Number]:
    """Every number in the text, read only as far as the caller asks."""
    text = plain_digits(text)
    if decimal == ",":
        text = _decimal_mark().sub(lambda mark: _OTHER_MARK[mark[0]], text)
    elif decimal != ".":
        raise BadArgument(1, f'is {format_value(decimal)}, but the decimal mark is "." or ","')
    return (value for _, _, value in number_spans(text))


def plain_digits(text: str) -> str:
    """The text with plain marks between its digits, and without a spreadsheet's errors, which hold no number."""
    if not text.isascii():
        text = _wide_mark().sub(lambda mark: _NARROW[mark[0]], invisible().sub("", text))
    if "{,}" in text or "\\" in text:
        text = _latex_space().sub("\u2009", _latex_comma().sub(",", text))
    if "/0!" in text or "Err:" in text:
        text = _spreadsheet_error().sub("#", text)
    return text


def number_spans(text: str) -> Iterator[NumberSpan]:
    """Where each number lies in the text, with its value."""
    brackets = _bracketed().finditer(text)
    bracket = next(brackets, None)
    for run in _digit_run().finditer(text):
        start = run.start()
        while bracket and bracket.end() <= start:
            bracket = next(brackets, None)
        enclosing = None
        if bracket and bracket.start() < start:
            enclosing = bracket
        spans = _read_digit_run(run, enclosing)
        lead = text[max(start - _LONGEST_SIGN, 0) : start]
        if ("-" in lead or not lead.isascii()) and (sign := _minus().search(text, start - len(lead), start)):
            _, end, value = spans[0]
            spans[0] = sign.start(), end, -value
        elif len(spans) == 1 and _is_negative_in_accounts(run, lead):
            start, end, value = spans[0]
            spans[0] = start, end, -value
        yield from spans


def _is_negative_in_accounts(run: re.Match[str], lead: str) -> bool:
    """Whether the run is an amount with a minus after it, or an amount in brackets that stands as a figure."""
    text, (start, end) = run.string, run.span()
    if text[end : end + 1] in _DASHES and _trailing_minus().match(text, end):
        return bool(_cents().search(run[0]) or _thousands().search(run[0]) or lead.endswith(tuple(CURRENCIES)))
    if "(" not in lead:
        return False
    opening, closing = _opening_bracket().search(text, start - len(lead), start), _closing_bracket().match(text, end)
    if not opening or not closing:
        return False
    has_cents, has_thousands = _cents().search(run[0]), _thousands().search(run[0])
    if opening["outside"]:
        return True
    if not (opening["inside"] or closing["inside"] or has_thousands or (has_cents and "." in run[0])):
        return False
    before = text[max(opening.start() - _LOOK_BACK, 0) : opening.start()]
    if _after_label().search(before):
        return True
    return closing["ends_cell"] is not None and bool(_starts_line().search(before) or (has_cents and has_thousands))


def _read_digit_run(run: re.Match[str], bracket: re.Match[str] | None) -> list[NumberSpan]:
    """The one or more numbers in a run of digits. `bracket` is the bracketed list around it, if any."""
    start, end = run.span()
    if run["alone"]:
        return [(start, end, _with_fraction(0, run["alone"]))]
    digits = run["digits"]
    if "," in digits and _is_list(run, bracket):
        spans = _read_pieces(digits, start, ",")
    elif "/" in digits and run.string[start - 1 : start] == "/":  # the tail of a path
        spans = _read_pieces(digits, start, "/")
    else:
        spans = _read_digits(digits, start)
    last_start, _, last = spans[-1]
    if run["fraction"] and type(last) is int:
        spans[-1] = last_start, end, _with_fraction(last, run["fraction"])
    elif run["exponent"]:
        spans[-1:] = _with_exponent(run, spans[-1])
    return spans


def _is_list(run: re.Match[str], bracket: re.Match[str] | None) -> bool:
    """Whether the commas in a run separate items.

    `[1,250]`, `(3,4)` and `[1,2,"a"]` are lists. `(1,250)`, `[1,000]` and the items of `[1,250, 2,500]` are not.
    """
    text, digits, (start, end) = run.string, run["digits"], run.span()
    if _indian_groups().fullmatch(digits) and (",0" in digits or "." in digits):
        return False
    if not _comma_groups().fullmatch(digits):
        return bool(bracket) or text[start - 1 : start] + text[end : end + 1] in ("[,", ",]")
    if not bracket or text[bracket.start()] != "[" or ",0" in digits:
        return False
    return not _spaced_comma().search(text, bracket.start(), min(bracket.end(), bracket.start() + _LIST_SAMPLE))


def _read_digits(digits: str, start: int) -> list[NumberSpan]:
    value = _one_number(digits)
    if value is not None:
        return [(start, start + len(digits), value)]
    return _read_pieces(digits, start, next(mark for mark in "/\xa0\u2009\u202f'’,." if mark in digits))


def _read_pieces(digits: str, start: int, separator: str) -> list[NumberSpan]:
    spans = []
    for piece in digits.split(separator):
        if piece:
            spans += _read_digits(piece, start)
        start += len(piece) + 1
    return spans


def _one_number(digits: str) -> Number | None:
    """The value of a run that is shaped like a single number, or None."""
    if digits.isdecimal():
        return _integer(digits)
    for shape in (_point_decimal, _comma_groups, _indian_groups, _point_groups, _other_groups):
        if parts := shape().fullmatch(digits):
            return _decimal(_not_digit().sub("", parts[1]), parts[2] or "")
    if parts := _comma_decimal().fullmatch(digits):
        units, places = parts.groups()
        if len(units) == len(places) >= 4:  # two ids or years: "88213,88214"
            return None
        return _decimal(units, places)
    if (parts := _ratio().fullmatch(digits)) and (bottom := _integer(parts[2])):
        return quotient(_integer(parts[1]), bottom)
    return None


def _decimal(units: str, places: str) -> Number:
    places = places[:_SAFE_DIGITS]
    return quotient(_integer(units + places), 10 ** len(places))


def _integer(digits: str) -> int:
    if len(digits) <= _SAFE_DIGITS:
        return int(digits)
    if len(digits) > limits.MAX_INTEGER_DIGITS:
        raise BadArgument(0, f"holds a number of more than {limits.MAX_INTEGER_DIGITS:,} digits")
    half = len(digits) // 2
    scale: int = 10**half
    return _integer(digits[:-half]) * scale + _integer(digits[-half:])


def _with_exponent(run: re.Match[str], mantissa: NumberSpan) -> list[NumberSpan]:
    start, _, value = mantissa
    exponent = int(run["exponent"].replace("−", "-"))
    before = run.string[start - 1 : start]
    if exponent < _SMALLEST_EXPONENT or (before.isascii() and before.isalpha()):  # a code: "a3e4"
        return [mantissa, (run.start("exponent"), run.end("exponent"), abs(exponent))]
    top, bottom = as_ratio(value)
    return [(start, run.end(), quotient(top * 10 ** max(exponent, 0), bottom * 10 ** max(-exponent, 0)))]


def _with_fraction(units: int, fraction: str) -> Number:
    from unicodedata import normalize

    top, bottom = map(int, normalize("NFKC", fraction).split("⁄"))
    return quotient(units * bottom + top, bottom)
