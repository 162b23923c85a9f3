"""Find checks that load, and still cannot do their job."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from markscheme.diagnostics import Diagnostic, MarkschemeError
from markscheme.engine.check.criteria import Criterion
from markscheme.grading.holdout import concealed_faults
from markscheme.grading.options import GradingOptions
from markscheme.grading.rescore import each_answer
from markscheme.lint.absent_paths import absent_paths
from markscheme.lint.schemas import misspelt_keywords, unasserted_formats
from markscheme.lint.type_mismatches import mismatched_kinds, words_sought_in_keys
from markscheme.lint.unfinished import unfinished_checks
from markscheme.lint.unloaded_files import unloaded_files
from markscheme.model.answer import Answer
from markscheme.store.join import ReadDiagnostics
from markscheme.suite.loaded import LoadedSuite
from markscheme.syntax import nodes as n
from markscheme.syntax.canonical import canonical


class Slip(NamedTuple):
    kind: str
    diagnostic: Diagnostic


class Lint(NamedTuple):
    suite: str
    slips: Sequence[Slip] = ()
    has_answers: bool = False
    faults: Sequence[Diagnostic] = ()
    """What is wrong with the files."""

    @property
    def warnings(self) -> list[Diagnostic]:
        return [slip.diagnostic for slip in self.slips]

    def exit_code(self, strict: bool = False) -> int:
        return 2 if self.faults else 1 if strict and self.slips else 0


def lint(suite: LoadedSuite, options: GradingOptions = GradingOptions()) -> Lint:  # noqa: B008
    duplicates = suite.tolerate_bad_cases(broken=False)
    read_diagnostics = ReadDiagnostics()

    def answers() -> Iterator[Answer]:
        return each_answer(suite, options, read_diagnostics)

    has_answers = next(answers(), None) is not None
    found = {
        "undated-file": _undated_files(suite),
        "no-because": _unexplained_fatals(suite),
        "unfinished": unfinished_checks(suite.program),
        "unused-let": _unused_lets(suite),
        "unreached-arm": _unreached_arms(suite, answers()),
        "duplicate-id": duplicates,
        "unasserted-format": unasserted_formats(suite),
        "unknown-keyword": misspelt_keywords(suite),
        "stray-file": unloaded_files(suite),
        "number-and-string": mismatched_kinds(suite, answers()),
        "keys-only": words_sought_in_keys(suite, answers()),
        "absent-path": absent_paths(suite, answers(), options.reveal),
    }
    slips = [Slip(kind, diagnostic) for kind, diagnostics in found.items() for diagnostic in diagnostics]
    slips.sort(key=lambda slip: (slip.diagnostic.path, slip.diagnostic.line, slip.diagnostic.column))
    faults = list(dict.fromkeys(read_diagnostics.faults))
    return Lint(suite.label, slips, has_answers, faults if options.reveal else concealed_faults(suite, faults))


def _own_checks(suite: LoadedSuite) -> list[Criterion]:
    return [check for check in suite.program.checks if not check.placed.in_pack]


def _undated_files(suite: LoadedSuite) -> Iterator[Diagnostic]:
    prefix = f"{suite.layout.name}." if suite.layout and suite.layout.name else ""
    for file in suite.files:
        if not (file.date or file.used):
            path = file.tree.source.path
            name = f"{prefix}YYYY-MM-DD-{os.path.basename(path).removeprefix(prefix)}"
            yield Diagnostic("this file is undated, so it has no place in the history", f"name it {name}", path)


def _unexplained_fatals(suite: LoadedSuite) -> Iterator[Diagnostic]:
    for check in _own_checks(suite):
        if check.grade == "fatal" and not check.because.strip():
            hint = 'say what cannot be undone, for whoever it blocks: because "…"'
            yield Diagnostic.at(check.node.span, f"{check.name!r} is fatal, and has no `because`", hint)


def _unused_lets(suite: LoadedSuite) -> Iterator[Diagnostic]:
    criteria, bindings = suite.program.criteria, suite.program.analysis.bindings
    used = {binding for binding in bindings.values() if isinstance(binding, n.Let)}
    # What a retired or replaced statement used has to stay, or the older dates would not load.
    names = (part for placed in criteria.record for part in placed.node.walk() if isinstance(part, n.Name))
    once_used = {name.name for name in names if name not in bindings}
    libraries = {file.tree.source.path for file in suite.files if file.used}
    lets = [let.node for name, let in criteria.lets.items() if name not in once_used]
    lets += [head for check in _own_checks(suite) for head in check.node.heads if isinstance(head, n.Let)]
    for let in lets:
        if let not in used and let.span.source.path not in libraries:
            yield Diagnostic.at(let.span, f"`{let.name}` is never used", "use it in a check, or remove this `let`")


def _unreached_arms(suite: LoadedSuite, answers: Iterator[Answer]) -> Iterator[Diagnostic]:
    rules = {check: check.node.branches for check in _own_checks(suite) if isinstance(check.node, n.Rule)}
    unreached = {arm for arms in rules.values() for arm in arms}
    for rule in rules:
        alone = suite.program.only([rule])
        for example in rule.node.examples:
            with suppress(MarkschemeError):  # `grade prove` reports a bad trace
                row = alone.example_row(example)
                unreached.difference_update(alone.judge(row, suite.case_for(row)).branches)
    program, has_answers = suite.program.only(list(rules)), False
    for *_, row, case in answers if unreached else ():
        has_answers = True
        unreached.difference_update(program.judge(row, case).branches)
        if not unreached:
            return
    for rule, arms in rules.items():
        for at, arm in enumerate(arms):
            if earlier := next((other for other in arms[:at] if _shadows(other, arm)), None):
                hint = f"the rule arm on line {earlier.span.line} always decides first"
                yield Diagnostic.at(arm.span, f"nothing reaches this arm of the rule {rule.name!r}", hint)
            elif arm in unreached and (has_answers or rule.node.examples):
                word = "catches" if arm.grade else "allows"
                hint = f"no answer or example does; add a `{word}` for it, or see if one above takes its cases"
                yield Diagnostic.at(arm.span, f"nothing reaches this arm of the rule {rule.name!r}", hint)


def _shadows(earlier: n.Branch, arm: n.Branch) -> bool:
    if isinstance(earlier.condition, n.Literal):
        return earlier.condition.value is True
    return bool(earlier.condition and arm.condition and canonical(earlier.condition) == canonical(arm.condition))
