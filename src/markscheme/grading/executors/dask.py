"""Grade shards on a Dask cluster, whose workers read the answers through fsspec."""

from __future__ import annotations

import os
import shutil
import tempfile
import threading
from collections.abc import Callable
from importlib.util import find_spec
from time import monotonic
from typing import IO, Any, NamedTuple

from markscheme.diagnostics import Diagnostic, MarkschemeError, user_error
from markscheme.files.text import read_bytes
from markscheme.grading.executors.serial import SerialExecutor
from markscheme.grading.options import GradingOptions
from markscheme.grading.shards import Position, Shard, ShardResult, grade_shard, measure_shard, size_of, split
from markscheme.grading.tally import Tally
from markscheme.store.sources import Source, trace_ids_in
from markscheme.suite.dependencies import find_on_disk
from markscheme.suite.layout import CONFIG, Layout
from markscheme.suite.loaded import LoadedSuite, SuiteSpec
from markscheme.version import __version__

CONNECT_SECONDS = 10
IDLE_SECONDS = 60
_Graded = tuple[ShardResult, list[str]]
"""A shard's result, and the ids of its traces if it was read from a URL."""


class SuiteBundle(NamedTuple):
    """A suite's files and settings, from which a worker on another machine can load it."""

    spec: SuiteSpec
    files: dict[str, bytes]
    """By absolute path."""
    check_files: list[str]
    cases_file: str | None
    grader: str
    version: str


def pack(suite: LoadedSuite) -> SuiteBundle:
    """Bundle every file that grading with this suite needs."""
    cases = suite.cases_file and os.path.abspath(suite.cases_file)
    if cases and not os.path.isfile(cases):
        raise user_error("a cluster needs the cases in a file", "save them, and pass the file's path to --cases")
    layout = suite.layout or Layout(os.path.dirname(suite.check_files[0]))
    criteria = sorted(filter(suite.references.admits, find_on_disk(layout, suite.check_files).criteria_files))
    config = [suite.layout.path(CONFIG)] if suite.layout else []
    prompts = [suite.prompt_file(arm) for arm in (None, *suite.arms)]
    paths = [*criteria, *config, *prompts, cases, *suite.function_data, *suite.case_databases]
    files = {os.path.abspath(path): read_bytes(path) for path in paths if path and os.path.isfile(path)}
    spec = suite.spec._replace(checks=tuple(path for path in suite.check_files if path in files), cases=cases)
    check_files = [file.tree.source.path for file in suite.files]
    return SuiteBundle(spec, files, check_files, suite.cases_file, suite.grader, __version__)


def unpack(bundle: SuiteBundle, root: str) -> LoadedSuite:
    """Write a bundle's files below `root`, an empty folder, and load the suite from them."""

    def moved(path: str) -> str:
        return os.path.join(root, os.path.splitdrive(path)[1].lstrip("/\\"))

    os.mkdir(os.path.join(root, ".git"))  # the checks may read all that was sent, and nothing else
    for path, content in bundle.files.items():
        os.makedirs(os.path.dirname(moved(path)), exist_ok=True)
        with open(moved(path), "wb") as file:
            file.write(content)
    layout, checks, cases = bundle.spec.layout, bundle.spec.checks, bundle.spec.cases
    if layout:
        layout = layout._replace(folder=moved(layout.folder))
        os.makedirs(layout.folder, exist_ok=True)
    suite = LoadedSuite(
        bundle.spec._replace(layout=layout, checks=tuple(map(moved, checks)), cases=cases and moved(cases)),
        heed_lock=False,
    )
    if (suite.grader, __version__) != (bundle.grader, bundle.version):
        message = f"a worker has markscheme {__version__}, and its grader is not the one here ({bundle.version})"
        raise user_error(message, "install the same version, and the same Python functions, on every worker")
    suite.cases_file = bundle.cases_file  # for messages; the cases are loaded
    return suite


def rename_files(tally: Tally, suite: LoadedSuite, bundle: SuiteBundle) -> None:
    """Make a tally's findings name the sender's check files, and not the worker's copies."""
    senders = dict(zip((file.tree.source.path for file in suite.files), bundle.check_files, strict=True))
    for items in tally.kept.values():
        items[:] = [item._replace(file=senders.get(item.file, item.file)) for item in items]


_unpacking = threading.Lock()
_unpacked: dict[str, tuple[LoadedSuite, tempfile.TemporaryDirectory[str]]] = {}


def cluster_shards(source: Source, suite: LoadedSuite) -> list[Shard]:
    """The shards of a source, which may be a URL that names several files."""
    if not (find_spec("distributed") and find_spec("fsspec")):
        raise user_error("--cluster needs Dask", "install markscheme with its [dask] extra")
    if "://" not in source.path:
        return split(source, size_of(source), suite)
    return [shard for url, size in _list_files(source.path) for shard in split(Source(url), size, suite, _open)]


class DaskExecutor(SerialExecutor):
    """Grades shards on the workers of a Dask scheduler."""

    def __init__(self, suite: LoadedSuite, options: GradingOptions) -> None:
        import distributed

        super().__init__(suite, options)
        self._file_of_trace: dict[str, str] = {}
        bundle = pack(suite)
        try:
            self._client: Any = distributed.Client(options.cluster, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
        except (OSError, ValueError, TypeError) as error:
            hint = "give the scheduler's address, as in tcp://host:8786"
            raise user_error(f"cannot reach a Dask scheduler at {options.cluster}: {error}", hint) from None
        # A task and not scattered data, so that it outlives the worker that holds it.
        self._bundle = self._client.submit(_Sealed(bundle), pure=False)

    def submit_grading(self, shard: Shard) -> Callable[[], ShardResult]:
        path = shard.source.path
        if shard.source.shared or ("://" not in path and not os.path.isfile(path)):
            return super().submit_grading(shard)  # traces in several files, a pipe, or a folder of raw answers
        wait = self._submit(_Sealed(_grade_in_worker, self.options, shard, _url(path)), self._bundle)
        return lambda: self._unless_shared(path, *wait())

    def submit_measuring(self, shard: Shard) -> Callable[[], Position]:
        return self._submit(_Sealed(_measure_in_worker, shard, _url(shard.source.path)))

    def close(self) -> None:
        self._client.close()

    def _unless_shared(self, path: str, result: ShardResult, trace_ids: list[str]) -> ShardResult:
        """The file's result. Raises if it has a part of another file's trace, since files at a URL are not joined."""
        for id in trace_ids:
            if (other := self._file_of_trace.setdefault(id, path)) != path:
                hint = "download the files, so that their spans are joined; or export each trace whole to one file"
                raise user_error(f"the trace {id[:80]} has spans here and in {other}", hint, path)
        return result

    def _submit(self, *task: Any) -> Callable[[], Any]:
        future = self._client.submit(*task, pure=False)
        return lambda: self._result(future)

    def _result(self, future: Any) -> Any:
        """Wait for a task, and give up if the cluster stays without workers."""
        worker_last_seen = monotonic()
        try:
            while True:
                try:
                    return future.result(timeout=1)
                except TimeoutError:
                    if future.done():
                        return future.result()
                    if self._client.nthreads():
                        worker_last_seen = monotonic()
                if monotonic() - worker_last_seen > IDLE_SECONDS:
                    raise user_error(
                        f"the cluster has had no worker for {IDLE_SECONDS} seconds", "start one, and grade again"
                    )
        except MarkschemeError:
            raise
        except Exception as error:
            hint = "see the workers' logs; each needs this version of markscheme"
            raise user_error(f"the cluster did not grade every answer: {error!r}", hint) from None


class _Sealed:
    """A value or a call that Dask does not look into. It would rebuild named tuples, and take some for tasks."""

    def __init__(self, *contents: Any) -> None:
        self.contents = contents

    def __call__(self, *more: Any) -> Any:
        first, *arguments = self.contents
        return first(*arguments, *more) if callable(first) else self


def _url(path: str) -> str:
    return path if "://" in path else os.path.abspath(path)


def _open(url: str) -> IO[bytes]:
    import fsspec

    files, path = fsspec.core.url_to_fs(url)
    file: IO[bytes] = files.open(path, "rb")
    return file


def _list_files(pattern: str) -> list[tuple[str, int]]:
    """The files that a URL names, with their sizes: one file, a folder's, or those that match a `*`."""
    import fsspec

    try:
        files, path = fsspec.core.url_to_fs(pattern)
        found = files.glob(f"{path}/*" if files.isdir(path) else path, detail=True)
    except (ImportError, OSError, ValueError) as error:
        raise user_error(f"cannot list {pattern}: {error}", "check the address, and its fsspec package") from None
    named = [(files.unstrip_protocol(name), entry["size"]) for name, entry in found.items() if entry["type"] == "file"]
    if not named:
        raise user_error(f"there is no file at {pattern}", "check the address")
    return sorted(named)


def _suite_of(sealed: _Sealed) -> LoadedSuite:
    """The bundle's suite, which each worker unpacks once."""
    bundle: SuiteBundle = sealed.contents[0]
    key = repr((bundle.grader, bundle.spec, bundle.check_files, bundle.cases_file))
    with _unpacking:
        if key not in _unpacked:
            folder = tempfile.TemporaryDirectory(prefix="markscheme-")
            _unpacked.clear()
            _unpacked[key] = unpack(bundle, folder.name), folder
        return _unpacked[key][0]


def _measure_in_worker(shard: Shard, url: str) -> Position:
    return measure_shard(shard, lambda _: _open(url))


def _grade_in_worker(options: GradingOptions, shard: Shard, url: str, sealed: _Sealed) -> _Graded:
    suite = _suite_of(sealed)
    trace_ids: list[str] = []
    if shard.start is None:
        result, trace_ids = _grade_local_copy(suite, options, shard, url)
    else:
        result = grade_shard(suite, options, shard, lambda _: _open(url))
    if isinstance(result, Tally):
        rename_files(result, suite, sealed.contents[0])
    return result, trace_ids


def _grade_local_copy(suite: LoadedSuite, options: GradingOptions, shard: Shard, url: str) -> _Graded:
    """Grade a local copy, since other formats than plain JSON lines are read from a file."""
    with tempfile.TemporaryDirectory(prefix="markscheme-") as folder:
        copy = os.path.join(folder, os.path.basename(url))
        with _open(url) as remote, open(copy, "wb") as local:
            shutil.copyfileobj(remote, local)
        result = grade_shard(suite, options, shard._replace(source=Source(copy)))
        trace_ids = []
        if "://" in url:  # local files were compared before grading
            trace_ids = trace_ids_in(copy, suite)

    def renamed(diagnostics: list[Diagnostic]) -> list[Diagnostic]:
        return [each._replace(path=shard.source.path) if each.path == copy else each for each in diagnostics]

    if isinstance(result, Tally):
        diagnostics = result.read_diagnostics
        diagnostics.faults = renamed(diagnostics.faults)
        diagnostics.warnings = renamed(diagnostics.warnings)
    return result, trace_ids
