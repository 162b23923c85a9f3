"""What people type by habit from other languages and editors, and what to write instead."""

from __future__ import annotations

import re
import unicodedata

from markscheme.diagnostics import Diagnostic, did_you_mean
from markscheme.syntax.errors.context import ErrorContext, shorten
from markscheme.syntax.lexer import NAME, NUMBER, STRAY, STRING, UNCLOSED, is_name
from markscheme.syntax.nodes import KINDS, Expr

_CONDITIONAL = "write `a if condition else b`"
_FUNCTION = "use a comprehension, as in `[x.id for x in items]`, or name it: `let same(a, b) = …`"

# A spelling that covers the token at fault, with its message and hint. The first that fits is taken.
_SPELLINGS = [
    (r"===", "`===` is not an operator", "write `==`, which never converts between kinds"),
    (r"!==|<>", "`{}` is not an operator", "write `!=`"),
    (r"=>", "`=>` is not an operator", f"to compare, write `>=`; for a function, {_FUNCTION}"),
    (r"=<", "`=<` is not an operator", "write `<=`"),
    (r"=~|~=", "`{}` is not an operator", 'write `a matches r"…"`, or `near(a, b, abs=0.01)` for numbers'),
    (r"&&?", "`{}` is not an operator", "write `and`"),
    (r"\|\|", "`||` is not an operator", "write `or`, or `??` for a default value"),
    (r"\|", "`|` is not an operator", "write `or`; to apply a function, call it, as in `lower(x)`"),
    (r"!(?!=)", "`!` is not an operator", "write `not`"),
    (r"\?\.", "`?.` is not needed", "write `.`: a field of a missing value is missing, and `??` gives a default"),
    (r"(?<!\?)\?(?!\?)", "there is no `condition ? a : b`", _CONDITIONAL),
    (r"\*\*|\^", "`{}` is not an operator", "there are no powers; multiply, as in `x * x`"),
    (r"//", "`//` is not a comment or an operator", "a comment starts with `#`; to divide, write `/`"),
    (r"/\*", "`/*` does not start a comment", "start each line of a comment with `#`"),
    (r";", "statements do not end with `;`", "remove it; join two conditions with `and`"),
    (r"\\", "a line needs no `\\` to go on", "remove it: line breaks carry no meaning"),
    (r"`", "backticks do not quote text", 'write "…"'),
    (r"\$", "a name cannot hold `$`", 'write `output.id`, or `output["$id"]` for a key that has one'),
    (r"\[\*\]", "`[*]` does not stand for every item here", "write `all(x.qty > 0 for x in output.lines)`"),
]
_WORDS = {
    "if": ("when",),
    "elif": ("when",),
    "where": ("if", "when"),
    "given": ("when",),
    "else": ("otherwise",),
    "default": ("otherwise",),
    **dict.fromkeys(["assert", "expect", "ensure", "must"], ("require",)),
    **dict.fromkeys(["import", "include"], ("use",)),
    **dict.fromkeys(["def", "const", "var", "function"], ("let",)),
    **dict.fromkeys(["includes", "has"], ("contains",)),
    **dict.fromkeys(["equals", "eq"], ("==",)),
    "test": ("check",),
    "reason": ("because",),
    "message": ("say",),
}
_KINDS = {
    **dict.fromkeys(["none", "nil"], "null"),
    **dict.fromkeys(["str", "text"], "string"),
    "undefined": "missing",
    "blank": "empty",
    "int": "integer",
    "float": "number",
    "bool": "boolean",
    "array": "list",
    "dict": "object",
}
_METHODS = {
    **dict.fromkeys(["length", "size"], "len({0})"),
    **dict.fromkeys(["includes", "contains"], "{0} contains …"),
    **dict.fromkeys(["match", "matches", "test", "search"], 'text matches r"…"'),
    "strip": "trim({0})",
    "tolowercase": "lower({0})",
    "touppercase": "upper({0})",
    "casefold": "fold({0})",
    "splitlines": "lines({0})",
    "get": "{0}.key ?? default",
    "items": "keys({0})",
    "join": "join(list, separator)",
    "map": "[… for x in {0}]",
    "filter": "[x for x in {0} if …]",
    "every": "all(… for x in {0})",
    "some": "any(… for x in {0})",
}
_LOOK_ALIKES = {"≥": ">=", "≤": "<=", "≠": "!=", "−": "-", "–": "-", "—": "-", "×": "*", "÷": "/", "、": ","}


def conflict_marker(scene: ErrorContext) -> Diagnostic | None:
    begin = scene.text.rfind("\n", 0, scene.token.start) + 1
    if not scene.text.startswith(("<" * 7, "=" * 7, ">" * 7, "|" * 7), begin):
        return None
    hint = "finish the merge: keep the lines that you want, and delete the markers"
    return scene.fault("this is a merge-conflict marker", hint, scene.token._replace(start=begin), 7)


def broken_string(scene: ErrorContext) -> Diagnostic | None:
    token, previous = scene.token, scene.previous
    if token.kind == UNCLOSED:
        hint = 'end it with the quote that it began with; text over several lines needs """…"""'
        return scene.fault("this string is never closed", hint)
    if previous.end != token.start:
        return None
    if token.kind == STRING and previous.text.lower() in ("f", "rf", "fr"):
        return _f_string(scene, -1)
    if previous.kind == STRING and token.kind in (NAME, NUMBER, STRAY) and token.text[0].isalnum():
        in_braces = previous.text.count("{") > previous.text.count("}")
        hint = 'write a quote inside it as `\\"`, or use the other kind of quotes'
        hint += "; in a message, `{{` is a plain brace" * in_braces
        return scene.fault("the string ends at the quote before this", hint)
    return None


def _f_string(scene: ErrorContext, offset: int) -> Diagnostic:
    hint = "drop the `f`: a message fills in `{…}` by itself; elsewhere, join strings with `+`"
    return scene.fault("there are no f-strings", hint, scene.near(offset))


def foreign_character(scene: ErrorContext) -> Diagnostic | None:
    token = scene.token
    if token.kind != STRAY or (token.text.isascii() and token.text.isprintable()):
        return None
    offset = next((at for at, c in enumerate(token.text) if not is_name("a" + c)), 0)
    character = token.text[offset]
    at = token._replace(start=token.start + offset)
    if character in "“”„‘’«»「」":
        return scene.fault("curly quotes do not quote text", 'write straight quotes: "…"', at, 1)
    plain = _LOOK_ALIKES.get(character) or unicodedata.normalize("NFKC", character)
    hint = f"write `{plain}`" if plain.isascii() and plain.isprintable() else "delete it, or put it in quotes"
    if character in "\0\ufffd":
        hint = "save the file as UTF-8"
    name = f"U+{ord(character):04X} {unicodedata.name(character, '')}".strip()
    return scene.fault(f"the character {name} cannot stand outside a string", hint, at, 1)


def foreign_operator(scene: ErrorContext) -> Diagnostic | None:
    start = scene.token.start
    if scene.token.kind in (NAME, STRING, NUMBER) or not scene.token.text:
        return None
    for pattern, message, hint in _SPELLINGS:
        for match in re.compile(pattern).finditer(scene.text, max(0, start - 2), start + 3):
            if match.start() <= start < match.end():
                at = scene.token._replace(start=match.start())
                return scene.fault(message.format(match[0]), hint, at, len(match[0]))
    return None


def foreign_expression(scene: ErrorContext) -> Diagnostic | None:
    token, previous = scene.token, scene.previous
    if token.kind == "=" and scene.follows_value:
        return scene.fault("`=` does not compare", "write `==`")
    if token.kind == "/" and scene.wants_value:
        return scene.fault("a regex is written as a raw string, not between slashes", 'write r"…", or r"(?i)…" for /i')
    if scene.follows_name and previous.text == "lambda":
        return scene.fault("there is no `lambda`", _FUNCTION, previous)
    if scene.follows_name and previous.text in ("NOT", "Not"):
        return scene.fault("keywords are lower case", "write `not`", previous)
    if token.text == "f" and scene.near(1).kind == STRING and scene.near(1).start == token.end:
        return _f_string(scene, 0)
    if token.kind == NUMBER and token.text[0] == "." and previous.end == token.start and scene.follows_value:
        return scene.fault("an index goes in brackets", f"write `[{shorten(token.text[1:])}]`")
    if token.text == "if" and scene.wants_value and "when" not in scene.expected:
        return scene.fault("a value cannot begin with `if`", f"{_CONDITIONAL}, or put `when condition` before it")
    if token.kind == ":" and scene.in_message and not scene.open_bracket:
        return scene.fault("a message has no format codes", "write `{round(x, 2)}` to round, or `{{` for a plain brace")
    return None


def method_call(scene: ErrorContext) -> Diagnostic | None:
    if scene.token.kind != "(" or scene.near(-2).kind != "." or scene.previous.kind != NAME:
        return None
    bases = [item for item in scene.unfinished if isinstance(item, Expr)]
    if not bases:
        return None
    name = scene.previous.text.lower()
    call = _METHODS.get(name) or name + ("({0})" if scene.near(1).kind == ")" else "({0}, …)")
    hint = f"write `{call.format(shorten(bases[-1].span.text))}`"
    return scene.fault(
        f"values have no methods, so `.{shorten(scene.previous.text)}(…)` cannot be called", hint, scene.previous
    )


def negated_comparison(scene: ErrorContext) -> Diagnostic | None:
    word = scene.token.text
    if scene.previous.text != "not" or scene.expected != {"in"}:
        return None
    operator = {"appears": "appears in", "conforms": "conforms to"}.get(word, word)
    if word in ("appears", "conforms", "contains", "matches", "=="):
        return scene.fault(f"there is no `not {operator}`", f"put `not` first: `not a {operator} b`", scene.previous)
    hint = f"write `is not {word}`" if word in KINDS else "put `not` before the whole comparison, or write `!=`"
    return scene.fault("after a value, `not` can only begin `not in`", hint, scene.previous)


def unknown_kind(scene: ErrorContext) -> Diagnostic | None:
    if "missing" not in scene.expected:
        return None
    token, is_negated = scene.token, scene.previous.text == "not"
    word = token.text.lower()
    kinds = "the kinds are " + ", ".join(KINDS)
    if word in ("a", "an"):
        hint = f"drop the `{token.text}`"
    elif word in _KINDS:
        hint = f"write `is {'not ' * is_negated}{_KINDS[word]}`"
    elif word in ("true", "false") or token.kind in (STRING, NUMBER):
        value = word if token.kind == NAME else shorten(token.text)
        hint = f"to compare with a value, write `{'!=' if is_negated else '=='} {value}`"
    else:
        hint = f"write `{'not ' * is_negated}in`, with no `is`" if word == "in" else did_you_mean(word, KINDS, kinds)
    return scene.fault(f"`is` takes a kind of value, not {scene.found}", hint)


def foreign_word(scene: ErrorContext) -> Diagnostic | None:
    word = scene.token.text
    if scene.token.kind != NAME:
        return None
    if word.lower() in scene.expected:
        return scene.fault("grades and keywords are lower case", f"write `{word.lower()}`")
    if word in ("startswith", "endswith") and scene.follows_value:
        return scene.fault(f"`{word}` is a function", f"write `{word}(a, b)`")
    ours = next((ours for ours in _WORDS.get(word, ()) if ours in scene.expected), None)
    return scene.fault(f"`{word}` cannot stand here", f"write `{ours}`") if ours else None


def foreign_block(scene: ErrorContext) -> Diagnostic | None:
    token = scene.token
    if scene.open_bracket or scene.in_message:
        return None
    if token.kind == ":":
        return scene.fault("no colon is needed here", "write `=`" if "=" in scene.expected else "remove it")
    if token.kind == "{" and "because" in scene.expected:
        return scene.fault("a check or a rule has no braces around its body", "remove the `{` and its `}`")
    if token.kind == "," and "say" in scene.expected:
        return scene.fault(
            "a comma cannot follow a condition", 'join conditions with `and`; give a message with `say "…"`'
        )
    return None


def adjacent_strings(scene: ErrorContext) -> Diagnostic | None:
    """Where only one string can stand, as after `because`. Within an expression, `+` joins them."""
    if not scene.token.kind == scene.previous.kind == STRING or "+" in scene.expected or scene.open_bracket:
        return None
    if scene.near(-2).text in ("check", "rule"):
        return None
    hint = 'write them as one; text over several lines goes in """…"""'
    return scene.fault("two strings side by side are not joined", hint)


def bare_tuple(scene: ErrorContext) -> Diagnostic | None:
    token = scene.token
    is_empty = token.kind == ")" and scene.previous.kind == "(" and scene.wants_value
    is_bare = token.kind == "," and scene.follows_value and not (scene.open_bracket or scene.in_message)
    if is_empty or (is_bare and scene.opening.text == "let"):
        return scene.fault("there are no tuples", f"write a list: `{'[]' if is_empty else '[a, b]'}`")
    return None


HABITS = (
    conflict_marker,
    broken_string,
    foreign_character,
    foreign_operator,
    method_call,
    negated_comparison,
    unknown_kind,
    foreign_expression,
    foreign_word,
    foreign_block,
    adjacent_strings,
    bare_tuple,
)
