"""Say whether the criteria came before the answers. Criteria written afterwards may have been fitted to them."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterator
from datetime import UTC, datetime

from markscheme.diagnostics import plural
from markscheme.files.references import repository_of
from markscheme.files.text import read_bytes
from markscheme.suite.git import try_git
from markscheme.suite.layout import CHECKS
from markscheme.suite.loaded import LoadedSuite

_GIT_SECONDS = 1.0


def provenance_notes(suite: LoadedSuite, first_time: str | None) -> Iterator[str]:
    """The report's notes on when the criteria were locked or committed. `first_time` is the oldest answer's."""
    first, lock = _parse_time(first_time), suite.lock
    files = [file for file in suite.files if not file.in_pack]
    lock_times = []
    if lock:
        entries = (lock.files.get(lock.name_of(file)) for file in files)
        lock_times = [entry.time for entry in entries if entry]
    if first:
        if note := _order_note([file.tree.source.path for file in files], lock_times, first, has_lock=bool(lock)):
            yield note
    elif lock_times:
        yield f"the criteria were locked on {max(lock_times)[:10]}; no answer says when it was made"
    yield from _lock_notes(suite, len(files) - len(lock_times), first)


def _order_note(paths: list[str], lock_times: list[str], first: datetime, has_lock: bool) -> str | None:
    """How many of the check files were locked, or else committed, before the first answer.

    A suite without a lock is not told that none was.
    """
    when = f"before the first answer ({first:%Y-%m-%d})"
    how = "locked"
    count: int | None = sum(_is_before(time, first) for time in lock_times)
    if not count:
        how, count = "committed", _committed_before(paths, first)
    if not (count or has_lock):
        return None
    if count is None:
        return f"the criteria were not locked {when}"
    if count == 0:
        return f"the criteria were neither locked nor committed {when}"
    if count == len(paths):
        return f"the criteria were {how} {when}"
    return f"only {count} of {len(paths)} check files {'was' if count == 1 else 'were'} {how} {when}"


def _lock_notes(suite: LoadedSuite, unlocked_files: int, first: datetime | None) -> Iterator[str]:
    """What the lock does not cover, which packs were corrected since, and how often it was amended."""
    lock = suite.lock
    if not lock:
        return
    unlocked = []
    if unlocked_files:
        unlocked.append(plural(unlocked_files, "check file"))
    if suite.has_own_key and (new_cases := sum(id not in lock.cases for id in suite.cases or ())):
        unlocked.append(plural(new_cases, "case"))
    if unlocked:
        yield f"not in the lock: {' and '.join(unlocked)}"
    if not suite.has_own_key:
        yield "these cases are not the locked answer key"
    for name in lock.corrected_packs(suite.data_hashes(lock.folder)):
        pack = name.removesuffix(CHECKS)
        yield f"the pack {pack} was corrected after it was locked; the lock still holds, and `grade lock` records this"
    if amendments := [entry for entry in lock.entries if entry.reason]:
        since = ""
        if first and (late := sum(not _is_before(entry.time, first) for entry in amendments)):
            since = f", {late} since the first answer"
        yield f"the lock has {plural(len(amendments), 'amendment')}{since}; `grade log` says why"


def _parse_time(time: str | None) -> datetime | None:
    try:
        moment = datetime.fromisoformat(time or "")
    except ValueError:
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC)


def _is_before(time: str, first: datetime) -> bool:
    """Whether `time` is valid, and no later than `first`."""
    moment = _parse_time(time)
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
    listing = try_git(root, "log", *options, until, "--", *names, seconds=_GIT_SECONDS)
    if listing is None:
        return None
    fields = os.fsdecode(listing).split("\0")
    # Newest first, so reversed, the last version by then wins.
    changes = reversed(list(zip(fields[::2], fields[1::2], strict=False)))
    blobs = {name: change.split()[3] for change, name in changes if change.count(" ") == 4}
    return sum(name in blobs and _has_blob(path, blobs[name]) for name, path in names.items())


def _has_blob(path: str, blob: str) -> bool:
    """Whether the file has the content of this git blob, with either kind of line ending."""
    data, algorithm = read_bytes(path), "sha1" if len(blob) == 40 else "sha256"
    forms = (b"blob %d\0%b" % (len(form), form) for form in (data, data.replace(b"\r\n", b"\n")))
    return any(hashlib.new(algorithm, form, usedforsecurity=False).hexdigest() == blob for form in forms)
