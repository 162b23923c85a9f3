"""Hints for a name that the checker does not know."""

from collections.abc import Iterable

from markscheme.diagnostics import did_you_mean

# What to write here, for the names that other languages and tools use.
_FOREIGN_NAMES = {
    "true": ("True", "TRUE"),
    "false": ("False", "FALSE"),
    "null": ("None", "NULL", "nil", "none"),
    "x is missing": ("undefined", "exists", "has", "hasattr", "defined"),
    "output": ("response", "result", "actual", "completion", "out"),
    "input": ("vars", "inputs"),
    "expected": ("target", "reference", "gold"),
    "answer.tool_calls": ("tool_calls",),
    "turns": ("messages", "conversation", "history", "transcript"),
    "len(x)": ("length", "size"),
    "string(x)": ("str", "String", "to_string"),
    "number(x)": ("int", "float", "Number", "parseInt", "parseFloat"),
    "trim(s)": ("strip", "lstrip", "rstrip"),
    "lower(s)": ("lowercase", "toLowerCase", "casefold"),
    "unique(list)": ("set", "distinct"),
    "a contains b": ("contains", "includes"),
    's matches r"…"': ("match", "matches", "search", "regex", "re", "fullmatch"),
    "x is string": ("isinstance", "type", "typeof"),
    "x is empty": ("is_empty", "empty", "bool"),
    "[x for x in list if …]": ("filter", "map"),
    "for i in range(len(list))": ("enumerate", "zip"),
    "json(s)": ("loads", "parse", "JSON"),
    "a.b ?? default": ("get",),
}
_OUR_SPELLING = {name: spelling for spelling, names in _FOREIGN_NAMES.items() for name in names}


def hint_for_name(name: str, known: Iterable[str], otherwise: str) -> str:
    """Return our spelling of another language's name, or else the closest known name, or else `otherwise`."""
    if name in _OUR_SPELLING:
        return f"write `{_OUR_SPELLING[name]}`"
    return did_you_mean(name, known, otherwise)
