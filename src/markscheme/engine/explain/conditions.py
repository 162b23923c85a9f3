"""Why a condition came out as it did, from the values that the traced build recorded."""

from __future__ import annotations

from typing import Any

from markscheme.diagnostics import nearest
from markscheme.engine.check.analysis import SPECIAL_FORMS, Analysis, NotLiteral, literal
from markscheme.engine.explain import comparisons as contrasts
from markscheme.engine.explain.display import fill_in, show, show_around, source
from markscheme.engine.explain.locations import locate
from markscheme.engine.functions.registry import GraderFault
from markscheme.engine.runtime.context import EvalContext
from markscheme.engine.runtime.events import Event, Explanation
from markscheme.engine.runtime.truncated import OPEN_TYPES, Truncated
from markscheme.engine.runtime.undecided import BadOperand, Frame, Unreadable, is_suites_fault
from markscheme.engine.runtime.values import ANY, LIST, NUMBER, OBJECT, STRING, Missing, name_kinds
from markscheme.extraction.strict import loads
from markscheme.model.paths import JsonPath, spell_path
from markscheme.syntax import nodes as n

_MAX_DETAILS = 6
_MAX_STEPS = 200


def explained(event: Event, said: list[Any] | None, subject: EvalContext, frame: Frame, analysis: Analysis) -> Event:
    if event.grade is None and not event.doubts:
        return event
    explainer = _Explainer(subject, analysis)
    step = event.step
    message = fill_in(said) if said is not None else ""
    problem = ""
    if event.cause is not None:
        problem = explainer.cause(event.cause)
    elif event.doubts:
        arm, doubt = next((pair for pair in event.doubts if pair[0].grade == event.grade), event.doubts[0])
        problem = explainer.cause(doubt)
        if step is None or getattr(step, "grade", None) != event.grade:
            step, message = arm, ""
            problem += f", so the rule's {arm.grade or 'pass'} arm may hold"
    if step is not None and step is event.step:
        if step.condition:
            explainer.why(step.condition, frame)
        elif isinstance(event.check.node, n.Rule) and not event.doubts:
            for earlier in event.check.node.branches[:-1]:
                explainer.why(earlier.condition, frame)
    reasons = list(dict.fromkeys(explainer.lines))[:_MAX_DETAILS]
    items = [
        f"for {head.name} = {show(frame[head])}"
        for head in event.check.node.heads
        if isinstance(head, n.For) and head in frame
    ]
    condition = source(step.condition) if step and step.condition else _enclosing_condition(event)
    if problem:
        message = f"{message} ({problem})" if message else problem
    elif not message:
        message, reasons = "; ".join(reasons) or f"{condition} is false", []
    explanation = Explanation(message, condition, (*items, *reasons), tuple(dict.fromkeys(explainer.paths)))
    return event._replace(explanation=explanation)


def describe_cause(cause: Exception, subject: EvalContext, analysis: Analysis) -> str:
    return _Explainer(subject, analysis).cause(cause)


def _enclosing_condition(event: Event) -> str:
    if not isinstance(event.cause, BadOperand):
        return ""
    at_fault = event.cause.operand.node
    for part in event.check.node.children():
        if isinstance(part, n.Require | n.When | n.Branch) and part.condition and at_fault in part.condition.walk():
            return source(part.condition)
    return ""


def _is_literal(node: n.Expr) -> bool:
    try:
        literal(node)
    except NotLiteral:
        return False
    return True


def _holds_json(text: str) -> bool:
    try:
        return type(loads(text)) in (dict, list)
    except (ValueError, RecursionError):
        return False


class _Explainer:
    def __init__(self, subject: EvalContext, analysis: Analysis) -> None:
        self.subject = subject
        self.analysis = analysis
        self.lines: list[str] = []
        self.paths: list[str] = []
        self._steps = 0

    def cause(self, cause: Exception) -> str:
        if isinstance(cause, Truncated):
            return f"{cause.path} was cut off"
        if isinstance(cause, Unreadable):
            return "the answer holds no JSON"
        if isinstance(cause, GraderFault):
            return str(cause)
        if isinstance(cause, RecursionError | MemoryError):
            return "a value or a chain of `let`s is too deep or too large to work with; simplify the check"
        if not isinstance(cause, BadOperand):
            return f"markscheme itself failed ({cause!r}); please report this with the check and the answer"
        advice = "; mend the case or the check" if is_suites_fault(cause) else ""
        return self._undecided(cause) + advice

    def _undecided(self, cause: BadOperand) -> str:
        node, value, frame = cause.operand.node, cause.value, cause.frame or {}
        self._locate(node, frame)
        name = source(node)
        if cause.problem:
            shown = (
                ""
                if type(value) is Missing or _is_literal(node) or show(value) in cause.problem
                else f" (it is {show(value)})"
            )
            return f"{name} {cause.problem}{shown}"
        if type(value) is Missing:
            return f"{name} is missing{self._why_missing(node, frame)}"
        wanted = cause.operand.wanted & ANY
        convert = "; convert it with number(…) if that is meant" if wanted == NUMBER and type(value) is str else ""
        if type(value) is str and wanted & (LIST | OBJECT) and not wanted & STRING and _holds_json(value):
            convert = f"; it is text that holds JSON, so write json({name})"
        given = name if _is_literal(node) else f"{name} is {show(value)}, which"
        return f"{given} is not {name_kinds(wanted)}{convert}"

    def _why_missing(self, node: n.Expr, frame: Frame) -> str:
        origin, frame = self._behind(node, frame)
        while isinstance(origin, n.Field | n.Index) and type(frame.get(origin.base)) is Missing:
            origin, frame = self._behind(origin.base, frame)
        if isinstance(origin, n.Field | n.Index) and origin.base in frame and not self.analysis.answer_field(origin):
            base = frame[origin.base]
            key = origin.name if isinstance(origin, n.Field) else frame.get(origin.index)
            close = nearest(key, list(base)[:1000]) if type(base) is dict and type(key) is str else None
            return f" ({source(origin.base)} is {show(base)}{f'; closest key: {show(close)}' if close else ''})"
        facts = self._facts(origin.arguments, frame) if isinstance(origin, n.Call) else []
        if isinstance(origin, n.Call) and self.analysis.bindings[origin.function] is SPECIAL_FORMS["step"]:
            facts = [f"the steps are {show([step.get('name') for step in self.subject.steps()])}"]
        if origin is not node:
            facts.insert(0, f"{source(origin)} is missing")
        return f" ({'; '.join(facts)})" if facts else ""

    def _behind(self, node: n.Expr, frame: Frame) -> tuple[n.Expr, Frame]:
        """The expression that a `let` name stands for, with the values of its own evaluation."""
        while isinstance(node, n.Name) and isinstance(let := self.analysis.bindings[node], n.Let):
            if let.value not in self.subject.frames.get(let, ()):
                break
            node, frame = let.value, self.subject.frames[let]
        return node, frame

    def why(self, node: n.Expr | None, frame: Frame) -> None:
        """Add the lines that say why a condition has the value that it has."""
        self._steps += 1
        if node is None or node not in frame or self._steps > _MAX_STEPS:
            return
        node, frame = self._behind(node, frame)
        match node:
            case n.Not():
                self.why(node.operand, frame)
            case n.Logic():
                decisive = node.operator == "or"
                deciding = [next(o for o in node.operands if frame[o] is decisive)] if frame[node] is decisive else []
                for operand in deciding or node.operands:
                    self.why(operand, frame)
            case n.Conditional():
                self.why(node.then if frame[node.condition] else node.otherwise, frame)
            case n.Compare():
                links = range(len(node.operators))
                for at in links if frame[node] else [next(at for at in links if not frame[node, at])]:
                    self._comparison(node, at, frame)
            case n.Is():
                self._state(
                    [node.operand],
                    frame,
                    f", which is not {_article(node.kind)}" if not frame[node] and not node.negated else "",
                )
            case n.Call():
                self._call(node, frame)
            case _:
                self._state([node], frame)

    def _call(self, node: n.Call, frame: Frame) -> None:
        function = self.analysis.bindings[node.function]
        arguments = [argument for argument in self.analysis.arguments[node] if argument]
        if isinstance(function, n.Let):
            self._state(arguments, frame)
            self.why(function.value, frame[node, "frame"])
        elif function in (SPECIAL_FORMS["any"], SPECIAL_FORMS["all"]):
            self._quantifier(arguments[0], frame[node] is (function.name == "any"), function.name == "any", frame)
        else:
            self._state(arguments, frame)

    def _quantifier(self, items: n.Expr, stopped: bool, decisive: bool, frame: Frame) -> None:
        if not (isinstance(items, n.Comprehension) and items.is_generator):
            values = frame[items].arrived if type(frame[items]) in OPEN_TYPES else frame[items]
            at = next((at for at, value in enumerate(values) if value is decisive), None)
            self.lines.append(
                f"{source(items)} is {show(values)}"
                if at is None
                else f"item {at} of {source(items)} is {show(decisive)}"
            )
            if (
                at is not None
                and isinstance(items, n.Comprehension)
                and len(items.clauses) == 1
                and not items.clauses[0].conditions
            ):
                self.lines.append(f"at {items.clauses[0].name} = {show(frame[items.clauses[0].items][at])}")
        elif stopped:
            self.lines.append("at " + ", ".join(f"{clause.name} = {show(frame[clause])}" for clause in items.clauses))
            self.why(items.element, frame)
        else:
            self._state([items.clauses[0].items], frame, f", and {'no' if decisive else 'every'} item fits")

    def _comparison(self, node: n.Compare, at: int, frame: Frame) -> None:
        operator, holds, sides = node.operators[at], frame[node, at], node.operands[at : at + 2]
        if operator == "contains":
            operator, sides = "in", sides[::-1]
        a, b = frame[sides[0]], frame[sides[1]]
        inner: JsonPath = ()
        if operator in ("==", "!=") and holds != (operator == "=="):
            names = ["" if _is_literal(side) else source(side) for side in sides]
            line, inner = contrasts.unequal(a, b, (names[0], names[1]))
            self.lines.append(line)
        elif operator in ("in", "not in", "appears in"):
            self.lines.append((contrasts.present if holds != (operator == "not in") else contrasts.absent)(a, b))
        elif operator == "matches":
            self.lines.append(self._match(sides[0], a, b) if holds else f"{show(a)} does not match {source(sides[1])}")
        elif operator.startswith("conforms") and not holds:
            inner, problem = frame[sides[1], "schema"].explain(a)
            self.lines.append(f"{spell_path(inner, source(sides[0]))}: {problem}")
        else:
            for fact in self._facts(sides[:1] if operator.startswith("conforms") else sides, frame):
                self._say(fact)
        for side in sides:
            self._locate(side, frame, inner)
            if isinstance(side, n.Call | n.Arithmetic):
                self._state([part for part in side.children() if isinstance(part, n.Expr)], frame)

    def _match(self, node: n.Expr, text: str, pattern: str) -> str:
        from markscheme.engine.functions.catalog import BUILTINS

        try:
            found = BUILTINS["find"].run(text, pattern)
        except GraderFault:
            found = None
        at = text.find(found) if type(found) is str and found else -1
        return f"{source(node)} has a match in {show_around(text, at, at + len(found)) if at >= 0 else show(text)}"

    def _state(self, nodes: list[n.Expr], frame: Frame, remark: str = "") -> None:
        for node in nodes:
            self._locate(node, frame)
            absent = type(frame.get(node)) is Missing
            for fact in self._facts([node], frame):
                self._say(fact + (self._why_missing(node, frame) if absent else remark))

    def _say(self, fact: str) -> None:
        """Add a fact, unless an earlier line already holds it."""
        if not any(line.startswith(f"{fact},") or line.endswith(f"but {fact}") for line in self.lines):
            self.lines.append(fact)

    def _facts(self, nodes: Any, frame: Frame) -> list[str]:
        return [f"{source(node)} is {show(frame[node])}" for node in nodes if node in frame and not _is_literal(node)]

    def _locate(self, node: n.Expr, frame: Frame, inner: JsonPath = ()) -> None:
        node, frame = self._behind(node, frame)
        if path := locate(node, inner, frame, self.subject, self.analysis):
            self.paths.append(path)


def _article(kind: str) -> str:
    return {"integer": "an integer", "object": "an object"}.get(kind) or (
        kind if kind in ("missing", "null", "empty") else f"a {kind}"
    )
