"""Grade a suite's saved answers. Nothing here calls a model or writes a file."""

from __future__ import annotations

import os
from collections.abc import Iterator

from markscheme.diagnostics import MarkschemeError
from markscheme.records.answers import Answer, Joiner, Remarks
from markscheme.records.sources import Source, batches_of, sources_at
from markscheme.records.store import chosen_answers, store_files
from markscheme.replay.marking import Marker
from markscheme.replay.options import Options, Progress
from markscheme.replay.report import Report
from markscheme.replay.verdict import conclude
from markscheme.suite.loaded import LoadedSuite, Recipe


def rescore(suite: LoadedSuite, options: Options = Options(), progress: Progress | None = None) -> Report:  # noqa: B008
    stored, sources = find_answers(suite, options)
    marker = Marker(suite, options)
    remarks = marker.tally.remarks
    marker.mark(chosen_answers(suite, stored, options.selection, remarks))
    done, size = 0, sum(map(_size_of, sources))
    for source in sources:
        joiner = Joiner(suite, options.selection, remarks, source.path)
        try:
            for batch in batches_of(source, suite):
                marker.mark(joiner.answers(batch), batch.small_integers)
                done += batch.size
                if progress:
                    progress(done, size)
        except MarkschemeError as error:
            for diagnostic in error.diagnostics:
                remarks.fault(diagnostic)
    return conclude(suite, options, marker.tally, from_store=not sources)


def report_on(recipe: Recipe, options: Options, progress: Progress | None = None) -> Report:
    """Load and rescore. A suite that does not load gives a report of its faults."""
    try:
        return rescore(LoadedSuite(recipe), options, progress)
    except MarkschemeError as error:
        return Report(recipe.label, "error", faults=error.diagnostics)


def each_answer(suite: LoadedSuite, options: Options, remarks: Remarks) -> Iterator[Answer]:
    """The answers that `rescore` would grade, ungraded."""
    stored, sources = find_answers(suite, options)
    yield from chosen_answers(suite, stored, options.selection, remarks)
    for source in sources:
        joiner = Joiner(suite, options.selection, remarks, source.path)
        for batch in batches_of(source, suite):
            yield from joiner.answers(batch)


def find_answers(suite: LoadedSuite, options: Options) -> tuple[list[str], list[Source]]:
    """The files of the suite's own store that are to be graded, and all other sources."""
    own = {os.path.realpath(path): path for path in store_files(suite.store)}
    if not options.answers and suite.store and os.path.exists(suite.store) and not own:
        return [], sources_at(suite.store, suite)
    if not options.answers:
        return list(own.values()), []
    named = {os.path.realpath(source.path): source for path in options.answers for source in sources_at(path, suite)}
    return [own[path] for path in named if path in own], [source for path, source in named.items() if path not in own]


def _size_of(source: Source) -> int:
    return sum(os.path.getsize(path) for path in source.raw_files or (source.path,) if os.path.isfile(path))
