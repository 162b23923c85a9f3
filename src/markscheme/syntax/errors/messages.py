"""The message and hint for a token that the parser did not expect."""

from __future__ import annotations

from markscheme.diagnostics import Diagnostic, closest_match, did_you_mean
from markscheme.model.finding import GRADES
from markscheme.syntax.errors.common_mistakes import COMMON_MISTAKES
from markscheme.syntax.errors.context import CLAUSE_WORDS, STATEMENT_FORMS, STATEMENT_WORDS, ErrorContext, shorten
from markscheme.syntax.lalr import LalrParser
from markscheme.syntax.lexer import CLOSERS, END, NAME, NUMBER, STRING, Token
from markscheme.syntax.literals import BRACE_HINT
from markscheme.syntax.tables import load_tables

_GRADES_HINT = "the grades are fatal, risky, missed and harmless"
_BRANCH_HINT = 'a branch is `GRADE "message"` or `pass`, then `when CONDITION` or `otherwise`'
_ORDER_HINT = "the order is `because`, `when`, `for` and `let`; then each `require` or branch; then the examples"
_MEASURE_HINT = "a measure ends with one `mean VALUE` or `count VALUE`, which `by SPLIT` may follow"
_CLAUSE_FORMS = {
    ".": '`a.word`, or `a["b c"]` for any other key',
    "appears": "`a appears in b`",
    "conforms": "`a conforms to schema`",
    "strictly": "`a conforms strictly to schema`",
    "for": "`for item in LIST`",
    "say": '`say "message"`',
    "because": '`because "why"`',
    "catches": '`catches "trace.json"` or `catches {output: …}`',
    "allows": '`allows "trace.json"` or `allows {output: …}`',
    "replace": "`replace check …`, `replace rule …`, `replace measure …` or `replace let …`",
}
_TERMINALS = {NAME: "a name", STRING: "text in quotes", NUMBER: "a number", END: "nothing more"}


def explain(parser: LalrParser, statement_start: int) -> Diagnostic:
    """Return the most specific diagnostic for the parser's unexpected token.

    Each recogniser returns a diagnostic if the error is of its sort, and otherwise None. The first to return one
    wins.
    """
    context = ErrorContext(parser, statement_start)
    general = (
        _explain_bracket,
        _explain_missing_value,
        _explain_missing_else,
        _explain_header,
        _explain_branch,
        _explain_measure,
        _explain_body,
        _explain_misspelling,
    )
    for recognise in (*COMMON_MISTAKES, *general):
        if diagnostic := recognise(context):
            return diagnostic
    return _explain_unexpected(context)


def _took_keyword_for_name(context: ErrorContext) -> bool:
    """Return whether an unfinished expression has read the next clause's keyword as a name."""
    word = context.previous.text
    if not context.follows_name or context.in_message or word not in STATEMENT_WORDS + CLAUSE_WORDS:
        return False
    return bool(context.token_at(-2).text) and (context.begins_line(-1) or word in ("require", "say", "when"))


def _explain_bracket(context: ErrorContext) -> Diagnostic | None:
    token, opener = context.token, context.open_bracket
    is_closer = token.kind in CLOSERS.values()
    if opener is None:
        if is_closer and not context.expects_value:
            return context.diagnostic(f"this `{token.text}` closes nothing", "remove it, or add its opener")
        return None
    closer = CLOSERS[opener.kind]
    if is_closer and token.kind != closer:
        return context.diagnostic(f"`{token.text}` cannot close `{opener.text}`", f"write `{closer}` first")
    if context.at_boundary or _took_keyword_for_name(context):
        return context.diagnostic(f"this `{opener.text}` is never closed", f"add its `{closer}`", opener)
    if token.text == "for" and opener.kind == "{":
        return context.diagnostic("a comprehension builds a list, not an object", "write `[… for x in items]`")
    if token.text == "for" and context.follows_value:
        return context.diagnostic("a generator beside other items needs its own brackets", "write `[… for x in items]`")
    if token.kind == "," and "for" in context.expected and opener.kind == "(":
        hint = "there are no tuples: write a list, `[a, b]`; a generator beside other arguments needs its own brackets"
        return context.diagnostic("these parentheses can hold only one value", hint)
    if opener.kind == "{" and token.kind in ("=", ",", "}", "-") and context.expected == {":"}:
        return context.diagnostic(
            "an object's key needs `:` and a value", 'write `{a: 1, "b-c": 2}`, or `[a, b]` for a list'
        )
    return None


def _explain_missing_value(context: ErrorContext) -> Diagnostic | None:
    if _took_keyword_for_name(context):
        return _value_missing_after(context, context.token_at(-2))
    if not context.expects_value:
        return None
    if context.token.kind == END and context.previous.text:
        return _value_missing_after(context, context.previous)
    if context.in_message:
        hint = BRACE_HINT
    elif context.token.text == "not":
        hint = "put it in parentheses: `(not …)`"
    else:
        hint = "write a name, a number or quoted text"
    return context.diagnostic(f"expected a value, but found {context.found}", hint)


def _value_missing_after(context: ErrorContext, token: Token) -> Diagnostic:
    return context.diagnostic(f"a value is missing after `{shorten(token.text)}`", "finish the expression", token)


def _explain_missing_else(context: ErrorContext) -> Diagnostic | None:
    awaits_else = "else" in context.expected and NAME not in context.expected  # after a dot, any word would do
    if not awaits_else or not (context.at_boundary or context.token.kind in CLOSERS.values()):
        return None
    word = next(item for item in reversed(context.unfinished) if isinstance(item, Token) and item.text == "if")
    hint = "write `a if condition else b`; for a check that only sometimes applies, write `when` before `require`"
    return context.diagnostic("this `if` has no `else`", hint, word)


def _explain_header(context: ErrorContext) -> Diagnostic | None:
    """Recognise an error in the name or grade that opens a statement, or in the name of a `let` or `for`."""
    token, previous = context.token, context.previous
    if context.expected == set(GRADES):
        if context.at_boundary or token.kind != NAME or token.text == "for":
            return context.diagnostic(f"a grade is missing after {shorten(previous.text)}", _GRADES_HINT, previous)
        return context.diagnostic(f"{context.found} is not a grade", did_you_mean(token.text, GRADES, _GRADES_HINT))
    needs_string = context.expected == {STRING} or previous.text == "retire"
    if needs_string and token.kind == NAME and not context.at_boundary:
        what = "name" if previous.text in ("check", "rule", "measure", "retire") else "text"
        return context.diagnostic(f"the {what} after `{previous.text}` needs quotes", f'write {previous.text} "…"')
    if NAME in context.expected and token.text in load_tables().reserved:
        return context.diagnostic(f"`{token.text}` is a reserved word, and cannot be a name", "choose another name")
    if (token.kind == "," and context.token_at(-2).text == "for") or (token.kind == "(" and previous.text == "for"):
        return context.diagnostic("`for` takes one name", "write `for pair in pairs`, and use `pair[0]` and `pair[1]`")
    return None


def _explain_branch(context: ErrorContext) -> Diagnostic | None:
    token, previous = context.token, context.previous
    if previous.text in GRADES and context.expected == {STRING} and context.statement_keyword.text == "rule":
        hint = f'write `{previous.text} "what went wrong" when …`; only its branches have grades'
        return context.diagnostic(f"`{previous.text}` needs a message in a rule", hint, previous)
    if context.expected != {"when", "otherwise"}:
        return None
    if previous.text == "pass" and token.kind == STRING:
        return context.diagnostic("`pass` takes no message", "remove it, or make it a `#` comment")
    if context.at_boundary:
        return context.diagnostic("this branch has no `when` or `otherwise`", _BRANCH_HINT, previous)
    return None


def _explain_measure(context: ErrorContext) -> Diagnostic | None:
    """Recognise a measure that lacks its last line or goes on after it, and such a line outside a measure."""
    word, statement = context.token.text, context.statement_keyword.text
    if context.open_bracket or context.in_message:
        return None
    if statement != "measure":
        if word in ("mean", "count") and context.begins_line() and context.token_at(1).kind != "=":
            return context.diagnostic(f"this `{word}` belongs to no measure", 'begin one with `measure "name"`')
        return None
    if word in (*GRADES, "require", "say", "catches", "allows"):
        return context.diagnostic(f"a measure judges nothing, so it takes no `{word}`", _MEASURE_HINT)
    if "mean" in context.expected and (context.at_boundary or context.begins_line() or not context.follows_value):
        hint = did_you_mean(word, ("mean", "count", "because", "when"), _MEASURE_HINT)
        return context.diagnostic(f"expected `mean` or `count`, but found {context.found}", hint)
    if "use" in context.expected and (word in ("by", "for") or word in CLAUSE_WORDS):
        return context.diagnostic(f"`{word}` comes after the end of this measure", _MEASURE_HINT)
    if "use" in context.expected and word == ",":
        return context.diagnostic("`by`, `mean` and `count` each take one value", "write a list, such as `by [a, b]`")
    return None


def _explain_body(context: ErrorContext) -> Diagnostic | None:
    """Recognise a clause that is missing, out of order or in the wrong sort of statement."""
    word, statement = context.token.text, context.statement_keyword.text
    if context.open_bracket or context.in_message or not (context.at_boundary or word == "for"):
        return None
    is_in_head = {"because", "let"} <= context.expected
    if not is_in_head and "use" not in context.expected:
        return None
    if statement == "check" and word in (*GRADES, "pass", "otherwise"):
        return context.diagnostic("a check has one grade, and no branches", 'for several grades, write `rule "name"`')
    if statement == "rule" and word in ("require", "say", "otherwise"):
        return context.diagnostic(f"`{word}` cannot stand here in a rule", _BRANCH_HINT)
    if is_in_head and statement == "check":
        hint = "add `require CONDITION`, before any `catches` or `allows`"
        return context.diagnostic("this check has no `require`", hint, context.statement_keyword)
    if is_in_head:
        return context.diagnostic("this rule has no branch", _BRANCH_HINT, context.statement_keyword)
    if statement in ("check", "rule"):
        return context.diagnostic(f"`{word}` is out of order in this {statement}", _ORDER_HINT)
    if statement == "let":
        hint = "a `let` that comes after a `require` or a branch ends the check; move it up"
    else:
        hint = 'begin one with `check "name" GRADE` or `rule "name"`'
    return context.diagnostic(f"this `{word}` belongs to no check or rule", hint)


def _explain_misspelling(context: ErrorContext) -> Diagnostic | None:
    if context.token.kind != NAME:
        return None
    if context.token_at(1).kind == "=" and "let" in context.expected and context.begins_line():
        return context.diagnostic("a definition begins with `let`", f"write `let {shorten(context.token.text)} = …`")
    keyword = closest_match(context.token.text[:40], [kind for kind in context.expected if kind.isalpha()])
    if keyword:
        return context.diagnostic(f"{context.found} cannot stand here", f"did you mean `{keyword}`?")
    return None


def _explain_unexpected(context: ErrorContext) -> Diagnostic:
    """Return the general message, for an error that nothing else recognises."""
    expected = context.expected
    if context.follows_value and (context.open_bracket or not context.begins_line()):
        return context.diagnostic(f"{context.found} cannot follow this value", _after_value_hint(context))
    if "require" in expected:
        return context.diagnostic(
            f"expected `require`, but found {context.found}", "each condition begins with `require`"
        )
    if "pass" in expected:
        return context.diagnostic(f"expected a branch, but found {context.found}", f"{_BRANCH_HINT}; {_GRADES_HINT}")
    if {"check", "use"} <= expected:
        hint = f"a statement begins with {_format_alternatives(STATEMENT_WORDS)}; a comment begins with `#`"
        return context.diagnostic(f"expected a statement, but found {context.found}", hint)
    if "==" in expected:
        wanted = "an operator"
    elif NAME in expected:
        # Where any word will do, "a name" covers the reserved ones.
        wanted = _format_alternatives(sorted(expected - set(load_tables().reserved)))
    else:
        wanted = _format_alternatives(sorted(expected))
    return context.diagnostic(f"expected {wanted}, but found {context.found}", _form_hint(context))


def _form_hint(context: ErrorContext) -> str:
    if context.previous.text in _CLAUSE_FORMS:
        return f"the form is {_CLAUSE_FORMS[context.previous.text]}"
    if context.token_at(-2).text == "for":
        return f"the form is {_CLAUSE_FORMS['for']}"
    if context.open_bracket or context.follows_value or context.statement_keyword.text not in STATEMENT_FORMS:
        return ""
    return f"the form is `{STATEMENT_FORMS[context.statement_keyword.text]}`"


def _after_value_hint(context: ErrorContext) -> str:
    if context.in_message:
        return BRACE_HINT
    if context.token.kind == STRING and "say" in context.expected:
        return "put `say` before a message, or join two strings with `+`"
    if context.token.kind == context.previous.kind == STRING:
        if "," in context.expected:
            return "join two strings with `+`, or part them with a comma"
        return "join two strings with `+`"
    if context.token.text == "is" or "==" not in context.expected:
        return "put the comparison before it in parentheses"
    if "," in context.expected:
        return "a comma or an operator may be missing"
    return "an operator may be missing, or quotes"


def _format_alternatives(kinds: list[str] | tuple[str, ...]) -> str:
    names = [_TERMINALS.get(kind) or f"`{kind}`" for kind in kinds]
    if len(names) == 1:
        return names[0]
    return f"{', '.join(names[:-1])} or {names[-1]}"
