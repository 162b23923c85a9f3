"""The `boxed` and `same_math` functions, and the rewriting of LaTeX as plain text."""

from __future__ import annotations

import re
from typing import Any

from markscheme.engine.functions.registry import builtin, lazy_regex
from markscheme.engine.values import ABSENT, BOOLEAN, MISSING, STRING

_MAX_DEPTH = 12  # of the commands inside one another that are rewritten

_SYMBOLS = {
    **dict.fromkeys(("left", "right", "big", "Big", "bigl", "bigr", "displaystyle", "!", "(", ")", "[", "]"), ""),
    **dict.fromkeys(("quad", "qquad", ",", ";", ":", " "), " "),
    **dict.fromkeys(("frac", "dfrac", "tfrac", "cfrac"), "\\frac"),
    **dict.fromkeys(("cdot", "times"), "×"),
    **dict.fromkeys(("le", "leq", "leqslant"), "≤"),
    **dict.fromkeys(("ge", "geq", "geqslant"), "≥"),
    **dict.fromkeys(("ne", "neq"), "≠"),
    **dict.fromkeys(("circ", "degree"), "°"),
    "lt": "<",
    "gt": ">",
    "pm": "±",
    "approx": "≈",
    "pi": "π",
    "infty": "∞",
    "cup": "∪",
    "mu": "µ",
    "Omega": "Ω",
    "%": "%",
    "$": "$",
    "euro": "€",
    "pounds": "£",
    "{": "⦃",
    "}": "⦄",  # a set's braces must not look like a group's
}
_PLAIN_CHARACTERS = str.maketrans({"−": "-", "·": "×", "⋅": "×", "~": " ", "⦃": "{", "⦄": "}"})
_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")

_box = lazy_regex(r"\\boxed\s*+\{")
# The text ends inside the command, or the box has no braces, as in `\boxed 12`.
_unreadable_box = lazy_regex(r"(?<!\\)\\(?:b|bo|box|boxe|boxed\s*+)?\Z|\\boxed\s*+(?:\Z|[-\d(\\])")
_brace = lazy_regex(r"\\.|[{}]")
_command = lazy_regex(r"\\([A-Za-z]++|.)")
_dollar = lazy_regex(r"(?<!\\)\$")
_dollar_before_no_digit = lazy_regex(r"(?<!\\)\$(?![\d.])")
_digit_group_space = lazy_regex(r"(?<=\d)(?:\\[,; ]|,\\!\s*+|\{,\})(?=\d{3}(?!\d))")
_superscript = lazy_regex("[⁰¹²³⁴⁵⁶⁷⁸⁹⁻]+")
_ARGUMENT = r"\s*+(\{[^{}]*+\}|[^\s{}\\])"
_fraction = lazy_regex(rf"\\frac{_ARGUMENT}{_ARGUMENT}")
_root = lazy_regex(rf"\\sqrt(?![\[A-Za-z]){_ARGUMENT}|(?<![a-z\\])sqrt(?=\()")
_script = lazy_regex(r"([\^_])\s*+(\{[^{}]*+\})")
_words = lazy_regex(r"\\(?:text(?:bf|it|rm|normal)?|mathrm|mbox|operatorname)\s*+\{([^{}]*+)\}")
_wrapper = lazy_regex(r"\\(?:math(?:bf|it|sf)|boldsymbol|bm|boxed|fbox)\s*+\{([^{}]*+)\}")
_ATOM = r"-?√?(?:[\d.]++|[^\W\d])|°"
_atom = lazy_regex(_ATOM)
_bracketed_atom = lazy_regex(rf"(?<=[√^_/])\(({_ATOM})\)")
_product_over = lazy_regex(r"(?<![\w)^√/])\((-?[\w√.]++)\)(?=/)")
_needless_mark = lazy_regex(r"(?<![A-Za-z\d]) | (?![A-Za-z\d])|(?<=\d) (?!\d)|(?<!\d) (?=\d)|°|(?<!\d)0(?=\.\d)")
_leading_name = lazy_regex(r"[A-Za-z](?:\([a-z]\))?(?:=|\\in)(?=.)")


@builtin(STRING, returns=STRING | ABSENT)
def boxed(s: str) -> Any:
    r"""What the last `\boxed{…}` holds. Missing if there is none, or if that one never closes."""
    start = max((box.end() for box in _box().finditer(s)), default=None)
    if start is None or _unreadable_box().search(s, start):
        return MISSING
    depth = 1
    for brace in _brace().finditer(s, start):
        if brace[0] == "{":
            depth += 1
        elif brace[0] == "}":
            depth -= 1
        if not depth:
            return s[start : brace.start()].strip()
    return MISSING


@builtin(STRING, STRING, returns=BOOLEAN)
def same_math(a: str, b: str) -> bool:
    """Whether two formulas differ only in notation, or in a leading `x =` that one leaves out. It does no algebra."""
    shorter, longer = sorted((_compact(a), _compact(b)), key=len)
    if shorter == longer:
        return bool(shorter) or a == b
    name = _leading_name().match(longer)
    return name is not None and longer[name.end() :] == shorter


def _compact(formula: str) -> str:
    text = _needless_mark().sub("", plain_math(formula).replace("*", "×"))
    return _product_over().sub(r"\1", _bracketed_atom().sub(r"\1", text))


def plain_math(text: str) -> str:
    r"""The text with common LaTeX written plainly: `1\frac{\sqrt{3}}{2}` is `1 √3/2`. Other commands stay."""
    if len(_dollar().findall(text)) % 2:
        text = _dollar_before_no_digit().sub("", text)
    elif "\\" in text or text.rstrip(" .").endswith("$") or _dollar_before_no_digit().search(text):
        text = _dollar().sub("", text)
    text = _digit_group_space().sub("", text)
    text = _command().sub(lambda command: _SYMBOLS.get(command[1], command[0]), text)
    text = _superscript().sub(lambda power: "^" + _operand(power[0].translate(_SUPERSCRIPTS)), text)
    for _ in range(_MAX_DEPTH):
        before, text = text, _rewrite_innermost(text)
        if text == before:
            break
    return " ".join(text.translate(_PLAIN_CHARACTERS).split()).replace("^°", "°").replace("^ °", "°")


def _rewrite_innermost(text: str) -> str:
    """Rewrite the commands whose arguments hold no braces."""
    text = _words().sub(r" \1", text)
    text = _wrapper().sub(r"\1", text)
    text = _script().sub(lambda script: script[1] + _operand(script[2]) + _gap_after(script), text)
    text = _root().sub(lambda root: "√" + _operand(root[1] or "") + _gap_after(root), text)
    return _fraction().sub(_plain_fraction, text)


def _plain_fraction(fraction: re.Match[str]) -> str:
    plain = f"{_operand(fraction[1])}/{_operand(fraction[2])}{_gap_after(fraction)}"
    if fraction.string[fraction.start() - 1 : fraction.start()].isdigit():  # a mixed number
        return " " + plain
    return plain


def _gap_after(command: re.Match[str]) -> str:
    """A space if a digit follows the command, which would otherwise join its last argument."""
    if command.string[command.end() : command.end() + 1].isdigit():
        return " "
    return ""


def _operand(argument: str) -> str:
    """A command's argument without its braces, and in brackets unless it is one number or letter."""
    inner = argument.removeprefix("{").removesuffix("}").strip()
    if not inner or _atom().fullmatch(inner):
        return inner
    return f"({inner})"
