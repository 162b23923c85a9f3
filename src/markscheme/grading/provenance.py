"""Did the criteria come before the answers? Criteria that were written afterwards may have been fitted to them."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator
from datetime import UTC, datetime

from markscheme.diagnostics import plural
from markscheme.files.references import repository_of
from markscheme.files.text import read_bytes
from markscheme.suite.git import ask_git
from markscheme.suite.loaded import LoadedSuite

_GIT_SECONDS = 1.0


def precedence_notes(suite: LoadedSuite, first_time: str | None) -> Iterator[str]:
    first, lock = _moment(first_time), suite.lock
    files = [file for file in suite.files if not file.in_pack]
    entries = [lock.files.get(lock.name_of(file)) for file in files] if lock else []
    if first:
        early = sum(bool(entry and _is_before(entry.time, first)) for entry in entries)
        committed = None if early else _committed_before([file.tree.source.path for file in files], first)
        when = f"before the first answer ({first:%Y-%m-%d})"
        if early or committed:
            how, count = ("locked", early) if early else ("committed", committed)
            subject = "the criteria" if count == len(files) else f"only {count} of {len(files)} check files"
            yield f"{subject} {'was' if count == 1 < len(files) else 'were'} {how} {when}"
        else:
            yield f"the criteria were {'not locked' if committed is None else 'neither locked nor committed'} {when}"
    elif any(entries):
        day = max(entry.time for entry in entries if entry)[:10]
        yield f"the criteria were locked on {day}; no answer says when it was made"
    if not lock:
        return
    new_cases = sum(id not in lock.cases for id in suite.cases or ()) if suite.has_own_key else 0
    loose = [plural(count, noun) for count, noun in ((entries.count(None), "check file"), (new_cases, "case")) if count]
    if loose:
        yield f"not in the lock: {' and '.join(loose)}"
    if not suite.has_own_key:
        yield "these cases are not the locked answer key"
    if amendments := [entry for entry in lock.entries if entry.reason]:
        late = sum(not _is_before(entry.time, first) for entry in amendments) if first else 0
        since = f", {late} since the first answer" if late else ""
        yield f"the lock has {plural(len(amendments), 'amendment')}{since}; `grade log` says why"


def _moment(time: str | None) -> datetime | None:
    try:
        moment = datetime.fromisoformat(time or "")
    except ValueError:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _is_before(time: str, first: datetime) -> bool:
    moment = _moment(time)
    if moment and not first.microsecond:  # the answer's time may have been cut to whole seconds
        moment = moment.replace(microsecond=0)
    return moment is not None and moment <= first


def _committed_before(paths: list[str], first: datetime) -> int | None:
    """How many of the files were in git by then, just as they are now. None if git cannot say."""
    root = repository_of(os.path.dirname(paths[0]))
    if root is None:
        return None
    names = {os.path.relpath(os.path.realpath(path), root).replace(os.sep, "/"): path for path in paths}
    options = "--raw", "--no-abbrev", "--no-renames", "--no-follow", "--no-show-signature", "--root", "--format=", "-z"
    until = f"--until={first.isoformat(timespec='seconds')}"
    listing = ask_git(root, "log", *options, until, "--", *names, seconds=_GIT_SECONDS)
    if listing is None:
        return None
    fields = os.fsdecode(listing).split("\0")
    # Newest first, so reversed, the last version by then wins.
    changes = reversed(list(zip(fields[::2], fields[1::2], strict=False)))
    blobs = {name: change.split()[3] for change, name in changes if change.count(" ") == 4}
    return sum(name in blobs and _has_blob(path, blobs[name]) for name, path in names.items())


def _has_blob(path: str, blob: str) -> bool:
    data, algorithm = read_bytes(path), "sha1" if len(blob) == 40 else "sha256"
    forms = (b"blob %d\0%b" % (len(form), form) for form in (data, data.replace(b"\r\n", b"\n")))
    return any(hashlib.new(algorithm, form, usedforsecurity=False).hexdigest() == blob for form in forms)
