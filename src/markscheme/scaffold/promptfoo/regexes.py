"""Rewrite a JavaScript regex that has no flags as a Python regex with the same meaning.

A dot is kept, for the reader's sake, although Python's also matches a carriage return.
"""

from __future__ import annotations

import re

from markscheme.scaffold.promptfoo.config import NotCarried

_ESCAPE = r"\\(?:u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|c[A-Za-z]|k<\w+>|.)"
_TOKEN = re.compile(rf"{_ESCAPE}|\[(?:\\.|[^\]\\])*\]|\(\?(?:<\w+>|<?[=!]|:)?|(?:[*+?]|\{{\d+,?\d*\}})[?+]?|.", re.S)
_CLASS_TOKEN = re.compile(f"{_ESCAPE}|.", re.S)
_SETS = (r"\d", r"\D", r"\w", r"\W", r"\s", r"\S")
# JavaScript's digits and word characters are ASCII.
_RANGES = {r"\d": "0-9", r"\w": "A-Za-z0-9_"}
_SPELLINGS = {
    **{escape: f"[{characters}]" for escape, characters in _RANGES.items()},
    **{escape.upper(): f"[^{characters}]" for escape, characters in _RANGES.items()},
    r"\b": r"(?a:\b)",
    r"\B": r"(?a:\B)",
    "$": r"\Z",
    "{": r"\{",
    "[]": "(?!)",
    "[^]": r"[\s\S]",
}
_IN_HALVES = "JavaScript matches a character such as an emoji in two halves"


def python_regex(source: str) -> str:
    """The Python spelling. Raises NotCarried if there is none, or if JavaScript would refuse the regex."""
    if re.search(r"[\U00010000-\U0010ffff][*+?{]|\\u[dD][89a-fA-F]", source):
        raise NotCarried(_IN_HALVES)
    if re.search(r"\\[1-9k]", source) and re.search(r"\||\)[*?{]", source):
        raise NotCarried("a reference to a group that did not match means something else in Python")
    translated = "".join(map(_translate, _TOKEN.findall(source)))
    try:
        re.compile(translated)
    except (re.error, OverflowError, RecursionError) as error:
        raise NotCarried(f"Python cannot read this regex: {error}") from None
    return translated


def _translate(token: str) -> str:
    is_possessive = len(token) > 1 and token[0] in "*+?{" and token.endswith("+")
    if token in ("(?", "[") or is_possessive:
        raise NotCarried("JavaScript refuses this regex, so promptfoo fails every answer")
    if token in _SPELLINGS:
        return _SPELLINGS[token]
    if re.fullmatch(r"\(\?<\w+>", token):
        return f"(?P{token[2:]}"
    if token.startswith(r"\k<"):
        return f"(?P={token[3:-1]})"
    if token.startswith("["):
        return _translate_class(token[1:-1])
    return _translate_escape(token)


def _translate_escape(token: str) -> str:
    if re.fullmatch(r"\\c[A-Za-z]", token):
        return f"\\x{ord(token[2]) % 32:02x}"
    if re.fullmatch(r"\\[A-Za-z]", token) and token[1] not in "bfnrsStv":
        return token[1]  # such as \A and \p, which are plain letters in JavaScript
    return token


def _translate_class(body: str) -> str:
    """The Python spelling of `[body]`."""
    if max(body) > "\uffff":
        raise NotCarried(_IN_HALVES)
    if body in (r"\d\D", r"\w\W"):
        return f"[{body}]"
    tokens = _CLASS_TOKEN.findall(body)
    if r"\D" in tokens or r"\W" in tokens:
        raise NotCarried(r"\D and \W in brackets mean something else in Python")
    translated = []
    for before, token, after in zip(["", *tokens], tokens, [*tokens[1:], ""], strict=False):
        is_plain_hyphen = token == "-" and (before in _SETS or after in _SETS)
        if is_plain_hyphen or token == "[" or (token in "&|~-" and token == before):
            translated.append(f"\\{token}")
        else:
            translated.append(_RANGES.get(token) or _translate_escape(token))
    return f"[{''.join(translated)}]"
