"""Mistakes that people bring from other languages and editors, and what to write instead.

Each function returns a diagnostic if it recognises its mistake, and otherwise None.
"""

from __future__ import annotations

import re
import unicodedata

from markscheme.diagnostics import Diagnostic, did_you_mean
from markscheme.syntax.errors.context import ErrorContext, shorten
from markscheme.syntax.lexer import NAME, NUMBER, STRAY, STRING, UNCLOSED, is_name
from markscheme.syntax.nodes import TYPE_NAMES, Expr

_CONDITIONAL_HINT = "write `a if condition else b`"
_FUNCTION_HINT = "use a comprehension, as in `[x.id for x in items]`, or name it: `let same(a, b) = …`"

# A regex that covers the unexpected token, with its message and hint. The first that matches is used.
_FOREIGN_OPERATORS = [
    (r"===", "`===` is not an operator", "write `==`, which never converts between kinds"),
    (r"!==|<>", "`{}` is not an operator", "write `!=`"),
    (r"=>", "`=>` is not an operator", f"to compare, write `>=`; for a function, {_FUNCTION_HINT}"),
    (r"=<", "`=<` is not an operator", "write `<=`"),
    (r"=~|~=", "`{}` is not an operator", 'write `a matches r"…"`, or `near(a, b, abs=0.01)` for numbers'),
    (r"&&?", "`{}` is not an operator", "write `and`"),
    (r"\|\|", "`||` is not an operator", "write `or`, or `??` for a default value"),
    (r"\|", "`|` is not an operator", "write `or`; to apply a function, call it, as in `lower(x)`"),
    (r"!(?!=)", "`!` is not an operator", "write `not`"),
    (r"\?\.", "`?.` is not needed", "write `.`: a field of a missing value is missing, and `??` gives a default"),
    (r"(?<!\?)\?(?!\?)", "there is no `condition ? a : b`", _CONDITIONAL_HINT),
    (r"\*\*|\^", "`{}` is not an operator", "there are no powers; multiply, as in `x * x`"),
    (r"//", "`//` is not a comment or an operator", "a comment starts with `#`; to divide, write `/`"),
    (r"/\*", "`/*` does not start a comment", "start each line of a comment with `#`"),
    (r";", "statements do not end with `;`", "remove it; join two conditions with `and`"),
    (r"\\", "a line needs no `\\` to go on", "remove it: line breaks carry no meaning"),
    (r"`", "backticks do not quote text", 'write "…"'),
    (r"\$", "a name cannot hold `$`", 'write `output.id`, or `output["$id"]` for a key that has one'),
    (r"\[\*\]", "`[*]` does not stand for every item here", "write `all(x.qty > 0 for x in output.lines)`"),
]
# Another language's keyword, and the keywords that may be meant by it.
_FOREIGN_KEYWORDS = {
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
_FOREIGN_TYPES = {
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
# A method's name, and what to write in its place. `{0}` is the value it was called on.
_METHOD_REPLACEMENTS = {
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


def conflict_marker(context: ErrorContext) -> Diagnostic | None:
    """Recognise a line that a merge conflict left behind."""
    begin = context.text.rfind("\n", 0, context.token.start) + 1
    if not context.text.startswith(("<" * 7, "=" * 7, ">" * 7, "|" * 7), begin):
        return None
    hint = "finish the merge: keep the lines that you want, and delete the markers"
    return context.diagnostic("this is a merge-conflict marker", hint, context.token._replace(start=begin), 7)


def broken_string(context: ErrorContext) -> Diagnostic | None:
    """Recognise an unclosed string, an f-string, or a string that an inner quote ends early."""
    token, previous = context.token, context.previous
    if token.kind == UNCLOSED:
        hint = 'end it with the quote that it began with; text over several lines needs """…"""'
        return context.diagnostic("this string is never closed", hint)
    if previous.end != token.start:
        return None
    if token.kind == STRING and previous.text.lower() in ("f", "rf", "fr"):
        return _f_string(context, -1)
    if previous.kind == STRING and token.kind in (NAME, NUMBER, STRAY) and token.text[0].isalnum():
        in_braces = previous.text.count("{") > previous.text.count("}")
        hint = 'write a quote inside it as `\\"`, or use the other kind of quotes'
        if in_braces:
            hint += "; in a message, `{{` is a plain brace"
        return context.diagnostic("the string ends at the quote before this", hint)
    return None


def _f_string(context: ErrorContext, offset: int) -> Diagnostic:
    hint = "drop the `f`: a message fills in `{…}` by itself; elsewhere, join strings with `+`"
    return context.diagnostic("there are no f-strings", hint, context.token_at(offset))


def foreign_character(context: ErrorContext) -> Diagnostic | None:
    """Recognise a curly quote, a look-alike of an operator or an invisible character."""
    token = context.token
    if token.kind != STRAY or (token.text.isascii() and token.text.isprintable()):
        return None
    offset = next((index for index, letter in enumerate(token.text) if not is_name("a" + letter)), 0)
    character = token.text[offset]
    offending = token._replace(start=token.start + offset)
    if character in "“”„‘’«»「」":
        return context.diagnostic("curly quotes do not quote text", 'write straight quotes: "…"', offending, 1)
    plain = _LOOK_ALIKES.get(character) or unicodedata.normalize("NFKC", character)
    if character in "\0\ufffd":
        hint = "save the file as UTF-8"
    elif plain.isascii() and plain.isprintable():
        hint = f"write `{plain}`"
    else:
        hint = "delete it, or put it in quotes"
    name = f"U+{ord(character):04X} {unicodedata.name(character, '')}".strip()
    return context.diagnostic(f"the character {name} cannot stand outside a string", hint, offending, 1)


def foreign_operator(context: ErrorContext) -> Diagnostic | None:
    """Recognise another language's operator, such as `&&` or `===`."""
    start = context.token.start
    if context.token.kind in (NAME, STRING, NUMBER) or not context.token.text:
        return None
    for pattern, message, hint in _FOREIGN_OPERATORS:
        for match in re.compile(pattern).finditer(context.text, max(0, start - 2), start + 3):
            if match.start() <= start < match.end():
                offending = context.token._replace(start=match.start())
                return context.diagnostic(message.format(match[0]), hint, offending, len(match[0]))
    return None


def foreign_expression(context: ErrorContext) -> Diagnostic | None:
    """Recognise another language's expression, such as a lambda or a regex between slashes."""
    token, previous = context.token, context.previous
    if token.kind == "=" and context.follows_value:
        return context.diagnostic("`=` does not compare", "write `==`")
    if token.kind == "/" and context.expects_value:
        return context.diagnostic(
            "a regex is written as a raw string, not between slashes", 'write r"…", or r"(?i)…" for /i'
        )
    if context.follows_name and previous.text == "lambda":
        return context.diagnostic("there is no `lambda`", _FUNCTION_HINT, previous)
    if context.follows_name and previous.text in ("NOT", "Not"):
        return context.diagnostic("keywords are lower case", "write `not`", previous)
    if token.text == "f" and context.token_at(1).kind == STRING and context.token_at(1).start == token.end:
        return _f_string(context, 0)
    if token.kind == NUMBER and token.text[0] == "." and previous.end == token.start and context.follows_value:
        return context.diagnostic("an index goes in brackets", f"write `[{shorten(token.text[1:])}]`")
    if token.text == "if" and context.expects_value and "when" not in context.expected:
        return context.diagnostic(
            "a value cannot begin with `if`", f"{_CONDITIONAL_HINT}, or put `when condition` before it"
        )
    if token.kind == ":" and context.in_message and not context.open_bracket:
        return context.diagnostic(
            "a message has no format codes", "write `{round(x, 2)}` to round, or `{{` for a plain brace"
        )
    return None


def method_call(context: ErrorContext) -> Diagnostic | None:
    """Recognise a method call, such as `name.lower()`."""
    if context.token.kind != "(" or context.token_at(-2).kind != "." or context.previous.kind != NAME:
        return None
    bases = [item for item in context.unfinished if isinstance(item, Expr)]
    if not bases:
        return None
    name = context.previous.text.lower()
    if name in _METHOD_REPLACEMENTS:
        call = _METHOD_REPLACEMENTS[name]
    elif context.token_at(1).kind == ")":
        call = name + "({0})"
    else:
        call = name + "({0}, …)"
    hint = f"write `{call.format(shorten(bases[-1].span.text))}`"
    return context.diagnostic(
        f"values have no methods, so `.{shorten(context.previous.text)}(…)` cannot be called", hint, context.previous
    )


def negated_comparison(context: ErrorContext) -> Diagnostic | None:
    """Recognise a `not` in the middle of a comparison, such as `a not contains b`."""
    word = context.token.text
    if context.previous.text != "not" or context.expected != {"in"}:
        return None
    operator = {"appears": "appears in", "conforms": "conforms to"}.get(word, word)
    if word in ("appears", "conforms", "contains", "matches", "=="):
        return context.diagnostic(
            f"there is no `not {operator}`", f"put `not` first: `not a {operator} b`", context.previous
        )
    hint = "put `not` before the whole comparison, or write `!=`"
    if word in TYPE_NAMES:
        hint = f"write `is not {word}`"
    return context.diagnostic("after a value, `not` can only begin `not in`", hint, context.previous)


def unknown_type(context: ErrorContext) -> Diagnostic | None:
    """Recognise an `is` that is followed by something other than a type."""
    if "missing" not in context.expected:
        return None
    token = context.token
    negation, comparison = "", "=="
    if context.previous.text == "not":
        negation, comparison = "not ", "!="
    word = token.text.lower()
    if word in ("a", "an"):
        hint = f"drop the `{token.text}`"
    elif word in _FOREIGN_TYPES:
        hint = f"write `is {negation}{_FOREIGN_TYPES[word]}`"
    elif word in ("true", "false") or token.kind in (STRING, NUMBER):
        value = word if token.kind == NAME else shorten(token.text)
        hint = f"to compare with a value, write `{comparison} {value}`"
    elif word == "in":
        hint = f"write `{negation}in`, with no `is`"
    else:
        hint = did_you_mean(word, TYPE_NAMES, "the kinds are " + ", ".join(TYPE_NAMES))
    return context.diagnostic(f"`is` takes a kind of value, not {context.found}", hint)


def foreign_word(context: ErrorContext) -> Diagnostic | None:
    """Recognise a keyword in capitals, or another language's keyword."""
    word = context.token.text
    if context.token.kind != NAME:
        return None
    if word.lower() in context.expected:
        return context.diagnostic("grades and keywords are lower case", f"write `{word.lower()}`")
    if word in ("startswith", "endswith") and context.follows_value:
        return context.diagnostic(f"`{word}` is a function", f"write `{word}(a, b)`")
    for keyword in _FOREIGN_KEYWORDS.get(word, ()):
        if keyword in context.expected:
            return context.diagnostic(f"`{word}` cannot stand here", f"write `{keyword}`")
    return None


def foreign_block(context: ErrorContext) -> Diagnostic | None:
    """Recognise Python's colon, braces around a body, or a comma before a message."""
    token = context.token
    if context.open_bracket or context.in_message:
        return None
    if token.kind == ":":
        if "=" in context.expected:
            return context.diagnostic("no colon is needed here", "write `=`")
        return context.diagnostic("no colon is needed here", "remove it")
    if token.kind == "{" and "because" in context.expected:
        return context.diagnostic("a check or a rule has no braces around its body", "remove the `{` and its `}`")
    if token.kind == "," and "say" in context.expected:
        return context.diagnostic(
            "a comma cannot follow a condition", 'join conditions with `and`; give a message with `say "…"`'
        )
    return None


def adjacent_strings(context: ErrorContext) -> Diagnostic | None:
    """Recognise two strings side by side where only one can stand, as after `because`."""
    if not context.token.kind == context.previous.kind == STRING or "+" in context.expected or context.open_bracket:
        return None
    if context.token_at(-2).text in ("check", "rule", "measure"):
        return None
    hint = 'write them as one; text over several lines goes in """…"""'
    return context.diagnostic("two strings side by side are not joined", hint)


def bare_tuple(context: ErrorContext) -> Diagnostic | None:
    """Recognise a Python tuple."""
    token = context.token
    if token.kind == ")" and context.previous.kind == "(" and context.expects_value:
        return context.diagnostic("there are no tuples", "write a list: `[]`")
    is_bare = token.kind == "," and context.follows_value and not (context.open_bracket or context.in_message)
    if is_bare and context.statement_keyword.text == "let":
        return context.diagnostic("there are no tuples", "write a list: `[a, b]`")
    return None


# In the order in which they are tried.
COMMON_MISTAKES = (
    conflict_marker,
    broken_string,
    foreign_character,
    foreign_operator,
    method_call,
    negated_comparison,
    unknown_type,
    foreign_expression,
    foreign_word,
    foreign_block,
    adjacent_strings,
    bare_tuple,
)
