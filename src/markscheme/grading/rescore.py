"""Grade a suite's saved answers. Nothing here calls a model or writes a file."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing
from functools import cache

from markscheme.diagnostics import Diagnostic, MarkschemeError, user_error
from markscheme.grading import shards
from markscheme.grading.batch import BatchGrader
from markscheme.grading.executors.serial import SerialExecutor, gather_tallies
from markscheme.grading.options import GradingOptions, Progress
from markscheme.grading.shards import Shard
from markscheme.grading.tally import Tally
from markscheme.grading.verdict import RunSummary, build_report
from markscheme.model.answer import Answer
from markscheme.model.report import Report
from markscheme.store.candidates import Candidates
from markscheme.store.choice import chosen_answers
from markscheme.store.join import Columns, Joiner, ReadDiagnostics, Selection
from markscheme.store.reader import store_files
from markscheme.store.sources import Source, batches_of, find_unread_subfolders, sources_at, with_shared_traces
from markscheme.suite.loaded import LoadedSuite, SuiteSpec

_BATCH_SIZE = 200  # the parsed outputs of a batch are held all at once


def rescore(
    suite: LoadedSuite,
    options: GradingOptions = GradingOptions(),  # noqa: B008
    progress: Progress | None = None,
    *,
    run: RunSummary = RunSummary(),  # noqa: B008
    case_errors: Sequence[Diagnostic] = (),
    candidates: Candidates | None = None,
) -> Report:
    """Grade the answers that `options` selects, and return the report.

    `run` describes a run that has just ended. `case_errors` are about cases that could not be loaded.
    `candidates` spares reading the store, if it has just been read with the same selection.
    """
    tally = tally_answers(suite, options, progress, candidates)
    return build_report(suite, options, tally, run=run, case_errors=case_errors)


def tally_answers(
    suite: LoadedSuite, options: GradingOptions, progress: Progress | None = None, candidates: Candidates | None = None
) -> Tally:
    """Grade the answers that `options` selects, and return their counts."""
    stored, sources = find_answers(suite, options)
    if not options.cluster and not all(source.raw_files or os.path.isfile(source.path) for source in sources):
        options = options._replace(log_cases=True)  # a pipe cannot be read a second time
    grader = BatchGrader(suite, options)
    tally = grader.tally
    tally.from_store = not sources
    for warning in find_unread_subfolders(options.answers or [suite.store or ""]):
        tally.read_diagnostics.warn(warning)
    candidates = candidates or Candidates(suite, stored, options.selection)
    chosen = chosen_answers(candidates, tally.read_diagnostics)
    for start in range(0, len(chosen), _BATCH_SIZE):
        grader.grade(Columns.of(chosen[start : start + _BATCH_SIZE]), candidates.small_integers)
    if sources:
        executor, planned = _choose_executor(suite, options, sources)
        with closing(executor):
            for shard_tally in gather_tallies(executor, planned, progress):
                tally.merge(shard_tally)
    if tally.rates.has_repeats and tally.rates.log is None:
        # The first repeat came after very many answers, whose cases were not noted.
        return tally_answers(suite, options._replace(log_cases=True), progress, candidates)
    if options.check_labels and os.path.lexists(suite.spec.labels_file):
        _warn_of_labels(suite, options, tally)
    return tally


def _warn_of_labels(suite: LoadedSuite, options: GradingOptions, tally: Tally) -> None:
    """Add a warning to the tally if an answer that is labelled fatal is clean."""
    from markscheme.grading.fatal_labels import warn_of_fatal_labels

    def read_again(ids: Collection[str]) -> Iterator[Answer]:
        selection = Selection(options.selection.arms, ids)
        return each_answer(suite, options._replace(selection=selection), ReadDiagnostics())

    tally.read_diagnostics.warnings += warn_of_fatal_labels(suite, options, tally, read_again)


def report_on(spec: SuiteSpec, options: GradingOptions, progress: Progress | None = None) -> Report:
    """Load a suite and grade its answers. A suite that does not load gives a report of its errors."""
    try:
        suite = LoadedSuite(spec)
        return rescore(suite, options, progress, case_errors=suite.tolerate_bad_cases(broken=True))
    except MarkschemeError as error:
        return Report(spec.label, "error", faults=error.diagnostics)


def each_answer(suite: LoadedSuite, options: GradingOptions, read_diagnostics: ReadDiagnostics) -> Iterator[Answer]:
    """Yield the answers that `rescore` would grade, without grading them."""
    yield from answer_reader(suite, options, read_diagnostics)()


def answer_reader(
    suite: LoadedSuite, options: GradingOptions, read_diagnostics: ReadDiagnostics
) -> Callable[[], Iterator[Answer]]:
    """Return a function that does as `each_answer` on every call, and reads the store only on the first."""

    @cache
    def read_store() -> tuple[list[Answer], list[Source]]:
        stored, sources = find_answers(suite, options)
        return chosen_answers(Candidates(suite, stored, options.selection), read_diagnostics), sources

    def read_answers() -> Iterator[Answer]:
        stored_answers, sources = read_store()
        yield from stored_answers
        for source in sources:
            joiner = Joiner(suite, options.selection, read_diagnostics, source.path)
            for batch in batches_of(source, suite):
                yield from joiner.answers(batch)

    return read_answers


def find_answers(suite: LoadedSuite, options: GradingOptions) -> tuple[list[str], list[Source]]:
    """The files of the suite's own store that are to be graded, and all other sources."""
    own = {os.path.realpath(path): path for path in store_files(suite.store)}
    if not options.answers and suite.store and os.path.exists(suite.store) and not own:
        return [], with_shared_traces(sources_at(suite.store, suite), suite)
    if not options.answers:
        return list(own.values()), []
    named = {os.path.realpath(source.path): source for path in options.answers for source in sources_at(path, suite)}
    stored = [own[path] for path in named if path in own]
    return stored, with_shared_traces([source for path, source in named.items() if path not in own], suite)


def _choose_executor(
    suite: LoadedSuite, options: GradingOptions, sources: list[Source]
) -> tuple[SerialExecutor, list[Shard]]:
    """The executor that suits these sources, and the shards to give it."""
    if options.cluster and options.keep_answers:
        raise user_error(
            "this format shows every answer, so it cannot come from a cluster", "use --format text or json"
        )
    if options.cluster:
        from markscheme.grading.executors.dask import DaskExecutor, cluster_shards

        planned = list(dict.fromkeys(shard for source in sources for shard in cluster_shards(source, suite)))
        return DaskExecutor(suite, options), planned
    if remote := [source.path for source in sources if "://" in source.path]:
        raise user_error(f"{remote[0]} is not a local file", "download it, or read it on a Dask cluster with --cluster")
    planned = [shard for source in sources for shard in shards.split(source, shards.size_of(source), suite)]
    useful_workers = min(len(planned), sum(shard.size for shard in planned) // shards.SHARD_BYTES)
    count = min(useful_workers, options.workers or _count_processors())
    files = [suite.cases_file, *(source.path for source in sources if not source.raw_files)]
    # A pipe can be read only once, and by this process.
    if count < 2 or options.keep_answers or options.keep_results or not all(map(os.path.isfile, filter(None, files))):
        return SerialExecutor(suite, options), planned
    from markscheme.grading.executors.process import ProcessExecutor

    return ProcessExecutor(suite, options, count), planned


def _count_processors() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
