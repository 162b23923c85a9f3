"""The `date` function, which reads dates as people write them."""

from __future__ import annotations

from collections.abc import Iterator

from markscheme.engine.functions.folding import fold
from markscheme.engine.functions.registry import BadArgument, builtin, format_value, lazy_regex
from markscheme.engine.values import ABSENT, MISSING, STRING, Missing

_ORDERS = ("dmy", "mdy", "ymd")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"(?<![a-z])(jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)(?![a-z])\.?"
)
_DAY = r"(\d\d?)(?:st|nd|rd|th)?"
_NUMBER_START = r"(?<!\d)(?<!\d[./])"  # not the tail of a longer number
_FIRST_SHORT_YEAR = 1969  # the earliest that two digits can mean, as in POSIX

# Each spelling has three groups, in the order given, or in an order that the spelling does not show.
_SPELLINGS = (
    ("ymd", lazy_regex(rf"{_NUMBER_START}(\d{{4}}) ?[-/.年년] ?(\d\d?) ?[-/.月월] ?(\d\d?)(?!\d|\.\d)")),
    ("ymd", lazy_regex(r"^(\d{4})(\d\d)(\d\d)$")),
    ("ymd", lazy_regex(rf"{_NUMBER_START}(\d{{4}})[-/ ]{_MONTH}[-/ ]{_DAY}(?!\d|,? \d{{4}})")),
    ("dmy", lazy_regex(rf"{_NUMBER_START}{_DAY}(?: of |\.? |[-/])?{_MONTH}(?:, ?|[-/ ])?(\d{{4}})(?!\d)")),
    ("mdy", lazy_regex(rf"{_MONTH}(?: the |[-/ ])?{_DAY}(?:, ?|[-/ ])(\d{{4}})(?!\d)")),
    (None, lazy_regex(rf"{_NUMBER_START}(\d\d?)(?:[-/]|\. ?)(\d\d?)(?:[-/]|\. ?)(\d{{4}})(?!\d)")),
    (None, lazy_regex(rf"{_NUMBER_START}(?<!\d-)(\d\d?)[-/.](\d\d?)[-/.](\d\d)(?![-/.]?\d)")),
)
# "3-5 March 2026" and "3 or 4 March 2026" name more than one day.
_several_days = lazy_regex(rf"(?<![\d:]){_DAY} ?(?:-|to|or|and) ?{_DAY}(?: of)? {_MONTH}")


@builtin(STRING, STRING, returns=STRING | ABSENT)
def date(s: str, order: str | None = None) -> str | Missing:
    """The one date in `s`, as YYYY-MM-DD. Missing if there is none, or more than one reading.

    `order` settles a spelling that is all numbers, such as 03/04/2026.
    """
    if order is not None and order.lower() not in _ORDERS:
        raise BadArgument(1, f'is {format_value(order)}, which is not "dmy", "mdy" or "ymd"')
    text = fold(s)
    found: set[str] = set()
    for readings in _each_date(text, order and order.lower()):
        found |= readings
        if not readings or len(found) > 1:
            return MISSING
    if not found or _several_days().search(text):
        return MISSING
    return found.pop()


def _each_date(text: str, order: str | None) -> Iterator[set[str]]:
    """For each date written, the days that it can mean."""
    for own_order, spelling in _SPELLINGS:
        for written in spelling().finditer(text):
            parts = written.groups()
            if known := own_order or order:
                orders: tuple[str, ...] = (known,)
            elif len(parts[2]) == 4:
                orders = ("dmy", "mdy")
            else:
                orders = _ORDERS
            yield {day for each in orders if (day := _iso_date(dict(zip(each, parts, strict=True))))}


def _iso_date(parts: dict[str, str]) -> str | None:
    """The parts `y`, `m` and `d` as YYYY-MM-DD, or None if there is no such day."""
    import datetime

    year, month = int(parts["y"]), parts["m"]
    if len(parts["y"]) == 1:
        return None
    if len(parts["y"]) == 2:
        year += 1900
        if year < _FIRST_SHORT_YEAR:
            year += 100
    try:
        month_number = int(month) if month.isdecimal() else _MONTHS.index(month[:3]) + 1
        return datetime.date(year, month_number, int(parts["d"])).isoformat()
    except ValueError:
        return None
