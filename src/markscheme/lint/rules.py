"""Runs every rule of `grade lint` on a suite."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from markscheme import exit_codes
from markscheme.diagnostics import Diagnostic
from markscheme.lint.absent_paths import find_absent_paths
from markscheme.lint.misleading import find_fatal_allowances, find_literal_braces, find_reasoning_sought_in_text
from markscheme.lint.schemas import find_misspelt_keywords, find_unasserted_formats
from markscheme.lint.statements import (
    find_undated_files,
    find_unexplained_fatals,
    find_unfinished_checks,
    find_unreached_branches,
    find_unused_lets,
)
from markscheme.lint.type_mismatches import find_type_mismatches, find_words_sought_in_keys
from markscheme.model.answer import Answer
from markscheme.suite.loaded import LoadedSuite


class Violation(NamedTuple):
    """A warning, with the name of the lint rule that gave it."""

    kind: str
    diagnostic: Diagnostic


class LintResult(NamedTuple):
    """All that linting one suite found."""

    suite: str
    violations: Sequence[Violation] = ()
    has_answers: bool = False
    errors: Sequence[Diagnostic] = ()
    """What is wrong with the files. The caller adds these, since it loads the suite and reads the answers."""

    @property
    def warnings(self) -> list[Diagnostic]:
        """The violations' diagnostics, in the order of the files."""
        return [violation.diagnostic for violation in self.violations]

    def exit_code(self, strict: bool = False) -> int:
        """The command's exit code. A warning fails it only with `strict`."""
        return exit_codes.choose(error=bool(self.errors), failed=strict and bool(self.violations))


def lint(suite: LoadedSuite, read_answers: Callable[[], Iterator[Answer]], reveal: bool = False) -> LintResult:
    """Lint a suite. Each rule that needs answers calls `read_answers`, and reads only as many as it must."""
    duplicate_ids = suite.tolerate_bad_cases(broken=False)
    has_answers = next(read_answers(), None) is not None
    found = {
        "undated-file": find_undated_files(suite),
        "no-because": find_unexplained_fatals(suite.program),
        "unfinished": find_unfinished_checks(suite.program),
        "literal-braces": find_literal_braces(suite.program),
        "fatal-allowance": find_fatal_allowances(suite.program),
        "reasoning-in-text": find_reasoning_sought_in_text(suite.program),
        "unused-let": find_unused_lets(suite),
        "unreached-arm": find_unreached_branches(suite, read_answers()),  # as released in the JSON report
        "duplicate-id": duplicate_ids,
        "unasserted-format": find_unasserted_formats(suite.program),
        "unknown-keyword": find_misspelt_keywords(suite.program),
        "stray-file": suite.find_unloaded_files(),
        "number-and-string": find_type_mismatches(suite, read_answers()),
        "keys-only": find_words_sought_in_keys(suite, read_answers()),
        "absent-path": find_absent_paths(suite, read_answers(), reveal),
    }
    violations = [Violation(kind, diagnostic) for kind, diagnostics in found.items() for diagnostic in diagnostics]
    violations.sort(key=lambda found: (found.diagnostic.path, found.diagnostic.line, found.diagnostic.column))
    return LintResult(suite.label, violations, has_answers)
