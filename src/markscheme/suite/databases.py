"""Find the databases that a suite's cases name, which count for its fingerprint and its lock."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import suppress

from markscheme.diagnostics import MarkschemeError
from markscheme.engine.case_values import strings_for_cases
from markscheme.engine.check.analysis import Analysis, Variable
from markscheme.engine.program import Program
from markscheme.files.references import is_database_name
from markscheme.model.answer import Row
from markscheme.suite.layout import folders_below
from markscheme.suite.plain import strings_in
from markscheme.syntax import nodes as n


def hash_case_databases(program: Program, cases: Mapping[str, Row] | None) -> dict[str, str]:
    """Return the hash of each database that is not a constant, by its path, in order.

    One that cannot be read is left out. That is a suite error for each answer that needs it.
    """
    hashes = {}
    for node in program.analysis.case_databases:
        for name in set(_possible_names(node, program, cases)):
            with suppress(MarkschemeError):
                database = program.references.case_database(name, node.span)
                if os.path.isfile(database.path):
                    hashes[database.path] = database.hash
    return dict(sorted(hashes.items()))


def _possible_names(node: n.Expr, program: Program, cases: Mapping[str, Row] | None) -> Iterator[str]:
    """Yield the names that an expression gives for the cases. If those cannot be worked out, yield all it may give."""
    if cases is not None and not _reads_a_variable(node, program.analysis):
        yield from strings_for_cases(program, node, cases.values())
        return
    yield from filter(is_database_name, strings_in(list((cases or {}).values())))
    suite_folder = program.references.suite_folder
    for folder, names in folders_below(suite_folder):
        for name in filter(is_database_name, names):
            yield os.path.relpath(os.path.join(folder, name), suite_folder)


def _reads_a_variable(node: n.Expr, analysis: Analysis) -> bool:
    """Whether an expression needs a loop's variable or a `let`'s parameter, and so has no value by itself."""
    for part in node.walk():
        if isinstance(part, n.Name):
            binding = analysis.bindings[part]
            if isinstance(binding, Variable) or (isinstance(binding, n.Let) and analysis.head_variables.get(binding)):
                return True
    return False
