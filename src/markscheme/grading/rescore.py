"""Grade a suite's saved answers. Nothing here calls a model or writes a file."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import closing

from markscheme.diagnostics import Diagnostic, MarkschemeError, fault
from markscheme.grading import shards
from markscheme.grading.batch import BatchGrader
from markscheme.grading.executors.serial import SerialExecutor, tallies
from markscheme.grading.options import GradingOptions, Progress
from markscheme.grading.shards import Shard
from markscheme.grading.verdict import RunSummary, build_report
from markscheme.lint.type_mismatches import mismatched_kinds
from markscheme.lint.unloaded_files import unloaded_files
from markscheme.model.answer import Answer
from markscheme.model.report import Report
from markscheme.store.join import Columns, Joiner, ReadDiagnostics
from markscheme.store.reader import chosen_answers, store_files
from markscheme.store.sources import Source, batches_of, sources_at
from markscheme.suite.loaded import LoadedSuite, SuiteSpec


def rescore(
    suite: LoadedSuite,
    options: GradingOptions = GradingOptions(),  # noqa: B008
    progress: Progress | None = None,
    *,
    run: RunSummary = RunSummary(),  # noqa: B008
    case_errors: Sequence[Diagnostic] = (),
) -> Report:
    stored, sources = find_answers(suite, options)
    marker = BatchGrader(suite, options)
    read_diagnostics = marker.tally.read_diagnostics
    marker.mark(Columns.of(chosen_answers(suite, stored, options.selection, read_diagnostics)))
    if sources:
        crew, planned = _share_out(suite, options, sources)
        with closing(crew):
            for tally in tallies(crew, planned, progress):
                marker.tally.merge(tally)
    report = build_report(suite, options, marker.tally, not sources, run, case_errors)
    mismatches = mismatched_kinds(suite, marker.tally.sample) if marker.tally.sample else []
    return report._replace(warnings=[*run.warnings, *unloaded_files(suite), *report.warnings, *mismatches])


def report_on(spec: SuiteSpec, options: GradingOptions, progress: Progress | None = None) -> Report:
    """Load and rescore. A suite that does not load gives a report of its faults."""
    try:
        suite = LoadedSuite(spec)
        return rescore(suite, options, progress, case_errors=suite.tolerate_bad_cases(broken=True))
    except MarkschemeError as error:
        return Report(spec.label, "error", faults=error.diagnostics)


def each_answer(suite: LoadedSuite, options: GradingOptions, read_diagnostics: ReadDiagnostics) -> Iterator[Answer]:
    """The answers that `rescore` would grade, ungraded."""
    stored, sources = find_answers(suite, options)
    yield from chosen_answers(suite, stored, options.selection, read_diagnostics)
    for source in sources:
        joiner = Joiner(suite, options.selection, read_diagnostics, source.path)
        for batch in batches_of(source, suite):
            yield from joiner.answers(batch)


def find_answers(suite: LoadedSuite, options: GradingOptions) -> tuple[list[str], list[Source]]:
    """The files of the suite's own store that are to be graded, and all other sources."""
    own = {os.path.realpath(path): path for path in store_files(suite.store)}
    if not options.answers and suite.store and os.path.exists(suite.store) and not own:
        return [], sources_at(suite.store, suite)
    if not options.answers:
        return list(own.values()), []
    named = {os.path.realpath(source.path): source for path in options.answers for source in sources_at(path, suite)}
    return [own[path] for path in named if path in own], [source for path, source in named.items() if path not in own]


def _share_out(
    suite: LoadedSuite, options: GradingOptions, sources: list[Source]
) -> tuple[SerialExecutor, list[Shard]]:
    if options.cluster and options.keep_answers:
        raise fault("this format shows every answer, so it cannot come from a cluster", "use --format text or json")
    if options.cluster:
        from markscheme.grading.executors.dask import DaskExecutor, cluster_shards

        planned = list(dict.fromkeys(shard for source in sources for shard in cluster_shards(source, suite)))
        return DaskExecutor(suite, options), planned
    if remote := [source.path for source in sources if "://" in source.path]:
        raise fault(f"{remote[0]} is not a local file", "download it, or read it on a Dask cluster with --cluster")
    planned = [shard for source in sources for shard in shards.split(source, shards.size_of(source), suite)]
    worthwhile = min(len(planned), sum(shard.size for shard in planned) // shards.SHARD_BYTES)
    count = min(worthwhile, options.workers or _processors())
    files = [suite.cases_file, *(source.path for source in sources if not source.raw_files)]
    # A pipe can be read only once, and by this process.
    if count < 2 or options.keep_answers or not all(map(os.path.isfile, filter(None, files))):
        return SerialExecutor(suite, options), planned
    from markscheme.grading.executors.process import ProcessExecutor

    return ProcessExecutor(suite, options, count), planned


def _processors() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
