"""Says in plain words why the parser is stuck."""

from __future__ import annotations

from markscheme.diagnostics import Diagnostic, did_you_mean, nearest
from markscheme.model.finding import GRADES
from markscheme.syntax.errors.common_mistakes import HABITS
from markscheme.syntax.errors.context import CLAUSE_WORDS, STATEMENT_WORDS, ErrorContext, shorten
from markscheme.syntax.interpolation import BRACE_HINT
from markscheme.syntax.lalr import LalrParser
from markscheme.syntax.lexer import CLOSERS, END, NAME, NUMBER, STRING, Token
from markscheme.syntax.tables import load_tables

_GRADES_HINT = "the grades are fatal, risky, missed and harmless"
_ARM_HINT = 'a rule arm is `GRADE "message"` or `pass`, then `when CONDITION` or `otherwise`'
_ORDER_HINT = "the order is `because`, `when`, `for` and `let`; then each `require` or rule arm; then the examples"
_STATEMENT_FORMS = {
    "check": 'check "name" GRADE require CONDITION',
    "rule": 'rule "name" GRADE "message" when CONDITION',
    "let": "let name = VALUE",
    "retire": 'retire "name" because "reason"',
    "use": 'use "std/NAME"',
    "ship": "ship when CONDITION",
    "on": "on cut GRADE",
    "grade": 'grade GRADE "meaning"',
    "exempt": 'exempt output.lines[*].note because "reason"',
}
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
    "replace": "`replace check …`, `replace rule …` or `replace let …`",
}
_TERMINALS = {NAME: "a name", STRING: "text in quotes", NUMBER: "a number", END: "nothing more"}


def explain(automaton: LalrParser, statement_start: int) -> Diagnostic:
    scene = ErrorContext(automaton, statement_start)
    for recognise in (*HABITS, _bracket, _missing_value, _missing_else, _header, _arm, _body, _misspelling):
        if diagnostic := recognise(scene):
            return diagnostic
    return _unexpected(scene)


def _took_keyword_for_name(scene: ErrorContext) -> bool:
    word = scene.previous.text
    if not scene.follows_name or scene.in_message or word not in STATEMENT_WORDS + CLAUSE_WORDS:
        return False
    return bool(scene.near(-2).text) and (scene.begins_line(-1) or word in ("require", "say", "when"))


def _bracket(scene: ErrorContext) -> Diagnostic | None:
    token, opener = scene.token, scene.open_bracket
    is_closer = token.kind in CLOSERS.values()
    if opener is None:
        is_spare = is_closer and not scene.wants_value
        return scene.fault(f"this `{token.text}` closes nothing", "remove it, or add its opener") if is_spare else None
    closer = CLOSERS[opener.kind]
    if is_closer and token.kind != closer:
        return scene.fault(f"`{token.text}` cannot close `{opener.text}`", f"write `{closer}` first")
    if scene.at_boundary or _took_keyword_for_name(scene):
        return scene.fault(f"this `{opener.text}` is never closed", f"add its `{closer}`", opener)
    if token.text == "for" and opener.kind == "{":
        return scene.fault("a comprehension builds a list, not an object", "write `[… for x in items]`")
    if token.text == "for" and scene.follows_value:
        return scene.fault("a generator beside other items needs its own brackets", "write `[… for x in items]`")
    if token.kind == "," and "for" in scene.expected and opener.kind == "(":
        hint = "there are no tuples: write a list, `[a, b]`; a generator beside other arguments needs its own brackets"
        return scene.fault("these parentheses can hold only one value", hint)
    if opener.kind == "{" and token.kind in ("=", ",", "}", "-") and scene.expected == {":"}:
        return scene.fault("an object's key needs `:` and a value", 'write `{a: 1, "b-c": 2}`, or `[a, b]` for a list')
    return None


def _missing_value(scene: ErrorContext) -> Diagnostic | None:
    if _took_keyword_for_name(scene):
        return _value_missing_after(scene, scene.near(-2))
    if not scene.wants_value:
        return None
    if scene.token.kind == END and scene.previous.text:
        return _value_missing_after(scene, scene.previous)
    hint = "put it in parentheses: `(not …)`" if scene.token.text == "not" else "write a name, a number or quoted text"
    return scene.fault(f"expected a value, but found {scene.found}", BRACE_HINT if scene.in_message else hint)


def _value_missing_after(scene: ErrorContext, token: Token) -> Diagnostic:
    return scene.fault(f"a value is missing after `{shorten(token.text)}`", "finish the expression", token)


def _missing_else(scene: ErrorContext) -> Diagnostic | None:
    awaits_else = "else" in scene.expected and NAME not in scene.expected  # after a dot, any word would do
    if not awaits_else or not (scene.at_boundary or scene.token.kind in CLOSERS.values()):
        return None
    word = next(item for item in reversed(scene.unfinished) if isinstance(item, Token) and item.text == "if")
    hint = "write `a if condition else b`; for a check that only sometimes applies, write `when` before `require`"
    return scene.fault("this `if` has no `else`", hint, word)


def _header(scene: ErrorContext) -> Diagnostic | None:
    token, previous = scene.token, scene.previous
    if scene.expected == set(GRADES):
        if scene.at_boundary or token.kind != NAME or token.text == "for":
            return scene.fault(f"a grade is missing after {shorten(previous.text)}", _GRADES_HINT, previous)
        return scene.fault(f"{scene.found} is not a grade", did_you_mean(token.text, GRADES, _GRADES_HINT))
    if scene.expected == {STRING} and token.kind == NAME and not scene.at_boundary:
        what = "name" if previous.text in ("check", "rule", "retire") else "text"
        return scene.fault(f"the {what} after `{previous.text}` needs quotes", f'write {previous.text} "…"')
    if NAME in scene.expected and token.text in load_tables().reserved:
        return scene.fault(f"`{token.text}` is a reserved word, and cannot be a name", "choose another name")
    if (token.kind == "," and scene.near(-2).text == "for") or (token.kind == "(" and previous.text == "for"):
        return scene.fault("`for` takes one name", "write `for pair in pairs`, and use `pair[0]` and `pair[1]`")
    return None


def _arm(scene: ErrorContext) -> Diagnostic | None:
    token, previous = scene.token, scene.previous
    if previous.text in GRADES and scene.expected == {STRING} and scene.opening.text == "rule":
        hint = f'write `{previous.text} "what went wrong" when …`; only its arms have grades'
        return scene.fault(f"`{previous.text}` needs a message in a rule", hint, previous)
    if scene.expected != {"when", "otherwise"}:
        return None
    if previous.text == "pass" and token.kind == STRING:
        return scene.fault("`pass` takes no message", "remove it, or make it a `#` comment")
    return scene.fault("this rule arm has no `when` or `otherwise`", _ARM_HINT, previous) if scene.at_boundary else None


def _body(scene: ErrorContext) -> Diagnostic | None:
    word, statement = scene.token.text, scene.opening.text
    if scene.open_bracket or scene.in_message or not (scene.at_boundary or word == "for"):
        return None
    is_in_head = {"because", "let"} <= scene.expected
    if not is_in_head and "use" not in scene.expected:
        return None
    if statement == "check" and word in (*GRADES, "pass", "otherwise"):
        return scene.fault("a check has one grade, and no rule arms", 'for several grades, write `rule "name"`')
    if statement == "rule" and word in ("require", "say", "otherwise"):
        return scene.fault(f"`{word}` cannot stand here in a rule", _ARM_HINT)
    if is_in_head and statement == "check":
        hint = "add `require CONDITION`, before any `catches` or `allows`"
        return scene.fault("this check has no `require`", hint, scene.opening)
    if is_in_head:
        return scene.fault("this rule has no arm", _ARM_HINT, scene.opening)
    if statement in ("check", "rule"):
        return scene.fault(f"`{word}` is out of order in this {statement}", _ORDER_HINT)
    hint = "a `let` that comes after a `require` or a rule arm ends the check; move it up"
    hint = hint if statement == "let" else 'begin one with `check "name" GRADE` or `rule "name"`'
    return scene.fault(f"this `{word}` belongs to no check or rule", hint)


def _misspelling(scene: ErrorContext) -> Diagnostic | None:
    if scene.token.kind != NAME:
        return None
    if scene.near(1).kind == "=" and "let" in scene.expected and scene.begins_line():
        return scene.fault("a definition begins with `let`", f"write `let {shorten(scene.token.text)} = …`")
    keyword = nearest(scene.token.text[:40], [kind for kind in scene.expected if kind.isalpha()])
    return scene.fault(f"{scene.found} cannot stand here", f"did you mean `{keyword}`?") if keyword else None


def _unexpected(scene: ErrorContext) -> Diagnostic:
    expected = scene.expected
    if scene.follows_value and (scene.open_bracket or not scene.begins_line()):
        return scene.fault(f"{scene.found} cannot follow this value", _after_value_hint(scene))
    if "require" in expected:
        return scene.fault(f"expected `require`, but found {scene.found}", "each condition begins with `require`")
    if "pass" in expected:
        return scene.fault(f"expected a rule arm, but found {scene.found}", f"{_ARM_HINT}; {_GRADES_HINT}")
    if {"check", "use"} <= expected:
        hint = f"a statement begins with {_either(STATEMENT_WORDS)}; a comment begins with `#`"
        return scene.fault(f"expected a statement, but found {scene.found}", hint)
    wanted = "an operator" if "==" in expected else _either(sorted(expected - set(_spare_words(expected))))
    return scene.fault(f"expected {wanted}, but found {scene.found}", _form_hint(scene))


def _form_hint(scene: ErrorContext) -> str:
    if scene.previous.text in _CLAUSE_FORMS:
        return f"the form is {_CLAUSE_FORMS[scene.previous.text]}"
    if scene.near(-2).text == "for":
        return f"the form is {_CLAUSE_FORMS['for']}"
    form = None if scene.open_bracket or scene.follows_value else _STATEMENT_FORMS.get(scene.opening.text)
    return f"the form is `{form}`" if form else ""


def _spare_words(expected: set[str]) -> list[str]:
    """Where any word will do, "a name" covers the reserved ones."""
    return load_tables().reserved if NAME in expected else []


def _after_value_hint(scene: ErrorContext) -> str:
    if scene.in_message:
        return BRACE_HINT
    if scene.token.kind == STRING and "say" in scene.expected:
        return "put `say` before a message, or join two strings with `+`"
    if scene.token.kind == scene.previous.kind == STRING:
        return "join two strings with `+`" + ", or part them with a comma" * ("," in scene.expected)
    if scene.token.text == "is" or "==" not in scene.expected:
        return "put the comparison before it in parentheses"
    return "a comma or an operator may be missing" if "," in scene.expected else "an operator may be missing, or quotes"


def _either(kinds: list[str] | tuple[str, ...]) -> str:
    names = [_TERMINALS.get(kind) or f"`{kind}`" for kind in kinds]
    return " or ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
