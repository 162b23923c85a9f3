"""Says why a condition came out as it did, from the values that the traced build recorded."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from markscheme.diagnostics import closest_match
from markscheme.engine.check.analysis import SPECIAL_FORMS, Analysis, Variable, is_literal
from markscheme.engine.explain.compared_fields import describe_field
from markscheme.engine.explain.comparisons import (
    describe_absent,
    describe_match,
    describe_present,
    describe_unequal,
    path_to_blame,
)
from markscheme.engine.explain.display import format_message, show, source
from markscheme.engine.explain.turns import TurnIndex
from markscheme.engine.explain.unpaired import find_unpaired
from markscheme.engine.functions.catalog import BUILTINS
from markscheme.engine.functions.registry import GraderError
from markscheme.engine.runtime.context import UNSET, EvalContext
from markscheme.engine.runtime.events import CheckEvent, Explanation
from markscheme.engine.runtime.undecided import BadOperand, Frame, Truncated, Unreadable, arrived_part, is_suite_error
from markscheme.engine.values import ANY, LIST, NUMBER, OBJECT, STRING, Missing, format_types
from markscheme.model.json_text import loads
from markscheme.model.paths import JsonPath, spell_path
from markscheme.syntax import nodes as n

_MAX_DETAILS = 6
_MAX_CONDITIONS = 200
_MAX_ITEMS_SEARCHED = 1000


def explain_event(
    event: CheckEvent, message_parts: list[Any] | None, context: EvalContext, frame: Frame, analysis: Analysis
) -> CheckEvent:
    """Return an event with its explanation. `message_parts` are the values of the check's own message, if any."""
    if event.grade is None and not event.undecided:
        return event
    explainer = _Explainer(context, analysis)
    loops = [head for head in event.check.node.heads if isinstance(head, n.For) and head in frame]
    loop_lines = {head: f"for {explainer.describe_loop(head, frame)}" for head in loops}
    clause = event.clause
    message = format_message(message_parts or [])
    problem = ""
    if event.cause is not None:
        problem = explainer.describe_cause(event.cause)
    elif event.undecided:
        deciding = (undecided for undecided in event.undecided if undecided.branch.grade == event.grade)
        branch, cause = next(deciding, event.undecided[0])
        problem = explainer.describe_cause(cause)
        if not isinstance(clause, n.Branch) or clause.grade != event.grade:
            clause, message = branch, ""
            problem += f", so the rule's {branch.grade or 'pass'} branch may hold"
    if clause is not None and clause is event.clause:
        if clause.condition:
            explainer.explain(clause.condition, frame)
        elif isinstance(event.check.node, n.Rule) and not event.undecided:
            # `otherwise` held because no branch before it did.
            for earlier in event.check.node.branches[:-1]:
                explainer.explain(earlier.condition, frame)
    reasons = list(dict.fromkeys(explainer.lines))[:_MAX_DETAILS]
    condition = source(clause.condition) if clause and clause.condition else _enclosing_condition(event)
    loop_values = [line for head, line in loop_lines.items() if head not in explainer.described_items]
    if reasons and set(reasons) <= set(explainer.described_items.values()):
        condition = ""  # the line about the item says it all
    if problem and message:
        message = f"{message} ({problem})"
    elif problem:
        message = problem
    elif not message:
        message = "; ".join(reasons) or f"{condition} is false"
        reasons = []
    paths = tuple(dict.fromkeys(explainer.paths))
    quotes = [
        quote for quote in explainer.quotes if not any(quote in line for line in (message, *loop_values, *reasons))
    ]
    details = (*loop_values, *reasons, *dict.fromkeys(quotes[:_MAX_DETAILS]))
    return event._replace(explanation=Explanation(message, condition, details, paths))


def describe_cause(cause: Exception, context: EvalContext, analysis: Analysis) -> str:
    """Return, in words, what stopped the evaluation of an expression."""
    return _Explainer(context, analysis).describe_cause(cause)


def _enclosing_condition(event: CheckEvent) -> str:
    """Return the source of the condition that holds the operand which stopped the check."""
    if not isinstance(event.cause, BadOperand):
        return ""
    operand = event.cause.operand.node
    for part in event.check.node.children():
        if isinstance(part, n.Require | n.When | n.Branch) and part.condition and operand in part.condition.walk():
            return source(part.condition)
    return ""


class _Explainer:
    """Collects the lines that explain a finding, and the places in the answer that they are about."""

    def __init__(self, context: EvalContext, analysis: Analysis) -> None:
        self.context = context
        self.analysis = analysis
        self.lines: list[str] = []
        self.paths: list[str] = []
        self.quotes: list[str] = []
        """A line for each turn whose text was used."""
        self.described_items: dict[n.For, str] = {}
        """For a loop over `fields` or `pairs`, the line that describes its item in place of its value."""
        self._turns = TurnIndex(context)
        self._conditions_seen = 0

    def describe_loop(self, loop: n.For, frame: Frame) -> str:
        """Return "NAME = VALUE" for a loop's variable."""
        self._add_turn(frame[loop])
        return f"{loop.name} = {self._turns.show(frame[loop])}"

    def describe_cause(self, cause: Exception) -> str:
        """Return, in words, what left a condition undecided."""
        if isinstance(cause, Truncated):
            return f"{cause.path} was cut off"
        if isinstance(cause, Unreadable):
            return "the answer holds no JSON"
        if isinstance(cause, GraderError):
            return str(cause)
        if isinstance(cause, RecursionError | MemoryError):
            return "a value or a chain of `let`s is too deep or too large to work with; simplify the check"
        if not isinstance(cause, BadOperand):
            return f"markscheme itself failed ({cause!r}); please report this with the check and the answer"
        if type(cause.value) is Missing and self._is_setting(cause.operand.node):
            name = source(cause.operand.node)
            return f"{name} is missing; set it with `replace let {name} = …`, or as a field of each case"
        description = self._describe_bad_operand(cause)
        if is_suite_error(cause):
            description += "; fix the case or the check"
        return description

    def _is_setting(self, node: n.Expr) -> bool:
        """Whether a name was defined as `let NAME = case.NAME`, as a pack's setting with no default is."""
        origin = self.analysis.origin(node)
        if not (isinstance(node, n.Name) and isinstance(origin, n.Field)):
            return False
        return origin.name == node.name and self.analysis.root(origin.base) == "case"

    def _describe_bad_operand(self, cause: BadOperand) -> str:
        node, value, frame = cause.operand.node, cause.value, cause.frame or {}
        self._add_path(node, frame)
        name = source(node)
        if cause.problem:
            if type(value) is Missing or is_literal(node) or show(value) in cause.problem:
                return f"{name} {cause.problem}"
            return f"{name} {cause.problem} (it is {show(value)})"
        if type(value) is Missing:
            return f"{name} is missing{self._why_missing(node, frame)}"
        wanted = cause.operand.wanted & ANY
        problem = f"is not {format_types(wanted)}"
        if type(value) is str:
            if wanted == NUMBER:
                problem += "; convert it with number(…) if that is meant"
            elif wanted & (LIST | OBJECT) and not wanted & STRING and _holds_json(value):
                problem += f"; it is text that holds JSON, so write json({name})"
        if is_literal(node):
            return f"{name} {problem}"
        return f"{name} is {show(value)}, which {problem}"

    def _why_missing(self, node: n.Expr, frame: Frame) -> str:
        """Return a remark in parentheses on where a missing value came from, or an empty string."""
        origin, frame = self._follow_lets(node, frame)
        while isinstance(origin, n.Field | n.Index) and type(frame.get(origin.base)) is Missing:
            origin, frame = self._follow_lets(origin.base, frame)
        facts = []
        if isinstance(origin, n.Field | n.Index) and origin.base in frame and not self.analysis.answer_field(origin):
            base = frame[origin.base]
            if unpaired := self._describe_unpaired(origin.base, frame):
                return f" ({unpaired})"
            facts.append(f"{source(origin.base)} is {self._turns.show(base)}")
            key = origin.name if isinstance(origin, n.Field) else frame.get(origin.index)
            if (
                type(base) is dict
                and type(key) is str
                and (close := closest_match(key, list(base)[:_MAX_ITEMS_SEARCHED]))
            ):
                facts.append(f"closest key: {show(close)}")
        else:
            if origin is not node:
                facts.append(f"{source(origin)} is missing")
            if isinstance(origin, n.Call) and self.analysis.bindings[origin.function] is SPECIAL_FORMS["step"]:
                facts.append(f"the steps are {show([step.get('name') for step in self.context.steps()])}")
            elif isinstance(origin, n.Call):
                facts += self._describe_values(origin.arguments, frame)
        if not facts:
            return ""
        return f" ({'; '.join(facts)})"

    def _follow_lets(self, node: n.Expr, frame: Frame) -> tuple[n.Expr, Frame]:
        """Return the expression that a `let` name stands for, with the values of its own evaluation."""
        while isinstance(node, n.Name) and isinstance(let := self.analysis.bindings[node], n.Let):
            if let.value not in self.context.frames.get(let, ()):
                break
            node, frame = let.value, self.context.frames[let]
        return node, frame

    def explain(self, node: n.Expr | None, frame: Frame) -> None:
        """Add the lines that say why a condition has the value that it has."""
        self._conditions_seen += 1
        if node is None or node not in frame or self._conditions_seen > _MAX_CONDITIONS:
            return
        node, frame = self._follow_lets(node, frame)
        match node:
            case n.Not():
                self.explain(node.operand, frame)
            case n.Logic():
                self._explain_logic(node, frame)
            case n.Conditional():
                self.explain(node.then if frame[node.condition] else node.otherwise, frame)
            case n.Compare():
                self._explain_chain(node, frame)
            case n.Is() if not frame[node] and not node.negated:
                self._add_values([node.operand], frame, f", which is not {_with_article(node.kind)}")
            case n.Is():
                self._add_values([node.operand], frame)
            case n.Call():
                self._explain_call(node, frame)
            case _:  # any other expression is explained by its value
                self._add_values([node], frame)

    def _explain_logic(self, node: n.Logic, frame: Frame) -> None:
        stop_at = node.operator == "or"
        if frame[node] is stop_at:
            self.explain(next(operand for operand in node.operands if frame[operand] is stop_at), frame)
        else:
            for operand in node.operands:
                self.explain(operand, frame)

    def _explain_call(self, node: n.Call, frame: Frame) -> None:
        function = self.analysis.bindings[node.function]
        arguments = [argument for argument in self.analysis.arguments[node] if argument]
        if isinstance(function, n.Let):
            self._add_values(arguments, frame)
            self.explain(function.value, frame[node, "frame"])
        elif function in (SPECIAL_FORMS["any"], SPECIAL_FORMS["all"]):
            (items,) = arguments
            stop_at = function.name == "any"
            if not (isinstance(items, n.Comprehension) and items.is_generator):
                self._explain_booleans(items, stop_at, frame)
            elif frame[node] is stop_at:
                self._explain_deciding_item(items, frame)
            else:
                self._add_values([items.clauses[0].items], frame, f", and {'no' if stop_at else 'every'} item fits")
        else:
            self._add_values(arguments, frame)

    def _explain_deciding_item(self, items: n.Comprehension, frame: Frame) -> None:
        """Explain `any` or `all` of a generator, by the item at which it stopped."""
        variables = {clause: self.describe_loop(clause, frame) for clause in items.clauses}
        start = len(self.lines)
        self.explain(items.element, frame)
        if undescribed := [text for clause, text in variables.items() if clause not in self.described_items]:
            self.lines.insert(start, f"at {', '.join(undescribed)}")

    def _explain_booleans(self, items: n.Expr, stop_at: bool, frame: Frame) -> None:
        """Explain `any` or `all` of a list, by the first item that decided it."""
        values = arrived_part(frame[items])
        index = next((index for index, value in enumerate(values) if value is stop_at), None)
        if index is None:
            self.lines.append(f"{source(items)} is {show(values)}")
            return
        self.lines.append(f"item {index} of {source(items)} is {show(stop_at)}")
        match items:
            case n.Comprehension(clauses=[clause]) if not clause.conditions:
                item = frame[clause.items][index]
                self._add_turn(item)
                self.lines.append(f"at {clause.name} = {self._turns.show(item)}")

    def _explain_chain(self, node: n.Compare, frame: Frame) -> None:
        """Explain every comparison of a chain that holds, or the first one that does not."""
        for index in range(len(node.operators)):
            if frame[node]:
                self._explain_comparison(node, index, frame)
            elif not frame[node, index]:
                self._explain_comparison(node, index, frame)
                return

    def _explain_comparison(self, node: n.Compare, index: int, frame: Frame) -> None:
        operator, holds = node.operators[index], frame[node, index]
        left, right = node.operands[index : index + 2]
        if self._explain_outcome(left, frame) or self._explain_outcome(right, frame):
            return
        if operator == "contains":
            operator, left, right = "in", right, left
        elif operator == "!=":
            operator, holds = "==", not holds
        elif operator == "not in":
            operator, holds = "in", not holds
        a, b = frame[left], frame[right]
        inner: JsonPath = ()  # where inside the two values the problem is
        match operator, holds:
            case "==", False:
                line, inner = describe_unequal(a, b, _name_unless_literal(left), _name_unless_literal(right))
                self.lines.append(line)
            case (("in" | "appears in"), True):
                self.lines.append(describe_present(a, b))
                if type(b) is list and a in b:
                    self._add_turn(b[b.index(a)])
            case (("in" | "appears in"), False):
                self.lines.append(describe_absent(a, b))
            case "matches", True:
                self.lines.append(describe_match(source(left), a, b))
            case "matches", False:
                self.lines.append(f"{show(a)} does not match {source(right)}")
            case (("conforms to" | "conforms strictly to"), False):
                inner, problem = frame[right, "schema"].explain(a)
                self.lines.append(f"{spell_path(inner, source(left))}: {problem}")
            case (("conforms to" | "conforms strictly to"), True):
                self._add_facts(self._describe_values([left], frame))
            case _:
                self._add_facts(self._describe_values([left, right], frame))
        for side in (left, right):
            self._add_path(side, frame, path_to_blame(frame[side], b if side is left else a, inner))
            if isinstance(side, n.Call | n.Arithmetic):
                self._add_values([part for part in side.children() if isinstance(part, n.Expr)], frame)

    def _explain_outcome(self, node: n.Expr, frame: Frame) -> bool:
        """If `node` is the `outcome` of an item in a loop over `fields`, describe that field and return True."""
        if not (isinstance(node, n.Field) and node.name == "outcome" and isinstance(node.base, n.Name)):
            return False
        variable = self.analysis.bindings[node.base]
        if not (isinstance(variable, Variable) and variable.loop):
            return False
        call, call_frame = self._follow_lets(variable.loop.items, frame)
        if not (isinstance(call, n.Call) and self.analysis.bindings[call.function] is BUILTINS["fields"]):
            return False
        got, want = filter(None, self.analysis.arguments[call])
        line, path = describe_field(frame[node.base], call, got, want, call_frame)
        self.described_items[variable.loop] = line
        self.lines.append(line)
        self._add_path(got, call_frame, path)
        return True

    def _describe_unpaired(self, node: n.Expr, frame: Frame) -> str:
        """If `node` is an item of `pairs` that has one side only, return a line that says so, and add its path."""
        unpaired = find_unpaired(node, frame.get(node), self.analysis)
        if unpaired is None:
            return ""
        self.described_items[unpaired.loop] = unpaired.line
        if self.context.value is not UNSET and (path := _find_container_paths(self.context).get(id(unpaired.item))):
            self.paths.append(spell_path(path))
        return unpaired.line

    def _add_values(self, nodes: list[n.Expr], frame: Frame, remark: str = "") -> None:
        """Add a line with the value of each expression, followed by `remark`."""
        for node in nodes:
            self._add_path(node, frame)
            is_missing = type(frame.get(node)) is Missing
            if is_missing and isinstance(node, n.Field) and (line := self._describe_unpaired(node.base, frame)):
                self.lines.append(line)
                continue
            for fact in self._describe_values([node], frame):
                if type(frame[node]) is Missing:
                    self._add_facts([fact + self._why_missing(node, frame)])
                else:
                    self._add_facts([fact + remark])

    def _add_facts(self, facts: list[str]) -> None:
        """Add each fact that no earlier line holds."""
        for fact in facts:
            if not any(line.startswith(f"{fact},") or line.endswith(f"but {fact}") for line in self.lines):
                self.lines.append(fact)

    def _add_path(self, node: n.Expr, frame: Frame, inner: JsonPath = ()) -> None:
        """Add the path of an expression's value and then `inner`, if it is in `output`, for a report to highlight."""
        node, frame = self._follow_lets(node, frame)
        if isinstance(node, n.Field | n.Index):
            self._add_turn(frame.get(node.base))
        self._add_turn(frame.get(node))
        if self.context.value is UNSET or node not in frame:
            return
        # Only lists and objects can be found by identity, so a scalar is found through its container.
        container = frame[node]
        keys: tuple[Any, ...] = inner
        if isinstance(node, n.Field) and node.base in frame:
            container, keys = frame[node.base], (node.name, *inner)
        elif isinstance(node, n.Index) and node.base in frame:
            key = frame.get(node.index, getattr(node.index, "value", None))
            container, keys = frame[node.base], (key, *inner)
        elif isinstance(node, n.Name) and isinstance(variable := self.analysis.bindings[node], Variable):
            items = variable.loop and frame.get(variable.loop.items)
            is_scalar = type(container) not in (list, dict)
            if is_scalar and type(items) is list and len(items) < _MAX_ITEMS_SEARCHED and container in items:
                container, keys = items, (items.index(container),)
        path = _find_container_paths(self.context).get(id(container))
        if path is not None and (path or keys) and all(type(key) in (str, int) for key in keys):
            self.paths.append(spell_path((*path, *keys)))

    def _add_turn(self, value: Any) -> None:
        """Add the path of the turn or call that a value came from, if any, and quote the turn if it is its text."""
        if path := self._turns.path_of(value):
            self.paths.append(path)
        if quote := self._turns.source_of(value):
            self.quotes.append(quote)

    def _describe_values(self, nodes: Iterable[n.Expr], frame: Frame) -> list[str]:
        """Return "SOURCE is VALUE" for each expression that was evaluated and is not a literal."""
        evaluated = (node for node in nodes if node in frame and not is_literal(node))
        return [f"{source(node)} is {self._turns.show(frame[node])}" for node in evaluated]


def _find_container_paths(context: EvalContext) -> dict[int, JsonPath]:
    """Return the path of each list and object in `output`, by its `id`. They are worked out once for each value."""
    if context.container_paths is not None:
        output, paths = context.container_paths
        if output is context.value:
            return paths
    paths = {}
    pending: list[tuple[Any, JsonPath]] = [(context.value, ())]
    while pending:
        value, path = pending.pop()
        members = arrived_part(value)
        if type(members) in (list, dict):
            paths[id(value)] = path
            keyed = members.items() if type(members) is dict else enumerate(members)
            pending += ((member, (*path, key)) for key, member in keyed)
    context.container_paths = context.value, paths
    return paths


def _name_unless_literal(node: n.Expr) -> str:
    return "" if is_literal(node) else source(node)


def _holds_json(text: str) -> bool:
    try:
        return type(loads(text)) in (dict, list)
    except (ValueError, RecursionError):
        return False


def _with_article(type_name: str) -> str:
    if type_name in ("missing", "null", "empty"):
        return type_name
    if type_name in ("integer", "object"):
        return f"an {type_name}"
    return f"a {type_name}"
