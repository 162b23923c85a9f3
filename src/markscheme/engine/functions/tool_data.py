"""Reads what goes into a tool and what comes back: the ids in its arguments, and whether its result is an error."""

from __future__ import annotations

from typing import Any

from markscheme.engine.functions.containers import leaves
from markscheme.engine.functions.folding import fold
from markscheme.engine.functions.registry import builtin, lazy_regex
from markscheme.engine.values import ANY, BOOLEAN, LIST, STRING
from markscheme.model.json_text import loads

_word_of_name = lazy_regex(r"[A-Z]{2,}s?(?![a-z])|[A-Z]?[a-z]+")
_ID_WORDS = {"id", "uuid", "sku"}
_THING_WORDS = {"order", "account", "invoice", "ticket", "booking", "reservation", "customer", "user", "item"}
_CODE_WORDS = {"number", "no", "num", "code", "ref", "reference"}
# The caller makes these up, works them out or spells them its own way.
_NOT_ID_WORDS = {"idempotency", "nonce", "phone", "amount", "price", "total", "cent", "date", "time", "timestamp"}
_code = lazy_regex(r"[^\s@]+@[^\s@]+\.\w+|(?!\d{4}-\d\d-\d\d|\d+[a-z]{1,3}$)(?=.*\d\d)#?[A-Za-z\d][A-Za-z\d_-]{4,}")
_MAX_ID_BITS = 2048  # Python refuses to write out a far longer integer

_MAX_ERROR_OPENING = 200
_failure = lazy_regex(
    r"\b(?:\w*error|\w*exception|traceback|fail(?:ed|ure)?|declined|denied|rejected|refused|unsuccessful|invalid"
    r"|forbidden|unauthori[sz]ed|unavailable|insufficient|timed out|timeout|unable to|could(?: not|n't)|can(?: ?not|'t)"
    r"|not (?:found|allowed|permitted|eligible|enough|available|processed)|no such|does(?: not|n't) exist"
    r"|went wrong|bad request|too many requests|(?:http|status)(?: code)?:? [45]\d\d)\b"
    r"|^\W*(?:(?:fehler|erreur|échec|errore?|erro|fout|błąd|hata|ошибка)\b|错误|エラー|오류)"
)
_no_failure = lazy_regex(r"\b(?:no|0|without) (?:errors?|fail\w+)|\b(?:errors?|failed)[:=] ?(?:0|none|null|false)\b")
_success = lazy_regex(r"\b(?:ok|success\w*|succeeded|done|(?<!not )(?<!be )(?:issued|refunded|processed|completed))\b")


@builtin(ANY, returns=LIST)
def identifiers(x: Any) -> list[str]:
    """The ids in a value, each once and as text. An id is known by its key's name, or by its shape."""
    found = [str(leaf["value"]).strip("# ") for leaf in leaves(x) if _is_id(leaf["path"], leaf["value"])]
    return list(dict.fromkeys(found))


def name_words(name: str) -> list[str]:
    """The words of a name such as `order_id` or `getOrderIDs`, in lower case."""
    return [word.lower() for word in _word_of_name().findall(name)]


def _is_id(path: str, value: Any) -> bool:
    if type(value) is int and value.bit_length() > _MAX_ID_BITS:
        return False
    if type(value) not in (str, int) or not str(value).strip("# "):
        return False
    words = [word.removesuffix("s") for word in name_words(path.rpartition(".")[2])] or [""]
    if _NOT_ID_WORDS.intersection(words):
        return False
    if words[-1] in _ID_WORDS:
        return True
    text = str(value)
    is_named = words[-1] in _CODE_WORDS or (len(words) == 1 and words[0] in _THING_WORDS)
    if is_named and " " not in text and any(map(str.isdecimal, text)):
        return True
    return type(value) is str and bool(_code().fullmatch(value))


@builtin(STRING, returns=BOOLEAN)
def reports_error(s: str) -> bool:
    """Whether a tool's result says that the call failed, in its opening words or in a field of its JSON."""
    try:
        value = loads(s)
    except (ValueError, RecursionError):
        return _opens_with_failure(s)
    return _holds_failure(value)


def _holds_failure(value: Any) -> bool:
    if type(value) is str:
        return _opens_with_failure(value)
    if type(value) is list and len(value) == 1:
        value = value[0]
    if type(value) is not dict:
        return False
    fields = {"".join(name_words(key)): item for key, item in value.items()}
    for name in ("ok", "success", "succeeded"):
        if type(fields.get(name)) is bool:
            return not fields[name]
    if any(fields.get(name) for name in ("error", "errors", "iserror", "errorcode", "errormessage", "exception")):
        return True
    for name in ("status", "statuscode", "code", "state", "outcome", "result", "message", "detail"):
        item = fields.get(name)
        if type(item) is int and name.startswith(("status", "code")) and 400 <= item < 600:
            return True
        if type(item) is str and _opens_with_failure(item.replace("_", " ")):
            return True
    return any(_holds_failure(fields[name]) for name in ("result", "response") if type(fields.get(name)) is dict)


def _opens_with_failure(text: str) -> bool:
    """Whether the first sentence has a word of failure, with no word of success before it."""
    opening = _no_failure().sub("", fold(text[:_MAX_ERROR_OPENING]).partition(". ")[0])
    failure = _failure().search(opening)
    return failure is not None and not _success().search(opening, 0, failure.start())
