"""Find every fault that needs no answer: names, arity, conditions, regexes, schemas and files."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from markscheme.diagnostics import Diagnostic, MarkschemeError, did_you_mean, plural
from markscheme.engine.check import constants
from markscheme.engine.check.analysis import (
    ANSWER,
    BUILT_IN,
    CASE,
    COUNTS,
    ROOTS,
    SPECIAL_FORMS,
    UNKNOWN,
    Analysis,
    Binding,
    Variable,
)
from markscheme.engine.check.criteria import Criteria, DatedStatement
from markscheme.engine.functions.catalog import BUILTINS
from markscheme.engine.functions.registry import Builtin
from markscheme.engine.runtime.context import ANSWER_FIELDS
from markscheme.engine.runtime.truncated import OPEN_LIST
from markscheme.engine.runtime.values import (
    ABSENT,
    ANY,
    BOOLEAN,
    LIST,
    NULL,
    NUMBER,
    OBJECT,
    STRING,
    kind_of,
    name_kinds,
)
from markscheme.files.references import References
from markscheme.syntax import nodes as n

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


def match_arguments(call: n.Call, function: n.Let | Builtin) -> list[n.Expr | None]:
    """One argument for each parameter, with None for a default."""
    parameters = function.parameters or ()
    required = len(parameters) - (len(function.defaults) if isinstance(function, Builtin) else 0)
    variadic = isinstance(function, Builtin) and function.variadic
    spelled = ", ".join(name if at < required else f"{name}?" for at, name in enumerate(parameters))
    usage = f"write `{function.name}({spelled}{'…' if variadic else ''})`"

    def refusal(node: n.Node, message: str, hint: str = usage) -> MarkschemeError:
        return MarkschemeError(Diagnostic.at(node.span, message, hint))

    arguments: list[n.Expr | None] = list(call.arguments)
    if len(arguments) > len(parameters) and not variadic:
        most = ("at most " if required < len(parameters) else "") + plural(len(parameters), "argument")
        raise refusal(call, f"`{function.name}` takes {most}, not {len(arguments)}")
    arguments += [None] * (len(parameters) - len(arguments))
    for keyword in call.keywords:
        if keyword.name not in parameters:
            hint = did_you_mean(keyword.name, parameters, usage)
            raise refusal(keyword, f"`{function.name}` has no parameter `{keyword.name}`", hint)
        at = parameters.index(keyword.name)
        if arguments[at] is not None:
            raise refusal(keyword, f"`{keyword.name}` is given twice")
        arguments[at] = keyword.value
    if absent := [name for name, argument in zip(parameters[:required], arguments, strict=False) if argument is None]:
        raise refusal(call, f"`{function.name}` needs {plural(required, 'argument')}, and `{absent[0]}` is not given")
    return arguments


_ANSWER_KINDS = {
    "raw": STRING,
    "readable": BOOLEAN,
    "repaired": BOOLEAN,
    "repairs": LIST,
    "cut": LIST,
    "values": LIST | OPEN_LIST,
    "tool_calls": LIST,
}


class Scope(NamedTuple):
    placed: DatedStatement
    local: Mapping[str, Variable | n.Let]

    def with_names(self, *bindings: Variable | n.Let) -> Scope:
        return Scope(self.placed, {**self.local, **{binding.name: binding for binding in bindings}})


class Checker:
    def __init__(self, criteria: Criteria, references: References, functions: Mapping[str, Builtin]) -> None:
        self.criteria = criteria
        self.references = references
        self.functions = {**BUILT_IN, **functions}
        self.analysis = Analysis()
        self.faults: list[Diagnostic] = []
        self._unfinished: list[n.Let] = []
        self._next_bit = CASE

    def run(self) -> Analysis:
        for definition in self.criteria.lets.values():
            self._let(definition.node, Scope(definition.placed, {}))
        for criterion in self.criteria.checks:
            self._criterion(criterion.node, Scope(criterion.placed, {}))
        for placed in self.criteria.gates:
            assert isinstance(placed.node, n.ShipWhen)
            self._gate(placed.node, Scope(placed, {}))
        return self.analysis

    def _criterion(self, node: n.Check | n.Rule, outer: Scope) -> None:
        scope = self._heads(node.heads, outer)
        steps: tuple[n.Require | n.Branch, ...] = node.requires if isinstance(node, n.Check) else node.branches
        for step, before in zip(steps, (None, *steps), strict=False):
            if before is not None and before.condition is None:
                self._fault(step, "this rule arm comes after `otherwise`, so it never holds", "move `otherwise` last")
            if step.condition:
                self._condition(step.condition, scope)
            for part in step.message.parts if step.message else ():
                if not isinstance(part, str):
                    self._expression(part, scope)
        for example in node.examples:
            self._example(example, outer)

    def _heads(self, heads: tuple[n.Head, ...], scope: Scope) -> Scope:
        loops: list[Variable] = []
        for head in heads:
            if isinstance(head, n.When):
                self._condition(head.condition, scope)
            elif isinstance(head, n.For):
                scope = self._loop(head, scope)
                loops.append(self.analysis.loop_variables[head])
            elif isinstance(head, n.Let):
                if isinstance(scope.local.get(head.name), n.Let):
                    self._fault(head, f"`{head.name}` is already defined in this check", "choose another name")
                self.analysis.head_variables[head] = list(loops)
                self._let(head, scope)
                scope = scope.with_names(head)
        return scope

    def _example(self, example: n.Example, scope: Scope) -> None:
        trace = example.trace
        if isinstance(trace, n.Literal):
            with self._collecting():
                self.analysis.traces[example] = self.references.locate(str(trace.value), trace.span)
            return
        self._expression(trace, scope)
        if self.analysis.reads[trace]:
            self._fault(trace, "an example cannot read the answer or the case", "write its values out")

    def _gate(self, node: n.ShipWhen, scope: Scope) -> None:
        counts = self.analysis.parameters[node] = [Variable(name, self._bit(), kinds=NUMBER) for name in COUNTS]
        self._condition(node.condition, scope.with_names(*counts))
        if self.analysis.reads[node.condition] & (ANSWER | CASE):
            hint = f"it can read {', '.join(COUNTS)}"
            self._fault(node.condition, "`ship when` judges a whole arm, so it cannot read one answer or case", hint)

    def _let(self, node: n.Let, scope: Scope) -> None:
        if node in self.analysis.parameters:
            return
        parameters = self.analysis.parameters[node] = [Variable(name, self._bit()) for name in node.parameters or ()]
        self._unfinished.append(node)
        self._expression(node.value, scope.with_names(*parameters))
        self._unfinished.pop()

    def _loop(self, node: n.For, scope: Scope) -> Scope:
        self._expression(node.items, scope)
        variable = self.analysis.loop_variables[node] = Variable(node.name, self.analysis.reads[node.items], node)
        scope = scope.with_names(variable)
        for condition in node.conditions:
            self._condition(condition, scope)
        return scope

    def _condition(self, node: n.Expr, scope: Scope) -> None:
        self._expression(node, scope)
        self._must_be_boolean(node)

    def _must_be_boolean(self, node: n.Expr) -> None:
        kinds = self.analysis.kinds[node]
        if not kinds & BOOLEAN:
            test = ">= 0.8" if kinds & NUMBER else "is not missing" if kinds & ABSENT else "is not empty"
            message = f"a condition must be true or false, and this is {name_kinds(kinds & ANY)}"
            self._fault(node, message, f"say what must hold of it, such as `… {test}`")

    def _expression(self, node: n.Expr, scope: Scope) -> int:
        analysis = self.analysis
        analysis.reads[node] = 0
        kinds = analysis.kinds[node] = self._kinds(node, scope)
        for child in node.children():
            for part in (child,) if isinstance(child, n.Expr) else child.children():
                analysis.reads[node] |= analysis.reads.get(part, 0) if isinstance(part, n.Expr) else 0
        return kinds

    def _kinds(self, node: n.Expr, scope: Scope) -> int:
        match node:
            case n.Literal():
                return kind_of(node.value)
            case n.Name():
                return self._name(node, scope)
            case n.Call():
                return self._call(node, scope)
            case n.Not() | n.Logic():
                for operand in node.operands if isinstance(node, n.Logic) else (node.operand,):
                    self._condition(operand, scope)
                return BOOLEAN
            case n.Conditional():
                self._condition(node.condition, scope)
                return self._expression(node.then, scope) | self._expression(node.otherwise, scope)
            case n.Default():
                return self._expression(node.left, scope) & ~(NULL | ABSENT) | self._expression(node.right, scope)
            case n.Comprehension():
                for clause in node.clauses:
                    scope = self._loop(clause, scope)
                self._expression(node.element, scope)
                return LIST
            case n.ObjectOf():
                for entry in node.entries:
                    self._expression(entry.value, scope)
                return OBJECT
        return self._strict(node, [self._expression(c, scope) for c in node.children() if isinstance(c, n.Expr)])

    def _strict(self, node: n.Expr, operands: list[int]) -> int:
        """The kinds of an expression that evaluates all of its operands in the same scope."""
        match node:
            case n.Field() | n.Index():
                return self._field(node)
            case n.Slice():
                return operands[0] & (STRING | LIST) or STRING | LIST
            case n.Arithmetic(operator="+"):
                return operands[0] & operands[1] & (NUMBER | STRING | LIST) or NUMBER
            case n.Arithmetic() | n.Negate():
                return NUMBER
            case n.ListOf():
                return LIST
            case n.Compare():
                self._comparison(node)
        return BOOLEAN

    def _field(self, node: n.Field | n.Index) -> int:
        name = self.analysis.answer_field(node)
        if name is not None and name not in ANSWER_FIELDS:
            hint = did_you_mean(name, ANSWER_FIELDS, f"the answer's own JSON is `output`, so write `output.{name}`")
            self._fault(node, f"`answer` has no `{name}`; it has {', '.join(ANSWER_FIELDS)}", hint)
        return _ANSWER_KINDS.get(name or "", UNKNOWN)

    def _comparison(self, node: n.Compare) -> None:
        for operator, right in zip(node.operators, node.operands[1:], strict=True):
            with self._collecting():
                if operator == "matches":
                    constants.check_regex(right, self.analysis)
                elif operator.startswith("conforms"):
                    schema = constants.constant_schema(right, "strictly" in operator, self.analysis, self.references)
                    self.analysis.prepared[right] = schema

    def _name(self, node: n.Name, scope: Scope) -> int:
        binding = self._lookup(node.name, scope) or ROOTS.get(node.name)
        if binding is None and node.name not in self.functions:
            self._unknown(node, scope, "name", [*ROOTS, "true", "false", "null"])
            return UNKNOWN
        if binding is None or (isinstance(binding, n.Let) and binding.parameters is not None):
            self._fault(node, f"`{node.name}` is a function", f"call it: `{node.name}(…)`")
            return UNKNOWN
        return self._bind(node, binding)

    def _bind(self, node: n.Name, binding: Binding) -> int:
        analysis = self.analysis
        if isinstance(binding, Builtin):
            analysis.bindings[node] = binding
            analysis.reads[node] = ANSWER if binding is SPECIAL_FORMS["step"] else 0
            return binding.returns
        if not isinstance(binding, n.Let):
            analysis.bindings[node], analysis.reads[node] = binding, binding.reads
            return binding.kinds
        if binding in self._unfinished:
            circle = " → ".join(let.name for let in (*self._unfinished[self._unfinished.index(binding) :], binding))
            self._fault(node, f"`{node.name}` is defined through itself: {circle}", "a `let` cannot be recursive")
            return UNKNOWN
        if binding not in analysis.parameters:
            self._let(binding, Scope(self.criteria.lets[binding.name].placed, {}))
        own = sum(parameter.reads for parameter in analysis.parameters[binding])
        analysis.bindings[node], analysis.reads[node] = binding, analysis.reads[binding.value] & ~own
        return analysis.kinds[binding.value]

    def _lookup(self, name: str, scope: Scope) -> Variable | n.Let | None:
        if name in scope.local:
            return scope.local[name]
        definition = self.criteria.lets.get(name)
        if definition is None or definition.first.position >= scope.placed.position:
            return None
        # A pack's `answer` or `count` keeps its meaning, whatever the suite has named so.
        return None if scope.placed.in_pack and not definition.first.in_pack else definition.node

    def _function(self, node: n.Name, scope: Scope) -> n.Let | Builtin | None:
        binding = self._lookup(node.name, scope)
        if isinstance(binding, n.Let) and binding.parameters is not None:
            return binding
        if scope.placed.in_pack and node.name in BUILT_IN:
            return BUILT_IN[node.name]
        if node.name in self.functions:
            return self.functions[node.name]
        if binding or node.name in ROOTS:
            self._fault(node, f"`{node.name}` is a value, not a function", "drop the parentheses")
        else:
            self._unknown(node, scope, "function", list(self.functions))
        return None

    def _call(self, node: n.Call, scope: Scope) -> int:
        function = self._function(node.function, scope)
        kinds = UNKNOWN
        arguments: list[n.Expr | None] | None = None
        if function is not None:
            kinds = self._bind(node.function, function)
            with self._collecting():
                arguments = self.analysis.arguments[node] = match_arguments(node, function)
        pairing = arguments[2] if arguments and function is BUILTINS["without"] else None
        for argument in (*node.arguments, *(keyword.value for keyword in node.keywords)):
            if argument is pairing:
                self._pairing(argument, scope)
            else:
                self._expression(argument, scope)
        if arguments and isinstance(function, Builtin):
            with self._collecting():
                self._builtin_call(node, function, arguments)
        return kinds

    def _builtin_call(self, node: n.Call, function: Builtin, arguments: list[n.Expr | None]) -> None:
        first = arguments[0]
        if function.regex is not None and (pattern := arguments[function.regex]):
            constants.check_regex(pattern, self.analysis)
        elif function is SPECIAL_FORMS["table"] and first:
            self.analysis.prepared[node] = constants.load_table(first, self.analysis, self.references)
        elif function in (SPECIAL_FORMS["any"], SPECIAL_FORMS["all"]) and isinstance(first, n.Comprehension):
            self._must_be_boolean(first.element)

    def _pairing(self, node: n.Expr, scope: Scope) -> None:
        let = self._lookup(node.name, scope) if isinstance(node, n.Name) else None
        if isinstance(node, n.Name) and isinstance(let, n.Let) and len(let.parameters or ()) == 2:
            self.analysis.kinds[node] = self._bind(node, let)
            self._must_be_boolean(node)
        else:
            hint = "write `let same(a, b) = …` above, and then `by=same`"
            self._fault(node, "`by` must name a `let` that takes two arguments", hint)

    def _unknown(self, node: n.Name, scope: Scope, what: str, built_in: list[str]) -> None:
        later = self.criteria.lets.get(node.name)
        if later and later.node in self._unfinished:
            hint = "a `let` cannot be recursive"
        elif later:
            hint = f"it is defined later, at {later.node.span.place}; a `let` is visible from there on"
        else:
            otherwise = f'for text write "{node.name}"; for a field, output.{node.name} or input.{node.name}'
            known = [*scope.local, *self.criteria.lets, *built_in]
            hint = name_hint(node.name, known, otherwise if what == "name" else "docs/functions.md lists them all")
        self._fault(node, f"unknown {what} `{node.name}`", hint)

    def _bit(self) -> int:
        self._next_bit <<= 1
        return self._next_bit

    def _fault(self, node: n.Node, message: str, hint: str) -> None:
        self.faults.append(Diagnostic.at(node.span, message, hint))

    @contextmanager
    def _collecting(self) -> Iterator[None]:
        try:
            yield
        except MarkschemeError as error:
            self.faults += error.diagnostics
