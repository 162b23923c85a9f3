"""Shards on a Dask cluster, read through fsspec."""

from __future__ import annotations

import os
import shutil
import tempfile
import threading
from collections.abc import Callable
from importlib.util import find_spec
from time import monotonic
from typing import IO, Any, NamedTuple

from markscheme.diagnostics import Diagnostic, MarkschemeError, fault
from markscheme.files.text import read_bytes
from markscheme.grading.executors.serial import SerialExecutor
from markscheme.grading.options import GradingOptions
from markscheme.grading.shards import Position, Shard, grade_shard, measure_shard, size_of, split
from markscheme.grading.tally import Tally
from markscheme.store.sources import Source
from markscheme.suite.layout import CONFIG
from markscheme.suite.loaded import LoadedSuite, SuiteSpec
from markscheme.version import __version__


class SuiteBundle(NamedTuple):
    spec: SuiteSpec
    files: dict[str, bytes]
    """By absolute path."""
    check_files: list[str]
    cases_file: str | None
    grader: str
    version: str


def pack(suite: LoadedSuite) -> SuiteBundle:
    cases = os.path.abspath(suite.cases_file) if suite.cases_file else None
    if cases and not os.path.isfile(cases):
        raise fault("a cluster needs the cases in a file", "save them, and pass the file's path to --cases")
    own = [file.tree.source.path for file in suite.files if not file.in_pack]
    config = [suite.layout.path(CONFIG)] if suite.layout else []
    prompts = [suite.prompt_file(arm) for arm in (None, *suite.arms)]
    paths = [*own, *suite.references.named, *config, *prompts, cases]
    files = {os.path.abspath(path): read_bytes(path) for path in paths if path and os.path.isfile(path)}
    spec = suite.spec._replace(checks=tuple(path for path in suite.check_files if path in files), cases=cases)
    check_files = [file.tree.source.path for file in suite.files]
    return SuiteBundle(spec, files, check_files, suite.cases_file, suite.grader, __version__)


def unpack(parcel: SuiteBundle, root: str) -> LoadedSuite:
    """Lay the files out below `root`, an empty folder, and load them."""

    def moved(path: str) -> str:
        return os.path.join(root, os.path.splitdrive(path)[1].lstrip("/\\"))

    os.mkdir(os.path.join(root, ".git"))  # the checks may read all that was sent, and nothing else
    for path, content in parcel.files.items():
        os.makedirs(os.path.dirname(moved(path)), exist_ok=True)
        with open(moved(path), "wb") as file:
            file.write(content)
    layout, checks, cases = parcel.spec.layout, parcel.spec.checks, parcel.spec.cases
    if layout:
        layout = layout._replace(folder=moved(layout.folder))
        os.makedirs(layout.folder, exist_ok=True)
    suite = LoadedSuite(
        parcel.spec._replace(layout=layout, checks=tuple(map(moved, checks)), cases=cases and moved(cases)),
        heed_lock=False,
    )
    if (suite.grader, __version__) != (parcel.grader, parcel.version):
        message = f"a worker has markscheme {__version__}, and its grader is not the one here ({parcel.version})"
        raise fault(message, "install the same version, and the same Python functions, on every worker")
    suite.cases_file = parcel.cases_file  # for messages; the cases are loaded
    return suite


def rename_files(tally: Tally, suite: LoadedSuite, parcel: SuiteBundle) -> None:
    """Make a tally name the sender's check files."""
    senders = dict(zip((file.tree.source.path for file in suite.files), parcel.check_files, strict=True))
    for items in tally.kept.values():
        items[:] = [item._replace(file=senders.get(item.file, item.file)) for item in items]


CONNECT_SECONDS = 10
IDLE_SECONDS = 60

_unpacking = threading.Lock()
_unpacked: dict[str, tuple[LoadedSuite, tempfile.TemporaryDirectory[str]]] = {}


def cluster_shards(source: Source, suite: LoadedSuite) -> list[Shard]:
    if not (find_spec("distributed") and find_spec("fsspec")):
        raise fault("--cluster needs Dask", "install markscheme with its [dask] extra")
    if "://" not in source.path:
        return split(source, size_of(source), suite)
    return [shard for url, size in _list(source.path) for shard in split(Source(url), size, suite, _open)]


class DaskExecutor(SerialExecutor):
    def __init__(self, suite: LoadedSuite, options: GradingOptions) -> None:
        import distributed

        super().__init__(suite, options)
        parcel = pack(suite)
        try:
            self._client: Any = distributed.Client(options.cluster, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
        except (OSError, ValueError, TypeError) as error:
            hint = "give the scheduler's address, as in tcp://host:8786"
            raise fault(f"cannot reach a Dask scheduler at {options.cluster}: {error}", hint) from None
        # A task and not scattered data, so that it outlives the worker that holds it.
        self._parcel = self._client.submit(_Sealed(parcel), pure=False)

    def mark(self, shard: Shard) -> Callable[[], Tally | None]:
        path = shard.source.path
        if "://" not in path and not os.path.isfile(path):
            return super().mark(shard)  # a pipe, or a folder of raw answers
        return self._submit(_Sealed(_mark, self.options, shard, _url(path)), self._parcel)

    def measure(self, shard: Shard) -> Callable[[], Position]:
        return self._submit(_Sealed(_measure, shard, _url(shard.source.path)))

    def close(self) -> None:
        self._client.close()

    def _submit(self, *task: Any) -> Callable[[], Any]:
        future = self._client.submit(*task, pure=False)
        return lambda: self._result(future)

    def _result(self, future: Any) -> Any:
        staffed = monotonic()
        try:
            while True:
                try:
                    return future.result(timeout=1)
                except TimeoutError:
                    if future.done():
                        return future.result()
                    staffed = monotonic() if self._client.nthreads() else staffed
                if monotonic() - staffed > IDLE_SECONDS:
                    raise fault(
                        f"the cluster has had no worker for {IDLE_SECONDS} seconds", "start one, and grade again"
                    )
        except MarkschemeError:
            raise
        except Exception as error:
            hint = "see the workers' logs; each needs this version of markscheme"
            raise fault(f"the cluster did not grade every answer: {error!r}", hint) from None


class _Sealed:
    """A call whose arguments Dask does not look into: it would rebuild our tuples, and take some for tasks."""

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


def _list(pattern: str) -> list[tuple[str, int]]:
    """The files that a URL names, with their sizes: one file, a folder's, or those that match a `*`."""
    import fsspec

    try:
        files, path = fsspec.core.url_to_fs(pattern)
        found = files.glob(f"{path}/*" if files.isdir(path) else path, detail=True)
    except (ImportError, OSError, ValueError) as error:
        raise fault(f"cannot list {pattern}: {error}", "check the address, and its fsspec package") from None
    named = [(files.unstrip_protocol(name), entry["size"]) for name, entry in found.items() if entry["type"] == "file"]
    if not named:
        raise fault(f"there is no file at {pattern}", "check the address")
    return sorted(named)


def _suite_of(sealed: _Sealed) -> LoadedSuite:
    parcel: SuiteBundle = sealed.contents[0]
    key = repr((parcel.grader, parcel.spec, parcel.check_files, parcel.cases_file))
    with _unpacking:
        if key not in _unpacked:
            folder = tempfile.TemporaryDirectory(prefix="markscheme-")
            _unpacked.clear()
            _unpacked[key] = unpack(parcel, folder.name), folder
        return _unpacked[key][0]


def _measure(shard: Shard, url: str) -> Position:
    return measure_shard(shard, lambda _: _open(url))


def _mark(options: GradingOptions, shard: Shard, url: str, sealed: _Sealed) -> Tally | None:
    suite = _suite_of(sealed)
    tally = (
        grade_shard(suite, options, shard, lambda _: _open(url))
        if shard.start is not None
        else _whole(suite, options, shard, url)
    )
    if tally:
        rename_files(tally, suite, sealed.contents[0])
    return tally


def _whole(suite: LoadedSuite, options: GradingOptions, shard: Shard, url: str) -> Tally | None:
    """Grade a local copy, since other formats than plain JSON lines are read from a file."""
    with tempfile.TemporaryDirectory(prefix="markscheme-") as folder:
        copy = os.path.join(folder, os.path.basename(url))
        with _open(url) as remote, open(copy, "wb") as local:
            shutil.copyfileobj(remote, local)
        tally = grade_shard(suite, options, shard._replace(source=Source(copy)))

    def renamed(diagnostics: list[Diagnostic]) -> list[Diagnostic]:
        return [each._replace(path=shard.source.path) if each.path == copy else each for each in diagnostics]

    if tally:
        tally.read_diagnostics.faults, tally.read_diagnostics.warnings = (
            renamed(tally.read_diagnostics.faults),
            renamed(tally.read_diagnostics.warnings),
        )
    return tally
