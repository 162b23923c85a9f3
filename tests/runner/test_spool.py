"""A paid answer that the store could not take is spooled, and the next run stores it."""

import errno
import hashlib
import json
import os
import shutil
from pathlib import Path

import pytest
from loopback import answers

from markscheme.user_dirs import state_dir


@pytest.fixture
def home(tmp_path_factory, monkeypatch):
    """An empty home folder, with no XDG variable set."""
    folder = tmp_path_factory.mktemp("home")
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(folder))
    for name in ("XDG_CACHE_HOME", "XDG_STATE_HOME"):
        monkeypatch.delenv(name)
    return folder


@pytest.fixture
def spooled(grade, server, suite, monkeypatch, home):
    """A suite of three cases whose disk filled up on the second answer, and the spool that holds that answer."""
    folder, write = suite(server.arm(), cases=3), os.write

    def half_then_full(descriptor, data):
        store = folder / "answers/a.jsonl"
        if not (store.exists() and os.path.samestat(os.fstat(descriptor), store.stat()) and len(server.seen) > 1):
            return write(descriptor, data)
        write(descriptor, data[:30])
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "write", half_then_full)
        result = grade("run", folder, "--jobs", 1)
    assert (result.code, len(answers(folder)), len(server.seen)) == (2, 1, 2) and "No space left" in result.err
    spool = Path(state_dir(), "spool", released_file_name(folder))
    assert str(spool) in result.err
    return folder, spool


def released_file_name(folder):
    """The spool's name as the first release made it, worked out without today's code."""
    store = json.dumps(os.path.realpath(folder / "answers"), ensure_ascii=False)
    return f"{hashlib.sha256(store.encode()).hexdigest()[:16]}.jsonl"


def assert_restored_once(grade, server, folder):
    result = grade("run", folder)
    assert (result.code, len(answers(folder)), len(server.seen)) == (0, 3, 3)
    assert "stored 1 answer that an earlier run could not write" in result.out + result.err
    assert grade("ledger", folder).code == 0


def test_a_full_disk_stops_the_run_and_the_answer_is_restored_from_the_state_folder(grade, server, spooled):
    folder, spool = spooled
    assert_restored_once(grade, server, folder)
    assert not spool.exists()


@pytest.mark.parametrize("xdg_cache", [None, "elsewhere"])
def test_an_answer_spooled_by_the_first_release_is_restored(grade, server, spooled, home, monkeypatch, xdg_cache):
    """That release used ~/.cache on Linux, macOS and Windows alike, wherever the platform keeps its cache."""
    folder, spool = spooled
    if xdg_cache:
        monkeypatch.setenv("XDG_CACHE_HOME", str(home / xdg_cache))
    old_spool = home / (xdg_cache or ".cache") / "markscheme/rescued" / spool.name
    old_spool.parent.mkdir(parents=True)
    shutil.move(spool, old_spool)
    assert_restored_once(grade, server, folder)
    assert not old_spool.exists()


def test_an_answer_that_is_in_both_spools_is_stored_once(grade, server, spooled, home):
    folder, spool = spooled
    old_spool = home / ".cache/markscheme/rescued" / spool.name
    old_spool.parent.mkdir(parents=True)
    shutil.copy(spool, old_spool)
    assert_restored_once(grade, server, folder)
    assert not spool.exists() and not old_spool.exists()
