"""What to write in place of a name from another language."""

from collections.abc import Iterable

from markscheme.diagnostics import did_you_mean

_INSTEAD = {
    "true": ("True", "TRUE"),
    "false": ("False", "FALSE"),
    "null": ("None", "NULL", "nil", "none"),
    "x is missing": ("undefined", "exists", "has", "hasattr", "defined"),
    "output": ("response", "result", "actual", "completion", "out"),
    "input": ("vars", "inputs"),
    "expected": ("target", "reference", "gold"),
    "answer.tool_calls": ("tool_calls",),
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
_HABITS = {habit: spelling for spelling, habits in _INSTEAD.items() for habit in habits}


def name_hint(name: str, known: Iterable[str], otherwise: str) -> str:
    return f"write `{_HABITS[name]}`" if name in _HABITS else did_you_mean(name, known, otherwise)
