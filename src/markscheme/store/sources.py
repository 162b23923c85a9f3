"""Read the answers that `--answers` names: files of rows in any format, or a folder of raw answers."""

from __future__ import annotations

import io
import os
import re
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import IO, TYPE_CHECKING, NamedTuple

from markscheme.diagnostics import Diagnostic, MarkschemeError, display_path, plural, user_error
from markscheme.files.detect import ZIP, detect_format, extension_of
from markscheme.files.jsonl import Batch, jsonl_batches
from markscheme.files.mapping import found_fields
from markscheme.files.opening import STDIN, open_bytes, read_whole
from markscheme.files.options import ReadContext
from markscheme.files.references import is_inside
from markscheme.files.rows import batches_in, unwrap_rows
from markscheme.files.text import decode, read_bytes, wide_encoding
from markscheme.model.answer import Row
from markscheme.model.json_text import loads
from markscheme.store.importers.base import is_plain_answer
from markscheme.suite.layout import LABELS
from markscheme.suite.loaded import LoadedSuite

if TYPE_CHECKING:
    from markscheme.store.importers.shared_traces import SharedTraces


_MAX_SUBFOLDERS_NAMED = 5
_ALWAYS_ROWS = (".jsonl", ".ndjson", ".xlsx", ".xls", ".ods", ".parquet", ".eval")
_MAYBE_ROWS = (".json", ".csv", ".tsv", ".yaml", ".yml")
ROW_ENDINGS = (*_ALWAYS_ROWS, *_MAYBE_ROWS)
NOT_ANSWERS = (".", "~$", "README", "THUMBS.DB", "DESKTOP.INI")
_DECIDING_ROWS = 20
_MAX_CHUNKS = 500
_SIGN_OF_SPANS = re.compile(rb"[Tt]race_?[Ii][Dd]|span_(?:id|attr)|resource_?[SsLl]|dotted_order|run_type|observations")
"""Found near the start of any export of traces. It spares other files a closer look."""
_PEEK_BYTES = 1 << 18


class Source(NamedTuple):
    """A file of rows, or a folder with one raw answer in each file."""

    path: str
    raw_files: tuple[str, ...] = ()
    """For a folder of raw answers, their files."""
    shared: SharedTraces | None = None
    """For a file of traces, those that other files have spans of too."""


def is_plain_jsonl(start: bytes) -> bool:
    """Whether a file with this start is UTF-8 JSON lines of our own rows, so that it can be split anywhere."""
    if (
        not start.removeprefix(b"\xef\xbb\xbf").startswith(b"{")
        or wide_encoding(start)
        or detect_format(start) != "lines"
    ):
        return False
    whole_lines = start.split(b"\n", _DECIDING_ROWS)[:-1]
    batch = next(jsonl_batches(io.BytesIO(b"\n".join(whole_lines)), ""), None)
    if batch is None or not isinstance(batch.rows[0], dict):
        return False
    return not _is_foreign(batch.rows) and not _stream_error(batch.rows, "")


def sources_at(path: str, suite: LoadedSuite) -> list[Source]:
    """The sources that a path names. A folder gives one for each file of rows, or one for all its raw answers."""
    if path == STDIN == suite.spec.cases:
        raise user_error("--answers and --cases cannot both read standard input", "name a file for one of them")
    if path == STDIN or not os.path.isdir(path):
        return [Source(path)]
    files = _files_in(path, suite)
    tables = [file for file in files if _holds_rows(file, suite)]
    if not files:
        return []
    if not tables:
        return [Source(path, tuple(files))]
    others = [file for file in files if file not in tables and not _is_summary(file, tables)]
    if others:
        message = f"this folder holds both rows ({display_path(tables[0])}) and other files ({display_path(others[0])})"
        raise user_error(message, "name each file with its own --answers, or keep raw answers in a folder apart", path)
    return [Source(file) for file in tables]


def with_shared_traces(sources: list[Source], suite: LoadedSuite) -> list[Source]:
    """The sources, such that a trace whose spans are in several of them is read whole, and once."""
    if len(sources) < 2 or len(paths := [source.path for source in sources if _may_hold_spans(source.path)]) < 2:
        return sources
    from markscheme.store.importers.shared_traces import find_shared_traces

    shared = find_shared_traces(paths, suite.references.read_context.options.encoding)
    return [source._replace(shared=shared.get(source.path)) for source in sources]


def trace_ids_in(path: str, suite: LoadedSuite) -> list[str]:
    """The ids of the traces that a file has spans of."""
    if not _may_hold_spans(path):
        return []
    from markscheme.store.importers.shared_traces import spans_in

    return sorted({span.trace for span in spans_in(path, suite.references.read_context.options.encoding) if span.trace})


def _may_hold_spans(path: str) -> bool:
    if not os.path.isfile(path):
        return False
    try:
        with open_bytes(path) as file:
            sample = file.read(_PEEK_BYTES)
            if sample.startswith(b"PAR1"):  # Parquet names its columns at the end
                file.seek(max(0, file.seek(0, os.SEEK_END) - _PEEK_BYTES))
                sample = file.read()
    except MarkschemeError:
        return False
    return _SIGN_OF_SPANS.search(sample.replace(b"\0", b"")) is not None  # UTF-16 has zeros between the letters


def batches_of(source: Source, suite: LoadedSuite) -> Iterator[Batch]:
    """The source's rows in batches. Another tool's rows are converted to ours."""
    # A warning travels with its batch, as the file may be read in a worker.
    read_context = ReadContext(suite.references.read_context.options)
    for batch in _batches(source, read_context):
        yield batch._replace(notices=[*batch.notices, *read_context.warnings])
        read_context.warnings = []


def _batches(source: Source, read_context: ReadContext) -> Iterator[Batch]:
    for file in source.raw_files:
        yield Batch([_raw_answer(file, read_context)], [0], os.path.getsize(file))
    if not source.raw_files:
        with open_bytes(source.path) as content:
            yield from _answers_in(content, source.path, read_context, source.shared)


def _answers_in(
    file: IO[bytes], path: str, read_context: ReadContext, shared: SharedTraces | None = None
) -> Iterator[Batch]:
    if log := _inspect_archive(file, path):
        yield log
        return
    batches = batches_in(file, path, read_context, "answers")
    for first in batches:
        if error := _stream_error(first.rows, path):
            yield Batch([error], [0], first.size)
            return
        # With `--map output=…` or `messages=…`, the user has said how to read the rows.
        mapped = found_fields(_objects(first.rows[:_DECIDING_ROWS]), read_context.options.columns)
        is_mapped = bool(mapped & {"output", "messages"})
        if not is_mapped and _is_foreign(first.rows):
            from markscheme.store.importers.registry import convert_file

            converted = convert_file(chain([first], batches), path, shared)
            yield converted._replace(text_cells=first.text_cells)
        else:
            yield first
            yield from batches


def _stream_error(rows: Sequence[Row | Diagnostic], path: str) -> Diagnostic | None:
    """An error if the rows are the chunks of a streamed response, which no `--map` makes into answers."""
    if not rows or (isinstance(rows[0], dict) and "output" in rows[0]):
        return None
    from markscheme.store.streams import stream_error

    return stream_error(_objects(rows[:_MAX_CHUNKS]), path)


def _inspect_archive(file: IO[bytes], path: str) -> Batch | None:
    """The answers in the file if it is an Inspect `.eval` log, or else None."""
    magic = file.read(len(ZIP))
    file.seek(0)
    if magic != ZIP:
        return None
    from markscheme.files.archive import Archive
    from markscheme.store.importers.inspect_logs import archive_rows, is_inspect_archive

    archive = Archive(read_whole(file, path), path)
    file.seek(0)
    if not is_inspect_archive(archive):
        return None
    rows = archive_rows(archive)
    return Batch(rows, [0] * len(rows), len(archive.data))


def _objects(rows: Sequence[Row | Diagnostic]) -> list[Row]:
    return [row for row in rows if isinstance(row, dict)]


def _is_foreign(rows: Sequence[Row | Diagnostic]) -> bool:
    """Whether the first rows are another tool's. The importers are loaded only if a row lacks a plain `output`."""
    for row in _objects(rows[:_DECIDING_ROWS]):
        if is_plain_answer(row):
            return False
        from markscheme.store.importers.registry import is_foreign

        if is_foreign(row):
            return True
    return False


def _files_in(folder: str, suite: LoadedSuite) -> list[str]:
    names = [name for name in sorted(os.listdir(folder)) if not name.upper().startswith(NOT_ANSWERS)]
    files = [file for name in names if os.path.isfile(file := os.path.join(folder, name))]
    for link in filter(os.path.islink, files):
        if not is_inside(os.path.realpath(link), os.path.realpath(folder)):
            suite.references.confine(link)
    return [file for file in files if not _is_labels_file(file)]


def _is_labels_file(path: str) -> bool:
    if not path.endswith(LABELS):
        return False
    from markscheme.store.labels import holds_other_rows

    return not holds_other_rows(path)


def id_of(file: str) -> str:
    """The case id that a raw answer's file name gives."""
    name = os.path.basename(file)
    stem, ending = os.path.splitext(name)
    return stem if ending[1:].isalpha() else name


def _raw_answer(file: str, read_context: ReadContext) -> Row | Diagnostic:
    try:
        text = decode(read_bytes(file), file, read_context)
    except MarkschemeError as error:
        return error.diagnostics[0]
    from markscheme.store.streams import first_events, stream_error

    if chunks := stream_error(first_events(text), file):
        return chunks
    return {"id": id_of(file), **(_response_in(text) or {"output": text})}


def _response_in(text: str) -> Row | None:
    """The answer if the text is a saved API response. It must name its model, or it may be a model's own JSON."""
    from markscheme.store.responses import reply_of

    try:
        reply = reply_of(loads(text))
    except ValueError:
        return None
    if reply and reply.model:
        return reply.row()
    return None


def _holds_rows(file: str, suite: LoadedSuite) -> bool:
    """Whether a file holds rows of answers. A raw answer may be JSON or CSV too, so such a file is looked into."""
    if extension_of(file.removesuffix(".out")) in _ALWAYS_ROWS:  # Bedrock adds `.out`
        return True
    if _may_hold_spans(file) and _holds_traces(file):  # a rotated log may have any ending
        return True
    if extension_of(file) not in _MAYBE_ROWS or id_of(file) in (suite.cases or ()):
        return False
    read_context = ReadContext(suite.references.read_context.options)
    try:
        with open_bytes(file) as content:
            rows = _objects(next(_answers_in(content, file, read_context), Batch([], [])).rows)
    except MarkschemeError:
        return False
    if extension_of(file) == ".json" and len(rows) == 1 and not _is_list_or_log(file, rows[0]):
        return False
    from markscheme.conversation.messages import is_conversation

    if any("output" in row or is_conversation(row.get("messages")) for row in rows):
        return True
    return bool(found_fields(rows, read_context.options.columns) & {"output", "messages"})


def _holds_traces(file: str) -> bool:
    from markscheme.store.importers.traces import TraceImporter

    try:
        with open_bytes(file) as content:
            rows = _objects(next(batches_in(content, file, ReadContext(), "answers"), Batch([], [])).rows[:1])
    except MarkschemeError:
        return False
    return any(TraceImporter.recognises(row) for first in rows for row in unwrap_rows(first) or [first])


def _is_list_or_log(file: str, row: Row) -> bool:
    """Whether a JSON file with one row is a list or a log. One bare object is a raw answer, whatever its keys."""
    with open_bytes(file) as content:
        return "repeat" in row or content.read(64).lstrip().startswith(b"[")


def _is_summary(file: str, tables: list[str]) -> bool:
    """Whether the file is the summary that lm-evaluation-harness or Bedrock writes beside its answers."""
    if os.path.basename(file) == "manifest.json.out":
        return True
    return os.path.basename(file).startswith("results_") and os.path.basename(tables[0]).startswith("samples_")


_MAX_LISTED = 5


def unread_answer_files(suite: LoadedSuite) -> list[Diagnostic]:
    """An error for each file in the store's folder that looks like answers, and that the store would not read."""
    folder = suite.store
    if not (folder and os.path.isdir(folder)):
        return []
    names = sorted(os.listdir(folder))
    others = (name for name in names if not (name.endswith(".jsonl") or name.upper().startswith(NOT_ANSWERS)))
    paths = [os.path.join(folder, name) for name in others if _looks_like_answers(name, names, suite)]
    paths = list(filter(os.path.isfile, paths))
    message = "this looks like answers, and the store reads only .jsonl files"
    hint = "if it is JSON lines, unpack or rename it to NAME.jsonl; or move it out, and add it with `grade import`"
    errors = [Diagnostic(message, hint, path) for path in paths[:_MAX_LISTED]]
    if len(paths) > _MAX_LISTED:
        errors.append(Diagnostic(f"and so do {len(paths) - _MAX_LISTED:,} more files here", "", folder))
    return errors


def _looks_like_answers(name: str, beside: list[str], suite: LoadedSuite) -> bool:
    if extension_of(name) in ROW_ENDINGS:
        return True
    stem, ending, _ = name.partition(".jsonl")
    if ending:  # an editor's or a merge's backup is fine while its original is there
        return stem + ending not in beside
    if suite.cases is None:
        return extension_of(name) == ".txt"
    return id_of(name) in suite.cases


def find_unread_subfolders(paths: Sequence[str]) -> Iterator[Diagnostic]:
    """A warning for each folder among `paths` that has files in subfolders which are not among them too."""
    named = set(map(os.path.realpath, paths))
    for folder in filter(os.path.isdir, paths):
        inner = (os.path.join(folder, name) for name in sorted(os.listdir(folder)) if not name.startswith("."))
        if unread := [os.path.basename(path) for path in inner if _has_unnamed_files(path, named)]:
            names = ", ".join(unread[:_MAX_SUBFOLDERS_NAMED])
            message = f"the files in {plural(len(unread), 'subfolder')} were not read: {names}"
            hint = "if they are answers, move them up or name each subfolder too; otherwise start its name with a dot"
            yield Diagnostic(message, hint, folder)


def _has_unnamed_files(folder: str, named: set[str]) -> bool:
    for parent, _, names in os.walk(folder):
        files = (os.path.join(parent, name) for name in names if not name.upper().startswith(NOT_ANSWERS))
        if os.path.realpath(parent) not in named and not named.issuperset(map(os.path.realpath, files)):
            return True
    return False
