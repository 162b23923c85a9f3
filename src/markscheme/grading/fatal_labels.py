"""The warning that an answer which a person labelled fatal is graded clean. A label never changes a verdict."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterable

from markscheme.diagnostics import Diagnostic, MarkschemeError, plural
from markscheme.grading.options import GradingOptions
from markscheme.grading.tally import Tally
from markscheme.model.answer import Answer
from markscheme.store.labels import read_labels
from markscheme.suite.loaded import LoadedSuite

_MAX_NAMED = 5
_HINT = "`grade agree` compares the checks with the labels"


def warn_of_fatal_labels(
    suite: LoadedSuite, options: GradingOptions, tally: Tally, read_again: Callable[[Collection[str]], Iterable[Answer]]
) -> list[Diagnostic]:
    """The warnings about the labels of the answers in a tally. `read_again` gives the answers to some cases."""
    try:
        labels = read_labels(suite.labels_file)
    except MarkschemeError as error:
        return list(error.diagnostics)
    # A broken line may hold a note about a held-out answer.
    warnings = [error._replace(excerpt="") for error in labels.errors[:_MAX_NAMED]]
    ids = {label.id for own in labels.by_key.values() for label in own if label.label == "fatal"}
    if options.selection.ids:
        ids &= set(options.selection.ids)
    if not ids:
        return warnings

    answers: Iterable[Answer] = tally.sample
    if sum(cell["answers"] for cell in tally.cells.values()) > len(tally.sample):
        if all(os.path.isfile(path) or os.path.isdir(path) for path in options.answers):
            answers = read_again(ids)
        else:
            message = f"only the first {len(tally.sample):,} answers were compared with the labels that say fatal"
            warnings.append(Diagnostic(message, "to compare all, read the answers from a local file"))
    escaped = [
        answer
        for answer in answers
        if any(label.label == "fatal" for label in labels.of(answer))
        and not suite.program.raw_findings(answer.row, answer.case)
    ]
    if escaped:
        names = ", ".join(f"{answer.id} [{answer.arm}]" for answer in escaped[:_MAX_NAMED])
        if len(escaped) > _MAX_NAMED:
            names += ", …"
        count = plural(len(escaped), "answer labelled fatal is", "answers labelled fatal are")
        warnings.append(Diagnostic(f"{count} graded clean: {names}", _HINT, suite.labels_file))
    return warnings
