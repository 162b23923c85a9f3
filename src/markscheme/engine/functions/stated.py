"""What a short final answer commits to: its bare text, its number and unit, or its options."""

from __future__ import annotations

import re
from itertools import pairwise
from typing import Any

from markscheme.engine.functions.arithmetic import quotient
from markscheme.engine.functions.latex import boxed, plain_math, same_math
from markscheme.engine.functions.numerals import CURRENCIES, plain_digits
from markscheme.engine.functions.registry import builtin, lazy_regex
from markscheme.engine.functions.scales import ScaledNumber, find_scaled_numbers
from markscheme.engine.functions.units import unit_of_number
from markscheme.engine.values import ABSENT, BOOLEAN, LIST, MISSING, NUMBER, STRING

_LOOK_AROUND = 40  # how many characters on each side of a number or letter are examined
_LOOK_BEFORE_BOX = 150  # enough to see the box before it

_box_before_or = lazy_regex(
    r"\\boxed\s?\{(.{1,80}?)\}\W{0,8}(?:\\(?:text|quad)\W{0,3})*or(?: maybe| possibly| perhaps)?(?:\W|\\quad){0,12}\Z"
)
_whole_text_command = lazy_regex(r"\\text\{([^{}]*+)\}")
# The "$" that makes "$5m" five million stays, and so does the "!" of a factorial.
_opening_marks = lazy_regex(r"(?:[\s*_`\"“「]|\$(?![\d.,]++[mbBT]\b[^$]*+\Z))*+")
_last_kept_character = lazy_regex(r"(?s).*(?:[^\s*_`\"”」$.。!]|(?<=[\d)}])!|(?<=\b[a-z])!)")
_single_quoted = lazy_regex(r"\A['‘](.+?)\.?['’]\Z")

_plain_number = lazy_regex(r"-?\d[\d,]*+(?:[./]\d++)?")
# Digits, perhaps as a LaTeX fraction, or with a currency sign, a percent or degree sign, or a unit in `\text`.
_latex_number = lazy_regex(
    r"(?:[-\d.,/{}$€£%°\s]|\\(?:[dt]?frac|[$%!,])|\^\{?\\circ)++(?:\\(?:text|mbox)\{[a-z ]++\}(?:\^\d)?)?"
)

_emphasis_or_tag = lazy_regex(r"\*\*|__|`|</?[A-Za-z_]{2,}+>|</?[bi]>|<\|\w++\|>|\\\\\s*+\Z")
# A name such as `x`, `a_1` or `f(2)`, or else a sum in digits, on the left of an equals sign.
_left_sides = lazy_regex(
    rf"(?:(?:(?:m? ?\\angle |[^\W\d])[\w ]*+(?:\(\w++\) ?)?|[-+*/×÷^()\d.,% {CURRENCIES}]++(?<!, ))[=≈] ?)++"
)
_scientific = lazy_regex(r"(?<=\d) ?[×x*] ?10\^\(?(-?\d{1,3})(?!\d)\)?")
_unit_power = lazy_regex(r"\b((?:[kcdm]?m|s|in|ft|yd|mi)|[A-Za-z]{3,}+) ?\^-?[123](?!\d)|(?<=\d)([kcdm]?m)\^[23](?!\d)")
_unit_product = lazy_regex(r"(?<=[A-Za-z]) ?× ?(?=[msh]\b)")
_operator = lazy_regex(r"[\\√∛π∞^<>≤≥≠±∓+×÷|=]|!(?!\.?\Z| [A-Z])")
# Words or marks beside a number that make it something other than the answer.
_changes_from_before = lazy_regex(
    r"(?i)(?:\b(?:not|never|cannot|neither|except|anything but|unlikely)\b|n['’]t\b)[^.,;:]*+\Z"
    r"|(?:\b(?:than|at least|at most|up to|over|under|above|below|twice|sqrt|log|ln|sin|cos|tan|exp"
    r"|(?:root|square|cube|half|third|quarter|factorial|multiples?) of)|\b[a-z] ?[-/*]|\b[a-z] minus|-(?= ?\()"
    r"|\b[a-z](?:_|(?=\()))"
    rf"[ ({CURRENCIES}]*+\Z"
)
_changes_from_after = lazy_regex(
    r"(?i:[ %]*+(?:or (?:more|less|fewer|greater|higher|lower|above|below)|squared|cubed|factorial|pi"
    r"|or (?:zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve)|and a (?:half|third|quarter)"
    r"|(?:rd|th) (?:root|power)|dozen|halves|thirds?|fourths?|fifths?|tenths?|hundredths?)\b"
    r"| (?:is not|isn['’]t|is wrong|is incorrect)\b)"
    r"|[abeijknqruwxyzθ](?![A-Za-z])| [abijnxyzθ]\Z| ?[-/*] ?[a-z](?![A-Za-z-])(?<!/[hsmlg])"
)
_rules_out = lazy_regex(rf"(?:[,;] |\()not [{CURRENCIES}]?\Z")  # the 20 of "18, not 20"
_word_or_bracket = lazy_regex(r"[^\W\d]{2}| \(")
_minus_word = lazy_regex(rf"(?i)\b(?:negative|minus) [{CURRENCIES}]?\Z|\A- [{CURRENCIES}]?\Z")
_fraction = lazy_regex(r"\d{1,20}/\d{1,20}|\D")

_markup = lazy_regex(r"[*_`$\"“”{}]|(?<!\w)['‘]|['’](?!\w)")
_NAMED = r"(?i:(?:option|choice|letter|answer) )?"
# A bare "A", "a" or "I" before a word is an article or a pronoun, unless the word goes on from a choice.
_GOES_ON = r"(?:or|and|because|since|as|is|was|seems|which|with|but|given|for|based|due|only|if|in)\b"
_LETTER = (
    rf"(?:[(\[] ?(?P<bracketed>[A-Za-z]) ?[)\]]"
    rf"|(?<![\w'’.])(?P<bare>[B-HJ-Z]|[AI](?! (?!{_GOES_ON})[a-z\d])|[a-z](?! (?!{_GOES_ON})\w))(?![\w'’]|[-.]\w))"
)
_HEDGE = r"(?i:or|maybe|possibly|perhaps|probably|alternatively|could be|might be|though|although)"
_opening_letter = lazy_regex(rf"[\s:-]*+(?i:either |both )?{_NAMED}{_LETTER}")
_joined_letter = lazy_regex(rf"(?:[ ,;/&+()、或和]|\b(?:and|also|{_HEDGE})\b)++{_NAMED}{_LETTER}")
_joined_bracketed = lazy_regex(r"(?:[ ,;/&+]|\band\b)*+[(\[](?P<bracketed>[A-Za-z])[)\]]")
_hedged_letter = lazy_regex(rf"(?:\b(?P<other>[A-Z])\)?,? )?\b{_HEDGE},? (?:also |even )?{_NAMED}{_LETTER}")
_pointed_letter = lazy_regex(
    r"\((?P<bracketed>[A-Z])\)|\b(?i:option|choice|pick|choose|select|think|say|it is|clearly) (?P<bare>[A-Z])"
    r"(?![\w'’]|(?<=[AI]) [a-z])"
)
_denial = lazy_regex(rf"(?i)(?:\b(?:not|than|unlike|except|neither|nor|instead of)|n['’]t(?: \w+)?) {_NAMED}\Z")
_rejection = lazy_regex(r"\)? (?:(?:is|are) (?:wrong|incorrect|false|not|a trap)\b|(?:is|are|does)n['’]t)")
_names_other_options = lazy_regex(r"[).:]? (?i:both|neither|either|all|none|only)\b")
_reason = lazy_regex(r"(?i)\b(?:because|since|whereas|while)\b")
_sentence_end = lazy_regex(r"[.!?] ")


@builtin(STRING, returns=STRING)
def bare_answer(s: str) -> str:
    r"""The last box's content, or else the text, without `\text`, emphasis, quotes or the mark that ends a sentence."""
    text = _boxed_answer(s)
    if command := _whole_text_command().fullmatch(text):
        text = command[1]
    kept = _last_kept_character().match(_opening_marks().sub("", text, count=1))
    if not kept:
        return ""
    return _single_quoted().sub(r"\1", kept[0])


def _boxed_answer(s: str) -> str:
    r"""What the last box holds, or the text if it has none. `\boxed{2} or \boxed{3}` gives "2 or 3"."""
    last = boxed(s)
    if type(last) is not str:
        return s
    start = s.rfind("\\boxed")
    other = _box_before_or().search(s, max(s.rfind("\\boxed", 0, start), start - _LOOK_BEFORE_BOX, 0), start)
    if other and not same_math(other[1], last):
        return f"{other[1]} or {last}"
    return last


@builtin(STRING | NUMBER, returns=BOOLEAN)
def is_numeric(x: Any) -> bool:
    r"""Whether a value is a number, or a text of one number in digits or LaTeX, with no words outside `\text`."""
    if type(x) is not str or _plain_number().fullmatch(x.rstrip("\n")):
        return True
    return bool(_latex_number().fullmatch(x)) and stated_number(x) is not MISSING


@builtin(STRING | NUMBER, returns=NUMBER | ABSENT)
def stated_number(x: Any) -> Any:
    """The number that a short answer gives as its value. Missing for a formula, a bound, a denial or a hedge."""
    if type(x) is not str:
        return x
    text = _plain_text(x)
    if left_sides := _left_sides().match(text):
        if " or " in left_sides[0] or " and " in left_sides[0]:
            return MISSING
        text = text[left_sides.end() :]
    text = _unit_power().sub(r"\1\2", _scientific().sub(r"e\1", text))
    text = _unit_product().sub(" ", text).removeprefix("+")
    # "5!" alone is a factorial, while "It is 5!" is an exclamation.
    if _operator().search(text) or (text.endswith("!") and text[:-1].isdecimal()):
        return MISSING
    values: set[Any] = set()
    found_numbers = _join_mixed_numbers(text)
    for first, second in pairwise(found_numbers):
        if not _word_or_bracket().search(text, first.end, second.start):  # "3*3" does not say 3 twice
            return MISSING
    for found in found_numbers:
        before = text[max(found.start - _LOOK_AROUND, 0) : found.start]
        if values and _rules_out().search(before):
            continue
        if _changes_from_before().search(before) or _changes_from_after().match(text, found.end):
            return MISSING
        if _minus_word().search(before):
            values.add(-found.value)
        else:
            values.add(found.value)
    if len(values) != 1:
        return MISSING
    return values.pop()


@builtin(STRING | NUMBER, returns=STRING | ABSENT)
def stated_unit(x: Any) -> Any:
    """The symbol of the unit that a short answer gives its value in. Missing if it names none, or an uncommon one."""
    if type(x) is not str:
        return MISSING
    text = _plain_text(x).rpartition("=")[2]
    for found in find_scaled_numbers(text):
        if unit := unit_of_number(text, found.start, found.end):
            return unit
    return MISSING


def _plain_text(answer: str) -> str:
    return plain_digits(plain_math(_emphasis_or_tag().sub("", answer)))


def _join_mixed_numbers(text: str) -> list[ScaledNumber]:
    """The numbers in the text, with "1 1/4" as one."""
    joined: list[ScaledNumber] = []
    for found in find_scaled_numbers(text):
        is_fraction = 0 < found.value < 1 and _fraction().fullmatch(text, found.start, found.end)
        if is_fraction and joined and type(joined[-1].value) is int and text[joined[-1].end : found.start] == " ":
            joined[-1] = _add_fraction(joined[-1], text[found.start : found.end], found.end)
        else:
            joined.append(found)
    return joined


def _add_fraction(whole: ScaledNumber, fraction: str, end: int) -> ScaledNumber:
    from unicodedata import normalize

    top, bottom = map(int, normalize("NFKC", fraction).replace("⁄", "/").split("/"))
    if whole.value < 0:
        top = -top
    return whole._replace(end=end, value=quotient(int(whole.value) * bottom + top, bottom))


@builtin(STRING, returns=LIST)
def stated_choices(s: str) -> list[str]:
    """The capital letter of each option that a short answer picks, so that "B or C" gives two."""
    from unicodedata import normalize

    text = _markup().sub("", plain_math(normalize("NFKC", s)))
    opening = _opening_letter().match(text)
    if not opening:
        picks = _pointed_letters(text, 0, len(text))
        if picks:
            picks += _hedged_letters(text, picks[0], len(text))
    elif _names_other_options().match(text, opening.end()):  # "D) Both (A) and (B)"
        picks = [opening]
    else:
        picks = [opening, *_further_letters(text, opening)]
    # The first may be called wrong and still be the pick, when the question asks which statement is wrong.
    picks[1:] = [pick for pick in picks[1:] if not _rejection().match(text, pick.end())]
    return list(dict.fromkeys(map(_letter, picks)))


def _letter(pick: re.Match[str]) -> str:
    return (pick["bracketed"] or pick["bare"]).upper()


def _further_letters(text: str, opening: re.Match[str]) -> list[re.Match[str]]:
    """The options picked after the opening one. A reason or a later sentence picks none, unless it hedges."""
    picks, position = [], opening.end()
    while joined := _joined_bracketed().match(text, position) or _joined_letter().match(text, position):
        picks.append(joined)
        position = joined.end()
    end = len(text)
    if reason := _reason().search(text, position):
        end = reason.start()
    picks += _hedged_letters(text, opening, end)
    if stop := _sentence_end().search(text, position, end):
        end = stop.start()
    return picks + _pointed_letters(text, position, end)


def _pointed_letters(text: str, start: int, end: int) -> list[re.Match[str]]:
    """The letters in this span that are in brackets or follow a word such as "option", and are not denied."""
    return [
        pick
        for pick in _pointed_letter().finditer(text, start, end)
        if not _denial().search(text[max(pick.start() - _LOOK_AROUND, 0) : pick.start()])
    ]


def _hedged_letters(text: str, first: re.Match[str], end: int) -> list[re.Match[str]]:
    """The letters after `first` that follow a word such as "or". In "vitamin A or C", neither is an option."""
    return [
        pick for pick in _hedged_letter().finditer(text, first.end(), end) if pick["other"] in (None, _letter(first))
    ]
