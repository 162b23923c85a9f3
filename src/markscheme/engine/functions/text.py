"""Functions on strings."""

from __future__ import annotations

from typing import Any

from markscheme.engine.functions.arguments import require_items, require_room, require_text, shown
from markscheme.engine.functions.registry import BadArgument, builtin
from markscheme.engine.runtime.values import ABSENT, ANY, BOOLEAN, LIST, MISSING, NUMBER, OBJECT, STRING, Missing, equal


@builtin(STRING | LIST | OBJECT, returns=NUMBER)
def len_(x: Any) -> int:
    return len(x)


@builtin(STRING, returns=STRING)
def lower(s: str) -> str:
    return s.lower()


@builtin(STRING, returns=STRING)
def upper(s: str) -> str:
    return s.upper()


@builtin(STRING, STRING, returns=STRING)
def trim(s: str, chars: str | None = None) -> str:
    return s.strip(chars)


@builtin(STRING, STRING, returns=LIST)
def split(s: str, sep: str) -> list[str]:
    require_text(sep, 1)
    return s.split(sep)


@builtin(LIST, STRING, returns=STRING)
def join(list: list[Any], sep: str) -> str:
    require_items(list, STRING)
    require_room(sum(map(len, list)) + len(sep) * (len(list) - 1), "join")
    return sep.join(list)


@builtin(STRING, STRING, STRING, returns=STRING)
def replace(s: str, old: str, new: str) -> str:
    require_text(old, 1)
    if len(new) > len(old):
        require_room(len(s) + s.count(old) * (len(new) - len(old)), "replace")
    return s.replace(old, new)


@builtin(STRING, returns=LIST)
def lines(s: str) -> list[str]:
    return s.splitlines()


@builtin(STRING, returns=LIST)
def words(s: str) -> list[str]:
    return s.split()


@builtin(STRING, STRING, returns=BOOLEAN)
def startswith(s: str, p: str) -> bool:
    return s.startswith(p)


@builtin(STRING, STRING, returns=BOOLEAN)
def endswith(s: str, p: str) -> bool:
    return s.endswith(p)


@builtin(STRING | LIST, ANY, returns=NUMBER)
def count(s: str | list[Any], x: Any) -> int:
    if isinstance(s, list):
        return sum(equal(item, x) for item in s)
    if type(x) is not str:
        raise BadArgument(1, f"is {shown(x)}, which is not a string")
    require_text(x, 1)
    return s.count(x)


@builtin(ANY, returns=STRING)
def string(x: Any) -> str:
    if type(x) is str:
        return x
    from markscheme.extraction import strict

    return strict.dumps(x)


@builtin(STRING, returns=ANY)
def json(s: str) -> Any:
    from markscheme.extraction import strict

    try:
        return strict.loads(s)
    except ValueError as error:
        raise BadArgument(0, f"is not valid JSON: {error}") from None


@builtin(STRING, returns=BOOLEAN)
def is_json(s: str) -> bool:
    try:
        json(s)
    except BadArgument:
        return False
    return True


@builtin(STRING, STRING, returns=STRING | ABSENT)
def after(s: str, marker: str) -> str | Missing:
    require_text(marker, 1)
    _, found, rest = s.rpartition(marker)
    return rest if found else MISSING


@builtin(STRING, STRING, returns=STRING | ABSENT)
def before(s: str, marker: str) -> str | Missing:
    require_text(marker, 1)
    lead, found, _ = s.partition(marker)
    return lead if found else MISSING
