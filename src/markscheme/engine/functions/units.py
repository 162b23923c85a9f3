"""The units of measure that `stated_unit` knows, and their spellings."""

from __future__ import annotations

from markscheme.engine.functions.registry import lazy_regex

_SPELLINGS = {
    "mm": "millimeter millimetre",
    "cm": "centimeter centimetre",
    "m": "meter metre",
    "km": "kilometer kilometre",
    "in": "inch inches",
    "ft": "foot feet",
    "yd": "yard",
    "mi": "mile",
    "mg": "milligram",
    "g": "gram",
    "kg": "kilogram kilo",
    "oz": "ounce",
    "ml": "milliliter millilitre",
    "l": "liter litre",
    "gal": "gallon",
    "ms": "millisecond",
    "s": "sec second",
    "min": "minute",
    "h": "hr hour",
    "day": "",
    "week": "",
    "month": "",
    "year": "yr",
    "°": "degree",
    "rad": "radian",
    "%": "percent",
    "$": "dollar usd",
    "€": "euro eur",
    "£": "gbp",  # "pound" is left out, as it is also a weight
    "¢": "cent",
}
"""Each unit's symbol, with its other names. A name may take a plural `s`."""

_SYMBOLS = {name: symbol for symbol, names in _SPELLINGS.items() for name in (symbol, *names.split())}
_POWERS = {"square": "^2", "sq": "^2", "cubic": "^3"}

_unit_after = lazy_regex(
    r"(?i)[ -]*+(?:(?P<power_word>square|sq|cubic)\.? )?(?!in \w)(?P<name>[a-z]++|[°%$€£¢])(?: ?(?P<power>\^[23]))?"
)
_currency_before = lazy_regex(r"([$€£]) ?-?\Z")


def unit_of_number(text: str, start: int, end: int) -> str | None:
    """The symbol of the unit of the number in this span, such as `cm^2`. None if it has no known unit."""
    # The span of a negative number starts at its sign, which may stand before the currency.
    digits = start + len(text[start:end]) - len(text[start:end].lstrip("-$€£ "))
    if currency := _currency_before().search(text, max(digits - 3, 0), digits):
        return currency[1]
    unit = _unit_after().match(text, end)
    if not unit:
        return None
    name = unit["name"].lower()
    symbol = _SYMBOLS.get(name) or _SYMBOLS.get(name.removesuffix("s"))
    if not symbol:
        return None
    return symbol + (unit["power"] or _POWERS.get((unit["power_word"] or "").lower(), ""))
