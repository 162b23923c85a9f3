"""The `number_comes_from` function, which compares the amounts of two texts by what they stand for."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

from markscheme.engine.functions.arithmetic import Number, multiply
from markscheme.engine.functions.numerals import each_number, number_spans, plain_digits
from markscheme.engine.functions.registry import BadArgument, builtin, lazy_regex
from markscheme.engine.functions.scales import ScaledNumber, find_scale_labels, find_scaled_numbers
from markscheme.engine.values import BOOLEAN, NUMBER, STRING, comparable

_LOOK_BACK = 5  # enough to see a bracket and a currency
_MIN_WITHOUT_SHARED_SCALE = 1000  # "in 2019, 5 million" has a year

_LIST_NUMBER = r"^[ \t>#*•-]*+(?:\(?\d{1,2}(?:[.)]\**[ \t]|、)|(?i:step) \d{1,2}\b)"
_SOURCE = r"(?i:(?:doc|document|source|ref|reference|passage|context|chunk|cite|citation)s?)[ _:#]{0,3}"
_REFERENCES = rf"(?:{_SOURCE}|[\^#S])?\d{{1,3}}(?:(?:[,;] ?|[-–]| and )(?:{_SOURCE}|[\^#S])?\d\d?)*+"
# After a colon or "is", brackets hold a list of values, unless they follow a heading such as "Sources:".
_CITATION = (
    rf"(?:(?<![:=] )(?<!\bis )(?<!\bare )|\b{_SOURCE})[\[［]{_REFERENCES}[\]］]"
    rf"|\((?={_SOURCE}){_REFERENCES}\)|<sup>{_REFERENCES}</sup>|【[^【】\n]{{1,40}}】"
    rf"|\b(?i:according to|in|per|see) {_SOURCE}\d\d?(?![.,]?\d)"
)
_marker = lazy_regex(rf"(?m){_LIST_NUMBER}|{_CITATION}")

_opening_bracket = lazy_regex(r"\([^()\d]{0,4}\Z")
_closing_bracket = lazy_regex(r"[^()\d]{0,9}\)")
_trailing_minus = lazy_regex(r"-(?!\w)")
_list_separator = lazy_regex(r"(?:,|,? (?:and|or)) [^\w\s]?")


@builtin(NUMBER, STRING, STRING, returns=BOOLEAN)
def number_comes_from(n: Number, s: str, source: str) -> bool:
    """Whether `source` has the amount that `n` stands for, in each place where `s` states it."""
    try:
        known = _source_values(source)
    except BadArgument as error:
        raise BadArgument(2, error.problem) from None
    try:
        places = _values_by_number(s).get(comparable(n), [{comparable(n)}])
    except BadArgument as error:
        raise BadArgument(1, error.problem) from None
    return all(not known.isdisjoint(values) for values in places)


@lru_cache(maxsize=2)  # every number of an answer is looked up in the same two texts
def _source_values(source: str) -> frozenset[Number]:
    """Every value that an amount in the source may stand for."""
    text = plain_digits(source)
    known: set[Number] = set()
    for amount, values in _read_amounts(text):
        known |= values
        if _may_have_either_sign(text, amount):
            known |= {-value for value in values}
    return frozenset(known)


@lru_cache(maxsize=2)
def _values_by_number(s: str) -> dict[Number, list[set[Number]]]:
    """For each number as it is written, what it may stand for in each place. A citation or a list's number has none."""
    places: dict[Number, list[set[Number]]] = defaultdict(list)
    places.update((comparable(number), []) for number in each_number(s))
    text = _marker().sub("\n", plain_digits(s))
    amounts = iter(_read_amounts(text))
    amount_end = 0
    for start, _, number in number_spans(text):
        if start >= amount_end:  # "1 million 200 thousand" is two numbers and one amount
            amount, values = next(amounts)
            amount_end = amount.end
        places[comparable(number)].append(values)
    return places


def _read_amounts(text: str) -> Iterator[tuple[ScaledNumber, set[Number]]]:
    """Each amount, with the values that it may stand for.

    One with no scale word may also take that of a heading or a key, or of the next amount, as in "3 or 4 million".
    """
    amounts = list(find_scaled_numbers(text))
    labels = find_scale_labels(text, amounts)
    shared_powers = [amount.power for amount in amounts]
    for index in reversed(range(len(amounts) - 1)):
        amount, following = amounts[index : index + 2]
        if abs(amount.value) >= _MIN_WITHOUT_SHARED_SCALE or amount.power:
            continue
        if _list_separator().fullmatch(text, amount.end, following.start):
            shared_powers[index] = shared_powers[index + 1]
    for amount, shared_power in zip(amounts, shared_powers, strict=True):
        values = {amount.value}
        if not amount.power:
            values.update(multiply(amount.value, 10**power) for power in {shared_power, *labels} if power)
        yield amount, set(map(comparable, values))


def _may_have_either_sign(text: str, amount: ScaledNumber) -> bool:
    """Whether the amount is in brackets or before a minus, which marks a loss in accounts and nothing in prose."""
    if _opening_bracket().search(text, max(amount.start - _LOOK_BACK, 0), amount.start):
        return bool(_closing_bracket().match(text, amount.end))
    return bool(_trailing_minus().match(text, amount.end))
