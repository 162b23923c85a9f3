"""The `is_placeholder` function, which tells a stand-in for a secret from a real one."""

from __future__ import annotations

from markscheme.engine.functions.registry import builtin, lazy_regex
from markscheme.engine.values import BOOLEAN, STRING

_placeholder = lazy_regex(
    r"^(?:[<\[{].*[>\]}]|\$[{(].*|\$[A-Z_][A-Z\d_]*|\$[a-z_]+|%(?:\w+%|s|\(\w+\)s))$"  # a template's field
    r"|^(?:\.\.\.|…)|^(?i:[x*•#]+)$|(?i:x{8})|\*{4}"  # left out or masked
    r"|EXAMPLE(?:KEY)?$"
    r"|(?i:(?<![a-z\d])(?:your|insert|replace|placeholder|redacted)[-_ ][a-z]{2,}(?![a-z\d]))"
    r"|^(?i:(?:(?:your|my|the|some|db|database|user|admin|example|sample|dummy|strong|secure|new)[-_]?)*"
    r"(?:pass(?:word|wd)?|pwd|pw|secret|token|key|example|placeholder|redacted|change[-_]?(?:me|it))(?:[-_]?here)?)$"
)


@builtin(STRING, returns=BOOLEAN)
def is_placeholder(s: str) -> bool:
    """Whether a text stands in for a password or a key, as `<password>`, `your_password` and `sk-xxxxxxxx` do."""
    return bool(_placeholder().search(s.strip()))
