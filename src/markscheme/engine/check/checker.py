"""Finds every error that needs no answer: names, arity, conditions, regexes, schemas and files."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple, assert_never

from markscheme.diagnostics import Diagnostic, MarkschemeError, did_you_mean
from markscheme.engine.check import constants
from markscheme.engine.check.analysis import (
    BY_RESULTS,
    GATE_COUNTS,
    LANGUAGE_FUNCTIONS,
    ON_ANSWER,
    ON_CASE,
    RATE_READER,
    ROOTS,
    SPECIAL_FORMS,
    UNKNOWN,
    Analysis,
    Binding,
    Variable,
    concrete,
)
from markscheme.engine.check.calls import match_arguments
from markscheme.engine.check.hints import hint_for_name
from markscheme.engine.criteria import Criteria, DatedStatement
from markscheme.engine.functions.registry import Builtin
from markscheme.engine.runtime.context import ANSWER_FIELDS
from markscheme.engine.runtime.undecided import OPEN_LIST
from markscheme.engine.values import (
    ABSENT,
    ANY,
    BOOLEAN,
    LIST,
    NULL,
    NUMBER,
    OBJECT,
    STRING,
    format_types,
    type_of,
)
from markscheme.files.references import References
from markscheme.syntax import nodes as n

_ANSWER_FIELD_TYPES = {
    "raw": STRING,
    "readable": BOOLEAN,
    "repaired": BOOLEAN,
    "repairs": LIST,
    "cut": LIST,
    "values": LIST | OPEN_LIST,
    "tool_calls": LIST,
}


class Scope(NamedTuple):
    """Where an expression stands: its statement, and the local names that it can see."""

    statement: DatedStatement
    local: Mapping[str, Variable | n.Let]

    def with_names(self, *bindings: Variable | n.Let) -> Scope:
        """Return this scope with more local names."""
        return Scope(self.statement, {**self.local, **{binding.name: binding for binding in bindings}})


class Checker:
    """Resolves names and infers types in the criteria. It collects every error in `errors`, and raises none."""

    def __init__(self, criteria: Criteria, references: References, functions: Mapping[str, Builtin]) -> None:
        self.criteria = criteria
        self.references = references
        self.functions = {**LANGUAGE_FUNCTIONS, **functions}
        self.analysis = Analysis()
        self.errors: list[Diagnostic] = []
        self._lets_in_progress: list[n.Let] = []
        self._last_bit = ON_CASE

    def run(self) -> Analysis:
        """Check every `let`, check, rule, measure and gate, and return what was learned."""
        for definition in self.criteria.lets.values():
            self._check_let(definition.node, Scope(definition.statement, {}))
        for criterion in self.criteria.checks:
            self._check_criterion(criterion.node, Scope(criterion.statement, {}))
        for measure in self.criteria.measures:
            self._check_measure(measure.node, Scope(measure.statement, {}))
        for gate, statement in self.criteria.gates.items():
            self._check_gate(gate, Scope(statement, {}))
        return self.analysis

    def _check_criterion(self, node: n.Check | n.Rule, outer: Scope) -> None:
        scope = self._check_heads(node.heads, outer)
        after_otherwise = False
        for clause in node.children():
            if not isinstance(clause, n.Require | n.Branch):
                continue
            if after_otherwise:
                self._error(clause, "this branch comes after `otherwise`, so it never holds", "move `otherwise` last")
            after_otherwise = clause.condition is None
            if clause.condition:
                self._check_condition(clause.condition, scope)
            if clause.message:
                self._check_operands(clause.message, scope)
        for example in node.examples:
            self._check_example(example, outer)

    def _check_measure(self, node: n.Measure, outer: Scope) -> None:
        types, *_ = self._check_operands(node.summary, self._check_heads(node.heads, outer))
        if node.summary.kind == "mean" and not types & (NUMBER | BOOLEAN):
            message = f"`mean` takes a number, or true or false, and this is {format_types(types & ANY)}"
            self._error(node.summary.value, message, "write `count` to see how often each value comes")

    def _check_heads(self, heads: tuple[n.Head, ...], scope: Scope) -> Scope:
        """Check the `when`, `for` and `let` lines of a check, and return the scope that they make."""
        loops: list[Variable] = []
        for head in heads:
            if isinstance(head, n.When):
                self._check_condition(head.condition, scope)
            elif isinstance(head, n.For):
                scope = self._check_loop(head, scope)
                loops.append(self.analysis.loop_variables[head])
            elif isinstance(head, n.Let):
                if isinstance(scope.local.get(head.name), n.Let):
                    self._error(head, f"`{head.name}` is already defined in this check", "choose another name")
                self.analysis.head_variables[head] = list(loops)
                self._check_let(head, scope)
                scope = scope.with_names(head)
            elif not isinstance(head, n.Because):
                assert_never(head)
        return scope

    def _check_example(self, example: n.Example, scope: Scope) -> None:
        trace = example.trace
        if isinstance(trace, n.Literal):
            with self._collecting_errors():
                self.analysis.example_files[example] = self.references.locate(str(trace.value), trace.span)
            return
        self._check_expression(trace, scope)
        if self.analysis.depends_on[trace]:
            self._error(trace, "an example cannot read the answer or the case", "write its values out")

    def _check_gate(self, node: n.ShipWhen, scope: Scope) -> None:
        counts = self.analysis.parameters[node] = [
            Variable(name, self._new_dependency_bit(), types=NUMBER) for name in (*GATE_COUNTS, RATE_READER)
        ]
        self._check_condition(node.condition, scope.with_names(*counts))
        if self.analysis.depends_on[node.condition] & (ON_ANSWER | ON_CASE):
            hint = f"it can read {', '.join(GATE_COUNTS)} and rate(…)"
            self._error(node.condition, "`ship when` judges a whole arm, so it cannot read one answer or case", hint)

    def _check_let(self, node: n.Let, scope: Scope) -> None:
        if node in self.analysis.parameters:
            return
        parameters = self.analysis.parameters[node] = [
            Variable(name, self._new_dependency_bit()) for name in node.parameters or ()
        ]
        self._lets_in_progress.append(node)
        self._check_expression(node.value, scope.with_names(*parameters))
        self._lets_in_progress.pop()

    def _check_loop(self, node: n.For, scope: Scope) -> Scope:
        self._check_expression(node.items, scope)
        variable = self.analysis.loop_variables[node] = Variable(node.name, self.analysis.depends_on[node.items], node)
        scope = scope.with_names(variable)
        for condition in node.conditions:
            self._check_condition(condition, scope)
        return scope

    def _check_condition(self, node: n.Expr, scope: Scope) -> None:
        self._check_expression(node, scope)
        self._must_be_boolean(node)

    def _must_be_boolean(self, node: n.Expr) -> None:
        types = self.analysis.types[node]
        if types & BOOLEAN:
            return
        if types & NUMBER:
            test = ">= 0.8"
        elif types & ABSENT:
            test = "is not missing"
        else:
            test = "is not empty"
        message = f"a condition must be true or false, and this is {format_types(types & ANY)}"
        self._error(node, message, f"say what must hold of it, such as `… {test}`")

    def _check_expression(self, node: n.Expr, scope: Scope) -> int:
        """Check an expression, record its types and what it depends on, and return its types."""
        depends_on = self.analysis.depends_on
        depends_on[node] = 0
        types = self.analysis.types[node] = self._infer_types(node, scope)
        for child in node.children():
            # A `for` clause or a `name: value` entry is no expression, but holds some.
            parts = (child,) if isinstance(child, n.Expr) else child.children()
            for part in parts:
                if isinstance(part, n.Expr):
                    depends_on[node] |= depends_on.get(part, 0)
        return types

    def _check_operands(self, node: n.Node, scope: Scope) -> list[int]:
        """Check the expressions directly below a node, and return the types of each."""
        return [self._check_expression(child, scope) for child in node.children() if isinstance(child, n.Expr)]

    def _infer_types(self, expression: n.Expr, scope: Scope) -> int:
        match node := concrete(expression):
            case n.Literal():
                return type_of(node.value)
            case n.Name():
                return self._check_name(node, scope)
            case n.Call():
                return self._check_call(node, scope)
            case n.Field() | n.Index():
                self._check_operands(node, scope)
                return self._check_field(node)
            case n.Slice():
                base, *_ = self._check_operands(node, scope)
                return (base & (STRING | LIST)) or (STRING | LIST)
            case n.Arithmetic(operator="+"):
                left, right = self._check_operands(node, scope)
                return (left & right & (NUMBER | STRING | LIST)) or NUMBER
            case n.Arithmetic() | n.Negate():
                self._check_operands(node, scope)
                return NUMBER
            case n.Compare():
                self._check_operands(node, scope)
                self._check_comparison(node)
                return BOOLEAN
            case n.Is():
                self._check_expression(node.operand, scope)
                return BOOLEAN
            case n.Not():
                self._check_condition(node.operand, scope)
                return BOOLEAN
            case n.Logic():
                for operand in node.operands:
                    self._check_condition(operand, scope)
                return BOOLEAN
            case n.Conditional():
                self._check_condition(node.condition, scope)
                return self._check_expression(node.then, scope) | self._check_expression(node.otherwise, scope)
            case n.Default():
                left, right = self._check_operands(node, scope)
                return (left & ~(NULL | ABSENT)) | right
            case n.Comprehension():
                for clause in node.clauses:
                    scope = self._check_loop(clause, scope)
                self._check_expression(node.element, scope)
                return LIST
            case n.ListOf():
                self._check_operands(node, scope)
                return LIST
            case n.ObjectOf():
                for entry in node.entries:
                    self._check_expression(entry.value, scope)
                return OBJECT
            case _:
                assert_never(node)

    def _check_field(self, node: n.Field | n.Index) -> int:
        name = self.analysis.answer_field(node)
        if name is not None and name not in ANSWER_FIELDS:
            hint = did_you_mean(name, ANSWER_FIELDS, f"the answer's own JSON is `output`, so write `output.{name}`")
            self._error(node, f"`answer` has no `{name}`; it has {', '.join(ANSWER_FIELDS)}", hint)
        return _ANSWER_FIELD_TYPES.get(name or "", UNKNOWN)

    def _check_comparison(self, node: n.Compare) -> None:
        for operator, right in zip(node.operators, node.operands[1:], strict=True):
            with self._collecting_errors():
                if operator == "matches":
                    constants.check_regex(right, self.analysis)
                elif operator.startswith("conforms"):
                    schema = constants.load_constant_schema(
                        right, "strictly" in operator, self.analysis, self.references
                    )
                    self.analysis.prepared[right] = schema

    def _check_name(self, node: n.Name, scope: Scope) -> int:
        binding = self._lookup(node.name, scope) or ROOTS.get(node.name)
        if binding is None and node.name not in self.functions:
            self._report_unknown(node, scope, "name", [*ROOTS, "true", "false", "null"])
            return UNKNOWN
        if binding is None or (isinstance(binding, n.Let) and binding.parameters is not None):
            self._error(node, f"`{node.name}` is a function", f"call it: `{node.name}(…)`")
            return UNKNOWN
        return self._bind(node, binding)

    def _bind(self, node: n.Name, binding: Binding) -> int:
        """Record what a name refers to, and return its types."""
        analysis = self.analysis
        if isinstance(binding, Builtin):
            analysis.bindings[node] = binding
            analysis.depends_on[node] = 0
            if binding is SPECIAL_FORMS["step"]:
                analysis.depends_on[node] = ON_ANSWER
            return binding.returns
        if not isinstance(binding, n.Let):
            analysis.bindings[node] = binding
            analysis.depends_on[node] = binding.depends_on
            return binding.types
        if binding in self._lets_in_progress:
            cycle = " → ".join(
                let.name for let in (*self._lets_in_progress[self._lets_in_progress.index(binding) :], binding)
            )
            self._error(node, f"`{node.name}` is defined through itself: {cycle}", "a `let` cannot be recursive")
            return UNKNOWN
        if binding not in analysis.parameters:
            self._check_let(binding, Scope(self.criteria.lets[binding.name].statement, {}))
        parameter_bits = sum(parameter.depends_on for parameter in analysis.parameters[binding])
        analysis.bindings[node] = binding
        analysis.depends_on[node] = analysis.depends_on[binding.value] & ~parameter_bits
        return analysis.types[binding.value]

    def _lookup(self, name: str, scope: Scope) -> Variable | n.Let | None:
        """Return the variable or `let` that a name refers to, if one is visible here."""
        if name in scope.local:
            return scope.local[name]
        definition = self.criteria.lets.get(name)
        if definition is None or definition.first.position >= scope.statement.position:
            return None
        # A pack's `answer` or `count` keeps its meaning, whatever the suite has named so.
        if scope.statement.in_pack and not definition.first.in_pack:
            return None
        return definition.node

    def _find_function(self, node: n.Name, scope: Scope) -> n.Let | Builtin | None:
        binding = self._lookup(node.name, scope)
        if isinstance(binding, n.Let) and binding.parameters is not None:
            return binding
        if scope.statement.in_pack and node.name in LANGUAGE_FUNCTIONS:
            return LANGUAGE_FUNCTIONS[node.name]
        if node.name in self.functions:
            return self.functions[node.name]
        if binding or node.name in ROOTS:
            self._error(node, f"`{node.name}` is a value, not a function", "drop the parentheses")
        else:
            self._report_unknown(node, scope, "function", list(self.functions))
        return None

    def _check_call(self, node: n.Call, scope: Scope) -> int:
        function = self._find_function(node.function, scope)
        types = UNKNOWN
        arguments: list[n.Expr | None] | None = None
        if function is not None:
            types = self._bind(node.function, function)
            with self._collecting_errors():
                arguments = self.analysis.arguments[node] = match_arguments(node, function)
        by, by_results = None, 0
        if arguments and isinstance(function, Builtin) and function in BY_RESULTS:
            _, _, by = arguments
            by_results = BY_RESULTS[function]
        for argument in (*node.arguments, *(keyword.value for keyword in node.keywords)):
            if argument is by:
                self._check_by(argument, by_results, scope)
            else:
                self._check_expression(argument, scope)
        if arguments and isinstance(function, Builtin):
            with self._collecting_errors():
                self._check_builtin_call(node, function, arguments, scope)
        return types

    def _check_builtin_call(
        self, node: n.Call, function: Builtin, arguments: list[n.Expr | None], scope: Scope
    ) -> None:
        first = arguments[0]
        if function.regex is not None and (pattern := arguments[function.regex]):
            constants.check_regex(pattern, self.analysis)
        elif function is SPECIAL_FORMS["table"] and first:
            self.analysis.prepared[node] = constants.load_table(first, self.analysis, self.references)
        elif function is SPECIAL_FORMS["sql"] and first:
            from markscheme.engine.check.databases import prepare_query

            self.analysis.prepared[node] = prepare_query(first, self.analysis, self.references)
        elif function in (SPECIAL_FORMS["any"], SPECIAL_FORMS["all"]) and isinstance(first, n.Comprehension):
            self._must_be_boolean(first.element)
        elif function is SPECIAL_FORMS["rate"] and first:
            if RATE_READER not in scope.local:
                hint = 'it is a figure of a whole arm: write `ship when rate("name") >= 0.95`'
                self._error(node, "`rate` exists only in `ship when`", hint)
            self.analysis.prepared[node] = scope.local.get(RATE_READER)
            constants.check_rate_name(first, self.analysis, self.criteria)

    def _check_by(self, node: n.Expr, results: int, scope: Scope) -> None:
        """Check the `by` argument of `without` or `pairs`, the one place where a function is passed by name."""
        if isinstance(node, n.Name):
            let = self._lookup(node.name, scope)
            if isinstance(let, n.Let) and len(let.parameters or ()) == 2:
                types = self.analysis.types[node] = self._bind(node, let)
                if results == BOOLEAN:
                    self._must_be_boolean(node)
                elif not types & results:
                    message = f"`{node.name}` gives {format_types(types & ANY)}, which is not a score"
                    self._error(node, message, "make it give a number, or true or false")
                return
        hint = "write `let same(a, b) = …` above, and then `by=same`"
        self._error(node, "`by` must name a `let` that takes two arguments", hint)

    def _report_unknown(self, node: n.Name, scope: Scope, what: str, built_in: list[str]) -> None:
        later = self.criteria.lets.get(node.name)
        if later and later.node in self._lets_in_progress:
            hint = "a `let` cannot be recursive"
        elif later:
            hint = f"it is defined later, at {later.node.span.place}; a `let` is visible from there on"
        else:
            otherwise = "docs/functions.md lists them all"
            if what == "name":
                otherwise = f'for text write "{node.name}"; for a field, output.{node.name} or input.{node.name}'
            hint = hint_for_name(
                node.name, [*filter(str.isidentifier, scope.local), *self.criteria.lets, *built_in], otherwise
            )
        self._error(node, f"unknown {what} `{node.name}`", hint)

    def _new_dependency_bit(self) -> int:
        self._last_bit <<= 1
        return self._last_bit

    def _error(self, node: n.Node, message: str, hint: str) -> None:
        self.errors.append(Diagnostic.at(node.span, message, hint))

    @contextmanager
    def _collecting_errors(self) -> Iterator[None]:
        """Add the diagnostics of an error raised in the block to `errors`, and go on."""
        try:
            yield
        except MarkschemeError as error:
            self.errors += error.diagnostics
