"""Lint rules about whole files and statements: those that are undated, unexplained, unfinished or never used."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from markscheme.diagnostics import Diagnostic, MarkschemeError
from markscheme.engine.criteria import Criterion
from markscheme.engine.program import Program
from markscheme.model.answer import Answer
from markscheme.suite.loaded import LoadedSuite
from markscheme.syntax import nodes as n
from markscheme.syntax.canonical import canonical


def find_undated_files(suite: LoadedSuite) -> Iterator[Diagnostic]:
    """A warning for each check file with no date in its name, unless another file loads it with `use`."""
    prefix = ""
    if suite.layout and suite.layout.name:
        prefix = f"{suite.layout.name}."
    for file in suite.files:
        if not (file.date or file.used):
            path = file.tree.source.path
            name = f"{prefix}YYYY-MM-DD-{os.path.basename(path).removeprefix(prefix)}"
            yield Diagnostic("this file is undated, so it has no place in the history", f"name it {name}", path)


def find_unexplained_fatals(program: Program) -> Iterator[Diagnostic]:
    """A warning for each fatal check with no `because`."""
    for check in _own_checks(program):
        if check.grade == "fatal" and not check.because.strip():
            hint = 'say what cannot be undone, for whoever it blocks: because "…"'
            yield Diagnostic.at(check.node.span, f"{check.name!r} is fatal, and has no `because`", hint)


def find_unfinished_checks(program: Program) -> Iterator[Diagnostic]:
    """A warning for each check that only says `require true`, as `grade add` leaves it."""
    for check in program.checks:
        if not isinstance(check.node, n.Check):
            continue
        requires = check.node.requires
        if requires and all(_is_true(require.condition) for require in requires):
            hint = "put what a right answer must do in place of `true`"
            yield Diagnostic.at(requires[0].span, f"{check.name!r} is unfinished, and passes every answer", hint)


def find_idle_checks(program: Program, applied: Sequence[bool]) -> Iterator[Diagnostic]:
    """A warning for each check that applied to no graded answer. `applied` is indexed by the check's number.

    A pack has checks for many uses, so one of those is mentioned only if the suite has set it up.
    """
    idle = [check for check in program.checks if not applied[check.number]]
    mentioned = [check for check in idle if not check.statement.in_pack or _is_configured(check, program)]
    for check in mentioned:
        span = check.node.span
        hint = "add a case that meets its `when` or `for`"
        yield Diagnostic(f"{check.name!r} applied to no answer", hint, span.source.path, span.line)
    if idle and not mentioned and not any(applied):
        hint = "a pack's checks wait for their settings: give those with `replace let`, or add a check of your own"
        yield Diagnostic("no check applied to any answer, so nothing was tested", hint)


def _is_configured(check: Criterion, program: Program) -> bool:
    """Whether the suite has replaced a setting that decides where a pack's check applies."""
    lets = program.criteria.lets
    pending: list[n.Node] = [head for head in check.node.heads if isinstance(head, n.When | n.For)]
    reached: set[str] = set()
    while pending:
        names = {node.name for node in pending.pop().walk() if isinstance(node, n.Name) and node.name in lets}
        pending += [lets[name].node for name in names - reached]
        reached |= names
    return any(not lets[name].statement.in_pack for name in reached)


def find_unused_lets(suite: LoadedSuite) -> Iterator[Diagnostic]:
    """A warning for each `let` that nothing uses, but for those in a library."""
    criteria = suite.program.criteria
    bindings = suite.program.analysis.bindings
    used = {binding for binding in bindings.values() if isinstance(binding, n.Let)}
    # What a retired or replaced statement used has to stay, or the older dates would not load.
    names = (node for dated in criteria.record for node in dated.node.walk() if isinstance(node, n.Name))
    once_used = {name.name for name in names if name not in bindings}
    libraries = {file.tree.source.path for file in suite.files if file.used}
    lets = [let.node for name, let in criteria.lets.items() if name not in once_used]
    heads = [head for check in _own_checks(suite.program) for head in check.node.heads]
    heads += [head for measure in criteria.measures if not measure.statement.in_pack for head in measure.node.heads]
    lets += [head for head in heads if isinstance(head, n.Let)]
    for let in lets:
        if let not in used and let.span.source.path not in libraries:
            yield Diagnostic.at(let.span, f"`{let.name}` is never used", "use it in a check, or remove this `let`")


def find_unreached_branches(suite: LoadedSuite, answers: Iterable[Answer]) -> Iterator[Diagnostic]:
    """A warning for each branch of a rule that no answer or example reaches."""
    rules = {check: check.node.branches for check in _own_checks(suite.program) if isinstance(check.node, n.Rule)}
    unreached = {branch for branches in rules.values() for branch in branches}
    for rule in rules:
        alone = suite.program.only([rule])
        for example in rule.node.examples:
            with suppress(MarkschemeError):  # `grade prove` reports a bad example
                row = alone.example_row(example)
                unreached.difference_update(alone.judge(row, suite.case_for(row)).branches)
    has_answers = False
    if unreached:
        program = suite.program.only(list(rules))
        for answer in answers:
            has_answers = True
            unreached.difference_update(program.judge(answer.row, answer.case).branches)
            if not unreached:
                return
    for rule, branches in rules.items():
        message = f"nothing reaches this branch of the rule {rule.name!r}"
        for index, branch in enumerate(branches):
            if earlier := next((other for other in branches[:index] if _shadows(other, branch)), None):
                hint = f"the branch on line {earlier.span.line} always decides first"
                yield Diagnostic.at(branch.span, message, hint)
            elif branch in unreached and (has_answers or rule.node.examples):
                keyword = "catches" if branch.grade else "allows"
                hint = f"no answer or example does; add a `{keyword}` for it, or see if one above takes its cases"
                yield Diagnostic.at(branch.span, message, hint)


def _shadows(earlier: n.Branch, later: n.Branch) -> bool:
    """Whether the earlier branch plainly holds whenever the later one would."""
    if isinstance(earlier.condition, n.Literal):
        return _is_true(earlier.condition)
    return bool(earlier.condition and later.condition and canonical(earlier.condition) == canonical(later.condition))


def _is_true(condition: n.Expr) -> bool:
    return isinstance(condition, n.Literal) and condition.value is True


def _own_checks(program: Program) -> list[Criterion]:
    return [check for check in program.checks if not check.statement.in_pack]
