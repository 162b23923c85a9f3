"""The `without_placeholders` function, which takes the stand-ins for secrets out of a text."""

from __future__ import annotations

import re

from markscheme.engine.functions.registry import builtin, lazy_regex
from markscheme.engine.values import STRING

# The part of a key that shows it to be made up. The digits that open a Slack token go with it.
_MADE_UP = (
    r"(?:-\d{1,20}){0,3}-?(?:(?i:x{8,}+)|\*{4,}+|EXAMPLE(?:KEY)?\b|(?i:your[-_]?(?:api|key|token|secret))"
    r"|(?i:(?<![a-z\d])(?:your|insert|replace|placeholder|redacted)[-_ ][a-z]{2,}+(?![a-z\d])))"
)
_made_up = lazy_regex(_MADE_UP)
_long_word = lazy_regex(r"[A-Za-z\d_-]{20,}+")
_placeholder = lazy_regex(
    r"^(?:[<\[{].*[>\]}]|\$[{(].*|\$[A-Z_][A-Z\d_]*|\$[a-z_]+|%(?:\w+%|s|\(\w+\)s))$"  # a template's field
    r"|^(?:\.\.\.|…|`(?:[ .,:]|$))|^(?i:[x*•#]+)$"  # left out or masked
    r"|^(?i:(?:(?:your|my|the|some|db|database|user|admin|example|sample|dummy|strong|secure|new)[-_]?)*"
    r"(?:pass(?:word|wd)?|pwd|pw|secret|token|key|example|placeholder|redacted|change[-_]?(?:me|it))(?:[-_]?here)?)$"
    rf"|{_MADE_UP}"
)
_password_in_url = lazy_regex(r"(?P<user>://[^\s:/@]{0,100}):(?P<secret>[^\s/@]{1,100})@")
_private_key = lazy_regex(
    r"-----BEGIN (?:[A-Z]+ ){0,4}PRIVATE KEY(?: BLOCK)?-*+(?:\s|\\n)*+(?=(?P<secret>[^\n\\]{1,40}))"
)


@builtin(STRING, returns=STRING)
def without_placeholders(s: str) -> str:
    """The text with a space for each stand-in for a secret: a URL's `<password>`, or the x's of `sk-xxxxxxxx…`."""
    for credential in (_password_in_url(), _private_key()):
        s = credential.sub(_blank_if_placeholder, s)
    return _long_word().sub(lambda word: _made_up().sub(" ", word[0]), s)


def _blank_if_placeholder(credential: re.Match[str]) -> str:
    if _placeholder().search(credential["secret"].strip()):
        return credential.groupdict().get("user", "") + " "  # a token may stand as the user's name
    return credential[0]
